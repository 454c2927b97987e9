"""Figures. Each function takes results and an optional Axes, and returns the Axes.

None of them solves anything or shows a window.
"""

from asymptotic.plots.baselines import (
    constant_by_history,
    optimal_share,
    regret_by_gap,
    steady_convergence,
)
from asymptotic.plots.canvas import save
from asymptotic.plots.finite_memory import memory_price
from asymptotic.plots.limit import (
    convergence,
    regret_by_drift,
    risk_by_weight,
    risk_surface,
    switching_curve,
)
from asymptotic.plots.one_armed import (
    comparison,
    limit_accuracy,
    path,
    regret_by_rate,
    side_by_side,
    staircase,
)
from asymptotic.plots.traffic import loss_by_effect, plan_bands, plan_path, split_convergence
from asymptotic.plots.two_armed import regret_growth, regret_surface

__all__ = [
    "comparison",
    "constant_by_history",
    "convergence",
    "limit_accuracy",
    "loss_by_effect",
    "memory_price",
    "optimal_share",
    "path",
    "plan_bands",
    "plan_path",
    "regret_by_drift",
    "regret_by_gap",
    "regret_by_rate",
    "regret_growth",
    "regret_surface",
    "risk_by_weight",
    "risk_surface",
    "save",
    "side_by_side",
    "split_convergence",
    "staircase",
    "steady_convergence",
    "switching_curve",
]
