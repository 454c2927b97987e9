"""The best test-then-commit rule."""

import numpy as np
import pytest
from scipy.stats import binom

from asymptotic.one_armed.fixed_size import best_fixed_size
from asymptotic.one_armed.performance import Performance
from asymptotic.one_armed.problem import Problem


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
    assert Performance.of(problem, [(table, 1)]).worst().bound == pytest.approx(least, rel=1e-5)
