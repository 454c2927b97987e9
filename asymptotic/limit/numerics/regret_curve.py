"""A rule's regret at every gap, from its values at some of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from asymptotic.core.errors import ConvergenceError
from asymptotic.core.types import Floats

# Gaps are spread evenly in w = |d|/(|d| + 4), in which the regret is smooth up to w = 1.
_MIDDLE, _SAMPLES = 4.0, 16
TAIL = 32.0
_PLACES = np.linspace(0, TAIL / (TAIL + _MIDDLE), _SAMPLES + 1)
GAPS = _MIDDLE * _PLACES[1:] / (1 - _PLACES[1:])


class Peak(NamedTuple):
    gap: float
    regret: float


class HalfCurve:
    """The regret on one side of 0, given at `GAPS` with its errors. It is a spline up to `TAIL`,
    and beyond that a straight line in w to its limit, which is 0 if it `vanishes`."""

    def __init__(self, regrets: Floats, errors: Floats, vanishes: bool = False) -> None:
        values = np.r_[0, regrets]
        self._spline = CubicSpline(_PLACES, values)
        # A spline on half the points is 16 times less accurate; 4 leaves a margin.
        coarse = CubicSpline(_PLACES[::2], values[::2])
        self.error = float(errors.max() + np.abs(coarse(_PLACES) - values).max() / 4)
        # Far out the score all but follows its mean, and the regret is a constant plus c/d.
        (near, far), (at_near, at_far) = GAPS[[-3, -1]], regrets[[-3, -1]]
        self.limit = 0.0 if vanishes else float((far * at_far - near * at_near) / (far - near))

    def __call__(self, size: Floats) -> Floats:
        place, end = size / (size + _MIDDLE), _PLACES[-1]
        tail = np.interp(place, [end, 1], [self._spline(end), self.limit])
        return np.where(place < end, self._spline(place), tail)

    def peaks(self, sign: int) -> list[Peak]:
        turns = self._spline.derivative().roots(extrapolate=False)
        is_peak = (self._spline(turns, 2) < 0) & (self._spline(turns) > self.error)
        return [
            Peak(float(sign * _MIDDLE * place / (1 - place)), float(self._spline(place)))
            for place in turns[is_peak]
        ]


@dataclass(frozen=True)
class RegretCurve:
    left: HalfCurve
    right: HalfCurve

    def __call__(self, gap: Floats) -> Floats:
        return np.where(gap < 0, self.left(np.abs(gap)), self.right(np.abs(gap)))

    @property
    def peaks(self) -> tuple[Peak, ...]:
        return tuple(sorted(self.left.peaks(-1) + self.right.peaks(1)))

    @property
    def error(self) -> float:
        return max(self.left.error, self.right.error)

    def check_below(self, risk: float, error: float) -> None:
        """Two gaps are enough only if their rule's regret nowhere rises above their Bayes risk."""
        tails = [max(side.limit, float(side(GAPS[-1]))) for side in (self.left, self.right)]
        highest = max(*tails, *(peak.regret for peak in self.peaks))
        if highest > risk + error + self.error:
            raise ConvergenceError(
                f"two gaps are not enough: their Bayes risk is {risk:.6f}, and their rule's regret "
                f"reaches {highest:.6f}. The constant lies between the two"
            )
