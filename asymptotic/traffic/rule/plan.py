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

METHOD = "policy iteration in the normal model, with a bounded worst case"


class Evidence(NamedTuple):
    """Sums over periods: of the weights, and of each weight times new mean − old mean."""

    weight: float
    difference: float


@dataclass(frozen=True)
class Plan(Guaranteed, Displayed):
    """A table to follow and what it can lose, in the outcome's units summed over all trials.

    In the normal model its expected loss is at most `guarantee` at every effect in the range, and
    highest near `worst_effect`. No plan with the same shares can promise less than `lower`.
    """

    experiment: Experiment
    table: ShareTable = field(repr=False)
    guarantee: float
    lower: float
    worst_effect: float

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
        return self.table.periods[0].shares[0]

    def share(self, period: int, rows: ArrayLike = ()) -> float:
        """The share for the new option in a period, counted from 1.

        `rows` has (old_trials, old_total, new_trials, new_total) for each earlier period. Those of
        the last `delay` periods are ignored as not yet complete, and may be left out.
        """
        period = checks.count("period", period, 1, self.experiment.periods)
        complete = max(period - 1 - self.experiment.delay, 0)
        given = _listed(rows)
        if not complete <= len(given) < period:
            raise InputError(
                f"`rows` must have one row for each of the {period - 1} periods before period "
                f"{period}, not {len(given)}; give zeros for a period without traffic"
            )
        return self.table.periods[period - 1].share(self.lead(given[:complete]))

    def lead(self, rows: ArrayLike) -> float:
        """The figure that the table is read by, from the rows of complete periods."""
        weight, difference = self.evidence(rows)
        return self.experiment.sign * difference - self.table.handicap * weight

    def evidence(self, rows: ArrayLike) -> Evidence:
        old_trials, old_total, new_trials, new_total = self._checked(rows).T
        if self.experiment.baseline is not None:
            weight = float(new_trials.sum())
            return Evidence(weight, float(new_total.sum()) - self.experiment.baseline * weight)
        trials = np.maximum(old_trials + new_trials, 1e-300)
        difference = (new_total * old_trials - old_total * new_trials) / trials
        return Evidence(float((old_trials * new_trials / trials).sum()), float(difference.sum()))

    def regret(self, effects: ArrayLike) -> Floats:
        """The expected loss at each true effect."""
        from asymptotic.traffic.rule.performance import (
            PlanPerformance,  # following a plan needs no compiler
        )

        effects = checks.array("effects", effects)
        found = PlanPerformance(self.experiment, self.table).regret(effects.ravel())
        return found.reshape(effects.shape)[()]

    def _checked(self, rows: ArrayLike) -> Floats:
        counts = checks.array("rows", rows)
        if counts.size and (counts.ndim != 2 or counts.shape[1] != 4):
            raise InputError(
                "each of `rows` must be (old_trials, old_total, new_trials, new_total)"
            )
        counts = counts.reshape(-1, 4)
        trials, totals = counts[:, ::2], counts[:, 1::2]
        wrong = (trials < 0) | ((trials == 0) & (totals != 0))
        if self.experiment.p is not None:
            wrong |= (totals < 0) | (totals > trials)
        if wrong.any():
            period, option = np.argwhere(wrong)[0]
            raise InputError(
                f"in period {period + 1} the {('old', 'new')[option]} option has a total of "
                f"{totals[period, option]:.12g} in {trials[period, option]:.12g} trials, which is "
                "impossible; count a late outcome in the period of its trial"
            )
        return counts


def _check_fit(experiment: Experiment, table: ShareTable) -> None:
    """Refuse a table about which the two bounds would say nothing."""
    if len(table.periods) != experiment.periods:
        raise InputError(
            f"`table` has {len(table.periods)} periods, and `experiment` has {experiment.periods}"
        )
    step = checks.positive("the table's step", table.step)
    for period, (shares, cuts) in enumerate(table.periods, 1):
        off_step = np.abs(np.divide(cuts, step) - np.rint(np.divide(cuts, step)))
        faults = {
            "needs one more share than cuts": len(shares) != len(cuts) + 1,
            "has a share that `experiment` does not allow": set(shares) - set(experiment.shares),
            "goes by the lead before any outcome is in": cuts and period <= experiment.model.blind,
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
