"""What the commands print, against the plain recursions and cases worked by hand."""

from functools import partial
from pathlib import Path

import numpy as np
import plain
import pytest
from pytest import approx

import asymptotic


@pytest.mark.parametrize("flag", ["", "--corrected"])
def test_limit_table_states_its_tables_worst_case(ask, run, flag):
    line = f"limit-table --p 0.5 --horizon 30 {flag}"
    found = ask(f"{line} --table t.csv")
    assert asymptotic.read_table("t.csv").tolist() == found["table"]
    assert found["table"] == asymptotic.limit_table(0.5, 30, corrected=bool(flag)).table.tolist()
    rates = np.r_[found["worst_rate"], np.linspace(0, 1, 101)]
    regrets = plain.regret(asymptotic.StoppingTable(found["table"]), 0.5, 30, rates)
    assert regrets[0] == approx(found["table_regret"]) and regrets.max() <= found["table_regret"]
    shown = float(run(line)[1].split("at most ")[1].split()[0])
    assert 0 <= shown - found["table_regret"] < 1e-2


def test_the_map_draws_each_excess_over_minimax(ask, monkeypatch, worst):
    small = partial(asymptotic.limit_accuracy, [0.3, 0.5], [30, 100])
    monkeypatch.setattr(asymptotic, "limit_accuracy", small)
    drawn, draw = {}, asymptotic.plots.limit_accuracy

    def record(found, which, ax):
        drawn[which] = getattr(found, which)[1, 0]
        return draw(found, which, ax)

    monkeypatch.setattr(asymptotic.plots, "limit_accuracy", record)
    (row,) = ask("validate --p 0.5 --horizon 30 --map map.png")["rows"]
    regrets = {
        "value": worst.constant * np.sqrt(30 / 4),
        "rule": row["limit_rule"],
        "corrected_rule": row["corrected_rule"],
    }
    assert drawn == approx({key: x / row["minimax"] - 1 for key, x in regrets.items()}, abs=2e-4)
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")


def test_comparison_over_two_trials(ask, run):
    """The blind first trial loses half the gap. At rates (0, 1), Thompson's second trial is wrong
    with chance 1/3, whichever arm came first; a rule that tries each arm once loses the gap."""
    found = ask("two-arm --horizon 2 --compare")
    worst = {name: rival["worst_regret"] for name, rival in found["comparison"].items()}
    assert found["lower"] <= 0.5 <= found["upper"] < 0.5001
    assert worst["Thompson sampling"] == approx(1 / 2 + 1 / 3, abs=1e-5)
    assert worst["UCB1"] == approx(1, abs=1e-5)
    assert worst["Bayes, uniform prior"] == approx(0.5, abs=1e-5)
    assert "Thompson sampling 0.834" in " ".join(run("two-arm --horizon 2 --compare")[1].split())


def test_uniform_priors_over_two_trials(ask, run):
    """Stay after a success (2/3) and switch after a failure (1/2): 1/2 + 7/12 successes. Knowing
    the better arm earns 2/3 a trial."""
    line = "two-arm --horizon 2 --prior uniform --counts 0,1,0,0"
    found = ask(line)
    assert (found["expected_successes"], found["risk"]) == approx((13 / 12, 1 / 4))
    assert found["probabilities"] == [0, 1]
    assert found["posterior"] == [{"a": 1, "b": 2}, {"a": 1, "b": 1}]
    assert found["inputs"]["prior"] == {"a": 1, "b": 1}
    text = " ".join(run(line)[1].split())
    assert "expects 1.08333" in text and "beta:1,2 beta:1,1" in text


def test_a_prior_on_two_points(ask):
    found = ask("two-arm --horizon 5 --prior 0.3:0.6:0.5,0.6:0.3:0.5 --counts 1,0,0,0")
    prior = [(0.3, 0.6, 0.5), (0.6, 0.3, 0.5)]
    assert found["risk"] == approx(plain.two_arm_risk([1] * 5, prior))
    assert found["expected_successes"] == approx(5 * 0.6 - found["risk"])
    assert [weight for *_, weight in found["posterior"]] == approx([1 / 3, 2 / 3])
