"""Figures of the limit when the old option's rate is not known."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from scipy.interpolate import PchipInterpolator

from asymptotic.limit.constant import MinimaxConstant
from asymptotic.limit.drifting.drifting_rule import OptimalShare
from asymptotic.limit.regret import LimitRegret
from asymptotic.plots.canvas import BLUE, GREEN, GREY, ORANGE, axes, legend
from asymptotic.studies.history import HistoryCurve
from asymptotic.studies.steady_convergence import SHORTEST_FITTED, SteadyValidation

_REGRET = r"regret$\,/\,\sigma\sqrt{N}$"
_COLOURS = {"known": GREEN, "steady": BLUE, "drifting": ORANGE}
_EVEN_GAPS, _FARTHEST_GAP = 2, 300  # the axis turns from linear to logarithmic near the first


def constant_by_history(
    curve: HistoryCurve, known: MinimaxConstant, drifting: MinimaxConstant, ax: Axes | None = None
) -> Axes:
    """The steady constant against H, between the other two. H = 0 stands left of the log scale."""
    ax = axes(ax, "past trials on the old option for each trial ahead, $H$", "minimax " + _REGRET)
    positive = curve.history > 0
    history, constant = curve.history[positive], curve.constant[positive]
    first = 10 ** np.floor(np.log10(history.min(initial=1)))
    ax.set_xscale("symlog", linthresh=first, linscale=0.7)
    if len(history) > 1:
        smooth = PchipInterpolator(np.log(history), constant)
        between = np.geomspace(history[0], history[-1], 200)
        ax.plot(between, smooth(np.log(between)), color=BLUE)
    ax.plot(curve.history, curve.constant, "o", color=BLUE, markersize=4, clip_on=False)
    ax.plot(curve.history[:2], curve.constant[:2], ":", color=BLUE)
    labels = {f"steady, $H$ = {curve.history[0]:g}": (curve.constant[0], BLUE)}
    for worst in (known, drifting):
        ax.axhline(worst.constant, linestyle="--", linewidth=1, color=_COLOURS[worst.baseline])
        labels[worst.baseline] = worst.constant, _COLOURS[worst.baseline]
    for name, (height, colour) in labels.items():
        place = ax.get_yaxis_transform()
        ax.text(0.02, height + 0.009, f"{name}: {height:.3f}", color=colour, transform=place)
    ax.set(xlim=(0, None), ylim=(0.35, 0.75))
    return ax


def optimal_share(share: OptimalShare, ax: Axes | None = None) -> Axes:
    """The drifting rule's share for the new option, over time and evidence."""
    ax = axes(ax, "share of the horizon elapsed, $t$", "evidence for the new option, score $z$")
    t, z = 1 - np.linspace(1, 0, 201) ** 2, np.linspace(-0.42, 0.42, 601)
    shares = share(t, z[:, None])
    shading = ax.pcolormesh(t, z, shares, cmap="RdBu", vmin=0, vmax=1, rasterized=True)
    levels = [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]
    lines = ax.contour(t, z, shares, levels=levels, colors="black", linewidths=0.5)
    ax.clabel(lines, fontsize="x-small")
    ax.figure.colorbar(shading, ax=ax, label="share of trials on the new option")
    for height, words in ((0.34, "only the new option"), (-0.34, "only the old option")):
        ax.text(0.97, height, words, color="white", ha="right", va="center")
    ax.set(xlim=(0, 1))
    return ax


def regret_by_gap(regrets: Mapping[str, LimitRegret], ax: Axes | None = None) -> Axes:
    """Each named rule's regret against the true gap. It is dotted where it is extrapolated."""
    ax = axes(ax, r"true gap (new $-$ old)$\,/\,(\sigma/\sqrt{N})$", _REGRET)
    side = np.r_[np.linspace(0, _EVEN_GAPS, 100), np.geomspace(_EVEN_GAPS, _FARTHEST_GAP, 200)]
    gaps = np.r_[-side[::-1], side]
    for name, regret in regrets.items():
        values, extrapolated = regret(gaps), regret.left_bound is None
        solved = np.abs(gaps) <= (regret.tail if extrapolated else np.inf)
        (line,) = ax.plot(gaps[solved], values[solved], color=_COLOURS.get(name), label=name)
        ax.plot(gaps, np.where(solved, np.nan, values), ":", color=line.get_color())
        ax.plot(*zip(*regret.peaks, strict=True), "o", color=line.get_color(), markersize=4)
    if any(regret.left_bound is None for regret in regrets.values()):
        ax.plot([], [], ":", color=GREY, label="extrapolated")
    ax.set_xscale("asinh", linear_width=_EVEN_GAPS)
    ticks = [-100, -30, -10, -3, -1, 0, 1, 3, 10, 30, 100]
    ax.set_xticks(ticks, [f"${tick}$" for tick in ticks])
    ax.minorticks_off()
    ax.set(xlim=(gaps[0], gaps[-1]), ylim=(0, 1.15 * ax.get_ylim()[1]))
    ax.legend(loc="upper center", ncols=4, frameon=False, fontsize="small")
    return ax


def steady_convergence(validation: SteadyValidation, ax: Axes | None = None) -> Axes:
    """The exact two-armed values against 1/√N, with the fit that carries them to N = ∞."""
    ax = axes(ax, r"$1/\sqrt{N}$", r"minimax regret$\,/\,\frac{1}{2}\sqrt{N}$")
    small = np.array([row.horizon**-0.5 for row in validation.rows])
    label = f"exact, $N$ = {validation.rows[0].horizon} to {validation.rows[-1].horizon}"
    ax.plot(small, [row.scaled for row in validation.rows], "o", ms=4.5, label=label, zorder=3)
    constant = validation.worst.constant
    ax.axhline(constant, color=GREY, ls="--", lw=1, label=f"diffusion limit, {constant:.4f}")
    if fit := validation.fit:
        x = np.linspace(0, min(small[0], SHORTEST_FITTED**-0.5), 100)
        fitted = fit.limit.value + fit.a.value * x + fit.b.value * x**2
        ax.plot(x, fitted, color=ORANGE, label=r"fit, limit $+\ a/\sqrt{N} + b/N$")
        ax.errorbar(0, *fit.limit, color=ORANGE, marker="s", markersize=4, capsize=3)
    ax.set_xlim(left=-0.006)
    return legend(ax, "center right")
