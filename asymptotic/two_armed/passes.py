"""The two passes over the states of two unknown arms: backward induction, and its adjoint.

Both work with the chance of one particular sequence of outcomes rather than with posteriors, so a
state needs only additions of numbers that are not negative. A loss weighted by that chance is the
sum of those after a success and a failure, so the prior enters in the last round alone:

    R = min(wₙ·L₁ + R(s₁ + 1) + R(f₁ + 1),  wₙ·L₂ + R(s₂ + 1) + R(f₂ + 1)),
    Lₐ = Lₐ(s₂ + 1) + Lₐ(f₂ + 1).

The rows of a layer (see `rules.counts`) do not depend on each other. Each overwrites its own row of
the layer before, so one slot for each s₁ is all the memory needed: N³/6 numbers.
"""

import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from asymptotic.core.compiled import kernel
from asymptotic.core.types import EPS, Floats, Ints, Progress, silent
from asymptotic.two_armed.states import States, triangle

SCALE = 2.0**494  # of each arm's chances, since those that matter go down to 2⁻ᴺ
_FLUSH = 1e-290  # subnormal numbers are slow, and so small a loss adds up to nothing
_STATES_A_CALL, _LAYERS_A_PASS, _ROUNDS_A_THREAD = 300_000, 8, 60
_TIE = 1e-13
# numba wraps negative indices around, which keeps a loop over signed ones from being vectorised.
_unsigned, _ONE = np.uint64, np.uint64(1)


class Losses(NamedTuple):
    """L₁ and L₂ in the last round, for one n₁: the product `first` @ `second`, with the terms
    before `split` for L₁ and the rest for L₂. Each factor carries one `SCALE`."""

    first: Floats  # by s₁ and term
    second: Floats  # by term and s₂
    split: int


class Tally(NamedTuple):
    """Sums over the rules of a mixture, at each state: of a rule's share times its number of ways
    to get there, and of that times its leaning."""

    share: float
    ways: Floats
    leanings: Floats


def working_bytes(rounds: int) -> int:
    return 8 * math.comb(rounds + 3, 3)


def layers_in_hand(rounds: int) -> int:
    """The most layers that a pass works on at once."""
    return min(_LAYERS_A_PASS * _threads(rounds), rounds)


