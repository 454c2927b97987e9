"""The forward pass of a schedule for three options, where outcomes come without delay.

The state is the two new options' leads, each less the mean of all three. Its chances lie on a grid
that follows them. From each point the first lead takes a normal step, and then the second takes its
own, given the first. A step that is narrower than a cell keeps its mean and variance on three
points, of which one may get a negative weight. That keeps the error of second order, even where an
option is out and the state can move along a line only.
"""

import math
from typing import NamedTuple

import numpy as np

from asymptotic.core.compiled import inlined, kernel
from asymptotic.core.types import Floats
from asymptotic.traffic.rule.many_runs import ManyRule
from asymptotic.traffic.rule.model import ManyModel

_NEGLIGIBLE = 1e-10  # a chance that is not followed further, but counted as dropped
_DEVIATIONS = 5.5  # of a step, beyond which it is cut off
_NARROW = 0.5  # a variance, in cells, below which the normal density cannot be sampled
_USUAL_PERIODS = 30  # more than these need no finer grid
# Work is counted in chances added to a cell. These cost as much as so many of them:
_POINT_WORK, _ROW_WORK, _PASS_WORK = 30, 8, 50_000

Triple = tuple[float, float, float]


class Pass(NamedTuple):
    excess: Floats  # the time on each option above its floor, in the periods that adapt
    dropped: float  # the chance that was not followed to the end
    work: float


class ThreeWalk:
    """`fineness` is about the number of cells in the deviation of a usual period's step."""

    def __init__(self, model: ManyModel, rule: ManyRule, fineness: float) -> None:
        first, opening = len(rule.opening), rule.opening
        trials, later = model.fractions[:first] @ opening, model.fractions[first:]
        self._covariance = np.diag(trials) - (opening.T * model.fractions[:first]) @ opening
        self._by_option = np.array([model.floors, rule.pull - rule.handicap * np.eye(3)[0]])

        # The cells are smaller while the leads have had little time to spread.
        usual = model.remaining / math.sqrt(_USUAL_PERIODS * min(len(later) + 1, _USUAL_PERIODS))
        known = np.median(self._covariance.diagonal()) + 2 / 9 * (np.cumsum(later) - later)
        spacings = np.sqrt(np.clip(known / 2, 1e-12, 2 / 9 * usual)) / fineness
        # A jump in the shares is averaged over a cell, by giving it that width.
        widths = np.maximum(rule.widths, spacings / 2)
        self._by_period = np.c_[later, widths, rule.head_starts, spacings]

    def at(self, gaps: tuple[float, float], most_work: float = math.inf) -> Pass:
        """It stops short, with infinite work, rather than do much more than `most_work`."""
        out, by_option = np.zeros(3), np.vstack([self._by_option, [0.0, *gaps]])
        dropped, work = _walk(self._covariance, by_option, self._by_period, float(most_work), out)
        return Pass(out, dropped, work + _PASS_WORK)


@kernel
def _walk(
    opening: Floats, by_option: Floats, by_period: Floats, most_work: float, excess: Floats
) -> tuple[float, float]:
    floors = by_option[0, 0], by_option[0, 1], by_option[0, 2]
    pulls = by_option[1, 0], by_option[1, 1], by_option[1, 2]
    gaps = by_option[2, 0], by_option[2, 1], by_option[2, 2]
    steps, count, dropped, work = np.empty((1, 6)), 1, 0.0, 0.0
    pairs = -opening[0, 1], -opening[0, 2], -opening[1, 2]
    steps[0] = _step(1.0, 0.0, 0.0, pairs, gaps, pulls, by_period[0, 3])
    for period in range(len(by_period)):
        fraction, width = by_period[period, 0], by_period[period, 1]
        head_start, spacing = by_period[period, 2], by_period[period, 3]
        next_spacing = by_period[min(period + 1, len(by_period) - 1), 3]
        top, left, rows, columns, cost = _extent(steps[:count])
        work += cost + 2.0 * rows * columns
        if work > most_work:
            return dropped, math.inf
        chances = np.zeros((rows, columns))
        dropped += _spread(steps[:count], top, left, chances)
        steps, count = np.empty((int(np.sum(np.abs(chances) >= _NEGLIGIBLE)), 6)), 0
        for row in range(rows):
            for column in range(columns):
                chance = chances[row, column]
                if abs(chance) < _NEGLIGIBLE:
                    dropped += abs(chance)
                    continue
                x, y = (top + row) * spacing, (left + column) * spacing
                a, b, c = _shares((head_start - x - y, x, y), 1 / width, floors)
                excess[0] += chance * fraction * (a - floors[0])
                excess[1] += chance * fraction * (b - floors[1])
                excess[2] += chance * fraction * (c - floors[2])
                pairs = fraction * a * b, fraction * a * c, fraction * b * c
                steps[count] = _step(chance, x, y, pairs, gaps, pulls, next_spacing)
                count += 1
    return dropped, work


