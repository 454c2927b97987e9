"""Whether a running test's data can be trusted to set the share.

The limits are set so that fewer than 1 healthy test in 200 is ever stopped. validation/health.py
measures that, and how often each fault is caught.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from asymptotic.core.text import periods
from asymptotic.core.types import Floats
from asymptotic.data.health import SURELY, Finding, collapsed_rate
from asymptotic.traffic.follow import effect
from asymptotic.traffic.follow.observations import Observations
from asymptotic.traffic.rule.plan import Plan

_ROUNDED_SHARE = 0.001  # assignment by hashing gives a share only so exactly
_STRAGGLERS = 0.01  # of the visitors may still reach an option that is switched off
# Factors by which a period's comparison is off: from the others', and from all that is plausible.
_GROSS, _GROSS_IF_NOISY, _GROSS_ALONE = 1.5, 3.0, 3.5
_BASELINE_SURELY = 4.0  # standard errors; there is one sum to watch, and not one for each period
_WHALE_DEVIATIONS, _WHALE_RATIO, _WHALE_ERRORS, _MOST_WHALES = 20, 10, 6, 20


@dataclass(frozen=True, eq=False)
class Health:
    """`rows` are those of the periods that have ended, with zeros for any that are `skipped`. The
    first `complete` of them set the share for the coming `period`."""

    plan: Plan
    seen: Observations
    rows: Floats
    squares: Floats | None
    complete: int
    period: int
    asked: Floats  # the plan's share in each period
    asked_without_skipping: Floats
    skipped: list[int]

    def findings(self) -> Iterator[Finding]:
        """The checks whose faults would trip the later ones come first."""
        for check in (self._totals, self._start, self._split, self._whale):
            yield from check()
        yield from self._outage()
        yield from self._baseline()

    def _name(self, place: int) -> str:
        calendar = self.seen.counts.calendar
        return f"period {place + 1}" + (f" ({self._date(place)})" if calendar else "")

    def _date(self, place: int) -> str:
        calendar = self.seen.counts.calendar
        day = calendar.begins(place + 1).isoformat("T", "minutes") if calendar else str(place + 1)
        return day.removesuffix("T00:00")

    def _skipping(self, *places: int) -> str:
        numbers = sorted([*self.skipped, *(place + 1 for place in places)])
        return (
            f"leave {'them' if places[1:] else 'it'} out with `skip` {','.join(map(str, numbers))}"
        )

    def _totals(self) -> Iterator[Finding]:
        if self.seen.request.form == "totals" and self.plan.experiment.delay and self.complete:
            yield Finding(
                "totals",
                "Running totals from a dashboard count a late outcome in the period when it came, "
                "which flatters the option whose share has just fallen, and this plan has a delay.",
                "Export each period's own counts, by the date of the visit, and give them as "
                "`per_period`",
            )

    def _start(self) -> Iterator[Finding]:
        if self.plan.experiment.past:
            return
        old, new = self.rows[:, 0], self.rows[:, 2]
        share, load = self.plan.first_share, (old + new) / self.plan.experiment.sizes[: len(old)]
        running = np.flatnonzero(
            (new > (old + new) * share / 10) & (load > load.max(initial=0) / 50)
        )
        before = int(running[0]) if len(running) else len(old)
        is_late = len(running) and self.seen.request.start is None
        is_late = is_late and not set(range(1, before + 1)) <= set(self.skipped)
        if share and (is_late or (old[:before] * share > 10).any()):
            yield Finding(
                "start",
                f"The new option has next to no visitors in {periods(range(1, before + 1))}, "
                "though the plan gave it traffic. The data may begin before the test did.",
                f"Give the test's first period with `start` {self._date(before)}",
            )

    def _split(self) -> Iterator[Finding]:
        """Visitors lost on one option, which is known as a sample ratio mismatch."""
        if not self.rows[:, 0].any():
            return
        table = [share for bands in self.plan.table.periods for share in bands.shares]
        allowed = np.union1d([0, 1, *self.plan.experiment.shares], table)
        slack = np.where(allowed % 1 == 0, _STRAGGLERS, _ROUNDED_SHARE)
        cause = "Visitors on one option may be missing from the data."
        before, excess, variance = [0.0] if self.seen.counts.early_rows else [], 0.0, 0.0
        mismatched = []
        for k, (old, _, new, _) in enumerate(self.rows):
            asked, trials = [self.asked[k], self.asked_without_skipping[k]], old + new
            if k < len(self.plan.experiment.past):  # any share may have run before the plan
                before = [new / trials] if trials else before
                continue
            if not trials:
                before = before + asked
                continue
            ran, low, high = new / trials, min(before + asked), max(before + asked)
            # Half a visitor for the step from counts to a normal, and as much again for its skew.
            distance = np.maximum(abs(ran - allowed) - slack - 1 / trials, 0)
            errors = distance / np.sqrt(np.maximum(allowed * (1 - allowed), 1e-12) / trials)
            fitting = float(allowed[errors.argmin()])
            if errors.min() > SURELY and not low <= ran <= high:
                mismatched.append(k)
            if errors[abs(allowed - asked[0]).argmin()] < SURELY:
                fitting = asked[0]
                if low == high and 0 < fitting < 1:  # small losses show only in the sum
                    excess += trials * (ran - fitting)
                    variance += trials * fitting * (1 - fitting)
            before = [*asked, fitting]
        if mismatched:
            old, _, new, _ = self.rows[mismatched[0]]
            later = [k + 1 for k in mismatched[1:]]
            also = f" Nor does it fit in {periods(later)}." if later else ""
            yield Finding(
                "split",
                f"In {self._name(mismatched[0])} the split was {new:,.0f} visitors on the new "
                f"option and {old:,.0f} on the old, a share of {new / (old + new):.1%}, which fits "
                f"none of the plan's shares.{also} {cause}",
                f"Mend the logging, or {self._skipping(*mismatched)}",
            )
        elif abs(excess) > SURELY * math.sqrt(variance) + 4 * _ROUNDED_SHARE * variance + 1:
            yield Finding(
                "split",
                f"Up to {self._name(len(self.rows) - 1)}, the split gave the new option "
                f"{abs(excess):,.0f} {'more' if excess > 0 else 'fewer'} visitors than the plan's "
                f"shares would, which is far beyond chance. {cause}",
                "Mend the logging",
            )

    def _whale(self) -> Iterator[Finding]:
        """An amount, or a few, so far beyond all the others that they decide the share."""
        experiment, largest = self.plan.experiment, self.seen.counts.largest
        if self.squares is None or self.seen.request.cap is not None:
            return
        known, squares = self.rows[: self.complete].copy(), self.squares.copy()
        used = [
            x for x in largest if 1 <= x.period <= len(squares) and x.period not in self.skipped
        ]
        for whale in used[:_MOST_WHALES]:
            known[whale.period - 1, 2 * whale.option + 1] -= whale.value
            squares[whale.period - 1, whale.option] -= whale.value**2
            spread = effect.variance_within(self.plan, known[: len(squares)], squares) or 0
            deviation, size = max(math.sqrt(spread), experiment.deviation), abs(whale.value)
            others = [abs(x.value) for x in largest if abs(x.value) < size]
            ratio = _WHALE_RATIO / 2 if size > 100 * deviation else _WHALE_RATIO
            is_apart = size > ratio * max(others, default=math.inf)
            is_huge = size > _WHALE_ERRORS * deviation * math.sqrt(known[:, ::2].sum())
            if size < _WHALE_DEVIATIONS * deviation or not (is_apart or is_huge):
                continue
            bands = self.plan.table.bands(min(self.period, experiment.periods))
            share = bands.share(self.plan.lead(self.rows[: len(known)], self.squares))
            without = bands.share(self.plan.lead(known, squares))
            if share != without:
                yield Finding(
                    "whale",
                    f"The amount of {used[0].value:,.12g} at {used[0].place} is "
                    f"{abs(used[0].value) / deviation:,.0f} standard deviations, and decides the "
                    f"share: it is {share:.0%} with such amounts and {without:.0%} without. It may "
                    "be a test order, a reseller or a slip.",
                    f"Correct it, or limit each amount with `cap` {max(others, default=size):g}",
                )
                return

    def _outage(self) -> Iterator[Finding]:
        experiment, known = self.plan.experiment, self.rows[: self.complete]
        weights, effects = effect.by_period(self.plan, known)
        place, compared = self._out_of_line(known, weights, effects), weights > 0
        if place is None and experiment.p is None:
            place = self._without_amounts(known * compared[:, None])
        elif place is None:
            found = collapsed_rate(
                known[:, ::2].sum(axis=1) * compared, known[:, 1::2].sum(axis=1) * compared
            )
            place = found[0] if found else None
        if place is not None:
            old, old_total, new, new_total = known[place]
            shown = f"the new option has a total of {new_total:,.12g} from {new:,.0f} visitors"
            shown += f" and the old {old_total:,.12g} from {old:,.0f}" if old else ""
            others = "the other periods" if compared.sum() > 2 else "the plan's range of effects"
            yield Finding(
                "outage",
                f"In {self._name(place)} {shown}, which is far out of line with {others}. An "
                "outage or a fault in the tracking is the likely cause.",
                self._skipping(place).capitalize(),
            )

    def _without_amounts(self, known: Floats) -> int | None:
        """The first period with a total of 0, where amounts like the others' would surely not be.
        If none is negative, the chance of that is at most exp(−n·mean²/E[amount²])."""
        trials, totals = known[:, ::2], known[:, 1::2]
        mean = totals.sum() / max(trials[totals != 0].sum(), 1)
        exponents = trials * mean**2 / (mean**2 + self.plan.experiment.deviation**2)
        is_empty = totals == 0 if self.squares is None else self.squares == 0
        found = (is_empty & (exponents > 15) & (totals.min(initial=0) >= 0)).any(axis=1)
        return (
            int(found.argmax()) if found.any() and self.plan.experiment.baseline is None else None
        )

    def _out_of_line(self, known: Floats, weights: Floats, effects: Floats) -> int | None:
        """The period whose comparison is far from the others', or from any that is plausible."""
        experiment, places = self.plan.experiment, np.flatnonzero(weights)
        if not len(places):
            return None
        variances = self._variances(known)[places]
        known, weights, effects = known[places], weights[places], effects[places]
        new = known[:, 3] / known[:, 2]
        is_noisy = experiment.p is None or experiment.baseline is not None

        def is_gross(usual: Floats, factor: float) -> np.ndarray:
            """Whether either option's mean is off by the factor, if the other's is right."""
            old = new - effects
            pairs = (new, old + usual), (old, new - usual)
            return np.any([(x >= 0) & (factor * x < due) for x, due in pairs], axis=0)

        plausible = effects.clip(*experiment.effect)
        beyond = abs(effects - plausible) * np.sqrt(weights / variances)
        if (found := (beyond > SURELY) & is_gross(plausible, _GROSS_ALONE)).any():
            return int(places[found.argmax()])
        # Each is held against the others, or only against those that the plan's range allows.
        trusted = beyond < 2 if (beyond < 2).any() else np.ones(len(places), bool)
        rest = weights @ trusted - weights * trusted
        usual = (weights * trusted @ effects - weights * trusted * effects) / rest.clip(1e-9)
        errors = abs(effects - usual) / np.sqrt(
            variances / weights + variances.mean() / rest.clip(1e-9)
        )
        residuals = (effects - np.median(effects[trusted])) * np.sqrt(weights / variances)
        inner = np.sort(abs(residuals[trusted]))[1 : -1 if trusted.all() else None]
        errors /= max(1.5 * np.median(inner), 1) if len(inner) else 1
        # Without a gross factor it takes more, the less is known of the periods' scatter.
        is_far = errors > SURELY + np.where(trusted, 60 / len(places), SURELY)
        is_far &= experiment.baseline is None
        is_far |= (errors > SURELY) & is_gross(usual, _GROSS_IF_NOISY if is_noisy else _GROSS)
        # Of two periods that disagree, the one with the larger effect is to blame.
        blame = (errors if len(places) > 2 else abs(effects)) + 1e6 * ~trusted
        return int(places[np.argmax(blame * is_far)]) if is_far.any() else None

    def _variances(self, known: Floats) -> Floats:
        """Of one outcome in each period. It errs on the high side, as counts are skewed."""
        experiment, trials, totals = self.plan.experiment, known[:, ::2], known[:, 1::2]
        planned = np.full(len(known), experiment.deviation**2)
        if experiment.p is None and self.squares is None:
            return 2.5 * planned  # totals do not show the large amounts that may be in them
        squares = totals if self.squares is None else np.resize(self.squares, totals.shape)
        both = np.maximum(trials.sum(axis=1), 1)
        own = squares / np.maximum(trials, 1) - (totals / np.maximum(trials, 1)) ** 2
        pooled = squares.sum(axis=1) / both - (totals.sum(axis=1) / both) ** 2
        if experiment.p is None and not self.seen.request.is_log:  # or one amount excuses itself
            own, pooled = np.minimum(own, 9 * planned[:, None]), np.minimum(pooled, 9 * planned)
        if experiment.baseline is not None:
            return np.maximum(own[:, 1], planned)
        unpooled = (own * trials[:, ::-1]).sum(axis=1) / both
        return np.max([pooled, unpooled, planned * (1 if experiment.p is None else 0.1)], axis=0)

    def _baseline(self) -> Iterator[Finding]:
        experiment, (trials, total) = (
            self.plan.experiment,
            self.rows[: self.complete, :2].sum(axis=0),
        )
        if experiment.baseline is None or not trials:
            return
        mean, variance = total / trials, experiment.deviation**2
        if experiment.p is not None:
            variance = max(variance, mean * (1 - mean))
        elif self.squares is not None:
            variance = max(variance, self.squares[:, 0].sum() / trials - mean**2)
        error = math.sqrt(variance * (1 / trials + 1 / (experiment.baseline_trials or math.inf)))
        if abs(mean - experiment.baseline) > _BASELINE_SURELY * error:
            own, given = (
                f"{x:.2%}" if experiment.p else f"{x:,.4g}" for x in (mean, experiment.baseline)
            )
            yield Finding(
                "baseline",
                f"Up to {self._name(self.complete - 1)} the old option's mean is {own} over "
                f"{trials:,.0f} visitors, which contradicts the plan's baseline of {given}. The "
                "new option would be judged against the wrong figure.",
                "Make a plan without a baseline, which compares the options within each period",
            )
