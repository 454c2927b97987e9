"""Policy iteration: a better table against a prior, from one pass forward and one back.

A table sees only the period and the score. So each cell gets the share that is best on average
over the gaps and pending shares with which the old table reaches it. The prior enters as a
payoff at each gap: the gain from a unit of time on the new option, weighted by its chance.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from asymptotic.core.compiled import kernel
from asymptotic.core.types import Floats, Ints
from asymptotic.traffic.rule.passes import Choices, Walk

_TRACE = 1e-30  # a chance given to every cell, so that those never reached get a sensible share


def improved(
    choices: Choices, walks: Sequence[Walk], payoffs: Floats, traces: Floats, keep_opening: bool
) -> Choices:
    """`traces[gap, cell]` weighs the gaps in the cells that none of them reaches."""
    model, cells = walks[0].model, 2 * walks[0].cells.half
    rows, queues = len(choices.later), len(model.rates) ** model.delay
    masses = np.zeros((len(walks), rows, queues, cells))
    for walk, mass in zip(walks, masses, strict=True):
        walk.chances(choices, mass)
    masses[:, :, -1] += _TRACE * traces[:, None]

    times = np.zeros((len(walks), queues, cells))  # still to be spent on the new option
    expected = np.zeros((len(walks), queues, len(model.rates), cells))
    later = choices.later.copy()
    for row in reversed(range(rows)):
        if row < rows - 1:
            for walk, time, out in zip(walks, times, expected, strict=True):
                walk.expect(row, time, out)
        spent = model.fractions[model.blind + row] * model.shares
        gains = np.zeros((len(spent), cells))
        _gains(masses[:, row], expected, payoffs, spent, model.kinds, gains)
        later[row] = _rising_best(gains)
        _times(expected, later[row], spent, model.kinds, times)
    return Choices(choices.opening if keep_opening else _best_opening(walks, payoffs, times), later)


def _rising_best(gains: Floats) -> Ints:
    """The best share in each cell, made to rise: each cut goes where it gains most."""
    from_here = np.maximum.accumulate(gains[::-1])[::-1][1:]
    below = np.maximum.accumulate(gains)[:-1]
    lost = np.cumsum(np.pad(from_here - below, ((0, 0), (1, 0))), axis=1)
    cuts = np.maximum.accumulate(lost.argmin(axis=1))
    return np.searchsorted(cuts, np.arange(gains.shape[1]), side="right")


def _best_opening(walks: Sequence[Walk], payoffs: Floats, times: Floats) -> Ints:
    """The best of all sequences of shares for the blind periods that start by informing."""
    model = walks[0].model
    gains = sum(
        s * walk.start @ time.T for s, walk, time in zip(payoffs, walks, times, strict=True)
    )
    pick = np.max if payoffs.sum() > 0 else np.min
    of_kind = np.array([pick(np.flatnonzero(model.kinds == k)) for k in range(len(model.rates))])
    openings = np.array(list(itertools.product(of_kind, repeat=model.blind)))
    blind_times = model.shares[openings] @ model.fractions[: model.blind]
    totals = np.ravel(gains) + payoffs.sum() * blind_times
    totals[model.rates[model.kinds[openings[:, 0]]] == 0] = -np.inf
    return openings[totals.argmax()]


@kernel
def _gains(
    masses: Floats, expected: Floats, payoffs: Floats, spent: Floats, kinds: Ints, gains: Floats
) -> None:
    """What each share gains in each cell, over the weight of being there."""
    gaps, queues, kind_count, cells = expected.shape
    afterwards, now, weight = np.zeros((kind_count, cells)), np.zeros(cells), np.zeros(cells)
    weighted = np.zeros(cells)
    for gap in range(gaps):
        for pending in range(queues):
            for cell in range(cells):
                weighted[cell] = payoffs[gap] * masses[gap, pending, cell]
                now[cell] += weighted[cell]
                weight[cell] += abs(weighted[cell])
            for kind in range(kind_count):
                for cell in range(cells):
                    afterwards[kind, cell] += weighted[cell] * expected[gap, pending, kind, cell]
    for share in range(len(spent)):
        for cell in range(cells):
            gain = afterwards[kinds[share], cell] + now[cell] * spent[share]
            gains[share, cell] = gain / weight[cell]


@kernel
def _times(expected: Floats, choices: Ints, spent: Floats, kinds: Ints, times: Floats) -> None:
    gaps, queues, cells = times.shape
    for gap in range(gaps):
        for pending in range(queues):
            for cell in range(cells):
                share = choices[cell]
                after = expected[gap, pending, kinds[share], cell]
                times[gap, pending, cell] = spent[share] + after
