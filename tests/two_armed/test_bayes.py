import functools
from fractions import Fraction

import numpy as np
import plain
import pytest

import asymptotic
from asymptotic import Beta, InputError


def test_uniform_priors_give_the_published_value():
    result = asymptotic.two_arm_bayes(60)  # the figure is from the README of Jacko's BinaryBandit
    assert result.expected_successes == pytest.approx(38.562343246635564, rel=1e-13)
    assert result.risk == pytest.approx(40 - 38.562343246635564, abs=result.error)


@pytest.mark.parametrize("seed", range(8))
def test_finite_priors_match_exact_fractions(seed):
    rng, horizon = np.random.default_rng(seed), 1 + seed
    rates, mass = rng.integers(0, 9, (4, 2)).tolist(), rng.integers(1, 9, 4).tolist()
    prior = [
        (Fraction(a, 8), Fraction(b, 8), Fraction(m, sum(mass)))
        for (a, b), m in zip(rates, mass, strict=True)
    ]
    result = asymptotic.two_arm_bayes(horizon, prior)
    assert abs(result.risk - plain.two_arm_risk([1] * horizon, prior)) <= result.error
    p1, p2, weights = np.array(prior, float).T
    played = asymptotic.evaluate_strategy(result.strategy, horizon).regret(p1, p2)
    assert played @ weights == pytest.approx(result.risk, abs=1e-12)


def test_unequal_beta_priors_match_the_posterior_recursion():
    @functools.cache
    def value(left, a, b, c, d):
        one, two = a / (a + b), c / (c + d)
        return left and max(
            one * (1 + value(left - 1, a + 1, b, c, d))
            + (1 - one) * value(left - 1, a, b + 1, c, d),
            two * (1 + value(left - 1, a, b, c + 1, d))
            + (1 - two) * value(left - 1, a, b, c, d + 1),
        )

    result = asymptotic.two_arm_bayes(19, (Beta(0.5, 1), Beta(3, 1)))
    assert result.expected_successes == pytest.approx(value(19, 0.5, 1, 3, 1), abs=result.error)
    best = 3.5 / 4.5  # the larger of the two is Beta(3.5, 1)
    assert result.risk == pytest.approx(19 * best - result.expected_successes, abs=result.error)
    assert result.posterior(2, 1, 0, 4) == (Beta(2.5, 2), Beta(3, 5))


def test_a_known_arm_gives_the_one_armed_risk():
    two = asymptotic.two_arm_bayes(150, [(0.3, 0.2, 0.6), (0.3, 0.37, 0.4)])
    one = asymptotic.bayes_risk(0.3, 150, [(0.2, 0.6), (0.37, 0.4)])
    assert two.risk == pytest.approx(one.risk, abs=one.error + two.error)


@pytest.mark.slow
def test_nothing_underflows_at_the_largest_horizon():
    two = asymptotic.two_arm_bayes(1400, [(0.5, 0.47, 0.6), (0.5, 0.52, 0.4)])
    one = asymptotic.bayes_risk(0.5, 1400, [(0.47, 0.6), (0.52, 0.4)])
    assert two.risk == pytest.approx(one.risk, abs=one.error + two.error)


def test_posterior_of_points():
    result = asymptotic.two_arm_bayes(5, [(0.2, 0, 0.5), (0.6, 0, 0.5)])
    # One success on the first arm weighs the points as 0.2 to 0.6.
    assert np.array(result.posterior(1, 0, 0, 2))[:, 2] == pytest.approx([0.25, 0.75])
    with pytest.raises(InputError, match="impossible"):
        result.posterior(0, 0, 1, 0)


@pytest.mark.parametrize("a", [1e-9, 1, 1e9])
@pytest.mark.parametrize("b", [1e-9, 0.3, 1e9])
def test_extreme_beta_priors_are_symmetric(a, b):
    one, other = (asymptotic.two_arm_bayes(6, (Beta(a, b), Beta(2, 2))[::way]) for way in (1, -1))
    assert one.risk == pytest.approx(other.risk, abs=one.error + other.error)
