"""A plan: the share of traffic for the new option in each period, given the evidence so far."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from asymptotic.core import checks
from asymptotic.core.bounds import Guaranteed
from asymptotic.core.errors import InputError
from asymptotic.core.notebook import Displayed
from asymptotic.core.types import Floats
from asymptotic.traffic.rule.experiment import Experiment
from asymptotic.traffic.rule.table import ShareTable

METHOD = "a smooth rule in the normal model, with a bounded worst case"
# The evidence shows its spread once it has this variance, which at 50/50 takes about 60 events, or
# for amounts this weight.
ENOUGH_VARIANCE, ENOUGH_AMOUNTS = 15, 500


class Evidence(NamedTuple):
    """Sums over periods: of the weights, and of each weight times new mean − old mean."""

    weight: float
    difference: float


class AnyPlan(Guaranteed, Displayed):
    """What plans for two options and for more have in common."""

    experiment: Experiment
    table: Any
    lower: float
    warnings: tuple[Any, ...]

    def allocation(
        self, period: int, rows: ArrayLike = (), squares: ArrayLike | None = None
    ) -> tuple[float, ...]:
        """Each option's share in a period, counted from 1, the old option first.

        `rows` has each option's trials and total in turn, for each earlier period. Those of the
        last `delay` periods are ignored as not yet complete, and may be left out. For amounts,
        `squares` may give each period's sum of squares by option, which show the spread.
        """
        raise NotImplementedError

    @property
    def first_allocation(self) -> tuple[float, ...]:
        return self.allocation(self.table.first, self.experiment.past)

    def _complete(self, period: int, rows: ArrayLike, squares: ArrayLike | None) -> tuple[Any, Any]:
        """The rows and squares of the periods that are complete as this one begins."""
        period = checks.count("period", period, self.table.first, self.experiment.periods)
        complete = max(period - 1 - self.experiment.delay, 0)
        given = _listed(rows)
        if not complete <= len(given) < period:
            raise InputError(
                f"`rows` must have one row for each of the {period - 1} periods before period "
                f"{period}, not {len(given)}; give zeros for a period without traffic"
            )
        return given[:complete], None if squares is None else _listed(squares)[:complete]

    def spread_seen(self, rows: ArrayLike, squares: ArrayLike | None = None) -> float:
        """One outcome's standard deviation, or 0 if the data do not show it yet. Each period counts
        by its weight, so this stands still once the options are no longer compared."""
        experiment, counts = self.experiment, self.experiment.checked_rows(rows)
        weights, trials, totals = experiment.weights(counts), counts[:, ::2], counts[:, 1::2]
        weight, visitors = weights.sum(), np.maximum(trials.sum(axis=1), 1e-300)
        if experiment.p is not None:
            return float(rate_spread(weight, weights @ (totals.sum(axis=1) / visitors)))
        if squares is None or weight < ENOUGH_AMOUNTS:
            return 0.0
        sums = checks.array("squares", squares)
        if sums.shape != trials.shape:
            raise InputError("`squares` must have a sum for each option, for each of `rows`")
        within = (sums - totals**2 / np.maximum(trials, 1)).sum(axis=1)
        freedom = np.maximum(np.maximum(trials - 1, 0).sum(axis=1), 1)
        return float(np.sqrt(max(weights @ (within / freedom) / weight, 0)))


@dataclass(frozen=True)
class Plan(AnyPlan):
    """A table to follow and what it can lose, in the outcome's units summed over all trials.

    In the normal model its expected loss is at most `guarantee` at every effect in the range, and
    highest near `worst_effect`. No plan with the same shares can promise less than `lower`.
    """

    experiment: Experiment
    table: ShareTable = field(repr=False)
    guarantee: float
    lower: float
    worst_effect: float
    warnings: tuple[Any, ...] = field(default=(), repr=False, compare=False)  # about its data

    _FOUND = ("guarantee", "lower", "worst_effect")
    _BOUNDS = (("lower", "guarantee"),)

    def _found_anew(self, changed: set[str]) -> dict[str, Any]:
        if changed.isdisjoint({"experiment", "table"}):
            return {}
        from asymptotic.traffic.rule.performance import PlanPerformance  # loads the compiler

        _check_fit(self.experiment, self.table)
        guarantee, effect = PlanPerformance(self.experiment, self.table).guarantee()
        # Only `split` can say what the best plan for another experiment would promise.
        lower = 0.0 if "experiment" in changed else self.lower
        return {"guarantee": guarantee, "lower": lower, "worst_effect": effect}

    @property
    def first_share(self) -> float:
        return self.share(self.table.first, self.experiment.past)

    def share(self, period: int, rows: ArrayLike = (), squares: ArrayLike | None = None) -> float:
        """The new option's part of the `allocation`."""
        known = self._complete(period, rows, squares)
        return self.table.bands(period).share(self.lead(*known))

    def allocation(
        self, period: int, rows: ArrayLike = (), squares: ArrayLike | None = None
    ) -> tuple[float, ...]:
        share = self.share(period, rows, squares)
        return round(1 - share, 12), share

    def lead(self, rows: ArrayLike, squares: ArrayLike | None = None) -> float:
        """The figure that the table is read by, from the rows of complete periods."""
        return float(self.lead_from(*self.evidence(rows), self.spread_seen(rows, squares)))

    def lead_from(self, weight: Any, difference: Any, spread: Any) -> Floats:
        """The same from the `evidence` and the `spread_seen`, for one test or for many."""
        sign, worthwhile = self.experiment.sign, self.experiment.worthwhile
        gain = self.table.scale(spread) * (sign * difference - worthwhile * weight)
        return gain - (self.table.handicap - worthwhile) * weight

    def evidence(self, rows: ArrayLike) -> Evidence:
        counts = self.experiment.checked_rows(rows)
        old_trials, old_total, new_trials, new_total = counts.T
        weight = float(self.experiment.weights(counts).sum())
        if self.experiment.baseline is not None:
            return Evidence(weight, float(new_total.sum()) - self.experiment.baseline * weight)
        trials = np.maximum(old_trials + new_trials, 1e-300)
        difference = (new_total * old_trials - old_total * new_trials) / trials
        return Evidence(weight, float(difference.sum()))

    def regret(self, effects: ArrayLike) -> Floats:
        """The expected loss at each true effect."""
        from asymptotic.traffic.rule.performance import (
            PlanPerformance,  # following a plan needs no compiler
        )

        effects = checks.array("effects", effects)
        found = PlanPerformance(self.experiment, self.table).regret(effects.ravel())
        return found.reshape(effects.shape)[()]


