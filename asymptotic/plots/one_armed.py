"""Figures of stopping tables and their regret."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from asymptotic.core.types import Floats, Ints
from asymptotic.one_armed.design import Design
from asymptotic.one_armed.problem import Problem
from asymptotic.one_armed.table import StoppingTable
from asymptotic.plots.canvas import BLUE, GREY, ORANGE, RED, SKY, axes, legend
from asymptotic.studies.limit_accuracy import AccuracyMap

_MOST_STEPS = 3000  # more are narrower than a pixel
HEADROOM = 1.4  # the height of a regret axis over its highest curve, which leaves the legend room
# An arcsine axis is used when the rates span this many times the stretch of interest around p,
# and p lies this far from ½. Nearer to ½ that scale is almost linear anyway.
_CRUSHED, _FAR_FROM_HALF = 4, 0.3


def staircase(table: StoppingTable, horizon: int, ax: Axes | None = None) -> Axes:
    """The table up to `horizon` trials. Its edge runs half a count beyond each threshold, so that
    a cell is in the shaded part exactly if the rule stops there."""
    counted = "events" if table.lower_is_better else "successes"
    ax = axes(ax, "trials on the new option", counted)
    shown = StoppingTable(
        np.column_stack([table.trials, table.thresholds])[table.trials <= horizon],
        table.lower_is_better,
    )
    every = 1 + len(shown) // _MOST_STEPS
    trials, needed = shown.trials[::every], shown.needed[::every]
    top = 1.15 * max(shown.thresholds[::every].max(initial=0), 3) + 1
    ax.set(xlim=(0, horizon), ylim=(-0.5, top))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    if len(shown) == 0:
        return ax

    far_side = horizon + top if table.lower_is_better else -0.5
    if (np.diff(shown.needed, prepend=0) <= 1).all():
        # No path can skip a step of this staircase, so it holds between its rows too.
        end: float = horizon
        if table.lower_is_better:  # between rows, the events allowed grow with every trial
            trials = np.unique(
                np.linspace(trials[0], shown.trials[-1], _MOST_STEPS).astype(np.int64)
            )
            needed, end = table.needed_by(trials), trials[-1] + 0.5
        heights, corners = edge(table, trials, needed), np.r_[trials - 0.5, end]
        ax.stairs(
            heights, corners, baseline=far_side, fill=True, color=ORANGE, alpha=0.3, label="give up"
        )
        ax.stairs(heights, corners, baseline=None, color=RED, linewidth=1.2)
    else:
        heights, width = edge(table, trials, needed), min(3, 200 / len(trials))
        ax.vlines(trials, far_side, heights, color=ORANGE, linewidth=width, label="give up")
    return legend(ax, legend_corner(table))


def edge(table: StoppingTable, trials: Ints, needed: Ints) -> Floats:
    """The height, in the table's own counts, of half a good outcome less than is needed."""
    good = needed - 0.5
    return trials - good if table.lower_is_better else good


def legend_corner(table: StoppingTable) -> str:
    """The corner of a staircase that is away from the shading."""
    return "lower right" if table.lower_is_better else "upper left"


def regret_by_rate(design: Design, rates: Floats, regrets: Floats, ax: Axes | None = None) -> Axes:
    """The design's regret curve, with the least favourable prior's points on the minimax level."""
    ax = regret_axes(ax, design.problem)
    ax.plot(rates, regrets, label="randomised rule" if design.draw else "this table")
    ax.axhline(design.upper, color=GREY, linewidth=0.8, label=f"minimax, {design.upper:.4g}")
    points, weights = np.transpose(design.prior)
    levels, label = np.full(len(points), design.upper), "least favourable prior"
    ax.scatter(points, levels, 15 + 110 * weights, RED, label=label, zorder=3, clip_on=False)
    ax.set_ylim(0, HEADROOM * design.guarantee or 1)
    rate_axis(ax, design.problem, rates)
    return legend(ax, "upper right")


def regret_axes(ax: Axes | None, problem: Problem) -> Axes:
    lost = "extra events" if problem.lower_is_better else "successes lost"
    return axes(ax, "true rate of the new option", f"expected {lost}")


def rate_axis(ax: Axes, problem: Problem, rates: Floats) -> None:
    """Span the rates; on an arcsine scale if a linear one would crush what happens near p."""
    low, high = rates.min(), rates.max()
    if (
        high - low > _CRUSHED * np.ptp(problem.telling_rates())
        and abs(problem.p - 0.5) > _FAR_FROM_HALF
    ):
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
    colours = {"within 1%": BLUE, "within 5%": SKY, "further": "#F3D9A4"}
    ax.pcolormesh(
        np.abs(getattr(found, which)),
        cmap=ListedColormap(list(colours.values())),
        norm=BoundaryNorm([0, 0.01, 0.05, 1e9], 3),
        edgecolors="white",
        linewidth=0.5,
    )
    ax.set_xticks(np.arange(len(found.horizons)) + 0.5, [f"{n:,}" for n in found.horizons], size=7)
    ax.set_yticks(np.arange(len(found.p)) + 0.5, [f"{p:g}" for p in found.p], size=8)
    ax.set_title(titles[which], size="medium", pad=22)
    if which != "value":
        colours["no such table"] = "white"
    keys = [Patch(fc=c, ec=GREY, lw=0.5, label=name) for name, c in colours.items()]
    ax.legend(handles=keys, loc=(0.02, 1.005), ncols=4, frameon=False, fontsize="small")
    return ax
