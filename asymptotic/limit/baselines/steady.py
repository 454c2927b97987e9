"""The Bellman equation when the baseline is steady but unknown.

After a time t₁ on the new option and t₂ on the old, with the history H, the information is
I = t₁u/(t₁ + u), where u = t₂ + H. The risk V(t₁, t₂, z) is 0 at t₁ + t₂ = 1, and before that

    0 = min over options a of  ∂V/∂tₐ + ½·(∂I/∂tₐ)·V_zz + cost of a.

The scheme is explicit and monotone, on the grid of `grid`. Trying the two options in either order
costs the same, so by induction the new one's advantage rises with z. Each row of nodes therefore
has one switch, and on each side of it only one option is computed. The two nodes beside the switch
take a mixture of both, which removes the noise that a kink between nodes would cause.
"""

import math
from typing import NamedTuple

import numpy as np

from asymptotic.core.compiled import inlined, kernel
from asymptotic.core.types import Floats
from asymptotic.limit.baselines import grid, tiles
from asymptotic.limit.baselines.costs import NEW, OLD, GapPrior

STEPS = [2**power for power in range(7, 15)]
ORDERS = [1.0, 1.5]  # of the error's leading terms, in 1/steps; the second comes from the start
_STEPS_TO_A_LEVEL = 4  # costs are tabulated on fewer levels of I, so that they stay in the cache
_MOST_DRIFT = 0.9  # times 1/h; more would make a weight negative


