"""Figures. Each function takes results and an optional Axes, and returns the Axes.

None of them solves anything or shows a window.
"""

from asymptotic.plots.canvas import save as save
from asymptotic.plots.discounted import discounted_convergence as discounted_convergence
from asymptotic.plots.discounted import discounted_regret as discounted_regret
from asymptotic.plots.finite_memory import falling_behind as falling_behind
from asymptotic.plots.finite_memory import memory_price as memory_price
from asymptotic.plots.following import plan_path as plan_path
from asymptotic.plots.limit import optimal_share as optimal_share
from asymptotic.plots.limit import regret_by_drift as regret_by_drift
from asymptotic.plots.limit import regret_by_gap as regret_by_gap
from asymptotic.plots.limit import risk_by_weight as risk_by_weight
from asymptotic.plots.limit import risk_surface as risk_surface
from asymptotic.plots.limit import shares_of_three as shares_of_three
from asymptotic.plots.limit import switching_curve as switching_curve
from asymptotic.plots.one_armed import comparison as comparison
from asymptotic.plots.one_armed import path as path
from asymptotic.plots.one_armed import regret_by_rate as regret_by_rate
from asymptotic.plots.one_armed import side_by_side as side_by_side
from asymptotic.plots.one_armed import staircase as staircase
from asymptotic.plots.prior_curve import index_curve as index_curve
from asymptotic.plots.prior_curve import score_curve as score_curve
from asymptotic.plots.simulation import loss_ranges as loss_ranges
from asymptotic.plots.simulation import loss_tails as loss_tails
from asymptotic.plots.studies import constant_by_history as constant_by_history
from asymptotic.plots.studies import convergence as convergence
from asymptotic.plots.studies import limit_accuracy as limit_accuracy
from asymptotic.plots.studies import split_convergence as split_convergence
from asymptotic.plots.studies import steady_convergence as steady_convergence
from asymptotic.plots.traffic import loss_by_effect as loss_by_effect
from asymptotic.plots.traffic import plan_bands as plan_bands
from asymptotic.plots.traffic import plan_widths as plan_widths
from asymptotic.plots.two_armed import regret_growth as regret_growth
from asymptotic.plots.two_armed import regret_surface as regret_surface
