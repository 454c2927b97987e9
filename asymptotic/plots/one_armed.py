"""Figures of stopping tables and their regret."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from asymptotic.core.types import Floats
from asymptotic.one_armed.design import Design
from asymptotic.one_armed.problem import Problem
from asymptotic.one_armed.table import StoppingTable
from asymptotic.plots.canvas import BLUE, GREY, ORANGE, RED, SKY, axes, legend
from asymptotic.studies.limit_accuracy import AccuracyMap

_MOST_STEPS = 3000  # more are narrower than a pixel


def staircase(table: StoppingTable, horizon: int, ax: Axes | None = None) -> Axes:
    """The table up to `horizon` trials. Its edge runs half a count beyond each threshold, so that
    a cell is in the shaded part exactly if the rule stops there."""
    lower = table.lower_is_better
    ax = axes(ax, "trials on the new option", "events" if lower else "successes")
    shown = table.trials <= horizon
    thin = 1 + np.count_nonzero(shown) // _MOST_STEPS
    n, threshold = table.trials[shown][::thin], table.thresholds[shown][::thin]
    edge = threshold + (0.5 if lower else -0.5)
    top = 1.15 * max(threshold.max(initial=0), 3) + 1
    far = horizon + top if lower else -0.5
    if len(n) and (np.diff(table.needed[shown], prepend=0) <= 1).all():
        # No path can skip a step of this staircase, so it holds between its rows too.
        if lower:
            n = np.unique(np.linspace(n[0], table.trials[shown][-1], _MOST_STEPS).astype(np.int64))
            edge = n - table.needed_by(n) + 0.5
        corners = np.r_[n - 0.5, n[-1] + 0.5 if lower else horizon]
        ax.stairs(edge, corners, baseline=far, fill=True, color=ORANGE, alpha=0.3, label="give up")
        ax.stairs(edge, corners, baseline=None, color=RED, linewidth=1.2)
    elif len(n):
        ax.vlines(n, far, edge, color=ORANGE, linewidth=min(3, 200 / len(n)), label="give up")
    ax.set(xlim=(0, horizon), ylim=(-0.5, top))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    return legend(ax, "lower right" if lower else "upper left") if len(n) else ax


def regret_by_rate(design: Design, rates: Floats, regrets: Floats, ax: Axes | None = None) -> Axes:
    """The design's regret curve, with the least favourable prior's points on the minimax level."""
    ax = regret_axes(ax, design.problem)
    ax.plot(rates, regrets, label="randomised rule" if design.draw else "this table")
    ax.axhline(design.upper, color=GREY, linewidth=0.8, label=f"minimax, {design.upper:.4g}")
    points, weights = np.transpose(design.prior)
    levels, label = np.full(len(points), design.upper), "least favourable prior"
    ax.scatter(points, levels, 15 + 110 * weights, RED, label=label, zorder=3, clip_on=False)
    ax.set_ylim(0, 1.4 * design.guarantee or 1)
    rate_axis(ax, design.problem, rates)
    return legend(ax, "upper right")


def regret_axes(ax: Axes | None, problem: Problem) -> Axes:
    lost = "extra events" if problem.lower_is_better else "successes lost"
    return axes(ax, "true rate of the new option", f"expected {lost}")


def rate_axis(ax: Axes, problem: Problem, rates: Floats) -> None:
    """Span the rates; on an arcsine scale if a linear one would crush what happens near p."""
    low, high = rates.min(), rates.max()
    if high - low > 4 * np.ptp(problem.telling_rates()) and abs(problem.p - 0.5) > 0.3:
        ax.set_xscale("function", functions=(_angle, lambda angle: np.sin(angle) ** 2))
        ticks = np.sin(np.linspace(_angle(low), _angle(high), 8)) ** 2
        round_ticks = [float(f"{min(x, 1 - x):.1g}") for x in ticks]
        ax.set_xticks(np.where(ticks < 0.5, round_ticks, np.subtract(1, round_ticks)))
    if low < high:
        ax.set_xlim(low, high)


def _angle(rates: Floats) -> Floats:
    return np.arcsin(np.sqrt(np.clip(rates, 0, 1)))


def limit_accuracy(found: AccuracyMap, which: str = "value", ax: Axes | None = None) -> Axes:
    """Where the limit's "value", "rule" or "corrected_rule" is within 1% and 5% of minimax."""
    titles = {
        "value": r"the limit's value $C\sqrt{pqN}$",
        "rule": "worst case of the limit's table",
        "corrected_rule": "the same with the continuity correction",
    }
    ax = axes(ax, "horizon $N$", "known rate $p$")
    colours = {"within 1%": BLUE, "within 5%": SKY, "further": "#F3D9A4", "no such table": "white"}
    ax.pcolormesh(
        np.abs(getattr(found, which)),
        cmap=ListedColormap(list(colours.values())[:3]),
        norm=BoundaryNorm([0, 0.01, 0.05, 1e9], 3),
        edgecolors="white",
        linewidth=0.5,
    )
    ax.set_xticks(np.arange(len(found.horizons)) + 0.5, [f"{n:,}" for n in found.horizons], size=7)
    ax.set_yticks(np.arange(len(found.p)) + 0.5, [f"{p:g}" for p in found.p], size=8)
    ax.set_title(titles[which], size="medium", pad=22)
    keys = [Patch(fc=c, ec=GREY, lw=0.5, label=name) for name, c in colours.items()]
    keys = keys[:3] if which == "value" else keys
    ax.legend(handles=keys, loc=(0.02, 1.005), ncols=4, frameon=False, fontsize="small")
    return ax
