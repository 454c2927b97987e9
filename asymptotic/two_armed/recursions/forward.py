"""The forward pass, which follows a strategy over the states of two unknown arms at all rates.

The chance of a state is W·p₁^s₁·q₁^f₁·p₂^s₂·q₂^f₂, where the number of ways W to get there does not
depend on the rates. With Wₐ the ways that go on with arm a, and u the policy at the state,

    W = W₁(s₁ − 1) + W₁(f₁ − 1) + W₂(s₂ − 1) + W₂(f₂ − 1),
    W₁ = W·(1 + u)/2,  W₂ = W·(1 − u)/2.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import binom

from asymptotic.core import lanes
from asymptotic.core.compiled import borrowing_kernel
from asymptotic.core.lanes import WIDTH
from asymptotic.core.types import Floats, Ints, Progress, silent
from asymptotic.two_armed.recursions import passes
from asymptotic.two_armed.recursions.states import States, triangle


class Tally(NamedTuple):
    """Sums over the rules of a mixture, at each state: of a rule's share times its number of ways
    to get there, and of that times its policy there.

    Ways are counted as a part of all orders of the two arms' outcomes, which is at most 1, so that
    single precision can hold them.
    """

    share: float
    ways: NDArray[Any]
    policy: NDArray[Any]


class _LayerTally(NamedTuple):
    first_arm: Floats  # by s₁: the rule's share over the orders of the first arm's outcomes
    second_arm: Floats  # along a row: 1 over the orders of the second arm's
    ways: NDArray[Any]
    policy: NDArray[Any]


def forward(
    weights: Floats,
    policy: Callable[[int], NDArray[Any]],
    tally: Tally | None = None,
    progress: Progress = silent,
) -> Floats:
    """The expected weight of the rounds that go to the second arm, as a polynomial in the two
    rates: its N × N coefficients in the Bernstein basis.

    `policy(n₁)` gives a layer's u: the chance of the first arm less that of the second.
    """
    rounds = len(weights)
    states = States(rounds)
    ends = [np.zeros((n1 + 1, rounds - n1)) for n1 in range(rounds)]
    cells, edges = passes.empty_slots(rounds)
    cells[edges[1]] = 1  # there is one way to be at the start
    per_order = np.zeros(0) if tally is None else 1 / binom(*np.tril_indices(rounds))

    def sweep_of(n1: int) -> passes.Sweep:
        part = None
        if tally is not None:
            first_arm = tally.share * per_order[triangle(n1) : triangle(n1 + 1)]
            sums = states.layer(tally.ways, n1), states.layer(tally.policy, n1)
            part = _LayerTally(first_arm, per_order, *sums)
        spare = np.empty((2, rounds - n1 + 1))
        step = partial(_step_on, weights[n1:], policy(n1), part, ends[n1], cells, edges, spare)
        # Here a row needs the one with a success fewer, so the rows are taken in reverse.
        return lambda low, high: step(rounds - high, rounds - low)

    passes.sweep_layers(range(rounds), sweep_of, progress)
    binomials = _raised(np.ones((1, 1)), rounds - 1)
    return _summed(ends) / (binomials * binomials.T)


def _summed(ends: Sequence[Floats]) -> Floats:
    """Add up polynomials in which the first rate's degree rises by one from each to the next, and
    the second's falls. Multiplying by powers of p + q = 1 gives them all the same degrees."""
    if len(ends) == 1:
        return ends[0]
    early, late = ends[: len(ends) // 2], ends[len(ends) // 2 :]
    return _raised(_summed(early), len(late)) + _raised(_summed(late).T, len(early)).T


def _raised(coefficients: Floats, degrees: int) -> Floats:
    """Multiply by (p + q)^degrees, where row s holds the terms with pˢ."""
    rows = np.zeros((len(coefficients) + degrees, coefficients.shape[1]))
    rows[: len(coefficients)] = coefficients
    _add_rows_above(rows, len(coefficients))
    return rows


@borrowing_kernel
def _add_rows_above(rows: Floats, filled: int) -> None:
    """Pascal's rule, until all rows are filled."""
    for last in range(filled, len(rows)):
        for s in range(last, 0, -1):
            for j in range(rows.shape[1]):
                rows[s, j] += rows[s - 1, j]


@borrowing_kernel
def _step_on(
    weights: Floats,
    policy: NDArray[Any],
    tally: _LayerTally | None,
    ends: Floats,
    cells: Floats,
    starts: Ints,
    spare: Floats,
    low: int,
    high: int,
) -> None:
    """A slot holds the ways to each of its states that go on with the first arm."""
    side = len(weights)
    # Ways that go on with the second arm, and their weighted total so far. Both lie against
    # the far end, so that a step in place reads only cells that it has not yet written.
    ways, total = spare[0], spare[1]
    for s1 in range(min(high, len(ends)) - 1, max(low, 0) - 1, -1):
        own, beside = cells[starts[s1 + 1] :], cells[starts[s1] :]
        for j in range(side + 1):
            ways[j] = total[j] = 0.0
        for n2 in range(side):
            start, shift, weight = n2 * (n2 + 1) // 2, side - 1 - n2, weights[n2]
            for s2 in range(0, n2 + 1, WIDTH):
                i, j, count = start + s2, shift + s2, n2 + 1 - s2
                by_first = lanes.load(own, i, count) + lanes.load(beside, i, count)
                by_second = lanes.load(ways, j, count) + lanes.load(ways, j + 1, count)
                here, u = by_first + by_second, lanes.load(policy[s1], i, count)
                on_second = 0.5 * here * (1.0 - u)
                so_far = lanes.load(total, j, count) + lanes.load(total, j + 1, count)
                lanes.store(own, i, count, 0.5 * here * (1.0 + u))
                lanes.store(ways, j, count, on_second)
                lanes.store(total, j, count, so_far + weight * on_second)
                if tally is not None:
                    part = here * tally.first_arm[s1] * lanes.load(tally.second_arm, i, count)
                    for sums, added in ((tally.ways[s1], part), (tally.policy[s1], part * u)):
                        lanes.store(sums, i, count, lanes.load(sums, i, count) + added)
        for s2 in range(side):
            ends[s1, s2] = total[s2]
