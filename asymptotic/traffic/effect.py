"""The effect that the complete periods show, and the spread of their outcomes."""

import math
from typing import NamedTuple

import numpy as np

from asymptotic.core import confidence
from asymptotic.core.types import Floats
from asymptotic.traffic.plan import Plan

_TUNED_TO = 0.25  # of the most weight that a test can gather; most plans commit well before that
_SURELY = 3.0  # standard errors, by which the periods' scatter must exceed the plan's spread


class Effect(NamedTuple):
    """New minus old. The chance is 95% that the truth is from `low` to `high` at every look."""

    estimate: float
    low: float
    high: float


def variances(rows: Floats, squares: Floats | None, is_rate: bool) -> Floats | None:
    """Of one outcome on each option, or None where the data cannot tell."""
    trials, totals = rows[:, ::2], rows[:, 1::2]
    if is_rate:
        rates = totals.sum(axis=0) / np.maximum(trials.sum(axis=0), 1)
        return np.asarray(rates * (1 - rates))
    if squares is None:
        return None
    within = (squares - totals**2 / np.maximum(trials, 1)).sum(axis=0)
    return np.asarray(np.maximum(within, 0) / np.maximum(np.maximum(trials - 1, 0).sum(axis=0), 1))


def observed_deviation(plan: Plan, rows: Floats, squares: Floats | None) -> float | None:
    """The σ for which the weighted difference has the variance σ² times its weight.

    Totals of amounts show it only by their scatter, which is too rough to count unless it is
    surely more than planned.
    """
    experiment, weight = plan.experiment, plan.evidence(rows).weight
    if weight == 0:
        return None
    by_option = variances(rows, squares, experiment.p is not None)
    if by_option is None:
        return _scatter(plan, rows)
    if experiment.baseline is not None:
        return math.sqrt(by_option[1])
    old, new = rows[:, 0], rows[:, 2]
    noise = old * new * (new * by_option[0] + old * by_option[1]) / np.maximum(old + new, 1) ** 2
    return math.sqrt(noise.sum() / weight)


def _scatter(plan: Plan, rows: Floats) -> float | None:
    each = np.array([plan.evidence([row]) for row in rows])
    weights, differences = each[each[:, 0] > 0].T
    freedom = len(weights) - 1
    if freedom == 0:
        return None
    residuals = differences - weights * differences.sum() / weights.sum()
    variance = float((residuals**2 / weights).sum()) / freedom
    noise = 2 / (9 * freedom)  # Wilson and Hilferty: a chi-square's cube root is nearly normal
    limit = (1 - noise + _SURELY * math.sqrt(noise)) ** 3
    return math.sqrt(variance) if variance > limit * plan.experiment.deviation**2 else None


def estimate(plan: Plan, rows: Floats, squares: Floats | None = None) -> Effect | None:
    """None until a complete period has compared the options."""
    experiment, (weight, difference) = plan.experiment, plan.evidence(rows)
    if weight == 0:
        return None
    deviation = max(experiment.deviation, observed_deviation(plan, rows, squares) or 0)
    most = experiment.trials * float(experiment.model.rates[-1])
    error = experiment.baseline_trials**-0.5 if experiment.baseline_trials else 0.0
    radius = deviation * confidence.radius(weight, _TUNED_TO * most, error)
    centre = difference / weight
    return Effect(centre, centre - radius, centre + radius)
