"""A legend lies clear of the plot and its labels, and within the figure, whatever the data."""

from pathlib import Path

import pytest
from matplotlib.figure import Figure

import asymptotic
from asymptotic.answers.results import answer_for
from asymptotic.plots import canvas


def assert_clear(panel):
    figure = Figure(figsize=(6, 4.5), layout="constrained")
    ax = figure.subplots()
    panel(ax)
    figure.draw_without_rendering()
    key = ax.get_legend().get_window_extent()
    assert not key.overlaps(ax.bbox) and not key.overlaps(ax.xaxis.get_tightbbox())
    assert all(figure.bbox.contains(*corner) for corner in key.corners())
    assert ax.bbox.height > figure.bbox.height / 3


@pytest.mark.parametrize("names", [["a"], ["_a $long$ name " * 4] * 6, [*"abcdefghij"]])
def test_any_names_fit(names):
    def panel(ax):
        canvas.axes(ax, r"$\sqrt{N}$", "y")
        canvas.legend(ax, names, handles=[ax.plot([0, 1])[0] for _ in names])

    assert_clear(panel)


@pytest.mark.parametrize(("p", "within"), [(0.02, (0, 1)), (0.95, (0.5, 0.96))])
def test_the_legends_of_a_lopsided_design(p, within):
    design = asymptotic.design(p, 60, within=within)
    assert_clear(answer_for(design).panels[1])
    assert_clear(answer_for(asymptotic.evaluate(design)).panels[0])


def test_the_legend_of_a_lopsided_plan():
    plan = asymptotic.split(periods=3, size=100_000, sd=1, effect=(-0.002, 0.05))
    assert_clear(answer_for(plan).panels[1])


def test_every_figure_leaves_its_legend_to_the_canvas():
    files = Path(canvas.__file__).parent.glob("*.py")
    assert [file.name for file in files if ".legend(" in file.read_text("utf-8")] == ["canvas.py"]
