"""The figure of what a limited memory costs."""

import numpy as np
from matplotlib.axes import Axes

from asymptotic.plots.canvas import BLUE, GREEN, GREY, RED, axes, legend
from asymptotic.studies.memory_price import MemoryPrice


def memory_price(price: MemoryPrice, ax: Axes | None = None) -> Axes:
    """Worst regret against δ: named rules as lines, the best found as rings, and the thresholds."""
    ax = axes(ax, r"discount factor $\delta$", "worst regret per round")
    discounts = [row.discount for row in price.rows]
    for (name, curve), colour in zip(price.curves.items(), (RED, GREEN, BLUE), strict=True):
        ax.plot(*curve, color=colour, linewidth=1.2, label=f"{name} rule")
        best = [row.best_found[name] for row in price.rows]
        ax.plot(discounts, best, "o", color=colour, markerfacecolor="none", markersize=5)
        _mark(ax, price.thresholds.rules[name], colour, "right")
    _mark(ax, price.thresholds.prior, "black", "left")
    # An empty line gives the rings of all three colours one entry in the legend.
    ax.plot([], "o", color=GREY, markerfacecolor="none", label="best found with that memory")
    ax.plot(discounts, [row.upper for row in price.rows], "k.", label="unrestricted")
    exact = np.array([min(*discounts, 0.3), price.thresholds.prior])
    ax.plot(exact, (1 - exact) / 2, "k--", linewidth=0.9, label=r"$(1 - \delta)/2$")
    ax.set_ylim(bottom=0)
    return legend(ax, "upper right")


def _mark(ax: Axes, discount: float, colour: str, align: str) -> None:
    """Draw a threshold as a dotted line, with its value aligned to the left or right against it."""
    ax.vlines(discount, 0, (1 - discount) / 2, colour, ":", linewidth=0.9)
    place = discount + (0.004 if align == "left" else -0.002)
    ax.text(place, 0.008, f"{discount:.4f}", color=colour, size="small", rotation=90, ha=align)