def _threads(rounds: int) -> int:
    return min(os.cpu_count() or 1, 1 + rounds // _ROUNDS_A_THREAD)


def rounding(rounds: int, terms: int = 0) -> float:
    """A bound on the relative error of either pass, which rounds a few times a round."""
    return (6 * rounds + terms + 20) * EPS


def _slots(rounds: int) -> tuple[Floats, Ints]:
    """Zeros for a triangle at each s₁ from −1 to N, and where each begins."""
    edges = np.r_[0, np.cumsum(triangle(np.arange(rounds + 1, -1, -1)))]
    return np.zeros(edges[-1]), edges


def _pipeline(
    layers: range, sweep_of: Callable[[int], Callable[[int, int], None]], progress: Progress
) -> None:
    """Sweep each layer's rows, from 0 to N, where a row needs itself and the next in the layer
    before. `sweep_of(n₁)` returns a function that does a stretch of them.

    A thread takes a few layers together, each a row behind the last, so that memory is read once
    for all of them. The next thread follows it at a distance with the next few.
    """
    rounds = len(layers)

    def run(group: range, ahead: SimpleQueue[float], behind: SimpleQueue[float]) -> None:
        try:
            sweeps, ready = [sweep_of(n1) for n1 in group], 0.0
            step = 1 + _STATES_A_CALL // triangle(rounds - group[0])
            for low in range(0, rounds + len(group), step):
                while ready <= low + step:
                    ready = ahead.get()
                for lag, sweep in enumerate(sweeps):
                    sweep(low - lag, low + step - lag)
                behind.put(low + step - len(group))
        finally:
            behind.put(math.inf)

    groups = [layers[i : i + _LAYERS_A_PASS] for i in range(0, rounds, _LAYERS_A_PASS)]
    finished: list[SimpleQueue[float]] = [SimpleQueue() for _ in range(len(groups) + 1)]
    finished[0].put(math.inf)
    work = np.cumsum(np.diff(States(rounds).starts)[layers])
    threads = _threads(rounds)
    with ThreadPoolExecutor(threads) as pool:
        each: Callable[..., Iterator[None]] = pool.map if threads > 1 else map
        try:
            for i, _ in enumerate(each(run, groups, finished, finished[1:])):
                progress(work[i * _LAYERS_A_PASS] / work[-1], "")
        finally:
            pool.shutdown(cancel_futures=True)


def backward(
    weights: Floats,
    losses: Callable[[int], Losses],
    leanings: NDArray[np.int8] | None = None,
    progress: Progress = silent,
) -> float:
    """The least expected loss, with round n counted weights[n] times.

    `leanings` is filled with the best choices: 1 for the first arm, −1 for the second, 0 for a tie.
    """
    states = States(rounds := len(weights))
    cells, edges = _slots(rounds)

    def sweep_of(n1: int) -> Callable[[int, int], None]:
        # A triangle lies longest row first, against the end of its slot, so that the sweep runs
        # up through memory.
        starts = edges[2:] - triangle(rounds - n1)
        layer = None if leanings is None else states.layer(leanings, n1)
        return partial(_step_back, *losses(n1), weights[n1:], layer, cells, starts)

    _pipeline(range(rounds)[::-1], sweep_of, progress)
    return float(cells[edges[2] - 1]) / SCALE**2


@kernel
def _step_back(
    first: Floats,
    second: Floats,
    split: int,
    weights: Floats,
    leanings: NDArray[np.int8] | None,
    cells: Floats,
    starts: Ints,
    low: int,
    high: int,
) -> None:
    side = len(weights)
    one, two = np.empty(side), np.empty(side)  # L₁ and L₂ at one n₂
    for s1 in range(max(low, 0), min(high, len(first))):
        own, beside = cells[starts[s1] :], cells[starts[s1 + 1] :]
        one[:], two[:] = 0, 0
        for term in range(split):
            for s2 in range(side):
                one[s2] += first[s1, term] * second[term, s2]
        for term in range(split, len(second)):
            for s2 in range(side):
                two[s2] += first[s1, term] * second[term, s2]

        start = _unsigned(side * (side - 1) // 2)
        for s2 in range(_unsigned(side)):
            one[s2] = one[s2] if one[s2] > _FLUSH else 0.0
            two[s2] = two[s2] if two[s2] > _FLUSH else 0.0
            own[s2] = weights[-1] * min(one[s2], two[s2])
            if leanings is not None:
                leanings[s1, start + s2] = _lean(one[s2], two[s2])
        place = _unsigned(0)
        for n2 in range(side - 2, -1, -1):
            start, size, weight = _unsigned(n2 * (n2 + 1) // 2), _unsigned(n2 + 1), weights[n2]
            later, place = place, place + size + _ONE
            for s2 in range(size):
                one[s2] += one[s2 + _ONE]
            for s2 in range(size):
                two[s2] += two[s2 + _ONE]
            for s2 in range(size):
                i, j = place + s2, later + s2
                by_one = weight * one[s2] + (own[i] + beside[i])
                by_two = weight * two[s2] + (own[j] + own[j + _ONE])
                own[i] = by_one if by_one < by_two else by_two
                if leanings is not None:
                    leanings[s1, start + s2] = _lean(by_one, by_two)


@kernel
def _lean(by_one: float, by_two: float) -> int:
    return int(by_one < by_two * (1 - _TIE)) - int(by_two < by_one * (1 - _TIE))


def forward(
    weights: Floats,
    leanings: Callable[[int], NDArray[Any]],
    tally: Tally | None = None,
    progress: Progress = silent,
) -> Floats:
    """The expected weight of the rounds that go to the second arm, as a polynomial in the two
    rates: its N × N coefficients in the Bernstein basis.

    `leanings(n₁)` is a layer of the chances of the first arm less those of the second.
    """
    states = States(rounds := len(weights))
    ends = [np.zeros((n1 + 1, rounds - n1)) for n1 in range(rounds)]
    cells, edges = _slots(rounds)
    cells[edges[1]] = 1

    def sweep_of(n1: int) -> Callable[[int, int], None]:
        part = tally and Tally(tally.share, *(states.layer(x, n1) for x in tally[1:]))
        step = partial(_step_on, weights[n1:], leanings(n1), part, ends[n1], cells, edges)
        return lambda low, high: step(rounds - high, rounds - low)  # a row needs the one below

    _pipeline(range(rounds), sweep_of, progress)

    # Multiply by powers of p + q = 1 until every term has the same degree.
    total, binomials = np.zeros((rounds, rounds)), np.eye(1, 2 * rounds)[0]
    shifts = np.arange(rounds) - np.arange(rounds)[:, None]  # negative ones pick trailing zeros
    for n1, end in enumerate(ends):
        if n1:
            binomials[1:] += binomials[:-1]
            total[1 : n1 + 1] += total[:n1]
        total[: n1 + 1] += end @ binomials[shifts[: rounds - n1]]
    return total / np.outer(binomials[:rounds], binomials[:rounds])


@kernel
def _step_on(
    weights: Floats,
    leanings: NDArray[Any],
    tally: Tally | None,
    ends: Floats,
    cells: Floats,
    starts: Ints,
    low: int,
    high: int,
) -> None:
    """A slot holds the ways to each of its states that go on with the first arm."""
    side = len(weights)
    # Ways that go on with the second arm, and their weighted total so far. Both lie against
    # the far end, so that a step in place reads only cells that it has not yet written.
    ways, total = np.empty(side + 1), np.empty(side + 1)
    for s1 in range(min(high, len(ends)) - 1, max(low, 0) - 1, -1):
        own, beside = cells[starts[s1 + 1] :], cells[starts[s1] :]
        ways[:], total[:] = 0, 0
        for n2 in range(side):
            start, shift = _unsigned(n2 * (n2 + 1) // 2), _unsigned(side - 1 - n2)
            weight = weights[n2]
            for s2 in range(_unsigned(n2 + 1)):
                ways[shift + s2] += ways[shift + s2 + _ONE]
            for s2 in range(_unsigned(n2 + 1)):
                i, j = start + s2, shift + s2
                here = own[i] + beside[i] + ways[j]
                own[i] = 0.5 * here * (1 + leanings[s1, i])
                ways[j] = 0.5 * here * (1 - leanings[s1, i])
                if tally is not None:
                    tally.ways[s1, i] += tally.share * here
                    tally.leanings[s1, i] += tally.share * here * leanings[s1, i]
            for s2 in range(_unsigned(n2 + 1)):
                j = shift + s2
                total[j] += total[j + _ONE] + weight * ways[j]
        for s2 in range(side):
            ends[s1, s2] = total[s2]
