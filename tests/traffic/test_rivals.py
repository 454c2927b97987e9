"""The rivals' closed forms and simulation, against tests run one period at a time."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm

import asymptotic
from asymptotic.traffic.evaluate import rivals
from asymptotic.traffic.evaluate.simulated import thompson_regret

RUNS = 40_000
EXPERIMENTS = [
    asymptotic.Experiment(12, (4000,), (-0.3, 0.3), sd=2),
    asymptotic.Experiment(14, (5000, 2000), (-0.3, 0.2), sd=2, delay=2, shares=(0.05, 0.5, 0.95)),
]


def simulated(experiment, effect, share_of):
    """The mean loss and its error. `share_of` takes each complete period's weights and gains."""
    rng, weights, gains, loss = np.random.default_rng(1), [], [], np.zeros(RUNS)
    for period, size in enumerate(experiment.sizes):
        complete = max(period - experiment.delay, 0)
        share = share_of(np.array(weights[:complete]), np.array(gains[:complete])) + np.zeros(RUNS)
        loss += size * abs(effect) * (1 - share if effect > 0 else share)
        weights.append(np.maximum(size * share * (1 - share), 1e-200))
        gains.append(rng.normal(effect, experiment.sd / np.sqrt(weights[-1])))
    return loss.mean(), loss.std() / np.sqrt(RUNS)


def z_score(experiment, weights, gains):
    return (weights * gains).sum(axis=0) / np.sqrt(weights.sum(axis=0)) / experiment.sd


@pytest.mark.parametrize("experiment", EXPERIMENTS)
@pytest.mark.parametrize("threshold", [0, 1.96])
@pytest.mark.parametrize("effect", [-0.04, 0.07])
def test_a_fixed_test_loses_what_its_simulation_does(experiment, threshold, effect):
    def share(weights, gains):
        if len(weights) < 3:
            return 0.5
        wins = z_score(experiment, weights[:3], gains[:3]) > threshold
        return np.where(wins, experiment.shares[-1], experiment.shares[0])

    mean, error = simulated(experiment, effect, share)
    found = rivals.FixedTest(experiment.model, 3, threshold).regret(experiment.gaps(effect))
    assert experiment.loss_unit * found == approx(mean, abs=4 * error)


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_thompson_sampling_agrees_with_a_plain_simulation(experiment):
    def share(weights, gains):
        if len(weights) == 0:
            return 0.5
        chance = norm.cdf(z_score(experiment, weights, gains))
        return chance.clip(experiment.shares[0], experiment.shares[-1])

    effects = np.array([-0.04, 0.07])
    found = thompson_regret(experiment, effects, seed=5)
    for effect, ours, our_error in zip(effects, *found, strict=True):
        mean, error = simulated(experiment, effect, share)
        assert ours == approx(mean, abs=4 * np.hypot(error, our_error))
        assert our_error == approx(error * np.sqrt(2), rel=0.1)  # it has half the runs


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_the_bounds_are_tight_and_the_best_length_is_best(experiment):
    model = experiment.model
    gaps = np.linspace(model.low, model.high, 20_001)
    best = rivals.best_fixed_test(model).worst().bound
    for length in range(1, model.periods + 2):
        for threshold in (0, 1.96):
            test = rivals.FixedTest(model, length, threshold)
            highest = test.regret(gaps).max()
            assert highest <= test.worst().bound <= 1.001 * highest
            assert threshold or best <= 1.001 * highest


@pytest.mark.parametrize(("size", "periods"), [((10,), 314), ((1000,), 4), ((3000, 100, 50), 3)])
def test_the_conventional_test_has_the_textbook_size(size, periods):
    """A tenth of a deviation takes 2(1.96 + 0.8416)²/0.1² = 1,570 trials on each option."""
    experiment = asymptotic.Experiment(10, size, (-1, 1), sd=1)
    test = rivals.conventional_test(experiment.model, 0.1 / experiment.gap_unit, len(size))
    assert test.length == periods
