"""Figures of a rule at work: beside other rules, and on observed outcomes."""

import numpy as np
from matplotlib.axes import Axes

from asymptotic.one_armed.evaluation import Evaluation
from asymptotic.one_armed.monitoring import Monitor
from asymptotic.plots.canvas import BLUE, RED, legend
from asymptotic.plots.one_armed import (
    HEADROOM,
    edge,
    legend_corner,
    rate_axis,
    regret_axes,
    staircase,
)

_MOST_MARKERS = 100  # more looks than this would blur into a line


def comparison(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """Regret against the true rate, for the rule and its rivals."""
    ax = regret_axes(ax, evaluation.problem)
    rates = [row.rate for row in evaluation.rows]
    for i, rule in enumerate(evaluation.comparison):
        if rule.standard_errors is None:
            width = 2.4 if i == 0 else 1.3  # the first is the rule itself
            style = "--" if rule.name == "minimax" else "-"  # it often lies on top of the first
            ax.plot(*rule.curve, style, lw=width, label=rule.name)
        else:
            bars, label = 2 * np.array(rule.standard_errors), f"{rule.name} (simulated, ± 2 s.e.)"
            ax.errorbar(rates, rule.regrets, bars, fmt="o", markersize=3.5, label=label)
    rate_axis(ax, evaluation.problem, evaluation.comparison[0].curve[0])
    ax.set_ylim(0, HEADROOM * max(rule.curve[1].max() for rule in evaluation.comparison) or 1)
    return legend(ax, "upper right")


def path(monitor: Monitor, ax: Axes | None = None) -> Axes:
    """The counts so far over the thresholds applied, as far ahead as is of interest."""
    status, rule, (n, k) = monitor.status, monitor.applied, monitor.path.T
    next_stop = status.headroom.look if status.headroom else status.trials
    ahead = max(1.5 * status.trials, 1.2 * next_stop, 10)
    ax = staircase(rule, min(int(ahead), monitor.problem.horizon), ax)
    marker = "o" if monitor.by_totals and len(n) < _MOST_MARKERS else ""
    if marker:
        looks = n[(n < monitor.problem.horizon) & (rule.needed_by(n) > 0)]
        if monitor.design is None:
            looks = np.intersect1d(looks, rule.trials)
        if len(looks):
            heights = edge(rule, looks, rule.needed_by(looks))
            ax.plot(looks, heights, "_", color=RED, markersize=9, label="threshold applied")
    ax.plot(n, k, color=BLUE, linewidth=1.3, marker=marker, markersize=3, label="so far")
    ax.plot(n[-1], k[-1], "o", color="black", markersize=5, clip_on=False, label=status.decision)
    ax.set_xlim(right=max(ax.get_xlim()[1], n[-1]))
    ax.set_ylim(top=max(ax.get_ylim()[1], 1.1 * k[-1]))
    return legend(ax, legend_corner(rule))
