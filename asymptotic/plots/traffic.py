"""Figures of plans for splitting traffic."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.ticker import MaxNLocator

from asymptotic.core.text import at_most
from asymptotic.core.types import Floats
from asymptotic.plots.canvas import GREY, axes, legend
from asymptotic.traffic.evaluate.evaluation import PLAN, PlanEvaluation, scanned_effects
from asymptotic.traffic.rule.many_plan import ManyPlan
from asymptotic.traffic.rule.plan import Plan

_HEADROOM = 1.25  # of the axis over the outermost cut
_PALEST, _DARKEST = 0.12, 0.88  # of the colour map, so that a black line shows on every band
_MOST_TICKS = 11
_WIDEST_LINEAR, _LINEAR_GAPS = 120, 5  # in standard errors; a wider range would hide the peaks
_MOST_OVER_GUARANTEE = 4  # a rival that loses more runs off the top, so that the plan stays legible


def plan_bands(plan: Plan, ax: Axes | None = None) -> Axes:
    """The share by period and lead. Period k spans k ± ½, and the outer bands fill any view."""
    ax = axes(ax, "period", "lead of the new option")
    periods = plan.table.periods
    shares = np.unique([share for bands in periods for share in bands.shares])
    reach = _HEADROOM * max((abs(cut) for bands in periods for cut in bands.cuts), default=0)
    reach = reach or plan.experiment.loss_unit
    far = 1e3 * (reach + plan.experiment.loss_unit)
    colours = colormaps["RdBu"](_PALEST + (_DARKEST - _PALEST) * shares)

    # Each share is painted from its least lead upwards, over the smaller ones.
    edges = np.arange(len(periods) + 1) + plan.table.first - 0.5
    for share, colour in zip(shares, colours, strict=True):
        least = [(-far, *b.cuts, far)[int(np.searchsorted(b.shares, share))] for b in periods]
        ax.stairs(least, edges, baseline=far, fill=True, color=colour, linewidth=0)
    ax.set(xlim=(edges[0], edges[-1]), ylim=(-reach, reach), title="The plan")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))

    places = BoundaryNorm(np.arange(len(shares) + 1) - 0.5, len(shares))
    key = ScalarMappable(places, ListedColormap(colours))
    bar = ax.figure.colorbar(key, ax=ax, label="share of traffic for the new option")
    ticks = range(0, len(shares), -(-len(shares) // _MOST_TICKS))
    bar.set_ticks(ticks, labels=[f"{100 * shares[tick]:g}%" for tick in ticks])
    bar.minorticks_off()
    return ax


def loss_by_effect(evaluation: PlanEvaluation, ax: Axes | None = None) -> Axes:
    """The expected loss over the range of effects, for the plan and its rivals."""
    plan, experiment = evaluation.plan, evaluation.plan.experiment
    if not (experiment.p or experiment.mean):
        ax, scale = axes(ax, "true effect, new $-$ old", "expected loss"), 1.0
    else:
        unit = "extra events" if experiment.lower_is_better else "conversions"
        label = f"expected loss, {unit}" if experiment.p else "expected loss"
        ax, scale = axes(ax, "true lift, %", label), 100 / experiment.level
    if isinstance(plan, ManyPlan):
        return _simulated_losses(evaluation, ax, scale)
    scanned = scanned_effects(experiment)
    effects = np.union1d(scanned, (scanned[:-1] + scanned[1:]) / 2)
    marker = "o" if len(effects) == 1 else ""
    ax.plot(scale * effects, plan.regret(effects), lw=2.4, marker=marker, label=PLAN, zorder=3)
    highest = max(rule.worst_regret for rule in evaluation.comparison)
    top = 1.05 * min(highest, _MOST_OVER_GUARANTEE * plan.guarantee)
    for rule in evaluation.comparison:
        if len(rule.curve[0]):
            simulated = rule.standard_error is not None
            style, label = (".:", f"{rule.name} (simulated)") if simulated else ("-", rule.name)
            if rule.worst_regret > top:
                label += f" (up to {at_most(rule.worst_regret)})"
            ax.plot(scale * rule.curve[0], rule.curve[1], style, lw=1.3, ms=4, label=label)
    ax.axhline(plan.guarantee, color=GREY, ls="--", lw=1, label="the plan's guarantee")
    if np.ptp(effects) > _WIDEST_LINEAR * experiment.gap_unit:
        _squeeze_the_ends(ax, scale * effects, _LINEAR_GAPS * scale * experiment.gap_unit)
    ax.set(ylim=(0, top or 1), title="Loss by true effect")
    return legend(ax)


def _simulated_losses(evaluation: PlanEvaluation, ax: Axes, scale: float) -> Axes:
    """At the rows' effects, each with two standard errors."""
    effects, own = (
        scale * np.array([row.effect for row in evaluation.rows]),
        evaluation.comparison[0],
    )
    for rule in evaluation.comparison:
        errors, width = 2 * np.array(rule.standard_errors), 2.4 if rule is own else 1.3
        ax.errorbar(effects, rule.regrets, errors, fmt=".-", lw=width, label=rule.name)
    highest = max(max(rule.regrets) for rule in evaluation.comparison)
    ax.set_ylim(0, 1.05 * min(highest, _MOST_OVER_GUARANTEE * own.worst_regret) or 1)
    ax.set_ylabel(f"{ax.get_ylabel()} (simulated)")
    return legend(ax)


def plan_widths(plan: ManyPlan, ax: Axes | None = None) -> Axes:
    """By period, how far ahead of all the others an option must be to get all the traffic."""
    ax, table = axes(ax, "period", "lead over the next best"), plan.table
    edges = table.first_adapting - 0.5 + np.arange(len(table.widths) + 1)
    widths, head_starts = np.array(table.widths), np.array(table.head_starts)
    if head_starts.any():
        ax.stairs(
            widths + head_starts, edges, baseline=None, lw=2, label="a new option, over the old"
        )
        ax.stairs(widths - head_starts, edges, baseline=None, lw=2, label="the old option")
    ax.stairs(widths, edges, fill=True, alpha=0.3, color=GREY, label="traffic is still shared")
    ax.set(xlim=(table.first - 0.5, plan.experiment.periods + 0.5))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return legend(ax)


def _squeeze_the_ends(ax: Axes, effects: Floats, linear: float) -> None:
    """An axis that turns logarithmic beyond ±`linear`, with no ticks that crowd 0."""
    ax.set_xscale("asinh", linear_width=linear)
    powers = np.arange(np.ceil(np.log10(linear)), np.log10(np.abs(effects).max()) + 1e-9)
    ticks = [0, *10**powers, *-(10**powers)]
    shown = [tick for tick in ticks if effects[0] <= tick <= effects[-1]]
    ax.set_xticks(shown, [f"${tick:g}$" for tick in shown])
    ax.minorticks_off()
