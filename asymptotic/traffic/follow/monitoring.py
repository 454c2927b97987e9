"""Following a plan: the share for the coming period, and whether the test runs as planned."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from asymptotic.core.errors import ConvergenceError, InputError
from asymptotic.core.notebook import Displayed
from asymptotic.core.text import periods
from asymptotic.core.types import Floats
from asymptotic.data.health import Finding, settled, skipped_periods
from asymptotic.traffic.follow.allocation import whole_weights
from asymptotic.traffic.follow.effect import (
    Effect,
    deviation_seen,
    estimate,
    lift,
    scatter,
    variance_within,
)
from asymptotic.traffic.follow.health import Health
from asymptotic.traffic.follow.observations import Observations, first_periods
from asymptotic.traffic.follow.past import check_past
from asymptotic.traffic.follow.unbiased import Reruns, weight_of_a_visitor
from asymptotic.traffic.rule.experiment import Experiment
from asymptotic.traffic.rule.plan import Plan

_MATERIAL = 0.1  # a relative difference from the plan that is worth a new guarantee
_FAR = 0.05  # between the share that ran and the one asked for
_SURELY = 3.5  # standard errors; a smaller difference may be chance
_ENOUGH_FOR_A_SPREAD = 200  # outcomes
_WITHOUT_AN_INTERVAL = 3.0  # standard errors, within which the estimate then stays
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

    def __init__(
        self,
        plan: Plan,
        seen: Observations,
        period: int | None = None,
        skip: Sequence[object] = (),
        trust: Collection[str] = (),
        weights: int | None = None,
    ) -> None:
        self.plan, self.seen, self.read = plan, seen, seen.counts.read
        experiment, counts, present = plan.experiment, seen.counts, seen.periods
        self.period = seen.coming(period, plan.table.first, experiment.periods)
        self.finished = self.period > experiment.periods
        self.ended = min(self.period - 1, experiment.periods)
        self.complete = min(max(self.period - 1 - experiment.delay, 0), experiment.periods)
        self.ignored = list(range(self.complete + 1, min(present, experiment.periods) + 1))
        self.skipped, findings = skipped_periods(skip, present, counts.calendar)
        check_past(experiment, seen.rows[:present], self.skipped)
        self._refuse_blanks()

        self.rows = first_periods(seen.rows, self.ended, self.skipped)
        self._trials = self.rows[:, 0] + self.rows[:, 2]
        self._new_only = experiment.baseline is not None and not self.rows[:, 0].any()
        self.missing = [k + 1 for k in range(self.ended) if self._is_missing(k)]
        self._known = self.rows[: self.complete]
        self._squares = self._complete_squares(self.skipped)
        self.lead = plan.lead(self._known, self._squares)
        self._share = plan.table.bands(min(self.period, experiment.periods)).share(self.lead)
        self.share = None if self.finished else self._share
        self._weights = None if weights is None else whole_weights(self.allocation, weights)
        self._observed = estimate(plan, self._known, self._squares)
        self._refuse_one_option()

        unskipped = self._shares(self._leads(skipped=())) if skip else self.asked
        health = Health(
            plan,
            seen,
            self.rows,
            self._squares,
            self.complete,
            self.period,
            self.asked,
            unskipped,
            self.skipped,
        )
        from_reading = self.read.warnings if self.read else ()
        faults = () if seen.is_stored else health.findings()  # `split` has checked its past
        self.warnings = settled([*from_reading, *faults, *findings, *self._notes()], trust)

    @property
    def allocation(self) -> dict[str, float]:
        """Each option's share by its label. After the last period, that period's rule gives it."""
        pairs = zip_longest(self.seen.counts.options, ("old", "new"))
        labels = [label or default for label, default in pairs]
        return dict(zip(labels, (round(1 - self._share, 12), self._share), strict=True))

    @property
    def weights(self) -> dict[str, int] | None:
        """The allocation as whole numbers, if their sum was given."""
        return self._weights

    @property
    def observed_effect(self) -> float | None:
        """The plain estimate: the weighted mean of the periods' differences."""
        return self._observed.estimate if self._observed else None

    def _complete_squares(self, skipped: Sequence[int]) -> Floats | None:
        squares = self.seen.counts.squares
        return None if squares is None else first_periods(squares, self.complete, skipped)

    def _refuse_one_option(self) -> None:
        """An export of one option would otherwise pass for a tie."""
        if self.read is None or self._observed or np.count_nonzero(self._trials) < 2:
            return
        old, new = self.seen.counts.trials.sum(axis=0)
        lacks_old = not (old or self._new_only) and (self.asked < 1).any()
        if lacks_old or (not new and self.asked.any()):
            raise InputError(
                f"{self.read.source} has no trials of the {'old' if lacks_old else 'new'} option "
                "in any period, though the plan gave it traffic; give both options' rows"
            )

    def _refuse_blanks(self) -> None:
        blanks = first_periods(self.seen.counts.blanks, self.complete, self.skipped).sum(axis=1)
        if blanks.any():
            first = int((blanks > 0).argmax())
            raise InputError(
                f"period {first + 1} should be complete with a delay of "
                f"{self.plan.experiment.delay}, but {blanks[first]:,.0f} of its rows have no "
                "outcome. A blank there cannot count as 0: fill it in, ask for an earlier "
                f"`period`, or leave the period out with `skip` {first + 1}"
            )

    def _notes(self) -> Iterator[Finding]:
        """What is no fault of the data, but bears on the answer."""
        if self.missing:
            later = " Any that it had counts with the next running total." * self._is_running
            yield Finding("missing", f"The data show no traffic in {periods(self.missing)}.{later}")
        if far := self.departures:
            period, asked, ran = far[-1]
            yield Finding(
                "departure",
                f"The split was not the plan's in {periods([x.period for x in far])}: in period "
                f"{period} the new option got {ran:.0%}, not {100 * asked:.4g}%. The answer uses "
                "the real split, but the guarantee assumes the plan's.",
            )

    @property
    def _is_running(self) -> bool:
        return self.seen.request.form == "totals"

    def _is_missing(self, place: int) -> bool:
        was_due = not self._new_only or self.asked[place] > 0
        return self._trials[place] == 0 and was_due and place + 1 not in self.skipped

    @property
    def date(self) -> datetime | None:
        """When the period begins. One date alone does not show how long a period is."""
        calendar = self.seen.counts.calendar
        lone = self.seen.periods < 2 and not self.seen.request.is_log
        return (
            calendar.begins(self.period) if calendar and not (lone and calendar.assumed) else None
        )

    @cached_property
    def leads(self) -> Floats:
        """The lead by which each period of the plan so far was planned, and the coming one."""
        return self._leads(self.skipped)

    @cached_property
    def asked(self) -> Floats:
        """The plan's share for each period that has ended. Before the plan, the one that ran."""
        return self._shares(self.leads)

    def _leads(self, skipped: Sequence[int]) -> Floats:
        plan, experiment = self.plan, self.plan.experiment
        rows = first_periods(self.seen.rows, self.complete, skipped)
        squares = self._complete_squares(skipped)
        planned = range(plan.table.first, min(self.period, experiment.periods) + 1)
        known = (max(period - 1 - experiment.delay, 0) for period in planned)
        return np.array(
            [plan.lead(rows[:k], None if squares is None else squares[:k]) for k in known]
        )

    def _shares(self, leads: Floats) -> Floats:
        ran = (self.rows[:, 2] / np.maximum(self._trials, 1e-300))[: self.plan.table.first - 1]
        pairs = zip(self.plan.table.periods, leads, strict=False)
        return np.r_[ran, [bands.share(lead) for bands, lead in pairs]][: self.ended]

    @property
    def settled(self) -> bool:
        """Whether no further comparison will be made, so that the allocation is for good."""
        if self.share is None:
            return True
        plan = self.plan
        pending = first_periods(self.seen.rows, self.period, self.skipped)[self.complete :]
        unseen = self.asked[[k - 1 for k in self.missing if k > self.complete]]
        if plan.experiment.weights(pending).any():
            return False
        if weight_of_a_visitor(plan, np.r_[unseen, self.share]).any():
            return False
        later = plan.table.periods[self.period - plan.table.first :]
        return all(bands.share(self.lead) == self.share for bands in later)

    @cached_property
    def _after_a_gap(self) -> np.ndarray:
        """Whether each period's counts may hold a missing period's too, as running totals do."""
        return np.isin(np.arange(self.ended), self.missing) & self._is_running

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
        """Which option has done better, "old" or "new". The new must gain what is worthwhile."""
        if self.observed_effect is None:
            return None
        experiment = self.plan.experiment
        gain = experiment.sign * self.observed_effect - experiment.worthwhile
        return "new" if gain > 0 else "old" if gain < 0 else None

    @cached_property
    def effect(self) -> Effect | None:
        """The median-unbiased estimate, with the interval around the `observed_effect`."""
        observed, steered = self._observed, self._steered()
        if observed is None or not steered.any():
            return observed
        plan, known, squares = self.plan, self._known, self._squares
        weights, expected = (
            plan.experiment.weights(known),
            plan.experiment.sizes * (self.traffic or 1),
        )
        visitors = expected if self._new_only else self._trials
        deviation = deviation_seen(plan, known, squares)
        radius = _WITHOUT_AN_INTERVAL * deviation / math.sqrt(weights.sum())
        if observed.high is not None:
            radius = observed.high - observed.estimate
        reruns = Reruns(plan, visitors, weights, steered, deviation, self.spread_seen)
        return observed._replace(estimate=reruns.effect_with_median(observed.estimate, radius))

    def _steered(self) -> np.ndarray:
        """Whether the lead set each complete period's share. It set none if most departed."""
        table, unused = self.plan.table, {*self.skipped, *self.missing}
        planned = range(table.first, self.complete + 1)
        adaptive = {k for k in planned if table.bands(k).cuts} - unused
        followed = adaptive - {x.period for x in self.departures}
        is_followed = 2 * len(followed) >= len(adaptive)
        return np.isin(np.arange(self.complete) + 1, list(followed)) & is_followed

    @property
    def lift(self) -> Effect | None:
        """The effect and its interval, relative to the old option's mean in the same periods."""
        experiment = self.plan.experiment
        if self.effect is None or (experiment.p is None and not experiment.mean):
            return None
        return lift(self.plan, self._known, self.effect)

    @cached_property
    def _traffic_by_period(self) -> tuple[Floats, Floats]:
        """Observed and planned, in the plan's periods that had some."""
        planned = self.plan.experiment.sizes[: self.ended] * (self.asked if self._new_only else 1)
        had_some = (self._trials > 0) & (planned > 0) & ~self._after_a_gap
        had_some[: self.plan.table.first - 1] = False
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
        is_last = self.period == self.seen.periods + 1 == self.ended + 1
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
            variance = variance_within(self.plan, self._known, self._squares)
            between = scatter(self.plan, self._known)
            # The scatter of totals is too rough to count unless it is surely more than planned.
            if variance is None and between and between.exceeds(experiment.deviation**2, 3):
                variance = between.variance
            if variance and abs(math.sqrt(variance) / experiment.deviation - 1) > _MATERIAL:
                found["sd"] = math.sqrt(variance)
        return found

    @cached_property
    def guarantee(self) -> float | None:
        """The plan's, or that of its table with the `changes` from start to end.

        It is None if they are too large for the table to be rated.
        """
        if not self.changes:
            return self.plan.guarantee
        from asymptotic.traffic.rule.performance import PlanPerformance  # loads the compiler

        table = self.plan.table
        if self.plan.experiment.p is None and self.seen.counts.squares is None:
            table = replace(table, spread=None)  # bare totals do not show it
        try:
            return PlanPerformance(self.as_observed(), table).guarantee().bound
        except (InputError, ConvergenceError):
            return None

    @property
    def spread_seen(self) -> float:
        """The one by which the lead is scaled, or 0 if the data do not show it."""
        return self.plan.spread_seen(self._known, self._squares)

    def as_observed(self) -> Experiment:
        """The plan's experiment with the `changes`."""
        planned, changes = self.plan.experiment, self.changes
        size = tuple(max(round(n * changes.get("traffic", 1)), 1) for n in planned.size)
        at_rate = planned.at_rate(changes["p"]) if "p" in changes else planned
        return replace(at_rate, size=size, sd=changes.get("sd", planned.sd))
