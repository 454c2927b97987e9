"""The forward pass of a table over the states (period, shares still pending, score).

The score lives in cells whose edges are multiples of the spacing, so a table's cuts fall between
cells and the error is of second order. The shares of the last `delay` periods matter only by their
kinds, which are the digits of one number, the oldest first. After a decision its kind is appended,
and the oldest digit's outcomes arrive and move the score. A score that leaves the grid stays at
its end.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from asymptotic.core.compiled import kernel
from asymptotic.core.machine import usable_cores
from asymptotic.core.types import Floats, Ints
from asymptotic.traffic.rule.model import NormalModel

NEGLIGIBLE = 1e-15  # a state that is less likely is dropped
_WORTH_THREADS = 50_000  # states in a pass
NARROW = 0.8  # in cells; a normal density that is narrower is not resolved by its samples


class Steps(NamedTuple):
    """`weights[..., t]` is the chance of moving `first[...] + t` cells, for t below `length`."""

    first: Ints
    length: Ints
    weights: Floats


def normal_steps(means: Floats, variances: Floats, deviations: float) -> Steps:
    """For means and variances in cells, each cut off at so many deviations.

    A step of less than a cell goes on three cells, with its mean and as nearly its variance as
    they allow. A step without variance stays where it is.
    """
    centres = np.rint(means)
    shifts, sd = (means - centres)[..., None], np.sqrt(variances)
    reach = np.where(sd < NARROW, np.sign(sd + np.abs(shifts[..., 0])), np.ceil(deviations * sd))
    reach = reach.astype(np.int64)
    moves = np.arange(2 * reach.max() + 1) - reach[..., None]

    sampled = np.exp(-((moves - shifts) ** 2) / (2 * np.maximum(sd, NARROW)[..., None] ** 2))
    spread = np.maximum(variances[..., None] + shifts**2, np.abs(shifts))
    three_cells = np.where(moves == 0, 1 - spread, (spread + moves * shifts) / 2)
    weights = np.where(sd[..., None] < NARROW, three_cells, sampled) * (moves <= reach[..., None])
    weights /= weights.sum(axis=-1, keepdims=True)
    return Steps(centres.astype(np.int64) - reach, 2 * reach + 1, weights)


class Cells(NamedTuple):
    spacing: float
    half: int  # cells on each side of 0
    deviations: float  # at which steps are cut off

    @property
    def centres(self) -> Floats:
        return self.spacing * (np.arange(-self.half, self.half) + 0.5)


class Choices(NamedTuple):
    """A table on the cells, as places in the model's shares."""

    opening: Ints  # in the blind periods
    later: Ints  # by period after those, and by cell


class Walk:
    """The score's steps at one apparent gap."""

    def __init__(self, model: NormalModel, cells: Cells, gap: float) -> None:
        self.model, self.cells = model, cells
        sizes, self.size_of_period = np.unique(model.fractions, return_inverse=True)
        information = np.outer(sizes, model.rates)
        means = np.clip(gap * information / cells.spacing, -4 * cells.half, 4 * cells.half)
        variances = information / cells.spacing**2
        self.steps = normal_steps(means, variances, cells.deviations)

        # The first step starts from 0, which is half a cell below the centre of a cell.
        size = self.size_of_period[0]
        first = normal_steps(means[size] - 0.5, variances[size], cells.deviations)
        reached = cells.half + first.first[:, None] + np.arange(first.weights.shape[1])
        reached = np.clip(reached, 0, 2 * cells.half - 1)
        self.start = np.array(
            [
                np.bincount(*kind, 2 * cells.half)
                for kind in zip(reached, first.weights, strict=True)
            ]
        )

    def chances(self, choices: Choices) -> Floats:
        """The chance of each share in each period."""
        model, kinds = self.model, self.model.kinds
        chances = np.zeros((model.periods, len(model.shares)))
        chances[np.arange(model.blind), choices.opening] = 1
        mass = np.zeros((len(model.rates) ** model.delay, 2 * self.cells.half))
        pending = 0
        for share in choices.opening[1:]:
            pending = pending * len(model.rates) + kinds[share]
        mass[pending] = self.start[kinds[choices.opening[0]]]
        later = chances[model.blind :]
        _forward(mass, choices.later, kinds, self.steps, self.size_of_period[1:], later)
        return chances


def chances_at(model: NormalModel, cells: Cells, choices: Choices, gaps: Floats) -> Floats:
    """[gap, period, share]. Long passes are shared among the cores."""

    def walked(gap: float) -> Floats:
        return Walk(model, cells, gap).chances(choices)

    states = len(model.rates) ** model.delay * model.periods * cells.half
    with ThreadPoolExecutor(usable_cores()) as pool:
        found = list((pool.map if states > _WORTH_THREADS else map)(walked, gaps))
    return np.reshape(found, (len(gaps), model.periods, len(model.shares)))


@kernel
def _forward(
    mass: Floats,
    choices: Ints,
    kinds: Ints,
    steps: Steps,
    arriving_size: Ints,
    chances: Floats,
) -> None:
    (queues, cells), kind_count = mass.shape, steps.first.shape[1]
    following = np.zeros_like(mass)
    # For each queue, the first cell that may hold mass and the one after the last.
    spans, next_spans = np.zeros((queues, 2), np.int64), np.zeros((queues, 2), np.int64)
    spans[:, 1], next_spans[:, 0] = cells, cells
    for row in range(len(choices)):
        size = arriving_size[row]
        for pending in range(queues):
            cell, end = spans[pending]
            spans[pending, 0], spans[pending, 1] = cells, 0
            while cell < end:  # each turn takes a run of cells with one share
                share = choices[row, cell]
                oldest, still_pending = divmod(pending * kind_count + kinds[share], queues)
                move, count = steps.first[size, oldest], steps.length[size, oldest]
                moved, lowest, highest = 0.0, cells, 0
                while cell < end and choices[row, cell] == share:
                    here, first = mass[pending, cell], cell + move
                    mass[pending, cell] = 0.0
                    cell += 1
                    if here < NEGLIGIBLE:
                        continue
                    moved, lowest, highest = moved + here, min(lowest, first), first + count
                    if first >= 0 and first + count <= cells:
                        for t in range(np.uint64(count)):  # unsigned, so that it is vectorised
                            target = np.uint64(first) + t
                            following[still_pending, target] += (
                                here * steps.weights[size, oldest, t]
                            )
                    else:
                        for t in range(count):
                            edge = min(max(first + t, 0), cells - 1)
                            following[still_pending, edge] += here * steps.weights[size, oldest, t]
                if moved:
                    chances[row, share] += moved
                    span = next_spans[still_pending]
                    span[0] = min(span[0], max(lowest, 0), cells - 1)
                    span[1] = min(max(span[1], highest, 1), cells)
        mass, following, spans, next_spans = following, mass, next_spans, spans
