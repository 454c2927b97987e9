"""Figures of the diffusion limit and of the exact recursion's approach to it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from asymptotic.limit.constant import MinimaxConstant
from asymptotic.limit.known.solution import LimitSolution
from asymptotic.limit.regret import LimitRegret
from asymptotic.limit.risk_surface import RiskSurface
from asymptotic.plots.canvas import BLUE, GREY, ORANGE, RED, axes, legend
from asymptotic.studies.convergence import ExactBoundary, Validation


def switching_curve(
    solution: LimitSolution, exact: Sequence[ExactBoundary] = (), ax: Axes | None = None
) -> Axes:
    """λ̂(t) with the regions on either side of it, and any exact boundaries."""
    ax = axes(
        ax, "share of the horizon elapsed, $t$", r"posterior chance of the good rate, $\lambda$"
    )
    t = 1 - np.linspace(1, 0, 300) ** 2
    curve = solution.switching_curve(t)
    top = min(1.0, 1.35 * curve[-1])
    ax.fill_between(t, curve, top, color=BLUE, alpha=0.07, linewidth=0)
    ax.fill_between(t, 0, curve, color=ORANGE, alpha=0.15, linewidth=0)
    for boundary in exact:
        size, label = max(12 / boundary.horizon**0.3, 1), f"exact, $N$ = {boundary.horizon:,}"
        ax.plot(boundary.t, boundary.lam, "o", ms=size, mew=0, label=label, rasterized=size == 1)
    ax.plot(t, curve, color="black", linewidth=1.2, label=r"limit, $\hat\lambda(t)$")
    ax.text(0.5, (curve[88] + top) / 2, "continue", ha="center", va="center", size="large")
    ax.text(0.8, curve[165] / 2.5, "stop", ha="center", va="center", size="large")
    ax.set(xlim=(0, 1), ylim=(0, top))
    ax.set_title(rf"$\alpha$ = {solution.alpha:.5g}, $\beta$ = {solution.beta:.5g}", size="medium")
    ax.legend(loc="upper left", frameon=False, fontsize="small", markerscale=2)
    return ax


def risk_by_weight(
    solution: LimitSolution, times: Sequence[float] = (1, 0.75, 0.5, 0.25), ax: Axes | None = None
) -> Axes:
    """r against λ, with the line tβλ that it leaves at a tangent."""
    ax = axes(ax, r"chance of the good rate, $\lambda$", r"Bayes risk $r(t, \lambda)$")
    lam = np.linspace(0, 1, 400)
    for t in times:
        (line,) = ax.plot(lam, solution.risk(t, lam), label=f"$t$ = {t:g}")
        touch = solution.switching_curve(1 - t)
        ends = np.array([0, min(touch + 0.17, 1)])
        ax.plot(ends, t * solution.beta * ends, "--", color=line.get_color(), linewidth=0.9)
        ax.plot(touch, t * solution.beta * touch, "o", color=line.get_color(), markersize=4.5)
    ax.plot(
        [], [], "--o", color=GREY, linewidth=0.9, markersize=4.5, label=r"tangent $t\beta\lambda$"
    )
    ax.set(xlim=(0, 1), ylim=(0, 1.2 * solution.risk(max(times), lam).max()))
    return legend(ax, "upper right", "share remaining")


def risk_surface(surface: RiskSurface, worst: MinimaxConstant, ax: Axes | None = None) -> Axes:
    """The risk at the worst λ over (α, β), with its maximum."""
    ax = axes(ax, r"$\alpha$ (bad rate below $p$)", r"$\beta$ (good rate above $p$)")
    grid = (surface.alpha, surface.beta, surface.risk)
    shading = ax.contourf(*grid, levels=14, cmap="Blues")
    near = np.round(worst.constant, 2) - np.array([0.05, 0.03, 0.01, 0])
    ax.clabel(ax.contour(*grid, levels=near, colors="white", linewidths=0.7), fontsize="small")
    ax.figure.colorbar(shading, ax=ax, label=r"$\max_\lambda\, r(1, \lambda, \alpha, \beta)$")
    ax.plot(worst.alpha, worst.beta, "o", color=ORANGE)
    ax.set_title(
        f"maximum {worst.constant:.6f} at ({worst.alpha:.4f}, {worst.beta:.4f})", size="medium"
    )
    return ax


def regret_by_drift(regret: LimitRegret, ax: Axes | None = None) -> Axes:
    """The minimax rule's regret at every true rate, with its peaks and its left asymptote."""
    ax = axes(ax, r"drift $(\theta - p)\,/\sqrt{pq/N}$", r"regret$\,/\sqrt{pqN}$")
    drift = np.linspace(-20, 12, 641)
    highest = max(peak.regret for peak in regret.peaks)
    ax.plot(drift, regret(drift), label="regret of the switching rule")
    ax.plot(*zip(*regret.peaks, strict=True), "o", color=RED, label=f"peaks, {highest:.6f}")
    ax.axhline(highest, color=RED, linewidth=0.7)
    label = rf"limit at $-\infty$, {regret.left_limit:.6f}"
    ax.plot([drift[0], -6], [regret.left_limit] * 2, "--", color=GREY, linewidth=0.9, label=label)
    ax.set(xlim=(drift[0], drift[-1]), ylim=(0, 1.1 * highest))
    return legend(ax, "lower left")


def convergence(validation: Validation, ax: Axes | None = None) -> Axes:
    """The distance of the scaled exact risk from the constant, on logarithmic axes."""
    ax = axes(ax, "horizon $N$", r"$|\,$exact risk$\,/\sqrt{pqN}$ $-$ constant$\,|$")
    for fit in validation.fits:
        points = [(r.horizon, abs(r.error)) for r in validation.rows if r.p == fit.p and r.error]
        if points:
            order = f", fitted order {fit.order.value:.2f}" if fit.order else ""
            ax.loglog(
                *zip(*points, strict=True), "o-", markersize=4, label=f"$p$ = {fit.p:g}{order}"
            )
    ax.grid(alpha=0.25)
    return legend(ax, "lower left") if ax.lines else ax
