"""A design at the looks that were really taken: its thresholds there, and what they promise."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from asymptotic.core.types import Floats, Ints
from asymptotic.one_armed.rule.design import Design, performance_of
from asymptotic.one_armed.rule.problem import MAX_HORIZON, Problem
from asymptotic.one_armed.rule.table import StoppingTable, least_surcharge

if TYPE_CHECKING:
    from asymptotic.one_armed.rule.performance import RulePerformance

_NEAR = 0.05  # a look within this share of a planned count stands for that look
# The fraction above which a threshold rounds up. A stop is final, so rounding leans towards going
# on while a later look could put that right.
_ROUND_UP_EARLY, _ROUND_UP_AT_LAST_LOOK = 0.7, 0.5
# In standard deviations. More spends trials, and fewer stops options that would pass.
_BENEFIT_OF_DOUBT = 2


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
    trials = np.arange(problem.look_times[-1] + 1)
    mixture = [
        (StoppingTable.from_needed(trials, table.curtailed(trials)), weight)
        for table, weight in design.followed
    ]
    return max(performance_of(problem, mixture).worst().bound, design.guarantee)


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
            ahead = _still_ahead(self._planned, latest)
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
        return least_surcharge(lambda more: self._performance(more).type_1_error() <= limit)

    @cached_property
    def performance(self) -> RulePerformance:
        """Over the draw as well, if there is one."""
        return self._performance(self.surcharge)

    def _performance(self, surcharge: int) -> RulePerformance:
        looks = self.looks
        mixture = [
            (StoppingTable.from_needed(looks, self._needed(table, surcharge, looks)), weight)
            for table, weight in self._design.followed
        ]
        return performance_of(self._problem, mixture, replace(self._problem.model, looks=looks))

    def _boundary_of(self, table: StoppingTable) -> Boundary:
        rate = self._problem.mirror(np.array(self._problem.p)).item()
        return Boundary(table, self._planned, rate, closes(self._problem))


class Boundary:
    """The good outcomes that a table for the `planned` looks asks for at any count of trials.

    `rate` is the known rate of good outcomes. If the design `closes`, its last look is sure to be
    taken, and no earlier count stands for it.

    A row that stops whatever the outcomes is a deadline rather than a point on the boundary. It
    holds from the first count that stands for its look.
    """

    def __init__(self, table: StoppingTable, planned: Ints, rate: float, closes: bool) -> None:
        needed = table.needed_by(planned)
        deadlines = planned[needed > planned]
        self._deadline = _first_standing_for(deadlines[0], planned) if len(deadlines) else math.inf
        ordinary = planned < self._deadline
        self._planned, self._needed = (
            planned[ordinary].astype(float),
            needed[ordinary].astype(float),
        )
        self._rate, self._closes = rate, closes and not len(deadlines)
        self._can_stop = np.flatnonzero(self._needed)

    def at(self, trials: Ints) -> Ints:
        """It never falls as the trials rise."""
        needed = self._rounded(trials) if len(self._can_stop) else np.zeros_like(trials)
        return np.where(trials >= self._deadline, trials + 1, np.clip(needed, 0, trials + 1))

    def _rounded(self, trials: Ints) -> Ints:
        last = int(self._planned[-1])
        decisive = last if self._closes else _first_standing_for(last, self._planned)
        round_up_above = np.where(trials < decisive, _ROUND_UP_EARLY, _ROUND_UP_AT_LAST_LOOK)
        return np.ceil(self._line(trials) - round_up_above).astype(np.int64)

    def _line(self, trials: Ints) -> Floats:
        """Straight between the planned looks, and rising at the known rate after the last.

        Well before the first that can stop it is steeper by a standard error, and so more lenient
        the further back it goes: a handful of trials should not settle what was planned for many.
        """
        planned, needed, rate = self._planned, self._needed, self._rate
        line = np.interp(trials, planned, needed) + rate * np.maximum(trials - planned[-1], 0)
        if self._closes:
            line = self._sagging_before_last_look(trials, line)

        first_look, first_needed = planned[self._can_stop[0]], needed[self._can_stop[0]]
        standard_error = math.sqrt(rate * (1 - rate) / first_look)
        slope = max(rate, first_needed / first_look)
        steeper = min(standard_error, 1 - slope) * np.maximum((1 - _NEAR) * first_look - trials, 0)
        lead_in = first_needed - slope * (first_look - trials) - steeper
        return np.where(trials < first_look, np.minimum(line, lead_in), line)

    def _sagging_before_last_look(self, trials: Ints, line: Floats) -> Floats:
        """An option that may yet pass the last look is left to it. The line is lowered by the
        spread of a path that is tied to it at both ends."""
        start, end = self._planned[-2:]
        span = np.maximum((trials - start) * (end - trials), 0) / (end - start)
        doubt = _BENEFIT_OF_DOUBT * np.sqrt(span * self._rate * (1 - self._rate))
        return np.where(span > 0, np.maximum(line - doubt, self._needed[-2]), line)


def _still_ahead(planned: Ints, latest: int) -> Ints:
    """The planned looks to come after a look at `latest`, less the one that it stands for."""
    ahead = planned[planned > latest]
    return ahead[1:] if len(ahead) and latest >= _first_standing_for(ahead[0], planned) else ahead


def _first_standing_for(look: int, planned: Ints | Floats) -> int:
    """The least count that is near this planned look, and nearer to it than to the one before."""
    if look == 0:
        return 0
    previous = planned[np.searchsorted(planned, look) - 1]
    return int(max(math.ceil((1 - _NEAR) * look), (previous + look) // 2 + 1))
