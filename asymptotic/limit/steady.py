"""The Bellman equation when the baseline is steady but unknown.

After a time t₁ on the new option and t₂ on the old, with the history H, the information is
I = t₁u/(t₁ + u), where u = t₂ + H. The risk V(t₁, t₂, z) is 0 at t₁ + t₂ = 1, and before that

    0 = min over options a of  ∂V/∂tₐ + ½·(∂I/∂tₐ)·V_zz + cost of a.

The scheme is explicit and monotone, on the shared grid. Trying the two options in either order
costs the same, so by induction the new one's advantage rises with z. Each row of nodes is therefore
given one switch, and on each side of it only one option is computed. (On the grid the two orders
differ by a truncation error, so the plain minimum can switch again where the options are all but
level, as in the first steps without a history.) The two nodes beside the switch take a mixture of
both, which removes the noise that a kink between nodes would cause.

With discounting, each cost has the weight exp(−t₁ − t₂), and the lattice ends at a time beyond
which next to no weight is left. The order of two steps then matters, so the single switch is an
assumption, which the tests hold against the plain minimum.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from asymptotic.core.compiled import borrowing_kernel, inlined
from asymptotic.core.types import Floats
from asymptotic.limit.numerics import grid
from asymptotic.limit.numerics.costs import NEW, OLD, GapPrior

STEPS = [2**power for power in range(7, 15)]
ORDERS = [1.0, 1.5]  # of the error's leading terms, in 1/steps; the second comes from the start
NOISE = 0.1  # over steps^1.5; left by the switch's place between nodes, as seen on finer grids
DISCOUNTED_NOISE = 0.3  # the same with discounting, whose steps are twice as long
DISCOUNTED_END = 14.0  # the time at which a discounted lattice ends
_STEPS_TO_A_LEVEL = 4  # costs are tabulated on fewer levels of I, so that they stay in the cache
_MOST_TREND = 0.9  # times 1/h; more would make a weight negative
_BLOCK = 8  # loops over nodes run on to a multiple of this, which spares them a slow scalar end


class Lattice(NamedTuple):
    new_times: Floats  # t₁
    old_times: Floats  # t₂
    history: float
    offset: float
    xi: Floats
    levels: Floats  # of information, at which costs are tabulated
    discounted: bool
    new_weights: Floats  # exp(−t₁)
    old_weights: Floats  # exp(−t₂)

    @classmethod
    @lru_cache(4)  # a search solves many priors on the same two
    def of(
        cls, history: float, scales: grid.Scales, steps: int, discounted: bool = False
    ) -> "Lattice":
        offset, end = scales.offset, DISCOUNTED_END if discounted else 1
        most_information = end * (end + history) / (2 * end + history)
        t1, t2 = grid.graded(end, offset, steps), grid.graded(end, offset + history, steps)
        return cls(
            t1,
            t2,
            float(history),
            offset,
            grid.nodes(scales, end, steps),
            grid.graded(most_information, offset, steps // _STEPS_TO_A_LEVEL),
            discounted,
            np.exp(-t1),
            np.exp(-t2),
        )

    def costs(self, prior: GapPrior) -> Floats:
        return grid.cost_table(prior, self.levels, self.xi, self.offset)


def bayes_risk(
    prior: GapPrior,
    history: float,
    scales: grid.Scales,
    steps: int,
    threads: int = grid.THREADS,
    discounted: bool = False,
) -> float:
    lattice = Lattice.of(history, scales, steps, discounted)
    return _solve(lattice, lattice.costs(prior), np.zeros((0, 0)), False, 0.0, threads)


class Rule:
    """The Bayes rule on one lattice: use the new option where the score is above the switch."""

    def __init__(
        self,
        prior: GapPrior,
        history: float,
        scales: grid.Scales,
        steps: int,
        discounted: bool = False,
    ) -> None:
        lattice = Lattice.of(history, scales, steps, discounted)
        self._lattice, self._switches = lattice, np.zeros((steps, steps))
        _solve(lattice, lattice.costs(prior), self._switches, False, 0.0, grid.THREADS)

    def regret(self, gap: float) -> float:
        """By the same scheme, with that gap as the score's trend and no likelihood ratio."""
        costs = np.zeros((2, len(self._lattice.levels), len(self._lattice.xi)))
        costs[OLD if gap > 0 else NEW] = abs(gap)
        return _solve(self._lattice, costs, self._switches, True, float(gap), 1)


