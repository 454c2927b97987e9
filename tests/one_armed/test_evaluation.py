import numpy as np
import plain
import pytest
from scipy.stats import binom

import asymptotic
from asymptotic import InputError, StoppingTable
from asymptotic.one_armed.fixed_size import best_fixed_size
from asymptotic.one_armed.problem import Performance, Problem
from asymptotic.one_armed.recursions import thompson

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


def test_no_rival_beats_minimax():
    own, best, *others = asymptotic.evaluate(OWN, 0.4, 80).comparison
    assert best.worst_regret == pytest.approx(asymptotic.design(0.4, 80).upper, rel=2e-5)
    assert best.worst_regret < min(rule.worst_regret for rule in (own, *others))


@pytest.mark.parametrize(("p", "horizon", "within"), [(0.3, 40, (0, 1)), (0.6, 60, (0.45, 0.8))])
def test_fixed_size_rule_is_the_best_of_all(p, horizon, within):
    rates = np.linspace(*within, 1001)
    least = np.inf
    for n in range(horizon):
        used = n + (horizon - n) * binom.sf(np.arange(n + 2)[:, None] - 1, n, rates)
        regret = np.where(rates > p, (rates - p) * (horizon - used), (p - rates) * used)
        least = min(least, regret.max(axis=1).min())
    problem = Problem(p, horizon, within)
    table = best_fixed_size(problem.pieces, problem.look_times)
    assert Performance.of(problem, [(table, 1)]).worst().bound == pytest.approx(least, rel=1e-5)


def test_thompson_exact_and_simulated_match_posterior_draws():
    rng, runs, (p, horizon, rate) = np.random.default_rng(2), 20_000, (0.3, 60, 0.38)
    n, k = np.zeros((2, runs))
    for _ in range(horizon):
        pull = rng.beta(1 + k, 1 + n - k) > p
        n, k = n + pull, k + (pull & (rng.random(runs) < rate))
    regret = asymptotic.evaluate(OWN, p, horizon, at=rate).comparison[-1].regrets[0]
    assert close((rate - p) * (horizon - n), regret)
    trials, error = thompson.simulated_trials(p, horizon, rate, runs, rng)
    assert abs((rate - p) * (horizon - trials) - regret) < 4 * (rate - p) * error


def test_long_thompson_runs_are_seeded_and_carry_errors(monkeypatch):
    monkeypatch.setattr("asymptotic.one_armed.evaluation._SIMULATED_TRIALS", 10**6)
    first, again, other = (
        asymptotic.evaluate(OWN, 0.4, 1001, at=0.37, seed=seed).comparison[-1] for seed in (1, 1, 2)
    )
    assert first.regrets == again.regrets != other.regrets
    assert 0 < first.standard_errors[0] < first.regrets[0] / 5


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
