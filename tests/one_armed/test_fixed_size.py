"""The best test-then-commit rule."""

import numpy as np
import pytest
from scipy.stats import binom

from asymptotic.one_armed.evaluate.fixed_size import best_fixed_size
from asymptotic.one_armed.rule.performance import RulePerformance
from asymptotic.one_armed.rule.problem import Problem
from asymptotic.one_armed.rule.table import StoppingTable


@pytest.mark.parametrize(("p", "horizon", "within"), [(0.3, 40, (0, 1)), (0.6, 60, (0.45, 0.8))])
def test_fixed_size_rule_is_the_best_of_all(p, horizon, within):
    rates = np.linspace(*within, 1001)
    least = np.inf
    for n in range(horizon):
        used = n + (horizon - n) * binom.sf(np.arange(n + 2)[:, None] - 1, n, rates)
        regret = np.where(rates > p, (rates - p) * (horizon - used), (p - rates) * used)
        least = min(least, regret.max(axis=1).min())
    problem = Problem(p, horizon, within)
    table = best_fixed_size(problem.model)
    assert RulePerformance.of(problem, [(table, 1)]).worst().bound == pytest.approx(least, rel=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {"delay": 9},
        {"baseline_trials": 25},
        {"type_1_error": 0.1, "delay": 3, "baseline_trials": 90},
    ],
)
def test_it_respects_delay_blur_and_a_type_1_limit(options):
    problem = Problem(0.3, 70, (0.1, 0.6), looks=(4, 9, 15), **options)
    tables = [StoppingTable([[n, k]]) for n in (0, 4, 9, 15) for k in range(n + 2)]
    rules = {table: RulePerformance.of(problem, [(table, 1)]) for table in tables}
    limit = options.get("type_1_error", 1)
    allowed = {t: rule.worst().bound for t, rule in rules.items() if rule.type_1_error() <= limit}
    assert allowed[best_fixed_size(problem.model)] == pytest.approx(min(allowed.values()), rel=1e-5)
