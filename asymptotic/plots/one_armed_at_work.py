"""Figures of a rule at work: beside other rules, and on observed outcomes."""

import numpy as np
from matplotlib.axes import Axes

from asymptotic.one_armed.evaluation import Evaluation
from asymptotic.one_armed.monitoring import Monitor
from asymptotic.plots.canvas import BLUE, RED, legend
from asymptotic.plots.one_armed import (
    HEADROOM,
    edge,
    rate_axis,
    regret_axes,
    staircase,
)

_MOST_MARKERS = 100  # more looks than this would blur into a line
_ROOM = 0.3  # above and below the path, as a share of its range; the labels go there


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
    """The lead over p·n so far, on the rule's boundary as far ahead as is of interest."""
    status, problem, (n, k) = monitor.status, monitor.problem, monitor.path.T
    next_stop = status.headroom.look if status.headroom else status.trials
    ahead = min(int(max(1.5 * status.trials, 1.2 * next_stop, 10)), problem.horizon)
    ax = staircase(monitor.rule, ahead, ax, p=problem.p, last_look=monitor.last_look)
    marker = "o" if monitor.by_totals and len(n) < _MOST_MARKERS else ""
    shown = leads = k - problem.p * n
    if marker:
        could_stop = monitor.schedule.looks if monitor.schedule else monitor.rule.trials
        looks = np.intersect1d(n, could_stop)
        looks = looks[monitor.needed(looks) > 0]
        if len(looks):
            heights = edge(monitor.rule, looks, monitor.needed(looks)) - problem.p * looks
            ax.plot(looks, heights, "_", color=RED, markersize=11, label="threshold applied")
            shown = np.r_[leads, heights]
    ax.plot(n, leads, color=BLUE, linewidth=1.3, marker=marker, markersize=3, label="so far")
    outcome = "adopt" if status.adopt else status.decision
    ax.plot(n[-1], leads[-1], "o", color="black", markersize=5, clip_on=False, label=outcome)
    (low, high), room = ax.get_ylim(), _ROOM * np.ptp(shown)
    ax.set_ylim(min(low, shown.min() - room), max(high, shown.max() + room))
    ax.set_xlim(right=max(ax.get_xlim()[1], n[-1]))
    return legend(ax, "lower left" if problem.lower_is_better else "upper left")
