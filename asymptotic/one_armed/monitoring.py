"""Following a design or a table as outcomes arrive, one by one or as running totals."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.types import Ints
from asymptotic.data import outcomes as data
from asymptotic.data.rows import Reading
from asymptotic.one_armed import boundary
from asymptotic.one_armed.design import Design
from asymptotic.one_armed.performance import Performance
from asymptotic.one_armed.problem import Problem
from asymptotic.one_armed.table import StoppingTable


class Headroom(NamedTuple):
    """What it takes to pass the next planned look at which the rule could stop.

    `count` is the further successes needed by then or, if lower is better, the further events
    allowed. Between looks it may be out of reach: above the trials left before then, or below 0.
    """

    look: int
    count: int  # type: ignore[assignment]  # it hides tuple.count


@dataclass(frozen=True)
class Status:
    """The decision and the counts at which it was made. If lower is better, `successes` counts
    the events, and the failures that would end the test are events too."""

    decision: Literal["continue", "stop", "finished"]
    trials: int
    successes: int
    failures_to_stop: int | None  # in a row from here; None if no run of them would
    unused: int  # outcomes, or rows of totals, that came after the decision
    headroom: Headroom | None = None  # None once decided, or if no planned look could stop it


class _Counts(NamedTuple):
    trials: int
    successes: int


class Monitor:
    """A design being followed, or a table with its `p` and `horizon`.

    Feed it either outcomes or totals; bad input leaves it as it was.
    """

    def __init__(
        self,
        design: Design | StoppingTable | ArrayLike,
        p: float | None = None,
        horizon: int | None = None,
    ) -> None:
        self.design = design if isinstance(design, Design) else None
        self.rule, self.problem = _rule_and_problem(design, p, horizon)
        self._path = [np.zeros((1, 2), np.int64)]
        self._looks = [np.zeros(1, np.int64)]  # the counts at which we could look, used or not
        self._latest = _Counts(0, 0)
        self.by_totals = False
        self.read: Reading | None = None  # set by `monitor` when the data come from a file
        self.status = self._status(0, 0, stops=not self.rule.starts, unused=0)

    def update(self, outcomes: ArrayLike) -> Status:
        """Add one outcome, or several in the order in which they came: 1 or 0, true or false."""
        values = data.outcomes(outcomes)
        self._refuse_mixing(totals=False)
        self.by_totals = False
        trials, successes = self._latest
        usable = values[: max(self.problem.horizon - trials, 0)]
        n = trials + np.arange(1, len(usable) + 1)
        self._latest = _Counts(trials + len(values), successes + int(np.count_nonzero(values)))
        return self._advance(n, successes + np.cumsum(usable, dtype=np.int64), len(values))

    def update_totals(self, trials: ArrayLike, successes: ArrayLike) -> Status:
        """Add one look, or several, as totals since the start. The rule cannot stop in between.

        A design applies its boundary at each count, planned or not. A table stops only at the
        counts that it lists, and none of those may be missed.
        """
        n, k = checks.array("trials", trials).ravel(), checks.array("successes", successes).ravel()
        if len(n) != len(k):
            raise InputError(f"there are {len(n)} totals of trials but {len(k)} of successes")
        if fault := data.fault_in_totals(n, k, self._latest):
            raise InputError(f"look {fault[0] + 1}: {fault[1]}")
        self._refuse_mixing(totals=True)
        looks, counts = n.astype(np.int64), k.astype(np.int64)
        if self.design is None:
            self._refuse_missed_look(looks, counts)
        self.by_totals = True
        if len(n):
            self._latest = _Counts(int(n[-1]), int(k[-1]))
        return self._advance(looks, counts, len(n))

    @property
    def applied(self) -> StoppingTable:
        """The thresholds in force: the rule, or with totals a design's boundary at every count."""
        return self._boundary if self.design and self.by_totals else self.rule

    @property
    def path(self) -> Ints:
        """The (trials, successes) seen up to the decision."""
        return np.concatenate(self._path)

    @property
    def spacing(self) -> int:
        """The mean number of trials between looks so far, or 0 before the first."""
        looks = np.unique(np.concatenate(self._looks))
        return round(int(looks[-1]) / max(len(looks) - 1, 1))

    @cached_property
    def planned_guarantee(self) -> float:
        """The worst expected loss when every look is taken as planned."""
        if self.design:
            return self.design.guarantee
        return Performance.of(self.problem, [(self.rule, 1.0)]).worst().bound

    def guarantee(self) -> float:
        """The worst expected loss. For a design with totals it is that of looking at the counts
        seen so far and then at `looks_ahead`; the counts must not depend on the outcomes."""
        if self.design is None or not self._has_totals:
            return self.planned_guarantee
        seen = np.unique(np.concatenate(self._looks))
        looks = np.r_[seen[seen < self.problem.horizon], self.looks_ahead]
        mixture = [
            (StoppingTable.from_needed(looks, self._extended(table).needed_by(looks)), weight)
            for table, weight in self.design.followed
        ]
        return Performance.of(self.problem, mixture).worst().bound

    @property
    def looks_ahead(self) -> Ints:
        """The looks that `guarantee` assumes after the latest: the planned ones. Totals cannot
        keep to a plan of looking after every trial, so there it is one every `spacing` trials."""
        latest, horizon = self._latest.trials, self.problem.horizon
        if self.design is None or not self._has_totals:
            return self._planned[self._planned > latest]
        if len(self._planned) == horizon:
            return np.arange(latest + self.spacing, horizon, self.spacing)
        return boundary.still_ahead(self._planned, latest)

    @property
    def _has_totals(self) -> bool:
        return self.by_totals and self.spacing > 0

    @cached_property
    def _planned(self) -> Ints:
        looks = self.problem.look_times if self.design else self.rule.trials
        return looks[looks < self.problem.horizon]

    @cached_property
    def _boundary(self) -> StoppingTable:
        return self.problem.table_to_user(
            self._extended(self.rule), np.arange(self.problem.horizon)
        )

    def _extended(self, table: StoppingTable) -> StoppingTable:
        return boundary.at_every_count(table, self.problem.model)

    def _refuse_mixing(self, totals: bool) -> None:
        if self._latest.trials and totals != self.by_totals:
            raise InputError("a monitor takes either outcomes or totals, not some of each")

    def _refuse_missed_look(self, n: Ints, k: Ints) -> None:
        if self.status.decision != "continue" or not len(n):
            return
        used, _ = self._until_decision(n, k)
        passed = self._planned[(self._planned > self.status.trials) & (self._planned < n[used - 1])]
        missed = np.setdiff1d(passed, n)
        if len(missed):
            raise InputError(
                f"the table's look at {missed[0]:,} trials was missed: the totals pass it and go "
                f"on to {n[n > missed[0]][0]:,}. Add a row for exactly {missed[0]:,} trials, or "
                "give the outcomes one by one"
            )

    def _until_decision(self, n: Ints, k: Ints) -> tuple[int, bool]:
        """How many of these looks are used, and whether the rule stops at the last of them."""
        open_still = n < self.problem.horizon
        crossed = open_still & (self.problem.good_outcomes(n, k) < self.applied.needed_by(n))
        ends = crossed | ~open_still
        used = int(ends.argmax()) + 1 if ends.any() else len(n)
        return used, bool(crossed[used - 1])

    def _advance(self, n: Ints, k: Ints, given: int) -> Status:
        self._looks.append(n)
        now, used, stops = self.status, 0, self.status.decision == "stop"
        trials, successes = now.trials, now.successes
        if now.decision == "continue" and len(n):
            used, stops = self._until_decision(n, k)
            trials, successes = int(n[used - 1]), int(k[used - 1])
            self._path.append(np.c_[n[:used], k[:used]])
        self.status = self._status(trials, successes, stops, now.unused + given - used)
        return self.status

    def _status(self, trials: int, successes: int, stops: bool, unused: int) -> Status:
        if stops or trials >= self.problem.horizon:
            return Status("stop" if stops else "finished", trials, successes, None, unused)
        good = int(self.problem.good_outcomes(np.array(trials), np.array(successes)))
        end = self.applied.first_row_asking_more(good, self.problem.horizon)
        failures = None if end is None else end[0] - trials
        return Status(
            "continue", trials, successes, failures, unused, self._headroom(good, successes)
        )

    def _headroom(self, good: int, successes: int) -> Headroom | None:
        row = self.rule.first_row_asking_more(good, self.problem.horizon)
        if row is None:
            return None
        look, threshold = row
        return Headroom(look, threshold - successes)


def _rule_and_problem(
    rule: Design | StoppingTable | ArrayLike, p: float | None, horizon: int | None
) -> tuple[StoppingTable, Problem]:
    if isinstance(rule, str | os.PathLike):
        raise InputError(f"{rule} is a file's name; open it with read_rule first")
    if isinstance(rule, Design):
        if p is not None or horizon is not None:
            raise InputError("a design has its own `p` and `horizon`; give them only with a table")
        return rule.rule, rule.problem
    table = rule if isinstance(rule, StoppingTable) else StoppingTable(rule)
    if p is None or horizon is None:
        raise InputError("a table does not say what it is for: give `p` and `horizon` as well")
    return table, Problem(p, horizon, lower_is_better=table.lower_is_better)
