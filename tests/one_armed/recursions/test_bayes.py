from fractions import Fraction

import numpy as np
import plain
import pytest
from pytest import approx

from asymptotic import Beta, InputError, bayes_risk


@pytest.mark.parametrize(
    ("horizon", "p", "lam", "a", "b", "expected"),
    [
        (10, 0.6, 0.276, 0.451, 0.209, 0.576204756591),
        (1000, 0.5, 0.4, 0.04, 0.026, 5.90489476754),
        (1000, 0.3, 0.4, 0.036, 0.024, 5.43332590913),
        (10**6, 0.5, 0.4, 0.00125, 0.00083, 186.750741906),
        (10**6, 0.3, 0.4, 0.00115, 0.00076, 171.186397533),
        (10**8, 0.5, 0.4, 0.000125, 0.000083, 1867.50772),
    ],
)
def test_reference_risks(horizon, p, lam, a, b, expected):
    """The risks were computed independently of this package, by backward induction."""
    found = bayes_risk(p, horizon, [(p - a, 1 - lam), (p + b, lam)])
    assert found.risk == approx(expected, rel=1e-10)
    assert found.error < 1e-9 * expected


def by_histories(p, left, joint):
    """The risk by walking every history, in exact fractions."""
    if left == 0:
        return 0
    stop = left * sum(w * (rate - p) for rate, w in joint if rate > p)
    go_on = sum(w * (p - rate) for rate, w in joint if rate < p)
    go_on += by_histories(p, left - 1, [(rate, w * rate) for rate, w in joint])
    go_on += by_histories(p, left - 1, [(rate, w * (1 - rate)) for rate, w in joint])
    return min(stop, go_on)


@pytest.mark.parametrize("tenths", [(2, 8), (0, 7), (0, 10), (0, 4, 7, 10)])
def test_plain_recursion_against_exact_fractions(tenths):
    p, prior = Fraction(3, 5), [(Fraction(k, 10), Fraction(1, len(tenths))) for k in tenths]
    exact = by_histories(p, 9, prior)
    assert plain.one_arm(p, 9, prior)[0] == exact
    assert plain.one_arm(0.6, 9, np.array(prior, float))[0] == approx(float(exact), rel=1e-14)


@pytest.mark.parametrize(
    ("p", "prior", "first"),
    [
        (0, [(0, 0.5), (0.2, 0.5)], 0),
        (1, [(1, 0.5), (0.2, 0.5)], 1),
        (0.5, [(0.6, 0.5), (0.9, 0.5)], 0),
        (0.5, [(0.1, 0.5), (0.5, 0.5)], 1),
        (0, Beta(), 0),
        (1, Beta(), 1),
    ],
)
def test_no_doubt_means_no_regret(p, prior, first):
    found = bayes_risk(p, 1000, prior)
    assert (found.risk, found.min_successes(0)) == (0, first)


def test_rates_of_zero_and_one_are_told_apart_by_one_trial():
    assert bayes_risk(0.6, 10**7, [(0, 0.5), (1, 0.5)]).risk == approx(0.3, rel=1e-14)


@pytest.mark.parametrize(
    ("p", "horizon", "prior", "message"),
    [
        (np.nan, 10, Beta(), "`p` must be a number from 0 to 1, not nan"),
        (0.5, 0, [(0.4, 1)], "whole number from 1 to 1,000,000,000, not 0"),
        (0.5, 100.5, [(0.4, 1)], "not 100.5"),
        (0.5, True, [(0.4, 1)], "not True"),
        (0.5, 10**400, [(0.4, 1)], "1,000,000,000"),
        (0.5, 10**7, Beta(), "Beta prior, must be a whole number from 1 to 1,000,000"),
        (0.5, 10, [(0.4, 0.5), (0.6, 0.4)], "sum to 1, not 0.9"),
        (0.5, 10, [(1.4, 1)], "rates must be from 0 to 1, not 1.4"),
        (0.5, 10, [(0.4, 1.5), (0.6, -0.5)], "weights must be from 0 to 1"),
        (0.5, 10, [], "one or more"),
    ],
)
def test_bad_input(p, horizon, prior, message):
    with pytest.raises(InputError, match=message):
        bayes_risk(p, horizon, prior)
