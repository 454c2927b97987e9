"""The effect that the complete periods show, with an interval from the spread that they show."""

import math
from typing import NamedTuple

import numpy as np

from asymptotic.core import confidence
from asymptotic.core.types import Floats
from asymptotic.traffic.rule.plan import Plan

# Fewer amounts, or fewer of a rate's rarer outcome, may show too little spread by chance.
_ENOUGH_AMOUNTS, _ENOUGH_EVENTS = 500, 30


class Effect(NamedTuple):
    """New minus old. The chance is 95% that the truth is from `low` to `high` at every look. Both
    are None until the data show their spread."""

    estimate: float
    low: float | None
    high: float | None


class Scatter(NamedTuple):
    """How the periods' own effects scatter: the variance of one with a weight of 1."""

    variance: float
    freedom: int

    def exceeds(self, variance: float, standard_errors: float) -> bool:
        noise = 2 / (9 * self.freedom)  # Wilson and Hilferty: a chi-square's cube root is normal
        return self.variance > variance * (1 - noise + standard_errors * math.sqrt(noise)) ** 3


def by_period(plan: Plan, rows: Floats) -> tuple[Floats, Floats]:
    """Each period's weight, and its effect, which is 0 if it compares nothing."""
    weights, differences = np.reshape([plan.evidence([row]) for row in rows], (-1, 2)).T
    return weights, differences / np.where(weights > 0, weights, 1)


def scatter(plan: Plan, rows: Floats) -> Scatter | None:
    weights, effects = by_period(plan, rows)
    if (freedom := int(np.count_nonzero(weights)) - 1) < 1:
        return None
    residuals = effects - weights @ effects / weights.sum()
    return Scatter(float(weights @ residuals**2) / freedom, freedom)


def variance_within(plan: Plan, rows: Floats, squares: Floats | None) -> float | None:
    """The σ² for which the weighted difference has the variance σ² times its weight, as the
    outcomes within the periods show it. Totals of amounts do not show it."""
    experiment, trials, totals = plan.experiment, rows[:, ::2], rows[:, 1::2]
    weight = plan.evidence(rows).weight
    if weight == 0 or (experiment.p is None and squares is None):
        return None
    within = (totals if squares is None else squares) - totals**2 / np.maximum(trials, 1)
    freedom = np.maximum(trials - 1, 0).sum(axis=0)
    old_variance, new_variance = np.maximum(within.sum(axis=0), 0) / np.maximum(freedom, 1)
    if experiment.baseline is not None:
        return float(new_variance)
    old, new = trials.T
    noise = old * new * (new * old_variance + old * new_variance) / np.maximum(old + new, 1) ** 2
    return float(noise.sum() / weight)


def estimate(plan: Plan, rows: Floats, squares: Floats | None = None) -> Effect | None:
    """None until a complete period has compared the options."""
    experiment, (weight, difference) = plan.experiment, plan.evidence(rows)
    if weight == 0:
        return None
    tuned_to = experiment.usual_weight
    error = experiment.baseline_trials**-0.5 if experiment.baseline_trials else 0.0
    within, between, radii = variance_within(plan, rows, squares), scatter(plan, rows), []
    if within is not None:
        events = within * weight  # near the number of a rate's rarer outcome
        if (events < _ENOUGH_EVENTS) if experiment.p else (weight < _ENOUGH_AMOUNTS or not within):
            within = max(within, experiment.deviation**2)
        variance = max(within, between.variance if between else 0)
        radii.append(math.sqrt(variance) * confidence.radius(weight, tuned_to, error))
    if between and between.variance and (within is None or between.exceeds(within, 2)):
        unit = confidence.student_radius(weight, between.freedom, tuned_to, error)
        radii += [math.sqrt(between.variance) * unit] if math.isfinite(unit) else []
    centre = difference / weight
    if not radii:
        return Effect(centre, None, None)
    return Effect(centre, centre - max(radii), centre + max(radii))
