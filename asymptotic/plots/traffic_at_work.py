"""The figure of a plan at work."""

import numpy as np
from matplotlib.axes import Axes

from asymptotic.plots.traffic import plan_bands
from asymptotic.traffic.monitoring import PlanMonitor

_MARGIN = 0.06  # of the height, around a path that leaves the bands' own range


def plan_path(monitor: PlanMonitor, ax: Axes | None = None) -> Axes:
    """The lead by which each period was planned, on top of the plan's bands."""
    ax, leads = plan_bands(monitor.plan, ax), monitor.leads
    periods = np.arange(1, len(leads) + 1)
    ax.plot(periods, leads, color="black", linewidth=1.3, label="so far")
    label = "last period" if monitor.share is None else f"next: {100 * monitor.share:.4g}%"
    style = {"color": "black", "markeredgecolor": "white", "clip_on": False}
    ax.plot(periods[-1], leads[-1], "o", label=label, **style)  # type: ignore[arg-type]
    low, high = ax.get_ylim()
    margin = _MARGIN * (high - low)
    ax.set_ylim(min(low, leads.min() - margin), max(high, leads.max() + margin))
    ax.legend(loc="best", fontsize="small")
    return ax
