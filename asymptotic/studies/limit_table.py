"""The limit's switching curve as a stopping table for a finite horizon."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from asymptotic.core.errors import InputError
from asymptotic.limit.known.solution import LimitSolution, solve_limit
from asymptotic.one_armed.rule.performance import RulePerformance
from asymptotic.one_armed.rule.problem import Problem
from asymptotic.one_armed.rule.table import StoppingTable
from asymptotic.one_armed.solve.game import limit_prior


class LimitTable(NamedTuple):
    table: StoppingTable
    table_regret: float  # its true worst case, bounded over all rates
    worst_rate: float


@cache
def _solution() -> LimitSolution:
    return solve_limit(limit_prior().alpha, limit_prior().beta, method="integral")


def limit_table(p: float, horizon: int, *, corrected: bool = False) -> LimitTable:
    """Kolnogorov's strategy: under the limit's prior, stop once the posterior falls below λ̂.

    A failure takes the count p below its trend, and so overshoots the boundary by about p/3 of a
    success on average. `corrected` raises the boundary by that much.
    """
    problem = Problem(p, horizon)
    if reason := limit_prior().why_no_prior(problem.p, problem.horizon):
        raise InputError(f"the limit has no rule at p = {p:g}, N = {horizon:,}: {reason}")
    (bad, _), (good, lam) = limit_prior().prior(p, horizon)
    success, failure = math.log(good / bad), math.log((1 - good) / (1 - bad))
    n = problem.look_times
    evidence = logit(_solution().switching_curve(n / horizon)) - logit(lam)
    level = (evidence - n * failure) / (success - failure) + (p / 3 if corrected else 0)
    table = StoppingTable.from_needed(n, np.ceil(level).astype(np.int64))
    worst = RulePerformance.of(problem, [(table, 1.0)]).worst()
    return LimitTable(table, worst.bound, worst.point[0])
