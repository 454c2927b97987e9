"""Figures. Each function takes results and an optional Axes, and returns the Axes.

None of them solves anything or shows a window.
"""

from asymptotic.plots.canvas import save
from asymptotic.plots.data import comparison, path
from asymptotic.plots.design import limit_accuracy, regret_by_rate, staircase
from asymptotic.plots.limit import (
    convergence,
    regret_by_drift,
    risk_by_weight,
    risk_surface,
    switching_curve,
)
from asymptotic.plots.memory import memory_price
from asymptotic.plots.two_arm import regret_growth, regret_surface

__all__ = [
    "comparison",
    "convergence",
    "limit_accuracy",
    "memory_price",
    "path",
    "regret_by_drift",
    "regret_by_rate",
    "regret_growth",
    "regret_surface",
    "risk_by_weight",
    "risk_surface",
    "save",
    "staircase",
    "switching_curve",
]