class Lattice(NamedTuple):
    new_times: Floats  # t₁
    old_times: Floats  # t₂
    history: float
    offset: float
    xi: Floats
    levels: Floats  # of information, at which costs are tabulated

    @classmethod
    def of(cls, history: float, scales: grid.Scales, steps: int) -> "Lattice":
        offset, most_information = scales.offset, (1 + history) / (2 + history)
        return cls(
            grid.graded(1, offset, steps),
            grid.graded(1, offset + history, steps),
            float(history),
            offset,
            grid.nodes(scales, 1, steps),
            grid.graded(most_information, offset, steps // _STEPS_TO_A_LEVEL),
        )

    def costs(self, prior: GapPrior) -> Floats:
        return grid.cost_table(prior, self.levels, self.xi, self.offset)


def bayes_risk(
    prior: GapPrior, history: float, scales: grid.Scales, steps: int, threads: int = tiles.THREADS
) -> float:
    lattice = Lattice.of(history, scales, steps)
    return _solve(lattice, lattice.costs(prior), np.zeros((0, 0)), False, 0.0, threads)


class Rule:
    """The Bayes rule on one lattice: use the new option where the score is above the switch."""

    def __init__(self, prior: GapPrior, history: float, scales: grid.Scales, steps: int) -> None:
        lattice = Lattice.of(history, scales, steps)
        self._lattice, self._switches = lattice, np.zeros((steps, steps))
        _solve(lattice, lattice.costs(prior), self._switches, False, 0.0, tiles.THREADS)

    def regret(self, gap: float) -> float:
        """By the same scheme, with the score drifting at that gap and no likelihood ratio."""
        costs = np.zeros((2, len(self._lattice.levels), len(self._lattice.xi)))
        costs[OLD if gap > 0 else NEW] = abs(gap)
        return _solve(self._lattice, costs, self._switches, True, float(gap), 1)


def _solve(
    lattice: Lattice, costs: Floats, switches: Floats, follow: bool, gap: float, threads: int
) -> float:
    steps, nodes = len(lattice.new_times) - 1, len(lattice.xi)
    more_new, more_old = np.zeros((2, steps, nodes))

    def fill(i: int, j: int) -> None:
        if lattice.new_times[i] + lattice.old_times[j] < 1:
            _tile(lattice, costs, switches, follow, gap, more_new, more_old, i, j, tiles.SIDE)

    tiles.sweep(steps, fill, threads)
    return float(more_new[0, nodes // 2])


class _Step(NamedTuple):
    """One step on one option: the weights of the differences, and of two levels of its costs."""

    option: int
    later: int  # the row of values that it leads to
    diffusion: float
    drift: float
    pull: float
    level: int
    lower_weight: float
    upper_weight: float


@kernel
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
    side: int,
) -> None:
    """Fill one tile of (t₁, t₂). `more_new[j]` and `more_old[i]` hold the values just beyond it,
    and are replaced by its own first ones. `switches`, in nodes, are followed or else recorded."""
    t1, t2, history, offset, xi, levels = lattice
    nodes, spacing = len(xi), xi[1] - xi[0]
    levels_per_log = (len(levels) - 1) / math.log1p(levels[-1] / offset)
    rows = np.zeros((2 * side + 2, nodes))  # two lines of the tile, which take turns
    done, doing = 0, side + 1
    for j in range(side):
        _copy(more_new, first_j + j, rows, done + j)

    switch = nodes / 2
    for i in range(first_i + side - 1, first_i - 1, -1):
        _copy(more_old, i, rows, doing + side)
        for j in range(first_j + side - 1, first_j - 1, -1):
            remaining = 1 - t1[i] - t2[j]
            if remaining <= 0:
                continue
            row = doing + j - first_j
            now = _information(t1[i], t2[j] + history)
            level = math.log(1 + now / offset) * levels_per_log
            shared = now, offset, spacing, gap, level

            after = _information(t1[i + 1], t2[j] + history)
            dt = min(t1[i + 1] - t1[i], remaining)
            new = _step(NEW, done + j - first_j, dt, after, *shared)
            after = _information(t1[i], t2[j + 1] + history)
            dt = min(t2[j + 1] - t2[j], remaining)
            old = _step(OLD, row + 1, dt, after, *shared)

            if follow:
                switch = switches[i, j]
            else:
                switch = _find_switch(rows, costs, xi, new, old, switch)
                if switches.size:
                    switches[i, j] = switch
            _fill_row(rows, row, costs, xi, new, old, switch)
            rows[row, 0] = remaining * costs[OLD, old.level, 0]
            rows[row, nodes - 1] = remaining * costs[NEW, new.level, nodes - 1]
        _copy(rows, doing, more_old, i)
        done, doing = doing, done

    for j in range(side):
        _copy(rows, done + j, more_new, first_j + j)


@kernel
def _copy(source: Floats, source_row: int, target: Floats, target_row: int) -> None:
    for k in range(source.shape[1]):
        target[target_row, k] = source[source_row, k]


@kernel
def _information(new: float, old: float) -> float:
    return new * old / (new + old) if new > 0 else 0.0


@kernel
def _step(
    option: int,
    later: int,
    dt: float,
    after: float,
    now: float,
    offset: float,
    spacing: float,
    gap: float,
    level: float,
) -> _Step:
    variance = (after - now) / (after + offset)
    drift = 0.0
    if gap:
        # The cap binds only at so much information that the gap was plain long before.
        drift = math.copysign(min(abs(gap) * math.sqrt(after + offset), _MOST_DRIFT / spacing), gap)
    along, slope = level - int(level), variance * (0.5 / spacing)
    diffusion = variance * (0.5 / spacing**2)
    return _Step(
        option, later, diffusion, slope * drift, slope / 2, int(level), dt * (1 - along), dt * along
    )


@inlined
def _value(rows: Floats, costs: Floats, xi: Floats, step: _Step, k: int) -> float:
    """The risk at node k of taking this step."""
    one = np.uint64(1)  # an unsigned index cannot count from the end, so loops over it vectorise
    node = np.uint64(k)
    below, above = rows[step.later, node - one], rows[step.later, node + one]
    here = rows[step.later, node]
    return (
        here
        + step.diffusion * (below - 2 * here + above)
        + (step.drift - step.pull * xi[k]) * (above - below)
        + step.lower_weight * costs[step.option, step.level, k]
        + step.upper_weight * costs[step.option, step.level + 1, k]
    )


@inlined
def _find_switch(
    rows: Floats, costs: Floats, xi: Floats, new: _Step, old: _Step, near: float
) -> float:
    """Where the two steps are level, in nodes, found by walking from a place `near` it."""
    first, last = 1, len(xi) - 3
    k = min(max(int(near), first), last)
    left = _value(rows, costs, xi, new, k) - _value(rows, costs, xi, old, k)
    right = _value(rows, costs, xi, new, k + 1) - _value(rows, costs, xi, old, k + 1)
    while right > 0 and k < last:
        k, left = k + 1, right
        right = _value(rows, costs, xi, new, k + 1) - _value(rows, costs, xi, old, k + 1)
    while left <= 0 and k > first:
        k, right = k - 1, left
        left = _value(rows, costs, xi, new, k) - _value(rows, costs, xi, old, k)
    return k + left / (left - right) if left > 0 >= right else k


@inlined
def _fill_row(
    rows: Floats, row: int, costs: Floats, xi: Floats, new: _Step, old: _Step, switch: float
) -> None:
    left = min(max(int(switch), 1), len(xi) - 3)
    _fill_stretch(rows, row, costs, xi, old, 1, left + 1)
    _fill_stretch(rows, row, costs, xi, new, left + 1, len(xi) - 1)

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
    for k in range(np.uint64(start), np.uint64(stop)):
        rows[row, k] = _value(rows, costs, xi, step, k)
