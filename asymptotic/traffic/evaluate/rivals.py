"""What people do now, in the normal model: a fixed test, and then a choice.

Each has the model's periods and delay, stays between its least and greatest share, and compares
the options within a period, whether or not a baseline is known.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from asymptotic.core.types import Floats
from asymptotic.simulation.rivals import CRITICAL, POWER
from asymptotic.traffic.rule.model import ManyModel, NormalModel
from asymptotic.traffic.rule.worst_case import HalfRange, Worst, worst_case

_CERTAIN = 7.0  # standard errors past its threshold, at which a test is as good as never wrong
_SCANNED_GAPS = 400  # on each side, for choosing a test's length; its worst case is then bounded


def even_share(model: NormalModel) -> float:
    return float(np.clip(0.5, model.shares[0], model.shares[-1]))


@dataclass(frozen=True)
class FixedTest:
    """An even split until the outcomes of `length` periods are complete. Then the new option is
    chosen if it leads by `threshold` standard errors. A test that is too long never chooses."""

    model: NormalModel
    length: int
    threshold: float = 0.0

    @property
    def information(self) -> float:
        share = even_share(self.model)
        return share * (1 - share) * float(self.model.fractions[: self.length].sum())

    def regret(self, gaps: Floats) -> Floats:
        new_is_better = self._floor(1) + self._excess(1, gaps)
        old_is_better = self._floor(-1) + self._excess(-1, gaps)
        return np.abs(gaps) * np.where(gaps > 0, new_is_better, old_is_better)

    def worst(self) -> Worst:
        """Over the model's range, which must lie on both sides of 0."""
        sides = [self._side(-1, self.model.low), self._side(1, self.model.high)]
        certain = (self.threshold + _CERTAIN) / math.sqrt(self.information)
        return worst_case(sides, self.information, certain)

    def _side(self, sign: int, end: float) -> HalfRange:
        return HalfRange(end, self._floor(sign), lambda gaps: self._excess(sign, gaps))

    @property
    def _afterwards(self) -> float:
        return float(self.model.costs[self.length + self.model.delay :].sum())

    def _floor(self, sign: int) -> float:
        """The time on the worse option at gaps of this sign, if the choice is right."""
        right = float(self.model.shares[-1 if sign > 0 else 0])
        on_new = (self.model.remaining - self._afterwards) * even_share(
            self.model
        ) + self._afterwards * right
        return self.model.remaining - on_new if sign > 0 else on_new

    def _excess(self, sign: int, gaps: Floats) -> Floats:
        wrong = ndtr(sign * (self.threshold - gaps * math.sqrt(self.information)))
        return self._afterwards * (self.model.shares[-1] - self.model.shares[0]) * wrong


def best_fixed_test(model: NormalModel) -> FixedTest:
    """Of the tests that choose whichever option leads, the one with the least worst case."""
    ends = np.arcsinh([model.low, model.high])
    gaps = np.sinh(np.linspace(0, ends, _SCANNED_GAPS)).ravel()
    longest = max(model.periods - model.delay, 1)
    tests = (FixedTest(model, length) for length in range(1, longest + 1))
    return min(tests, key=lambda test: test.regret(gaps).max())


def best_length(model: NormalModel) -> int:
    """That of the best fixed test. Among several options, for one that is ahead of the rest."""
    if not isinstance(model, ManyModel):
        return best_fixed_test(model).length
    count, (nodes, weights) = model.options, np.polynomial.hermite_e.hermegauss(24)
    lengths = np.arange(max(model.past - model.delay, 1), max(model.periods - model.delay, 1) + 1)
    gaps = np.geomspace(1e-2, 1, 60)[:, None] * min(model.high - model.low, 1e3)
    tested = np.cumsum(model.fractions)[lengths - 1]
    even = np.cumsum(model.costs)[np.minimum(lengths - 1 + model.delay, model.periods - 1)]
    ahead = (gaps * np.sqrt(tested / count))[..., None]
    wrong = 1 - ndtr(nodes + ahead) ** (count - 1) @ weights / weights.sum()
    regrets = gaps * (even * (1 - 1 / count) + (model.remaining - even) * wrong)
    return int(lengths[regrets.max(axis=0).argmin()])


def conventional_test(model: NormalModel, detect: float, cycle: int) -> FixedTest:
    """The shortest test with the usual power at the gap `detect`. It may be longer than the model,
    whose first `cycle` coming periods are then taken to repeat."""
    share = even_share(model)
    rate = share * (1 - share) if model.options == 2 else 1 / (2 * model.options)
    needed = ((CRITICAL + ndtri(POWER)) / detect) ** 2 / rate
    past, coming = np.split(np.r_[0, np.cumsum(model.fractions)], [model.past])
    if needed <= coming[0]:
        return FixedTest(model, int(np.searchsorted(past, needed)), CRITICAL)
    elapsed = coming[: cycle + 1] - coming[0]
    cycles, rest = divmod(needed - coming[0], elapsed[-1])
    more = int(cycles) * (len(elapsed) - 1) + int(np.searchsorted(elapsed, rest))
    return FixedTest(model, model.past + more, CRITICAL)
