"""A bound on the regret of a schedule for three options, over the whole square of the two gaps.

The regret is the sum over the options of how far each is behind the best, times the time on it.
That time is a floor plus an excess, and the argument of `worst_case.py` holds along each gap: if
the information on that option never passes Ī, then log(excess) + Ī·d²/2 is convex in its gap d. So
the values at the corners of a cell bound the regret inside it, and the cells are halved until the
bound is close to a regret that some corner has.
"""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from asymptotic.core.machine import usable_cores
from asymptotic.core.types import Floats
from asymptotic.traffic.rule.experiment import Experiment
from asymptotic.traffic.rule.many_performance import ManyPerformance
from asymptotic.traffic.rule.many_runs import ManyRule
from asymptotic.traffic.rule.model import ManyModel
from asymptotic.traffic.rule.table import Schedule
from asymptotic.traffic.rule.three_passes import Pass, ThreeWalk
from asymptotic.traffic.rule.worst_case import UNRESOLVED

_TOLERANCE = 0.008  # of the bound above the highest regret at a corner
_MOST_GRID_ERROR = 0.01  # of that regret; a corner that comes near it then gets a finer grid
_MARGIN = 0.003  # on top, as that error is an estimate, which can fall short by about half of this
_LOOSEST = 0.05  # of a bound above that regret without its grid's error; a looser one is not given
_FINENESSES = (0.7, 1.2, 2, 3.5, 6, 10, 17)
_GRIDS = 3  # in a row, from which an error is estimated
_MOST_WORK = 8e9  # about 5 s of one core
_CORNER_WORK = 200_000  # for the cells around a corner
_FEWEST_CORNERS = 100
_MOST_BEND = -math.log(UNRESOLVED) / 2
_PARTS = np.linspace(0, 1, 9)  # of each side of a cell

Gaps = tuple[float, float]


def guarantee(experiment: Experiment, schedule: Schedule) -> float | None:
    """The most that the schedule can be expected to lose in the range, in the outcome's units.

    It is exact for a fixed schedule. For one that adapts it is None with a delay, with more than
    three options, or if it would take more than a few seconds.
    """
    performance = ManyPerformance(experiment, schedule)
    model, rule = performance.model, performance.rule
    if not schedule.widths:
        return experiment.loss_unit * _worst_if_fixed(model, model.costs @ rule.opening)
    if model.options > 3 or model.delay:
        return None
    bound = Square(model, rule).bound()
    return None if bound is None else experiment.loss_unit * bound


def _worst_if_fixed(model: ManyModel, times: Floats) -> float:
    """One option is as good as it may be, and the other new ones as bad."""
    gaps = np.where(np.eye(model.options), model.high, model.low)
    gaps[:, 0] = 0
    return float(((gaps.max(axis=1, keepdims=True) - gaps) @ times).max())