def rate_spread(weight: Any, weighted_rates: Any) -> Floats:
    """√(pq) at the weighted mean of the periods' rates, or 0 if there are too few events."""
    rate = weighted_rates / np.maximum(weight, 1e-300)
    variance = np.maximum(rate * (1 - rate), 0)
    return np.sqrt(variance) * (variance * weight >= ENOUGH_VARIANCE)


def _check_fit(experiment: Experiment, table: ShareTable) -> None:
    """Refuse a table about which the two bounds would say nothing."""
    model, left = experiment.model, experiment.periods - len(experiment.past)
    if (len(table.periods), table.first) != (left, len(experiment.past) + 1):
        raise InputError(f"`table` has {len(table.periods)} periods, and `experiment` has {left}")
    step = checks.positive("the table's step", table.step)
    for period, (shares, cuts) in enumerate(table.periods, table.first):
        is_blind = period - table.first < model.blind - model.past
        off_step = np.abs(np.divide(cuts, step) - np.rint(np.divide(cuts, step)))
        faults = {
            "needs one more share than cuts": len(shares) != len(cuts) + 1,
            "has a share that `experiment` does not allow": set(shares) - set(experiment.shares),
            "goes by the lead before any outcome is in": cuts and is_blind,
            "needs cuts that rise": (np.diff(cuts) <= 0).any(),
            "needs shares that rise": (np.diff(shares) < 0).any(),
            "needs cuts that are multiples of its step": not (off_step < 1e-6).all(),
        }
        for fault, is_there in faults.items():
            if is_there:
                raise InputError(f"in period {period}, `table` {fault}")


def _listed(rows: Any) -> Any:
    """Rows that can be counted and cut before they are checked, as ignored ones may hold blanks."""
    return rows if isinstance(rows, list | tuple) else np.atleast_1d(np.asarray(rows))
