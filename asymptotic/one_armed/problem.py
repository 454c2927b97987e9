"""A one-armed problem in the user's units, and the way to and from its `Model`.

If lower is better, the user counts a bad event. `Problem` turns rates and counts into those of the
good outcome on the way in, and turns results back on the way out, so no solver needs to know.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.types import EPS, Floats, Interval, Ints
from asymptotic.one_armed.model import Model
from asymptotic.one_armed.recursions import bridge
from asymptotic.one_armed.table import StoppingTable

MAX_HORIZON = 10**6
_NEAREST_TO_CERTAIN = 1e-9  # closer to 0 or 1 than this, 1 − p has too few digits left
_FIGURE_REACH = 9  # standard errors on each side of p that a figure spans at least
_COVERED = 10  # an allowance this many times an error leaves room for that error too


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
        if 0 < min(p, 1 - p) < 0.999 * _NEAREST_TO_CERTAIN:  # 0.999 lets 1 − p round
            raise InputError(
                f"`p` must be 0, 1 or at least {_NEAREST_TO_CERTAIN:g} from both, not {p}"
            )
        horizon = checks.count("horizon", self.horizon, 1, MAX_HORIZON)
        checked = {"p": p, "horizon": horizon, "within": checks.interval("within", self.within)}
        if self.batch is not None and self.looks is not None:
            raise InputError("give either `batch` or `looks`, not both")
        if self.batch is not None:
            checked["batch"] = checks.count("batch", self.batch, 1, horizon)
        if self.looks is not None:
            listed = checks.several("looks", self.looks)
            checked["looks"] = tuple(
                sorted({checks.count("each of `looks`", n, 0, horizon) for n in listed})
            )
        checked["lower_is_better"] = bool(self.lower_is_better)
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def look_times(self) -> Ints:
        """The numbers of trials after which a rule may stop. The first is always 0."""
        return self._looks_before(self.horizon)

    def _looks_before(self, horizon: int) -> Ints:
        if self.looks is None:
            return np.arange(0, horizon, self.batch or 1)
        return np.array([0] + [n for n in self.looks if 0 < n < horizon])

    @cached_property
    def model(self) -> Model:
        """The problem as the solvers see it, with higher always better."""
        return self.model_if(self.p, self.horizon)

    def model_if(self, p: float, horizon: int) -> Model:
        """The model if this known rate and horizon were the true ones."""
        known_rate, *ends = self.mirror(np.array([p, *self.within])).tolist()
        return Model(known_rate, horizon, self._looks_before(horizon), [(min(ends), max(ends))])

    def good_outcomes(self, trials: Ints, counted: Ints) -> Ints:
        """From the user's counts to counts of the good outcome."""
        return trials - counted if self.lower_is_better else counted

    def table_to_user(self, table: StoppingTable, looks: Ints) -> StoppingTable:
        """From a table of the model, for these looks, to one in the user's counts."""
        return table.counting_events(looks) if self.lower_is_better else table

    def mirror(self, rates: Floats) -> Floats:
        """From the user's rates to rates of the good outcome, or back."""
        return 1 - rates if self.lower_is_better else rates

    def mirror_error(self, bound: float, horizon: int) -> float:
        """How far to widen a bound on regret that was found in the mirror image.

        1 − x rounds by up to EPS/4, for p and for an end of the range, and each trial's loss moves
        by as much. Unless the regret is tiny, the bound's own allowance for rounding covers that.
        """
        error = horizon * EPS / 2
        uncovered = 0 < bound * bridge.rounding(horizon) < _COVERED * error
        return error if self.lower_is_better and uncovered else 0.0

    def to_user(self, rates: Floats) -> Floats:
        """`mirror`, without letting its rounding leave the plausible range."""
        return np.clip(self.mirror(rates), *self.within)

    def telling_rates(self, including: Sequence[float] = (), count: int = 301) -> Floats:
        """Plausible rates for a figure: the stretch around p in which regret rises and falls."""
        ends = self.rates_at(np.array([-_FIGURE_REACH, _FIGURE_REACH]))
        low, high = np.clip([min([ends[0], *including]), max([ends[1], *including])], *self.within)
        spread = np.r_[
            np.linspace(low, high, count), np.linspace(ends[0], ends[1], count), self.p, including
        ]
        return np.unique(np.clip(spread, low, high))

    def rates_at(self, drifts: Floats) -> Floats:
        """The rates so many standard errors from p, on the scale that keeps them in [0, 1]."""
        angles = np.arcsin(np.sqrt(self.p)) + drifts / (2 * np.sqrt(self.horizon))
        return np.where(drifts == 0, self.p, np.sin(np.clip(angles, 0, np.pi / 2)) ** 2)
