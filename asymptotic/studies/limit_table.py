"""The limit's switching curve as a stopping table, and where in (N, p) the limit is accurate."""

import itertools
import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.types import Floats, Progress, silent
from asymptotic.limit.known.solution import LimitSolution, solve_limit
from asymptotic.one_armed.rule.performance import RulePerformance
from asymptotic.one_armed.rule.problem import Problem
from asymptotic.one_armed.rule.table import StoppingTable
from asymptotic.one_armed.solve.game import limit_prior
from asymptotic.one_armed.solve.minimax import minimax

_P = (0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.99)
_HORIZONS = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10**4, 20000)
_TOLERANCE = 1e-4  # of each game: far below the 1% that the map shows, and quick


class AccuracyMap(NamedTuple):
    """Relative excess over the exact minimax regret at [p, horizon]; NaN where there is no rule."""

    p: tuple[float, ...]
    horizons: tuple[int, ...]
    value: Floats  # of C·√(pqN)
    rule: Floats  # of the worst case of the limit's table
    corrected_rule: Floats
    error: float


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


def limit_accuracy(
    p: Sequence[float] = _P, horizons: Sequence[int] = _HORIZONS, *, progress: Progress = silent
) -> AccuracyMap:
    """Compare the limit's value and its tables with the exact game, on a grid."""
    p, horizons = checks.several("p", p), checks.several("horizons", horizons)
    problems = [Problem(*pair) for pair in itertools.product(p, horizons)]
    if {0, 1} & set(p):
        raise InputError("the map needs each `p` strictly between 0 and 1")
    excess = np.full((3, len(problems)), np.nan)
    value, rule, corrected = excess
    for i, problem in enumerate(problems):
        rate, horizon = problem.p, problem.horizon
        progress(i / len(problems), f"map: p = {rate:g}, N = {horizon:,}")
        exact = minimax(problem, _TOLERANCE).upper
        value[i] = limit_prior().constant * math.sqrt(rate * (1 - rate) * horizon) / exact - 1
        if not limit_prior().why_no_prior(rate, horizon):
            rule[i] = limit_table(rate, horizon).table_regret / exact - 1
            corrected[i] = limit_table(rate, horizon, corrected=True).table_regret / exact - 1
    value, rule, corrected = excess.reshape(3, len(p), len(horizons))
    return AccuracyMap(tuple(p), tuple(horizons), value, rule, corrected, _TOLERANCE)
