"""Following a design as outcomes arrive, one by one or as running totals."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from asymptotic import checks
from asymptotic.base import Ints
from asymptotic.data import outcomes as data
from asymptotic.errors import InputError
from asymptotic.game.design import Design
from asymptotic.game.problem import Performance
from asymptotic.rules.table import StoppingTable


@dataclass(frozen=True)
class Status:
    """The decision and the counts at which it was made. If lower is better, `successes` counts
    the events, and the failures that would end the test are events too."""

    decision: Literal["continue", "stop", "finished"]
    trials: int
    successes: int
    failures_to_stop: int | None  # in a row from here; None if no run of them would
    unused: int  # outcomes, or rows of totals, that came after the decision


class Monitor:
    """A design being followed. Feed it either outcomes or totals; bad input leaves it as it was."""

    def __init__(self, design: Design) -> None:
        if not isinstance(design, Design):
            raise InputError(f"monitoring needs a design, not a {type(design).__name__}")
        self.design = design
        self._needed = design.rule.needed
        self._path = [np.zeros((1, 2), np.int64)]
        self._looks = [np.zeros(1, np.int64)]  # the counts at which we could look, used or not
        self._latest = (0, 0)
        self.by_totals = False
        self.status = self._status(0, 0, not design.rule.starts, 0)

    def update(self, outcomes: ArrayLike) -> Status:
        """Add one outcome, or several in the order in which they came: 1 or 0, true or false."""
        values = data.outcomes(outcomes)
        self._keep_to(totals=False)
        trials, successes = self._latest
        usable = values[: max(self.design.problem.horizon - trials, 0)]
        n = trials + np.arange(1, len(usable) + 1)
        self._latest = trials + len(values), successes + int(np.count_nonzero(values))
        return self._advance(n, successes + np.cumsum(usable, dtype=np.int64), len(values))

    def update_totals(self, trials: ArrayLike, successes: ArrayLike) -> Status:
        """Add one look, or several, as totals since the start. The latest threshold at or before
        each count applies, and the rule cannot stop in between."""
        n, k = checks.array("trials", trials).ravel(), checks.array("successes", successes).ravel()
        if len(n) != len(k):
            raise InputError(f"there are {len(n)} totals of trials but {len(k)} of successes")
        if fault := data.fault_in_totals(n, k, self._latest):
            raise InputError(f"look {fault[0] + 1}: {fault[1]}")
        self._keep_to(totals=True)
        if len(n):
            self._latest = int(n[-1]), int(k[-1])
        return self._advance(n.astype(np.int64), k.astype(np.int64), len(n))

    @property
    def path(self) -> Ints:
        """The (trials, successes) seen up to the decision."""
        return np.concatenate(self._path)

    @property
    def spacing(self) -> int:
        """The mean number of trials between looks so far, or 0 before the first."""
        looks = np.unique(np.concatenate(self._looks))
        return round(int(looks[-1]) / max(len(looks) - 1, 1))

    def guarantee(self) -> float:
        """The worst expected loss. With totals it is that of looking at the counts seen so far,
        and every `spacing` trials after them; their sizes must not depend on the outcomes."""
        if not (self.by_totals and self.spacing):
            return self.design.guarantee
        problem, seen = self.design.problem, np.unique(np.concatenate(self._looks))
        looks = np.r_[seen, np.arange(seen[-1] + self.spacing, problem.horizon, self.spacing)]
        mixture = [
            (StoppingTable.from_needed(looks, self._needed_at(table, looks)), weight)
            for table, weight in self.design.followed
        ]
        return Performance.of(problem, mixture).worst().bound

    def _keep_to(self, totals: bool) -> None:
        if self._latest[0] and totals != self.by_totals:
            raise InputError("a monitor takes either outcomes or totals, not some of each")
        self.by_totals = totals

    def _needed_at(self, table: StoppingTable, trials: Ints) -> Ints:
        return table.needed_at_latest(trials) if self.by_totals else table.needed_by(trials)

    def _good(self, trials: Ints, successes: Ints) -> Ints:
        return trials - successes if self.design.problem.lower_is_better else successes

    def _advance(self, n: Ints, k: Ints, given: int) -> Status:
        self._looks.append(n)
        now, used, stops = self.status, 0, self.status.decision == "stop"
        trials, successes = now.trials, now.successes
        if now.decision == "continue" and len(n):
            open_still = n < self.design.problem.horizon
            crossed = open_still & (self._good(n, k) < self._needed_at(self.design.rule, n))
            ends = crossed | ~open_still
            used = int(ends.argmax()) + 1 if ends.any() else len(n)
            trials, successes, stops = int(n[used - 1]), int(k[used - 1]), bool(crossed[used - 1])
            self._path.append(np.c_[n[:used], k[:used]])
        self.status = self._status(trials, successes, stops, now.unused + given - used)
        return self.status

    def _status(self, trials: int, successes: int, stops: bool, unused: int) -> Status:
        if stops or trials >= self.design.problem.horizon:
            return Status("stop" if stops else "finished", trials, successes, None, unused)
        good = self._good(np.array(trials), np.array(successes))
        rule, horizon = self.design.rule, self.design.problem.horizon
        if self.by_totals:
            ahead = np.arange(trials + 1, horizon)
            ends = ahead[good < rule.needed_at_latest(ahead)]
        else:  # the rows that ask for more
            ends = rule.trials[np.searchsorted(self._needed, good, side="right") :]
        failures = int(ends[0]) - trials if len(ends) else None
        return Status("continue", trials, successes, failures, unused)


def monitor(
    design: Design, outcomes: ArrayLike | None = None, *, totals: ArrayLike | None = None
) -> Monitor:
    """Replay `outcomes`, or `totals` as rows of (trials, successes); the result has `status`."""
    if outcomes is not None and totals is not None:
        raise InputError("give either outcomes or totals, not both")
    follower = Monitor(design)
    if outcomes is not None:
        follower.update(outcomes)
    if totals is not None:
        rows = checks.array("totals", totals)
        if rows.size and (rows.ndim != 2 or rows.shape[1] != 2):
            raise InputError("totals must be rows of (trials, successes)")
        follower.update_totals(*rows.reshape(-1, 2).T)
    return follower
