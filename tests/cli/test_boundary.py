"""The switching curve of a prior, and the Gittins index, on the command line."""

from pathlib import Path

import pytest

import asymptotic


def test_the_curve_of_a_prior(ask):
    found = ask("boundary --prior -2:0.6,1.5:0.4 --at 0,50% --plot curve.png")
    curve = asymptotic.prior_curve([(-2, 0.6), (1.5, 0.4)], [0, 0.5])
    assert (found["t"], found["score"]) == ([0, 0.5], curve.score.tolist())
    assert found["error"] == curve.error and Path("curve.png").exists()
    assert found["inputs"]["method"] is None


def test_a_bare_normal_prior_is_the_standard_one(ask):
    assert ask("boundary --prior normal") == ask("boundary --prior normal:0,1")


def test_the_values_shown_by_default_suit_the_question(ask):
    index, curve = ask("boundary --prior normal --discounted"), ask("boundary --prior normal")
    assert index["s"] == index["inputs"]["at"] and max(index["s"]) > 1 == max(curve["t"])


def test_the_index(ask):
    found = ask("boundary --prior normal --discounted --at 0,10 --plot index.png")
    index = asymptotic.gittins_index([0, 10])
    assert (found["s"], found["index"]) == ([0, 10], index.index.tolist())
    assert found["error"] == index.error and Path("index.png").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--discounted", "--prior to be normal"),
        ("--discounted --prior -1:0.5,1:0.5", "--prior to be normal"),
        ("--prior normal --alpha 1", "not both"),
        ("--prior normal --at 2", "--at must be from 0 to 1"),
        ("--prior normal --discounted --at -1", "--at must be"),
        ("--prior 1:1", "never give it up"),
    ],
)
def test_bad_input(refused, line, message):
    assert message in refused(f"boundary {line}")
