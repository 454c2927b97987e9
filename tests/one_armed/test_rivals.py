"""The rules that an evaluation compares with."""

import numpy as np
import pytest
from scipy.stats import beta

import asymptotic
from asymptotic import StoppingTable

OWN = StoppingTable([[10, 3], [25, 9], [40, 17]])


def test_no_stopping_rule_with_the_same_looks_beats_minimax():
    """Thompson sampling is no such rule: it may divide the trials between two looks."""
    own, best, fixed, _ = asymptotic.evaluate(OWN, 0.4, 80).comparison
    assert best.worst_regret == pytest.approx(
        asymptotic.design(0.4, 80, looks=OWN.trials).upper, rel=2e-5
    )
    assert best.worst_regret < min(own.worst_regret, fixed.worst_regret)


def test_thompson_exact_and_simulated_match_posterior_draws():
    rng, runs, (p, horizon, rate) = np.random.default_rng(2), 20_000, (0.3, 60, 0.38)
    n, k = np.zeros((2, runs))
    for _ in range(horizon):
        pull = rng.beta(1 + k, 1 + n - k) > p
        n, k = n + pull, k + (pull & (rng.random(runs) < rate))
    regret = asymptotic.evaluate(asymptotic.design(p, horizon), at=rate).comparison[-1].regrets[0]
    losses = (rate - p) * (horizon - n)
    assert abs(losses.mean() - regret) <= 4 * losses.std() / runs**0.5
    simulated = asymptotic.simulate(asymptotic.design(p, horizon), rate, runs=runs).rows[1]
    assert abs(simulated.mean - regret) < 4 * simulated.standard_error


@pytest.mark.parametrize("batch", [None, 50])
def test_long_thompson_runs_are_seeded_and_carry_errors(batch):
    design = asymptotic.design(0.4, 1001, batch=batch)
    first, again, other = (
        asymptotic.evaluate(design, at=0.37, seed=seed).comparison[-1] for seed in (1, 1, 2)
    )
    assert first.regrets == again.regrets != other.regrets
    assert 0 < first.standard_errors[0] < first.regrets[0] / 5


@pytest.mark.parametrize("baseline_trials", [None, 30])
def test_thompson_at_looks_matches_posterior_draws(baseline_trials):
    rng, runs, (p, horizon, delay, rate) = np.random.default_rng(3), 20_000, (0.4, 80, 12, 0.5)
    error = rng.normal(0, 0.5 / baseline_trials**0.5, runs) if baseline_trials else 0
    seen = np.sin(np.arcsin(rate**0.5) + error) ** 2
    counts = [np.zeros((2, runs))]
    for time in range(horizon):
        look = max([0, *(n for n in OWN.trials if n + delay <= time)])
        n, k = counts[look]
        pull = beta.sf(p, 1 + k, 1 + n - k) > 0.5 if look == 40 else rng.beta(1 + k, 1 + n - k) > p
        counts.append(counts[-1] + [pull, pull & (rng.random(runs) < seen)])
    losses = (rate - p) * (horizon - counts[-1][0])
    options = {"at": rate, "delay": delay, "baseline_trials": baseline_trials}
    found = asymptotic.evaluate(OWN, p, horizon, **options).comparison[-1]
    spread = np.hypot(losses.std() / runs**0.5, found.standard_errors[0])
    assert abs(losses.mean() - found.regrets[0]) < 4 * spread
