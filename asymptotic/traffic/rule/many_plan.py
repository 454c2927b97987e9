"""A plan for three or more options: each one's share in each period, given the evidence so far.

    share = (lead − level) / width,

or the option's floor if that is more, with the level at which the shares add up to 1. For two
options this is the rule of `plan.py`, which is written out as a table.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from asymptotic.core import checks
from asymptotic.core.bounds import checked_lower
from asymptotic.core.errors import InputError
from asymptotic.core.types import Floats
from asymptotic.traffic.rule.experiment import Experiment
from asymptotic.traffic.rule.plan import AnyPlan
from asymptotic.traffic.rule.table import Schedule

METHOD = "a smooth rule in the normal model, with a simulated worst case"


class Sums(NamedTuple):
    """Over the complete periods, by option along the last axis. With n an option's trials and s its
    share in a period, its weight is n(1 − s), and its overlap n times the old option's share."""

    gains: Floats  # its total, less n times the period's mean on all options
    weights: Floats
    overlaps: Floats


@dataclass(frozen=True)
class ManyPlan(AnyPlan):
    """A schedule to follow and what it can lose, in the outcome's units summed over all trials.

    `worst_regret` is a simulated mean, with its `standard_error`, at the `worst_effects` that a
    search of the range found. It is no bound. A `guarantee` is one, where it could be found. No
    plan can promise less than `lower`.
    """

    experiment: Experiment
    table: Schedule = field(repr=False)
    worst_regret: float
    standard_error: float
    worst_effects: tuple[float, ...]  # of each new option against the old
    lower: float
    guarantee: float | None = None
    warnings: tuple[Any, ...] = field(default=(), repr=False, compare=False)  # about its data

    _FOUND = ("worst_regret", "standard_error", "worst_effects", "lower", "guarantee")

    def __post_init__(self, original: Any) -> None:
        _check_fit(self.experiment, self.table)
        super().__post_init__(original)
        if self.guarantee is not None:
            checked_lower(self.lower, self.guarantee)

    def _found_anew(self, changed: set[str]) -> dict[str, Any]:
        if changed.isdisjoint({"experiment", "table"}):
            return {}
        from asymptotic.traffic.rule.many_performance import worst_found  # loads the compiler
        from asymptotic.traffic.rule.three_options import guarantee

        lower = 0.0 if "experiment" in changed else self.lower
        worst = worst_found(self.experiment, self.table)._asdict()
        return worst | {"lower": lower, "guarantee": guarantee(self.experiment, self.table)}

    def allocation(
        self, period: int, rows: ArrayLike = (), squares: ArrayLike | None = None
    ) -> tuple[float, ...]:
        known, squares = self._complete(period, rows, squares)
        return tuple(self.shares_at(period, self.leads(known, squares)).tolist())

    def leads(self, rows: ArrayLike, squares: ArrayLike | None = None) -> Floats:
        """By option, from the rows of complete periods."""
        return self.leads_from(self.sums(rows), self.spread_seen(rows, squares))

    def sums(self, rows: ArrayLike) -> Sums:
        counts = self.experiment.checked_rows(rows)
        trials, totals = counts[:, ::2], counts[:, 1::2]
        shares = trials / np.maximum(trials.sum(axis=1, keepdims=True), 1e-300)
        gains = totals - shares * totals.sum(axis=1, keepdims=True)
        by_period = gains, trials * (1 - shares), trials * shares[:, :1]
        return Sums(*(x.sum(axis=0) for x in by_period))

    def leads_from(self, sums: Sums, spread: Any) -> Floats:
        """For one test, or for many along the first axis."""
        experiment, table = self.experiment, self.table
        is_old = np.arange(experiment.option_count) == 0
        switching = experiment.worthwhile * np.where(is_old, -sums.weights, sums.overlaps)
        gains = table.scale(spread)[..., None] * (experiment.sign * sums.gains - switching)
        return gains + (table.handicap * is_old - table.pull) * sums.weights

    def shares_at(self, period: int, leads: Floats) -> Floats:
        table, floors = self.table, self.experiment.floors
        if period < table.first_adapting:
            return np.array(table.opening[period - table.first])
        place = period - table.first_adapting
        leads = leads + table.head_starts[place] * (np.arange(len(floors)) == 0)
        width = table.widths[place] or 1e-9 * self.experiment.loss_unit  # the leader takes all
        excess = (leads - leads.max(axis=-1, keepdims=True)) / width - floors
        # The level that is right for the k highest is too low for any other k.
        highest = np.cumsum(-np.sort(-excess), axis=-1) - (1 - floors.sum())
        level = (highest / np.arange(1, len(floors) + 1)).max(axis=-1, keepdims=True)
        return floors + np.maximum(excess - level, 0)

    def regret(self, effects: ArrayLike, seed: int = 0) -> tuple[Floats, Floats]:
        """For each row of the new options' effects: the simulated loss, and its standard error."""
        from asymptotic.traffic.rule.many_performance import ManyPerformance  # loads the compiler

        effects, count = checks.array("effects", effects), self.experiment.option_count - 1
        if effects.shape[-1:] != (count,):
            raise InputError(f"`effects` must have rows of {count}, one for each new option")
        performance = ManyPerformance(self.experiment, self.table)
        means, errors = performance.regret(effects.reshape(-1, count), checks.seed(seed))
        return means.reshape(effects.shape[:-1])[()], errors.reshape(effects.shape[:-1])[()]


def _check_fit(experiment: Experiment, table: Schedule) -> None:
    blind, floors = experiment.delay + 1, experiment.floors
    faults = {
        "does not have the periods of `experiment`": (
            table.first != len(experiment.past) + 1
            or table.first_adapting + len(table.widths) != experiment.periods + 1
            or len(table.widths) != len(table.head_starts)
        ),
        "goes by the leads before any outcome is in": table.widths
        and table.first_adapting <= blind,
        "has a negative width": min(table.widths, default=0) < 0,
        "opens with shares that `experiment` does not allow": any(
            len(x) != len(floors) or abs(sum(x) - 1) > 1e-9 or (x < floors - 1e-9).any()
            for x in table.opening
        ),
    }
    for fault, is_there in faults.items():
        if is_there:
            raise InputError(f"`table` {fault}")