@inlined
def _shares(leads: Triple, slope: float, floors: Triple) -> Triple:
    a, b, c = (
        leads[0] * slope - floors[0],
        leads[1] * slope - floors[1],
        leads[2] * slope - floors[2],
    )
    free, total = 1 - floors[0] - floors[1] - floors[2], a + b + c
    level = max(max(a, b, c) - free, (total - min(a, b, c) - free) / 2, (total - free) / 3)
    return (
        floors[0] + max(a - level, 0.0),
        floors[1] + max(b - level, 0.0),
        floors[2] + max(c - level, 0.0),
    )


@inlined
def _step(
    chance: float, x: float, y: float, pairs: Triple, gaps: Triple, pulls: Triple, spacing: float
) -> tuple[float, float, float, float, float, float]:
    """The chance, and in cells: the next x's mean and variance, and y's mean, its slope against x
    and its variance given x. `pairs` is the information on each pair of the options a, b and c."""
    ab, ac, bc = pairs
    pulled = pulls[0] * (ab + ac), pulls[1] * (ab + bc), pulls[2] * (ac + bc)
    mean_pull, between = (pulled[0] + pulled[1] + pulled[2]) / 3, bc * (gaps[1] - gaps[2])
    x += ab * gaps[1] + between - pulled[1] + mean_pull
    y += ac * gaps[2] - between - pulled[2] + mean_pull
    slope, scale = -bc / (ab + bc) if bc > 0 else 0.0, 1 / spacing
    return chance, x * scale, (ab + bc) * scale**2, y * scale, slope, (ac - slope * ab) * scale**2


@inlined
def _reach(variance: float) -> int:
    return 1 if variance < _NARROW else int(_DEVIATIONS * math.sqrt(variance) + 0.5)


@kernel
def _extent(steps: Floats) -> tuple[int, int, int, int, float]:
    """The first row and column that the steps reach, the numbers of each, and the work."""
    top, bottom, left, right, work = math.inf, -math.inf, math.inf, -math.inf, 0.0
    for i in range(len(steps)):
        x, y, down, across = steps[i, 1], steps[i, 3], _reach(steps[i, 2]), _reach(steps[i, 5])
        aside = across - steps[i, 4] * (down + 1)
        top, bottom = min(top, x - down), max(bottom, x + down)
        left, right = min(left, y - aside), max(right, y + aside)
        work += _POINT_WORK + (2.0 * down + 1) * (_ROW_WORK + 2 * across + 1)
    return int(top) - 2, int(left) - 2, int(bottom - top) + 6, int(right - left) + 6, work


@kernel
def _spread(steps: Floats, top: int, left: int, chances: Floats) -> float:
    """Adds each step's chances to the grid, and returns what it dropped."""
    down, across, dropped = np.empty(len(chances)), np.empty(chances.shape[1]), 0.0
    for i in range(len(steps)):
        x, y, slope = steps[i, 1] - top, steps[i, 3] - left, steps[i, 4]
        first_row, rows, scale = _weights(x, steps[i, 2], down)
        for j in range(rows):
            row, chance = first_row + j, steps[i, 0] * scale * down[j]
            if abs(chance) < _NEGLIGIBLE:
                dropped += abs(chance)
                continue
            first, columns, factor = _weights(y + slope * (row - x), steps[i, 5], across)
            for k in range(columns):
                chances[np.uint64(row), np.uint64(first + k)] += chance * factor * across[k]
    return dropped


@inlined
def _weights(mean: float, variance: float, out: Floats) -> tuple[int, int, float]:
    """A normal step to whole numbers: the first, how many, and what makes `out` add up to 1."""
    centre, reach = int(mean + 0.5), _reach(variance)
    offset, total = mean - centre, 1.0
    if variance < _NARROW:
        square = variance + offset**2
        out[0], out[1], out[2] = (square - offset) / 2, 1 - square, (square + offset) / 2
    else:  # the ratio of neighbouring densities falls by a constant factor
        decay, rise = math.exp(-1 / variance), math.exp((offset - 0.5) / variance)
        fall, above, below = decay / rise, 1.0, 1.0
        out[reach] = 1.0
        for k in range(1, reach + 1):
            above, below, rise, fall = above * rise, below * fall, rise * decay, fall * decay
            out[np.uint64(reach + k)], out[np.uint64(reach - k)] = above, below
            total += above + below
    return centre - reach, 2 * reach + 1, 1 / total
