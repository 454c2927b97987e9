"""Following a plan: the share for the coming period, and whether the test runs as planned."""

import math
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np

from asymptotic.core import checks
from asymptotic.core.errors import ConvergenceError, InputError
from asymptotic.core.notebook import Displayed
from asymptotic.core.types import Floats
from asymptotic.traffic.effect import estimate, observed_deviation
from asymptotic.traffic.experiment import Experiment
from asymptotic.traffic.observations import Observations
from asymptotic.traffic.plan import Plan

_MATERIAL = 0.1  # a relative difference from the plan that is worth a new guarantee
_FAR = 0.05  # between the share that ran and the one asked for
_SURELY = 3.5  # standard errors; a smaller difference may be chance
_ENOUGH_FOR_A_SPREAD = 200  # outcomes
_THIN = 0.6  # of the least traffic so far; a last period with less may be only partly there


class Departure(NamedTuple):
    period: int
    asked: float
    ran: float


class PlanMonitor(Displayed):
    """The `share` for the new option in `period`, which is None once the test has finished.

    It rests on the first `complete` periods. By default the period is the first that has not
    ended.
    """

    def __init__(self, plan: Plan, seen: Observations, period: int | None = None) -> None:
        self.plan, self.seen, self.read = plan, seen, seen.read
        experiment, present = plan.experiment, len(seen.trials)
        if period is None:
            self.period = present + 1 - seen.ends_midway
        else:
            self.period = checks.count("period", period, 1, max(experiment.periods, present) + 1)
        self.finished = self.period > experiment.periods
        self.ended = min(self.period - 1, experiment.periods)
        self.complete = min(max(self.period - 1 - experiment.delay, 0), experiment.periods)
        self.ignored = list(range(self.complete + 1, min(present, experiment.periods) + 1))
        self._refuse_blanks()

        self.rows = np.pad(seen.rows, ((0, max(self.ended - present, 0)), (0, 0)))[: self.ended]
        self._trials = self.rows[:, 0] + self.rows[:, 2]
        self._new_only = experiment.baseline is not None and not self.rows[:, 0].any()
        self.missing = [
            k + 1 for k in range(self.ended) if self._trials[k] == 0 and self._was_due(k)
        ]
        self._known = self.rows[: min(self.complete, present)]
        self._squares = None if seen.squares is None else seen.squares[: len(self._known)]
        self.lead = plan.lead(self._known)
        self.share = None if self.finished else plan.share(self.period, self.rows)
        self.effect = estimate(plan, self._known, self._squares)
        self._refuse_one_option()

    def _refuse_one_option(self) -> None:
        """An export of one option would otherwise pass for a tie."""
        if self.read is None or self.effect or np.count_nonzero(self._trials) < 2:
            return
        old, new = self.seen.trials.sum(axis=0)
        lacks_old = not (old or self._new_only) and (self.asked < 1).any()
        if lacks_old or (not new and self.asked.any()):
            raise InputError(
                f"{self.read.source} has no trials of the {'old' if lacks_old else 'new'} option "
                "in any period, though the plan gave it traffic; give both options' rows"
            )

    def _refuse_blanks(self) -> None:
        blanks = self.seen.blanks[: self.complete].sum(axis=1)
        if blanks.any():
            first = int((blanks > 0).argmax())
            raise InputError(
                f"period {first + 1} should be complete with a delay of "
                f"{self.plan.experiment.delay}, but {blanks[first]:,.0f} of its rows have no "
                "outcome. A blank cannot count as 0: fill it in, or ask for an earlier `period`"
            )

    def _was_due(self, place: int) -> bool:
        return not self._new_only or self.asked[place] > 0

    @property
    def date(self) -> datetime | None:
        """When the period begins. One date alone does not show how long a period is."""
        calendar = self.seen.calendar
        lone = len(self.seen.trials) < 2 and self.seen.squares is None
        return (
            calendar.begins(self.period) if calendar and not (lone and calendar.assumed) else None
        )

    @cached_property
    def leads(self) -> Floats:
        """The lead by which each period so far was planned, and the coming one."""
        delay, last = self.plan.experiment.delay, min(self.period, self.plan.experiment.periods)
        return np.array([self.plan.lead(self.rows[: max(k - delay, 0)]) for k in range(last)])

    @cached_property
    def asked(self) -> Floats:
        """The plan's share for each period that has ended."""
        periods = self.plan.table.periods
        return np.array([periods[k].share(self.leads[k]) for k in range(self.ended)])

    @cached_property
    def _after_a_gap(self) -> np.ndarray:
        """Whether each period's counts may hold a missing period's too, as running totals do."""
        return np.isin(np.arange(self.ended), self.missing) & self.seen.running

    @property
    def departures(self) -> list[Departure]:
        """The periods whose real split was far from the one asked for."""
        found = []
        for k in [] if self._new_only else np.flatnonzero(self._trials).tolist():
            if self._after_a_gap[k]:
                continue
            asked, ran = float(self.asked[k]), float(self.rows[k, 2] / self._trials[k])
            if abs(ran - asked) > max(
                _FAR, _SURELY * math.sqrt(asked * (1 - asked) / self._trials[k])
            ):
                found.append(Departure(k + 1, asked, ran))
        return found

    @property
    def leader(self) -> str | None:
        """Which option has done better, "old" or "new"."""
        if self.effect is None or self.effect.estimate == 0:
            return None
        return "new" if self.plan.experiment.sign * self.effect.estimate > 0 else "old"

    @property
    def lift(self) -> tuple[float, ...] | None:
        """The effect and its interval, relative to the old option's rate in the same periods."""
        experiment = self.plan.experiment
        if experiment.p is None or self.effect is None:
            return None
        rate = experiment.baseline
        if rate is None:
            old, total, new, _ = self._known.T
            shares = new / np.maximum(old + new, 1)
            rate = float(shares @ total / (shares @ old))
        return tuple(x / rate for x in self.effect) if rate else None

    @cached_property
    def _traffic_by_period(self) -> tuple[Floats, Floats]:
        """Observed and planned, in the periods that had some."""
        planned = self.plan.experiment.sizes[: self.ended] * (self.asked if self._new_only else 1)
        had_some = (self._trials > 0) & (planned > 0) & ~self._after_a_gap
        return self._trials[had_some], planned[had_some]

    @property
    def traffic(self) -> float | None:
        """As a multiple of the plan's."""
        observed, planned = self._traffic_by_period
        return float(observed.sum() / planned.sum()) if len(observed) else None

    @property
    def last_is_thin(self) -> bool:
        """Whether the last period, which was taken as ended, might still be running."""
        ratios = np.divide(*self._traffic_by_period)
        is_last = self.period == len(self.seen.trials) + 1 == self.ended + 1
        return is_last and len(ratios) > 1 and bool(ratios[-1] < _THIN * ratios[:-1].min())

    @cached_property
    def changes(self) -> dict[str, float]:
        """What differs materially from the plan: "traffic" as a multiple, and "p" or "sd"."""
        experiment, found = self.plan.experiment, {}
        if self.traffic is not None:
            chance = _SURELY / math.sqrt(self._trials.sum()) if self._new_only else 0
            if abs(self.traffic - 1) > max(_MATERIAL, chance):
                found["traffic"] = self.traffic
        trials, total = self._known[:, :2].sum(axis=0)
        if (p := experiment.p) is not None:
            # The old option's rate, since the new one's may differ by the effect.
            if trials and 0 < total < trials:
                chance = _SURELY * math.sqrt(p * (1 - p) / trials)
                if abs(total / trials - p) > max(_MATERIAL * min(p, 1 - p), chance):
                    found["p"] = float(total / trials)
        elif self._known[:, ::2].sum() >= _ENOUGH_FOR_A_SPREAD:
            sd = observed_deviation(self.plan, self._known, self._squares)
            if sd and abs(sd / experiment.deviation - 1) > _MATERIAL:
                found["sd"] = sd
        return found

    @cached_property
    def guarantee(self) -> float | None:
        """The plan's, or that of its table with the `changes` from start to end.

        It is None if they are too large for the table to be rated.
        """
        if not self.changes:
            return self.plan.guarantee
        from asymptotic.traffic.performance import Performance  # loads the compiler

        try:
            return Performance(self._as_observed(), self.plan.table).guarantee().bound
        except (InputError, ConvergenceError):
            return None

    def _as_observed(self) -> Experiment:
        planned, changes = self.plan.experiment, self.changes
        size = tuple(max(round(n * changes.get("traffic", 1)), 1) for n in planned.size)
        p, (low, high) = changes.get("p", planned.p), planned.effect
        if p is not None:
            low, high = np.clip([low, high], -p, 1 - p).tolist()
        sd = changes.get("sd", planned.sd)
        return replace(planned, size=size, p=p, sd=sd, effect=(low, high))
