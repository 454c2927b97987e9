import itertools

import pytest
from scipy import integrate, stats

from asymptotic.two_armed.rule import heuristics


def test_thompson_is_the_posterior_chance():
    for s1, f1, s2, f2 in [*itertools.product((0, 3), repeat=4), (40, 90, 35, 60), (200, 1, 1, 9)]:
        first, second = stats.beta(s1 + 1, f1 + 1), stats.beta(s2 + 1, f2 + 1)
        chance = integrate.fixed_quad(lambda x, a=first, b=second: a.pdf(x) * b.cdf(x), 0, 1, n=150)
        assert heuristics.thompson(s1, f1, s2, f2) == pytest.approx(chance[0], abs=1e-11)


def test_greedy_tries_each_arm_and_then_takes_the_higher_share():
    assert heuristics.greedy(1, 0, 0, 0) == 0
    assert heuristics.greedy(1, 1, 2, 2) == 0.5
    assert heuristics.greedy(2, 1, 5, 3) == 1


def test_ucb1_returns_to_a_loser():
    # With a sure winner, UCB1 returns to the loser after 6 trials: √(2 ln 6) > 1 + √(2 ln 6 / 5).
    assert [heuristics.ucb1(wins, 0, 0, 1) for wins in (4, 5)] == [1, 0]
