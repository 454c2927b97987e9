"""A one-armed problem in the user's units, and its mirror image in which higher is better."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.types import EPS, Floats, Interval, Ints
from asymptotic.minimax.loop import WorstCase
from asymptotic.one_armed.recursions import bridge
from asymptotic.one_armed.regret_curve import Curve, Pieces, RateCurve, find_peaks
from asymptotic.one_armed.table import StoppingTable

MAX_HORIZON = 10**6
_NEAREST_TO_CERTAIN = 1e-9  # closer to 0 or 1 than this, 1 − p has too few digits left

Mixture = Sequence[tuple[StoppingTable, float]]


@dataclass(frozen=True)
class Problem:
    """The known rate, the horizon, the plausible rates and the looks."""

    p: float
    horizon: int
    within: Interval = (0.0, 1.0)
    batch: int | None = None
    looks: tuple[int, ...] | None = None
    lower_is_better: bool = False

    def __post_init__(self) -> None:
        p = checks.probability("p", self.p)
        if 0 < min(p, 1 - p) < 0.999 * _NEAREST_TO_CERTAIN:
            raise InputError(
                f"p must be 0, 1 or at least {_NEAREST_TO_CERTAIN:g} from both, not {p}"
            )
        horizon = checks.count("horizon", self.horizon, 1, MAX_HORIZON)
        checked = {"p": p, "horizon": horizon, "within": checks.interval("within", self.within)}
        if self.batch is not None and self.looks is not None:
            raise InputError("give either a batch size or a list of looks, not both")
        if self.batch is not None:
            checked["batch"] = checks.count("batch", self.batch, 1, horizon)
        if self.looks is not None:
            listed = checks.several("looks", self.looks)
            checked["looks"] = tuple(
                sorted({checks.count("a look", n, 0, horizon) for n in listed})
            )
        checked["lower_is_better"] = bool(self.lower_is_better)
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def look_times(self) -> Ints:
        """The numbers of trials after which a rule may stop. The first is always 0."""
        if self.looks is None:
            return np.arange(0, self.horizon, self.batch or 1)
        return np.array([0] + [n for n in self.looks if 0 < n < self.horizon])

    def mirror(self, rates: Floats) -> Floats:
        """From the user's rates to rates of the good outcome, or back."""
        return 1 - rates if self.lower_is_better else rates

    def mirror_error(self, bound: float, horizon: int) -> float:
        """How far to widen a bound on regret that was found in the mirror image.

        1 − x rounds by up to EPS/4, for p and for an end of the range, and each trial's loss moves
        by as much. Unless the regret is tiny, the bound's own allowance for rounding covers that.
        """
        error = horizon * EPS / 2
        uncovered = 0 < bound * bridge.rounding(horizon) < 10 * error
        return error if self.lower_is_better and uncovered else 0.0

    def to_user(self, rates: Floats) -> Floats:
        """`mirror`, without letting its rounding leave the plausible range."""
        return np.clip(self.mirror(rates), *self.within)

    def telling_rates(self, including: Sequence[float] = (), count: int = 301) -> Floats:
        """Plausible rates for a figure: the stretch around p in which regret rises and falls."""
        ends = self.rates_at(np.array([-9, 9]))
        low, high = np.clip([min([ends[0], *including]), max([ends[1], *including])], *self.within)
        spread = np.r_[
            np.linspace(low, high, count), np.linspace(ends[0], ends[1], count), self.p, including
        ]
        return np.unique(np.clip(spread, low, high))

    def rates_at(self, drifts: Floats) -> Floats:
        """The rates so many standard errors from p, on the scale that keeps them in [0, 1]."""
        angles = np.arcsin(np.sqrt(self.p)) + drifts / (2 * np.sqrt(self.horizon))
        return np.where(drifts == 0, self.p, np.sin(np.clip(angles, 0, np.pi / 2)) ** 2)

    @cached_property
    def pieces(self) -> Pieces:
        return self.pieces_if(self.p, self.horizon)

    def pieces_if(self, p: float, horizon: int) -> Pieces:
        good, *ends = self.mirror(np.array([p, *self.within])).tolist()
        return Pieces(good, horizon, [(min(ends), max(ends))])


class Performance:
    """How a rule, or a mixture of rules, does in a problem. Rates are in the user's units."""

    def __init__(self, problem: Problem, curves: Sequence[RateCurve], weights: Floats) -> None:
        self._problem, self._curves, self._weights = problem, curves, weights

    @classmethod
    def of(
        cls, problem: Problem, mixture: Mixture, p: float | None = None, horizon: int | None = None
    ) -> "Performance":
        """Of tables; with `p` and `horizon`, if those were true instead of the problem's."""
        pieces = problem.pieces if p is None or horizon is None else problem.pieces_if(p, horizon)
        curves = [Curve(table, pieces) for table, _ in mixture]
        return cls(problem, curves, np.array([weight for _, weight in mixture]))

    def usage(self, rates: Floats) -> tuple[Floats, Floats]:
        """The chance of giving up, and the expected trials on the new option."""
        good_rates, horizon = self._problem.mirror(rates), self._curves[0].pieces.horizon
        totals = [curve.stops.totals(good_rates, horizon) for curve in self._curves]
        chance, saved = np.tensordot(self._weights, totals, 1)
        return np.minimum(chance, 1), np.maximum(horizon - saved, 0)

    def regret(self, rates: Floats) -> Floats:
        good_rates = self._problem.mirror(rates)
        return self._weights @ np.array([curve.regret(good_rates) for curve in self._curves])

    def worst(self) -> WorstCase:
        found = find_peaks(self._curves, self._weights)
        error = self._problem.mirror_error(found.bound, self._curves[0].pieces.horizon)
        return found._replace(
            rates=self._problem.to_user(found.rates), bound=found.bound + error
        ).worst
