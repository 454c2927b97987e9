"""Figures of plans for splitting traffic."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.ticker import MaxNLocator

from asymptotic.plots.canvas import axes
from asymptotic.traffic.plan import Plan

_HEADROOM = 1.25  # of the axis over the outermost cut
_PALEST, _DARKEST = 0.12, 0.88  # of the colour map, so that a black line shows on every band
_MOST_TICKS = 11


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
    edges = np.arange(len(periods) + 1) + 0.5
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
