"""One look for all figures, and saving them."""

import io
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from asymptotic.io.output import PLOT_SUFFIXES, PathLike, check_target, replacing

# Okabe and Ito's colours, which stay distinct for colour-blind readers.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9")
BLUE, ORANGE, GREEN, RED, _, SKY = COLOURS
GREY = "#666666"
_PANEL = (6.0, 4.1)  # inches
_DPI = 200  # sharp in print, at some 100 kB a panel


def axes(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=_PANEL, layout="constrained")
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.set_prop_cycle(color=COLOURS)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend(ax: Axes, place: Any, **options: Any) -> Axes:
    ax.legend(loc=place, frameon=False, fontsize="small", title_fontsize="small", **options)
    return ax


def save(path: PathLike, *panels: Callable[[Axes], object]) -> None:
    """Draw the panels side by side, and write them as PNG, SVG or PDF by the path's suffix."""
    check_target(path, PLOT_SUFFIXES)
    figure = Figure(figsize=(_PANEL[0] * len(panels), _PANEL[1]), layout="constrained")
    for panel, ax in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
        panel(ax)
    with replacing(path) as draft, matplotlib.rc_context({"pdf.fonttype": 42}):
        figure.savefig(draft, dpi=_DPI)  # type 42: journals reject the default Type 3 fonts


def picture(panel: Callable[[Axes], object]) -> tuple[bytes, str]:
    """The panel as PNG, and what it shows in words for those who cannot see it."""
    figure, png = Figure(figsize=_PANEL, layout="constrained"), io.BytesIO()
    ax = figure.subplots()
    panel(ax)
    figure.savefig(png, format="png", dpi=_DPI)
    return png.getvalue(), _in_words(ax)


def _in_words(ax: Axes) -> str:
    words = f"{ax.get_title() or 'Plot'}: {ax.get_ylabel()} against {ax.get_xlabel()}."
    words = words.replace("$", "")  # our own labels may hold formulas; the legend may be a user's
    if key := ax.get_legend():
        words += f" It shows: {'; '.join(text.get_text() for text in key.get_texts())}."
    return words
