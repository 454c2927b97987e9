"""The best plain table, by branch and bound on the cells where the minimax rule randomises.

Forcing such a cell to stop, or to go on, splits all tables into two families. Each family's own
game bounds its tables from below and turns up new ones to try.
"""

import contextlib
import heapq
import itertools
import math
from typing import NamedTuple

import numpy as np

from asymptotic.core.types import Floats, Progress
from asymptotic.minimax import loop
from asymptotic.minimax.loop import Solution, WorstCase
from asymptotic.one_armed.game import OneArmGame
from asymptotic.one_armed.regret_curve import Curve, Pieces, find_peaks
from asymptotic.one_armed.table import StoppingTable

# Split until the best table is this close to the bound, or after this many splits. The last pair
# is for games fine-grained enough to promise 1%; in others it would seldom repay its time.
_GOALS = ((0.001, 4), (0.003, 10), (0.009, 60))
_BRANCH_TOLERANCE = 3e-4
_FINE = 3e-4  # a table this close to a bound needs no splicing


class BestTable(NamedTuple):
    curve: Curve
    worst: WorstCase
    lower: float  # no table at all has a smaller worst case


def best_table(game: OneArmGame, root: Solution[Curve], progress: Progress) -> BestTable:
    contest = _Contest(game, root)
    fine_grained = len(game.looks) == game.horizon and game.horizon * game.p * (1 - game.p) >= 20
    goals = _GOALS if fine_grained else _GOALS[:-1]
    order = itertools.count()
    families = [(root.lower, next(order), game, root)]
    settled = np.inf  # the least bound among the families that need no more splitting
    for splits in itertools.count():
        if not families:
            break
        excess = contest.worst.bound / families[0][0] - 1
        if not any(excess > goal and splits < most for goal, most in goals):
            break
        progress(1, f"searching for a plain table, now {excess:.2%} above the bound")
        bound, _, family, solution = heapq.heappop(families)
        cell = _first_disagreement(family, solution)
        if cell is None:
            settled = min(settled, bound)
            continue
        for go_on in (True, False):
            branch, cutoff = family.forcing(*cell, go_on), contest.worst.bound / (1 + _GOALS[0][0])
            try:
                found = loop.solve(branch, solution.prior, _BRANCH_TOLERANCE, cutoff=cutoff)
            except loop.GapError as error:  # its lower bound holds all the same
                settled = min(settled, max(bound, error.lower))
                continue
            contest.enter(found)
            heapq.heappush(families, (max(bound, found.lower), next(order), branch, found))
    contest.break_tie()
    lower = min([settled, contest.worst.regret] + [family[0] for family in families])
    return BestTable(contest.curve, contest.worst, lower)


def _first_disagreement(game: OneArmGame, solution: Solution[Curve]) -> tuple[int, int] | None:
    """The earliest (trials, successes) at which the mixture's two main tables differ."""
    if len(solution.rules) < 2:
        return None
    main = np.argsort(-solution.weights)[: max(2, np.count_nonzero(solution.weights > 0.05))]
    needed = np.array([solution.rules[i].table.needed_by(game.looks) for i in main])
    differ = np.flatnonzero(np.ptp(needed, axis=0))
    return (int(game.looks[differ[0]]), int(needed[:, differ[0]].min())) if len(differ) else None


class _Contest:
    """The best of the tables that the game has met."""

    def __init__(self, game: OneArmGame, root: Solution[Curve]) -> None:
        self._game, self._enough = game, root.lower * (1 + _FINE)
        self._seen: set[int] = set()
        self.curve = root.rules[int(root.weights.argmax())]
        self.worst = find_peaks([self.curve], np.ones(1)).worst
        self._hard: Floats = np.append(root.prior.points, self.worst.point)  # screens out most
        self.enter(root)

    def enter(self, solution: Solution[Curve]) -> None:
        for curve in [*solution.rules, *self._game.curves.values()]:
            self._try(curve)
        main = [solution.rules[i].table for i in np.argsort(-solution.weights)[:3]]
        for first, second in itertools.permutations(main, 2):
            if self.worst.bound > max(self._enough, solution.lower * (1 + _FINE)):
                self._splice(first, second)

    def break_tie(self) -> None:
        """Where the lowest rate sets the worst case, only a table's first row matters to it, and
        careless tables tie with good ones. Prefer one that is minimax among the rates near p."""
        game, table = self._game, self.curve.table
        (lowest, p), (_, highest) = game.pieces.sides
        near = math.sin(max(math.asin(math.sqrt(p)) - 2 / math.sqrt(game.horizon), 0)) ** 2
        if self.worst.point[0] > lowest or near <= lowest or not (len(table) and table.starts):
            return
        narrow = OneArmGame(Pieces(p, game.horizon, [(near, highest)]), game.looks)
        narrow = narrow.forcing(int(table.trials[0]), 0, go_on=False)
        with contextlib.suppress(loop.GapError):  # then the table in hand will do
            found = loop.solve(narrow, narrow.start(), 10 * _BRANCH_TOLERANCE)
            for i in np.argsort(found.weights):
                curve = game.curve(found.rules[i].table)
                worst = find_peaks([curve], np.ones(1)).worst
                if worst.regret <= self.worst.regret * (1 + 1e-12):
                    self.curve, self.worst = curve, worst

    def _try(self, curve: Curve) -> None:
        if hash(curve.table) in self._seen:
            return
        self._seen.add(hash(curve.table))
        if curve.regret(self._hard).max() < self.worst.regret:
            worst = find_peaks([curve], np.ones(1)).worst
            self._hard = np.append(self._hard[-8:], worst.point)
            if worst.bound < self.worst.bound:
                self.curve, self.worst = curve, worst

    def _splice(self, first: StoppingTable, second: StoppingTable) -> None:
        """Tables that start as one and end as the other can stand in for their mixture.

        Bisect on the join for the one that balances the regret at good rates and at bad.
        """
        looks = self._game.looks
        early, late = first.needed_by(looks), second.needed_by(looks)
        for needed in (early, late):  # a table that has stopped everything goes on doing so
            np.copyto(needed, looks + 1, where=np.logical_or.accumulate(needed > looks))
        joins = np.r_[np.flatnonzero(early != late), len(looks)]

        def too_hasty(i: int) -> bool:
            needed = np.r_[early[: joins[i]], late[joins[i] :]]
            curve = self._game.curve(StoppingTable.from_needed(looks, needed))
            self._try(curve)
            return self._hard[curve.regret(self._hard).argmax()] > self._game.p

        low, high = 0, len(joins) - 1
        if high > 1 and (at_low := too_hasty(low)) != too_hasty(high):
            while high - low > 1 and self.worst.bound > self._enough:
                middle = (low + high) // 2
                low, high = (middle, high) if too_hasty(middle) == at_low else (low, middle)