def _solve(
    lattice: Lattice, costs: Floats, switches: Floats, follow: bool, gap: float, threads: int
) -> float:
    steps, nodes = len(lattice.new_times) - 1, len(lattice.xi)
    more_new, more_old = np.zeros((2, steps, nodes))
    costs = np.concatenate([costs, np.zeros((*costs.shape[:2], _BLOCK))], axis=2)
    lattice = lattice._replace(xi=np.append(lattice.xi, np.zeros(_BLOCK)))

    def fill(i: int, j: int) -> None:
        if lattice.new_times[i] + lattice.old_times[j] < lattice.new_times[-1]:
            rows = np.zeros((2 * grid.TILE + 2, nodes + _BLOCK))
            line = np.empty((_QUANTITIES, grid.TILE + 1))
            _tile(lattice, costs, switches, follow, gap, more_new, more_old, i, j, rows, line)

    grid.sweep(steps, fill, threads)
    return float(more_new[0, nodes // 2])


# What is worked out at once for a whole line of a tile. The last three have a row for each option.
_NOW, _AFTER_NEW, _LEVEL, _ALONG, _REMAINING, _DT, _VARIANCE, _TREND = 0, 1, 2, 3, 4, 5, 7, 9
_QUANTITIES = 11
_WEIGHT_BEYOND_END = math.exp(-DISCOUNTED_END)


class _Step(NamedTuple):
    """One step on one option: the weights of the differences, and of two levels of its costs."""

    option: int
    later: int  # the row of values that it leads to
    diffusion: float
    trend: float  # of the score, at the true gap
    pull: float  # towards 0, which comes from the scaling of the score
    level: int
    lower_weight: float
    upper_weight: float


@borrowing_kernel
def _tile(
    lattice: Lattice,
    costs: Floats,
    switches: Floats,
    follow: bool,
    gap: float,
    more_new: Floats,
    more_old: Floats,
    first_i: int,
    first_j: int,
    rows: Floats,
    line: Floats,
) -> None:
    """Fill one tile of (t₁, t₂). `more_new[j]` and `more_old[i]` hold the values just beyond it,
    and are replaced by its own first ones. `switches`, in nodes, are followed or else recorded.
    `rows` is room for the values on two lines of the tile, which take turns."""
    xi = lattice.xi
    side, last, per_spacing = line.shape[1] - 1, more_new.shape[1] - 1, 1 / (xi[1] - xi[0])
    done, doing = 0, side + 1
    for j in range(side):
        _copy(more_new, first_j + j, rows, done + j)

    first_switch = last / 2
    for i in range(first_i + side - 1, first_i - 1, -1):
        _copy(more_old, i, rows, doing + side)
        _prepare(line, lattice, i, first_j, gap)
        switch = first_switch
        for j in range(side - 1, -1, -1):
            remaining = line[_REMAINING, j]
            if remaining <= 0:
                continue
            row = doing + j
            new = _step(line, j, NEW, done + j, per_spacing)
            old = _step(line, j, OLD, row + 1, per_spacing)
            if follow:
                switch = switches[i, first_j + j]
            else:
                switch = _find_switch(rows, costs, xi, new, old, switch, last)
                if switches.size:
                    switches[i, first_j + j] = switch
            if j == side - 1:
                first_switch = switch
            _fill_row(rows, row, costs, xi, new, old, switch, last)
            # At each edge the rule keeps for good to the option that it uses next to that edge.
            rows[row, 0] = remaining * costs[OLD if switch > 0 else NEW, new.level, 0]
            rows[row, last] = remaining * costs[NEW if switch < last else OLD, new.level, last]
        _copy(rows, doing, more_old, i)
        done, doing = doing, done

    for j in range(side):
        _copy(rows, done + j, more_new, first_j + j)


@inlined
def _copy(source: Floats, source_row: int, target: Floats, target_row: int) -> None:
    for k in range(min(source.shape[1], target.shape[1])):
        target[target_row, k] = source[source_row, k]


@borrowing_kernel
def _prepare(line: Floats, lattice: Lattice, i: int, first_j: int, gap: float) -> None:
    """Do the divisions of a whole line together, in loops that vectorise."""
    t1, all_t2, history, offset, xi, levels, discounted, w1, all_w2 = lattice
    t2, side, start, end = all_t2[first_j:], line.shape[1] - 1, t1[i], t1[i + 1]
    for j in range(side + 1):
        line[_NOW, j] = _information(start, t2[j] + history)
        line[_AFTER_NEW, j] = _information(end, t2[j] + history)
    # Lengths of time are measured by their weight.
    if discounted:
        w2, at_start, at_end = all_w2[first_j:], w1[i], w1[i + 1]
        for j in range(side):
            line[_REMAINING, j] = at_start * w2[j] - _WEIGHT_BEYOND_END
            line[_DT + NEW, j] = min((at_start - at_end) * w2[j], line[_REMAINING, j])
            line[_DT + OLD, j] = min(at_start * (w2[j] - w2[j + 1]), line[_REMAINING, j])
    else:
        for j in range(side):
            line[_REMAINING, j] = 1 - start - t2[j]
            line[_DT + NEW, j] = min(end - start, line[_REMAINING, j])
            line[_DT + OLD, j] = min(t2[j + 1] - t2[j], line[_REMAINING, j])
    now = line[_NOW]
    for option in (NEW, OLD):
        after = line[_AFTER_NEW] if option == NEW else now[1:]
        for j in range(side):
            line[_VARIANCE + option, j] = (after[j] - now[j]) / (after[j] + offset)
            line[_TREND + option, j] = 0.0
        if gap:
            # The cap binds only at so much information that the gap was plain long before.
            cap = _MOST_TREND / (xi[1] - xi[0])
            for j in range(side):
                line[_TREND + option, j] = max(min(gap * math.sqrt(after[j] + offset), cap), -cap)

    top = len(levels) - 2
    level = min(int(math.log1p(now[0] / offset) / math.log1p(levels[1] / offset)), top)
    for j in range(side):
        while level < top and levels[level + 1] <= now[j]:
            level += 1
        line[_LEVEL, j] = level
        # The place between two levels in log(I + I₀), by log(a/b) ≈ 2(a − b)/(a + b).
        low, high = levels[level], levels[level + 1]
        part = (now[j] - low) * (high + low + 2 * offset)
        line[_ALONG, j] = part / ((high - low) * (now[j] + low + 2 * offset))


@inlined
def _information(new: float, old: float) -> float:
    return new * old / (new + old) if new > 0 else 0.0


@inlined
def _step(line: Floats, j: int, option: int, later: int, per_spacing: float) -> _Step:
    slope = line[_VARIANCE + option, j] * (per_spacing / 2)
    diffusion, trend = slope * per_spacing, slope * line[_TREND + option, j]
    dt, level, along = line[_DT + option, j], int(line[_LEVEL, j]), line[_ALONG, j]
    return _Step(option, later, diffusion, trend, slope / 2, level, dt * (1 - along), dt * along)


@inlined
def _value(rows: Floats, costs: Floats, xi: Floats, step: _Step, k: int) -> float:
    """The risk at node k of taking this step."""
    one = np.uint64(1)  # an unsigned index cannot count from the end, so loops over it vectorise
    node, later, level = np.uint64(k), np.uint64(step.later), np.uint64(step.level)
    below, here, above = rows[later, node - one], rows[later, node], rows[later, node + one]
    return (
        here
        + step.diffusion * (below - 2 * here + above)
        + (step.trend - step.pull * xi[node]) * (above - below)
        + step.lower_weight * costs[step.option, level, node]
        + step.upper_weight * costs[step.option, level + one, node]
    )


@inlined
def _find_switch(
    rows: Floats, costs: Floats, xi: Floats, new: _Step, old: _Step, near: float, last: int
) -> float:
    """Where the two steps are level, in nodes, found by walking from a place `near` it. It is 0
    or `last` if one option is better at every inner node."""
    k = min(max(int(near), 1), last - 2)
    left = _value(rows, costs, xi, new, k) - _value(rows, costs, xi, old, k)
    right = _value(rows, costs, xi, new, k + 1) - _value(rows, costs, xi, old, k + 1)
    while right > 0:
        if k == last - 2:
            return float(last)
        k, left = k + 1, right
        right = _value(rows, costs, xi, new, k + 1) - _value(rows, costs, xi, old, k + 1)
    while left <= 0:
        if k == 1:
            return 0.0
        k, right = k - 1, left
        left = _value(rows, costs, xi, new, k) - _value(rows, costs, xi, old, k)
    return k + left / (left - right)


@inlined
def _fill_row(
    rows: Floats,
    row: int,
    costs: Floats,
    xi: Floats,
    new: _Step,
    old: _Step,
    switch: float,
    last: int,
) -> None:
    left = min(int(switch), last - 1)
    _fill_stretch(rows, row, costs, xi, old, 1, left + 1)
    _fill_stretch(rows, row, costs, xi, new, left + 1, last)
    if not 0 < left < last - 1:
        return

    # Each of the two nodes gives the other option the part of its hat function that lies across
    # the switch. That presumes a kink of smooth functions, so it fades as one option stops
    # informing, when the problem becomes one of stopping.
    both = new.diffusion + old.diffusion
    balance = 4 * new.diffusion * old.diffusion / both**2 if both > 0 else 0.0
    along = switch - left
    across = _value(rows, costs, xi, new, left) - rows[row, left]
    rows[row, left] += balance * (1 - along) ** 2 / 2 * across
    across = _value(rows, costs, xi, old, left + 1) - rows[row, left + 1]
    rows[row, left + 1] += balance * along**2 / 2 * across


@inlined
def _fill_stretch(
    rows: Floats, row: int, costs: Floats, xi: Floats, step: _Step, start: int, stop: int
) -> None:
    """It runs on past `stop` to fill a block, into nodes that are written next or are padding."""
    for k in range(np.uint64(start), np.uint64(stop + (start - stop) % _BLOCK)):
        rows[np.uint64(row), k] = _value(rows, costs, xi, step, k)
