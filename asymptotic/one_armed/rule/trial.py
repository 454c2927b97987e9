"""A rule with a last look, in the terms of a clinical trial."""

from dataclasses import dataclass, replace

import numpy as np

from asymptotic.core.types import Floats
from asymptotic.one_armed.rule.performance import Mixture
from asymptotic.one_armed.rule.problem import Problem
from asymptotic.one_armed.rule.regret_curve import Curve


@dataclass(frozen=True)
class TrialRow:
    rate: float
    power: float  # the chance of adopting the new option
    early_stop_probability: float  # of giving up before the last look
    expected_enrolment: float  # trials on the new option, until it is given up or adopted


@dataclass(frozen=True)
class Trial:
    """`type_1_error` is the chance of adopting an option that is only as good as the known one."""

    last_look: int
    type_1_error: float
    rows: tuple[TrialRow, ...]
    most_enrolled: int  # the last look, and the trials under way by then


def as_trial(problem: Problem, mixture: Mixture, rates: Floats) -> Trial:
    """For a problem with a last look. The figures of a mixture are averages over its draw."""
    model, last = problem.model, int(problem.look_times[-1])
    most = last + problem.delay
    enrolling, before_last = replace(model, horizon=most), replace(model, horizon=last, delay=0)
    good_rates = problem.mirror(np.r_[problem.p, rates])
    figures = np.zeros((3, len(good_rates)))
    for table, weight in mixture:
        stops = Curve(table, model).stops
        power = 1 - model.totals(stops, good_rates)[0]
        early = before_last.totals(stops, good_rates)[0]
        enrolment = most - enrolling.totals(stops, good_rates)[1]
        figures += weight * np.array([power, early, enrolment])
    rows = np.column_stack([rates, figures[:, 1:].T]).tolist()
    return Trial(last, float(figures[0, 0]), tuple(TrialRow(*row) for row in rows), most)
