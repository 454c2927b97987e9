"""The rules that people use now, as policies. docs/how-to/simulate.md describes each."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from asymptotic.core.compiled import borrowing_kernel, inlined
from asymptotic.core.types import Floats
from asymptotic.simulation.policy import Seen

SIGNIFICANCE, POWER = 0.05, 0.8  # of a conventional test, which is two-sided
CRITICAL = float(ndtri(1 - SIGNIFICANCE / 2))
_REACH, _STEPS = 6.0, 128  # of the table of the normal distribution: deviations, and steps in each
_NORMAL = ndtr(np.linspace(-_REACH, _REACH, int(2 * _REACH * _STEPS) + 1))
_NODES = np.array([-3, -2, -1.3, -0.75, -0.25, 0.25, 0.75, 1.3, 2, 3.0])  # in deviations
_PLACES = 24  # two sets of nodes, and then infinity up to a number that vectorises well


@dataclass(frozen=True)
class Thompson:
    """Each option gets the chance that it is the best, but at least `floor`.

    Posteriors are normal. For conversions they have the moments that a uniform prior gives, and
    amounts have a flat prior and a known `deviation`. Platforms pool all periods. The alternative,
    for two options, compares them `within_periods`, as a plan does.
    """

    sign: int = 1
    deviation: float | None = None
    floor: float = 0.0
    ceiling: float = 1.0  # for the new one of two options
    worthwhile: float = 0.0
    within_periods: bool = False

    def __call__(self, seen: Seen) -> Floats:
        shares, deviation = np.empty_like(seen.shares), self.deviation or 0.0
        trials, totals = seen.trials, seen.totals
        if self.within_periods:  # two samples whose means differ as the lead says, and as surely
            trials, totals = 2 * seen.weights, seen.leads
        room = np.empty((7 + shares.shape[1], max(shares.shape[1], _PLACES + 1)))
        _chances_of_best(trials, totals, deviation, self.sign, self.worthwhile, room, shares)
        if shares.shape[1] == 2:
            if self.floor or self.ceiling < 1:
                shares[:, 1] = shares[:, 1].clip(self.floor, self.ceiling)
                shares[:, 0] = 1 - shares[:, 1]
        elif self.floor:
            return with_floors(shares, self.floor)
        return shares


def with_floors(shares: Floats, floors: Floats | float) -> Floats:
    """Raise each row's shares to their floors, at the cost of those that are above theirs."""
    raised = np.maximum(shares, floors)
    above = raised - floors
    return raised - above * ((raised.sum(axis=1) - 1) / above.sum(axis=1))[:, None]


@dataclass(frozen=True)
class TestThenChoose:
    """An even split until the outcomes of a test are in, and from period `chooses_in` the leader.

    A new option must lead the old by `threshold` standard errors.
    """

    __test__ = False  # whatever its name says to pytest
    chooses_in: int
    sign: int = 1
    deviation: float | None = None
    threshold: float = 0.0
    worthwhile: float = 0.0

    def __call__(self, seen: Seen) -> Floats:
        if seen.period > self.chooses_in:
            return seen.shares
        if seen.period < self.chooses_in:
            return np.full(seen.shares.shape[1], 1 / seen.shares.shape[1])
        trials = np.maximum(seen.trials, 1e-9)
        means = seen.totals / trials
        rate = seen.totals.sum(axis=1, keepdims=True) / trials.sum(axis=1, keepdims=True)
        deviation = self.deviation or np.sqrt(rate * (1 - rate))
        needed = self.threshold * deviation * np.sqrt(1 / trials + 1 / trials[:, :1])
        gains = self.sign * (means - means[:, :1]) - self.worthwhile
        gains = np.where(gains > needed, gains, -np.inf)
        gains[:, 0] = 0
        return np.eye(gains.shape[1])[gains.argmax(axis=1)]


