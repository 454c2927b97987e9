"""The bound on a rule's regret."""

import numpy as np
import plain
from scipy.optimize import minimize_scalar

from asymptotic import (
    Problem,
    StoppingTable,
)
from asymptotic.one_armed.rule.performance import RulePerformance


def test_the_bound_finds_a_peak_between_grid_points():
    table = StoppingTable([[4, 1], [40, 17], [300, 148]])
    worst = RulePerformance.of(Problem(0.5, 400), [(table, 1)]).worst()
    near = worst.point[0] - 0.01, worst.point[0] + 0.01
    peak = minimize_scalar(
        lambda x: -plain.regret(table, 0.5, 400, x)[0], bounds=near, options={"xatol": 1e-9}
    )
    assert -peak.fun <= worst.bound <= -peak.fun * (1 + 1e-9)
    assert plain.regret(table, 0.5, 400, np.linspace(0, 1, 300)).max() < worst.bound
