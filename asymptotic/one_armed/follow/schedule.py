"""A design at the looks that were really taken: its thresholds there, and what they promise."""

from __future__ import annotations

import bisect
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from asymptotic.core.types import Ints
from asymptotic.one_armed.follow.boundary import Boundary, still_ahead
from asymptotic.one_armed.rule.design import Design
from asymptotic.one_armed.rule.problem import MAX_HORIZON, Problem
from asymptotic.one_armed.rule.table import StoppingTable

if TYPE_CHECKING:
    from asymptotic.one_armed.rule.performance import Performance


def closes(problem: Problem) -> bool:
    """Whether passing the last look ends the test. A mere list of `looks` leaves it running."""
    return problem.last_look is not None and bool(problem.until or problem.type_1_error)


def curtails(problem: Problem) -> bool:
    """Whether a log is stopped at the very trial that puts adoption out of reach. That makes every
    trial a look, so it has the same limit."""
    return closes(problem) and int(problem.look_times[-1]) <= MAX_HORIZON


def curtailed_guarantee(design: Design) -> float:
    """The worst expected loss of stopping anywhere from when adoption is out of reach to when the
    table says so. The first is worst for a better option, and the second for a worse one."""
    problem = design.problem
    if not curtails(problem):
        return design.guarantee
    from asymptotic.one_armed.rule.performance import Performance  # other designs need no compiler

    trials = np.arange(problem.look_times[-1] + 1)
    mixture = [
        (StoppingTable.from_needed(trials, table.curtailed(trials)), weight)
        for table, weight in design.followed
    ]
    return max(Performance.of(problem, mixture).worst().bound, design.guarantee)


def mean_spacing(seen: Ints) -> int:
    """Between distinct looks from 0."""
    return round(int(seen[-1]) / max(len(seen) - 1, 1))


class Schedule:
    """The looks `seen`, which are distinct and start with 0, and those `ahead` of them.

    The first count at or beyond a design's last look is that look, and no later one can stop.
    """

    def __init__(self, design: Design, seen: Ints) -> None:
        self._design, self._problem = design, design.problem
        self._planned, self._last = self._problem.look_times, self._problem.last_look
        self._end = self._problem.horizon - self._problem.delay
        self.ahead = self._looks_after(seen)
        looks = np.r_[seen[seen < self._end], self.ahead]
        self.looks = looks[: np.searchsorted(looks, self._last or self._end) + 1]
        self.is_as_planned = np.array_equal(self.looks, self._planned)
        self.misses_last_look = bool(self._last and self.looks[-1] < self._last <= seen[-1])
        self.boundary = self._boundary_of(design.rule)

    def _looks_after(self, seen: Ints) -> Ints:
        """Totals cannot keep to a plan of looking after every trial, so there the looks are taken
        to go on at their mean spacing."""
        latest, last = int(seen[-1]), self._last
        if self._problem.looks is None and (self._problem.batch or 1) == 1:
            spacing = mean_spacing(seen)
            ahead = np.arange(latest + spacing, last or self._end, spacing)
        else:
            ahead = still_ahead(self._planned, latest)
        if last and latest < last and closes(self._problem):
            return np.union1d(ahead, last)
        return ahead

    def needed(self, trials: Ints) -> Ints:
        """The good outcomes that the rule asks for at these counts."""
        return self._needed(self._design.rule, self.surcharge, trials)

    def _needed(self, table: StoppingTable, surcharge: int, trials: Ints) -> Ints:
        boundary = self.boundary if table is self._design.rule else self._boundary_of(table)
        needed, last = boundary.at(trials), self.looks[-1:]
        if self._last and closes(self._problem):
            # Stop once the last look is out of reach, either as planned or as it is taken.
            needed = np.maximum(needed, table.curtailed(trials) * (trials < self._last))
            if not self.misses_last_look:
                in_reach = boundary.at(last) + surcharge - (last - trials)
                needed = np.maximum(needed, in_reach * (trials <= last))
        return np.minimum(needed, trials + 1)

    @cached_property
    def surcharge(self) -> int:
        """The fewest further good outcomes at the last look that keep a limit on the type I error.

        A late last look would break it, and so would earlier looks that were left out.
        """
        limit = self._problem.type_1_error
        if limit is None or self.is_as_planned or self.misses_last_look:
            return 0

        def is_enough(surcharge: int) -> bool:
            return self._performance(surcharge).type_1_error() <= limit

        too_few, enough = -1, 0
        while not is_enough(enough):
            too_few, enough = enough, 2 * enough + 1
        return bisect.bisect_left(range(enough), True, lo=too_few + 1, key=is_enough)

    @cached_property
    def performance(self) -> Performance:
        """Over the draw as well, if there is one."""
        return self._performance(self.surcharge)

    def _performance(self, surcharge: int) -> Performance:
        from asymptotic.one_armed.rule.performance import (
            Performance,  # planned looks need no compiler
        )

        looks = self.looks
        mixture = [
            (StoppingTable.from_needed(looks, self._needed(table, surcharge, looks)), weight)
            for table, weight in self._design.followed
        ]
        return Performance.of(self._problem, mixture, replace(self._problem.model, looks=looks))

    def _boundary_of(self, table: StoppingTable) -> Boundary:
        rate = self._problem.mirror(np.array(self._problem.p)).item()
        return Boundary(table, self._planned, rate, closes(self._problem))
