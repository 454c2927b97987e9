from fractions import Fraction

import numpy as np
import plain
import pytest
from pytest import approx
from scipy.special import roots_jacobi

from asymptotic import Beta, InputError, bayes_risk
from asymptotic.one_armed.recursions import blocked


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


def random_problem(rng, horizon, size):
    tiny = 10 ** rng.uniform(-4, 0)
    p = rng.choice([rng.random(), tiny, 1 - tiny])
    unit = np.sqrt(p * (1 - p) / horizon) * 10 ** rng.uniform(-1, 1.3)
    sides = np.r_[-1, 1, rng.choice([-1, 1], size - 2)]
    rates = np.clip(p + unit * sides * np.exp(rng.normal(size=size)), 0, 1)
    return p, np.c_[rates, rng.dirichlet(np.ones(size))]


@pytest.mark.parametrize("horizon", [1, 2, 3, 63, 64, 65, 79, 255, 256, 257, 601, 1025])
def test_blocked_against_plain(horizon):
    rng = np.random.default_rng(horizon)
    for size in (2, 2, 2, 3, 6) * (8 if horizon < 300 else 3):
        p, prior = random_problem(rng, horizon, size)
        risk, margins = plain.one_arm(np.longdouble(p), horizon, prior.astype(np.longdouble))
        found = bayes_risk(p, horizon, prior)
        assert abs(found.risk - risk) <= found.error
        lows = found.min_successes()
        for n, (low, margin) in enumerate(zip(lows, margins, strict=True)):
            assert margin[low:].min(initial=0) > -1e-9
            assert margin[:low].max(initial=0) < 1e-9 or lows[0] > 0, n


@pytest.mark.parametrize(
    ("p", "horizon", "bad", "good"),
    [(0.5, 4097, 0.48, 0.513), (0.02, 5003, 0.015, 0.024), (0.9, 4500, 0.7, 0.95)],
)
def test_sparse_kernels_against_extended_precision(p, horizon, bad, good):
    prior = [(bad, 0.6), (good, 0.4)]
    found = bayes_risk(p, horizon, prior)
    assert abs(found.risk - plain.two_rates(p, horizon, prior)) <= found.error


def test_the_shape_of_the_tree_does_not_matter(monkeypatch):
    rng = np.random.default_rng(1)
    problems = [random_problem(rng, 70001, size) for size in (2, 2, 2, 3, 5) * 4]
    deep = [bayes_risk(p, 70001, prior) for p, prior in problems]
    monkeypatch.setattr(blocked, "_MAX_LEVELS", 2)
    for (p, prior), expected in zip(problems, deep, strict=True):
        assert abs(bayes_risk(p, 70001, prior).risk - expected.risk) <= expected.error


@pytest.mark.parametrize(
    ("p", "a", "b"), [(0.5, 1, 1), (0.3, 2, 7.5), (0.9, 0.5, 0.5), (0.9, 1, 30)]
)
def test_beta_prior_against_a_quadrature_prior(p, a, b):
    """Gauss–Jacobi nodes have the Beta prior's moments, so the expected successes agree."""
    horizon, (nodes, weights) = 120, roots_jacobi(61, b - 1, a - 1)
    rates, weights = (nodes + 1) / 2, weights / weights.sum()
    finite = bayes_risk(p, horizon, np.c_[rates, weights])
    found = bayes_risk(p, horizon, Beta(a, b))
    oracle_gap = horizon * (Beta(a, b).shortfall(p) - weights @ np.maximum(p - rates, 0))
    assert found.risk - oracle_gap == approx(finite.risk, abs=1e-10)
    assert (found.min_successes() == finite.min_successes()).all() or found.min_successes(0) == 1


def test_uniform_prior_by_hand():
    # One trial at p = ½ loses 1/8. With two, try once and stay only after a success.
    assert bayes_risk(0.5, 1, Beta()).risk == approx(1 / 8)
    assert bayes_risk(0.5, 2, Beta()).risk == approx(2 * 5 / 8 - (1 / 2 + (2 / 3 + 1 / 2) / 2))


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
        (np.nan, 10, Beta(), "p must be a number from 0 to 1, not nan"),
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
