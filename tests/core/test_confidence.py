import numpy as np
import pytest
from scipy.stats import betabinom, binom

from asymptotic.core.confidence import radius, rate_interval


@pytest.mark.parametrize("offset_error", [0, 0.05])
def test_it_rarely_misses_at_any_of_many_looks(offset_error):
    rng, information = np.random.default_rng(1), np.geomspace(1, 1e5, 1000)
    steps = rng.normal(size=(4000, 1000)) * np.sqrt(np.diff(information, prepend=0))
    errors = steps.cumsum(axis=1) / information + offset_error * rng.normal(size=(4000, 1))
    radii = [radius(x, 100, offset_error) for x in information]
    assert 0.01 < (np.abs(errors) > radii).any(axis=1).mean() < 0.05


def test_it_is_narrowest_near_the_information_that_it_is_tuned_to():
    least = min(radius(100, tuned_to) for tuned_to in np.geomspace(1, 1e4, 200))
    assert radius(100, 100) == pytest.approx(least, rel=1e-3)


@pytest.mark.parametrize("rate", [0.004, 0.3, 0.95])
def test_a_rate_is_rarely_missed_at_any_trial(rate):
    ones = (np.random.default_rng(2).random((3000, 300)) < rate).cumsum(axis=1)
    missed = np.zeros(len(ones), bool)
    for trials, counts in enumerate(ones.T, 1):
        distinct, which = np.unique(counts, return_inverse=True)
        low, high = np.transpose([rate_interval(trials, k) for k in distinct.tolist()])
        missed |= ((rate < low) | (rate > high))[which]
    assert 0.003 < missed.mean() < 0.05


@pytest.mark.parametrize(("trials", "ones"), [(1, 0), (9, 9), (48, 13), (10**8, 3), (10**8, 10**7)])
def test_the_likelihood_ratio_is_20_at_each_inner_end(trials, ones):
    low, high = rate_interval(trials, ones)
    assert (low == 0, high == 1) == (ones == 0, ones == trials)
    for end in {low, high} - {0, 1}:
        ratio = betabinom.pmf(ones, trials, 0.5, 0.5) / binom.pmf(ones, trials, end)
        assert ratio == pytest.approx(20, rel=1e-4)