def roll_size(trials: float, variance: float, prior_variance: float) -> float:
    """The trials on each option in Test & Roll (Feit and Berman, 2019), out of so many in all."""
    ratio = variance / prior_variance
    return math.sqrt(trials * ratio / 4 + (3 * ratio / 4) ** 2) - 3 * ratio / 4


@inlined
def _normal(x: float) -> float:
    """The distribution function, to within 2e-6."""
    place = (min(max(x, -_REACH), _REACH - 1e-9) + _REACH) * _STEPS
    below = np.uint64(int(place))  # unsigned, so that it is not tested for counting from the end
    low, high = _NORMAL[below], _NORMAL[below + np.uint64(1)]
    return low + (place - int(place)) * (high - low)


@borrowing_kernel
def _chances_of_best(
    trials: Floats,
    totals: Floats,
    deviation: float,
    sign: int,
    worthwhile: float,
    room: Floats,
    out: Floats,
) -> None:
    options = trials.shape[1]
    means, variances, deviations, work = room[0, :options], room[1], room[2], room[3:]
    for run in range(len(trials)):
        for k in range(options):
            if deviation:
                each = 1 / max(trials[run, k], 1e-9)
                mean, variances[k] = totals[run, k] * each, deviation**2 * each
            else:
                mean = (totals[run, k] + 1) / (trials[run, k] + 2)
                variances[k] = mean * (1 - mean) / (trials[run, k] + 3)
            means[k] = sign * mean - worthwhile * (k > 0)
        if options == 2:
            out[run, 1] = _normal((means[1] - means[0]) / math.sqrt(variances[0] + variances[1]))
            out[run, 0] = 1 - out[run, 1]
        else:
            for k in range(options):
                deviations[k] = math.sqrt(variances[k])
            _among_several(means, deviations, work, out[run])


@inlined
def _among_several(means: Floats, deviations: Floats, work: Floats, out: Floats) -> None:
    """The maximum's distribution is the product of the options'. Between two nodes, its rise is
    shared out as theirs are, relative to their own size."""
    options, nodes, below, rises = len(means), work[0], work[1], work[4:]
    products, portions = work[2], work[3]
    _place_nodes(means, deviations, work[2], work[3], nodes)
    products[:], portions[:] = 1.0, 1e-300
    products[0] = below[0] = 0.0
    for k in range(options):
        mean, scale = means[k], 1 / deviations[k]
        for place in range(_PLACES):
            below[place + 1] = _normal((nodes[place] - mean) * scale)
        for place in range(_PLACES):
            rise = (below[place + 1] - below[place]) / (below[place + 1] + below[place])
            rises[k, place] = rise
            portions[place] += rise
            products[place + 1] *= below[place + 1]
    for place in range(_PLACES):
        portions[place] = (products[place + 1] - products[place]) / portions[place]
    for k in range(options):
        chance = 0.0
        for place in range(_PLACES):
            chance += rises[k, place] * portions[place]
        out[k] = chance / products[_PLACES]


@inlined
def _place_nodes(
    means: Floats, deviations: Floats, first: Floats, second: Floats, nodes: Floats
) -> None:
    """The `first` set resolves the option that is surely good, and the `second` the option that
    could be best by most. A node's place among all is its own plus the other set's below it."""
    sure = hopeful = 0
    for k in range(len(means)):
        if means[k] - 2 * deviations[k] > means[sure] - 2 * deviations[sure]:
            sure = k
        if means[k] + 3 * deviations[k] > means[hopeful] + 3 * deviations[hopeful]:
            hopeful = k
    for i in range(len(_NODES)):
        first[i] = means[sure] + _NODES[i] * deviations[sure]
        second[i] = means[hopeful] + (_NODES[i] + 0.25) * deviations[hopeful]
    nodes[:] = np.inf
    for i in range(len(_NODES)):
        one = other = i
        for j in range(len(_NODES)):
            one, other = one + (second[j] < first[i]), other + (first[j] <= second[i])
        nodes[one], nodes[other] = first[i], second[i]
