"""The rules that an evaluation compares with."""

import numpy as np
import pytest

import asymptotic
from asymptotic import StoppingTable
from asymptotic.one_armed.recursions import thompson

OWN = StoppingTable([[10, 3], [25, 9], [40, 17]])


def test_no_rival_beats_minimax():
    own, best, *others = asymptotic.evaluate(OWN, 0.4, 80).comparison
    assert best.worst_regret == pytest.approx(asymptotic.design(0.4, 80).upper, rel=2e-5)
    assert best.worst_regret < min(rule.worst_regret for rule in (own, *others))


def test_thompson_exact_and_simulated_match_posterior_draws():
    rng, runs, (p, horizon, rate) = np.random.default_rng(2), 20_000, (0.3, 60, 0.38)
    n, k = np.zeros((2, runs))
    for _ in range(horizon):
        pull = rng.beta(1 + k, 1 + n - k) > p
        n, k = n + pull, k + (pull & (rng.random(runs) < rate))
    regret = asymptotic.evaluate(OWN, p, horizon, at=rate).comparison[-1].regrets[0]
    losses = (rate - p) * (horizon - n)
    assert abs(losses.mean() - regret) <= 4 * losses.std() / runs**0.5
    trials, error = thompson.simulated_trials(p, horizon, rate, runs, rng)
    assert abs((rate - p) * (horizon - trials) - regret) < 4 * (rate - p) * error


def test_long_thompson_runs_are_seeded_and_carry_errors(monkeypatch):
    monkeypatch.setattr("asymptotic.one_armed.rivals._SIMULATED_TRIALS", 10**6)
    first, again, other = (
        asymptotic.evaluate(OWN, 0.4, 1001, at=0.37, seed=seed).comparison[-1] for seed in (1, 1, 2)
    )
    assert first.regrets == again.regrets != other.regrets
    assert 0 < first.standard_errors[0] < first.regrets[0] / 5