class Square:
    """Cells are indexed by [cell, new option, lower or upper end of its gap]."""

    def __init__(self, model: ManyModel, rule: ManyRule) -> None:
        self.model, self._work_left = model, _MOST_WORK
        self._walks = [ThreeWalk(model, rule, fineness) for fineness in _FINENESSES]
        opening, first = rule.opening, len(rule.opening)
        self._floors = model.costs[:first] @ opening + model.costs[first:].sum() * model.floors
        self._most_excess = model.costs[first:].sum() * (1 - model.floors.sum())
        opened = model.fractions[:first] @ (opening * (1 - opening))
        self._information = opened[1:] + model.fractions[first:-1].sum() / 4
        self._is_symmetric = bool((opening[:, 1] == opening[:, 2]).all())
        self._excess: dict[Gaps, Floats] = {}  # at each corner, with the grid's error added
        self._highest = 0.0  # regret at a corner, with that error
        self._highest_on_grid = 0.0  # and without

    def bound(self) -> float | None:
        model = self.model
        cells = np.array([[[model.low, model.high]] * 2])
        # A high regret that is known early spares the other corners the finer grids.
        hard = np.clip([[[-model.hardest_gap, model.hardest_gap]] * 2], model.low, model.high)
        if not (self._is_within_reach() and self._visit(hard) and self._visit(cells)):
            return None
        bounds = self._bounds(cells)
        while (is_open := bounds > (1 + _TOLERANCE) * self._highest + UNRESOLVED).any():
            # The highest come first, since they may show that the others need no halving.
            is_open &= bounds >= np.median(bounds[is_open])
            halves = self._halves(cells[is_open])
            if not self._visit(halves):
                break
            cells = np.concatenate([cells[~is_open], halves])
            bounds = np.r_[bounds[~is_open], self._bounds(halves)]
        bound = (1 + _MARGIN) * float(bounds.max())
        return bound if bound <= (1 + _LOOSEST) * self._highest_on_grid + UNRESOLVED else None

    def _is_within_reach(self) -> bool:
        """Whether the work allows for the corners that will be needed. A wide range needs many,
        since even where the excess is `UNRESOLVED` a cell's bend must not lift it near 1."""
        bend = self._information.sum() * (self.model.high - self.model.low) ** 2 / 8
        corners = max(bend / _MOST_BEND / (1 + self._is_symmetric), _FEWEST_CORNERS)
        return self._walks[_GRIDS - 1].at((0.0, 0.0), self._work_left / corners).work < math.inf

    def _halves(self, cells: Floats) -> Floats:
        """Across the longer side. With symmetry, those above the diagonal are left out."""
        each, side = np.arange(len(cells)), np.ptp(cells, axis=2).argmax(axis=1)
        lower, upper = cells.copy(), cells.copy()
        lower[each, side, 1] = upper[each, side, 0] = cells[each, side].mean(axis=1)
        halves = np.concatenate([lower, upper])
        return halves[halves[:, 0, 1] > halves[:, 1, 0]] if self._is_symmetric else halves

    def _bounds(self, cells: Floats) -> Floats:
        excess = np.reshape([self._excess[corner] for corner in _corners(cells)], (-1, 2, 2, 3))
        return cell_bounds(cells, excess, self._floors, self._most_excess, self._information)

    def _visit(self, cells: Floats) -> bool:
        """Finds the excess at their new corners, and says whether the work sufficed."""
        new = set(_corners(cells)) - self._excess.keys()
        corners = sorted({(max(x), min(x)) for x in new} if self._is_symmetric else new)
        self._work_left -= _CORNER_WORK * len(corners)
        passes: dict[Gaps, list[Pass]] = {corner: [] for corner in corners}
        for count, walk in enumerate(self._walks, 1):
            for corner, found in zip(corners, self._passes(walk, corners), strict=True):
                passes[corner].append(found)
            if self._work_left < 0:
                return False
            if count >= _GRIDS:
                most_error = _MOST_GRID_ERROR if count < len(self._walks) else math.inf
                corners = [x for x in corners if not self._keep(x, passes[x], most_error)]
        return True

    def _passes(self, walk: ThreeWalk, corners: list[Gaps]) -> list[Pass]:
        most = 2 * self._work_left / max(len(corners), 1)  # some take longer than others
        with ThreadPoolExecutor(usable_cores()) as pool:
            found = list(pool.map(lambda gaps: walk.at(gaps, most), corners))
        self._work_left -= sum(one.work for one in found)
        return found

    def _keep(self, gaps: Gaps, passes: list[Pass], most_error: float) -> bool:
        """Keeps the corner's excess, unless its error would make the bound too loose.

        An error of second order is half of the last change between grids, or a sixth of the one
        before. The kinks of the rule fall unevenly on a grid, so two grids can agree by chance.
        Twice the larger of the two estimates is therefore added, whatever its sign.
        """
        coarse, middle, fine = passes[-_GRIDS:]
        error = np.maximum(abs(fine.excess - middle.excess), abs(middle.excess - coarse.excess) / 3)
        error += self._most_excess * fine.dropped + UNRESOLVED
        excess = np.minimum(np.maximum(fine.excess, 0) + error, self._most_excess)
        behind = max(0, *gaps) - np.array([0, *gaps])
        regret, on_grid = behind @ (self._floors + excess), behind @ (self._floors + fine.excess)
        if regret > (1 + most_error) * max(on_grid, self._highest_on_grid) + UNRESOLVED:
            return False
        self._highest = max(self._highest, regret)
        self._highest_on_grid = max(self._highest_on_grid, on_grid)
        if self._is_symmetric:
            self._excess[gaps[::-1]] = excess[[0, 2, 1]]
        self._excess[gaps] = excess
        return True


def _corners(cells: Floats) -> list[Gaps]:
    return [(x, y) for first, second in cells.tolist() for x in first for y in second]


def cell_bounds(
    cells: Floats, excess: Floats, floors: Floats, most_excess: float, information: Floats
) -> Floats:
    """The most regret in each cell, from `excess` by [cell, end of one gap, of the other, option].

    The cell is cut into parts. In each, an option's shortfall and the bound on its time are convex
    along both gaps, so they lie below what their corners interpolate. The product of two such
    means exceeds the mean of the products by at most a quarter of the product of their ranges.
    """
    ends = np.array([1 - _PARTS, _PARTS])
    logs = np.einsum("cijk,iu,jv->kcuv", np.log(excess), ends, ends, optimize=True)
    bends = information * np.ptp(cells, axis=2) ** 2 / 2
    arch = _PARTS * (1 - _PARTS) + _PARTS[1] ** 2 / 4  # its chords lie above u(1 − u)
    logs += np.outer(bends[:, 0], arch)[:, :, None] + np.outer(bends[:, 1], arch)[:, None, :]
    logs, cap = _by_corner(logs), math.log(most_excess)
    times = np.exp(np.where(logs.max(axis=0) > cap, cap, logs)) + floors[:, None, None, None]

    along = cells @ ends
    gaps = np.array(np.broadcast_arrays(0, along[:, 0, :, None], along[:, 1, None, :]))
    behind = _by_corner(gaps.max(axis=0) - gaps)
    at_corners = (behind * times).sum(axis=1).max(axis=0)
    inside = (np.ptp(behind, axis=0) * np.ptp(times, axis=0)).sum(axis=0) / 4
    return (at_corners + inside).max(axis=(1, 2))


def _by_corner(values: Floats) -> Floats:
    """The values at the four corners of each part, along a new first axis."""
    ends = slice(-1), slice(1, None)
    return np.array([values[..., one, other] for one in ends for other in ends])
