import numpy as np
import plain
import pytest

import asymptotic
from asymptotic import InputError, StoppingTable

OWN = StoppingTable([[10, 3], [25, 9], [40, 17]])


def play(table, horizon, rate, runs, rng):
    """Whether each run gave up, and its trials on the new option."""
    successes = np.cumsum(rng.random((runs, horizon)) < rate, axis=1)
    used = np.full(runs, horizon)
    for trials, least in reversed(table.tolist()):
        used[successes[:, trials - 1] < least] = trials
    return used < horizon, used


def close(samples, exact):
    return abs(samples.mean() - exact) <= 4 * samples.std() / len(samples) ** 0.5


def test_exact_figures_match_simulation():
    rng = np.random.default_rng(1)
    for row in asymptotic.evaluate(OWN, 0.4, 80, at=[0.25, 0.37, 0.5]).rows:
        stopped, used = play(OWN, 80, row.rate, 40_000, rng)
        earned = used * row.rate + (80 - used) * 0.4
        assert close(stopped, row.stop_probability)
        assert close(used, row.expected_trials)
        assert close(80 * max(row.rate, 0.4) - earned, row.regret)


@pytest.mark.parametrize("seed", range(6))
def test_any_table_is_bounded_in_every_scenario(seed):
    rng = np.random.default_rng(seed)
    trials = np.unique(rng.integers(1, 70, 8))  # some past the horizon, and in no order of strength
    table = StoppingTable(np.c_[trials, rng.binomial(trials, 0.4)], lower_is_better=seed % 2)
    result = asymptotic.evaluate(table, 0.45, 50)
    assert {s.horizon for s in result.scenarios} == {25, 50, 100}
    assert min(s.p for s in result.scenarios) < 0.45 < max(s.p for s in result.scenarios)
    for p, horizon, found in [(0.45, 50, result), *((s.p, s.horizon, s) for s in result.scenarios)]:
        regrets = plain.regret(table, p, horizon, np.r_[found.worst_rate, np.linspace(0, 1, 501)])
        assert regrets.max() <= found.worst_regret <= regrets[0] * (1 + 1e-8)


@pytest.mark.parametrize("options", ["", "--lower-is-better", "--batch 7 --lower-is-better"])
@pytest.mark.parametrize("p", [0.07, 0.29])
def test_a_design_and_its_csv_evaluate_alike(ask, p, options):
    design = ask(f"design --p {p} --horizon 100 {options} --out d.json --table t.csv")
    saved, exported = ask("evaluate d.json"), ask(f"evaluate t.csv --p {p} --horizon 100")
    assert saved["rows"] == exported["rows"]
    assert exported["worst_regret"] == pytest.approx(design["table_regret"], rel=1e-12)


@pytest.mark.parametrize(("p", "horizon"), [(0, 10), (1, 10), (0.6, 1)])
@pytest.mark.parametrize("lower", ["", "--lower-is-better"])
def test_degenerate_designs(ask, p, horizon, lower):
    design = ask(f"design --p {p} --horizon {horizon} {lower} --out d.json")
    found = ask("evaluate d.json --plot e.png")
    assert found["worst_regret"] == pytest.approx(design["table_regret"], abs=1e-9)


def test_bad_input(refused, tmp_path):
    (tmp_path / "t.csv").write_text("trials,min_successes\n10,3\n")
    assert "give --p and --horizon" in refused("evaluate t.csv --p 0.4")
    assert "1.5" in refused("evaluate t.csv --p 0.4 --horizon 50 --at 1.5")
    assert "cannot read" in refused("evaluate missing.csv --p 0.4 --horizon 50")
    with pytest.raises(InputError, match="listed twice"):
        asymptotic.evaluate([[5, 1], [5, 2]], 0.4, 50)
