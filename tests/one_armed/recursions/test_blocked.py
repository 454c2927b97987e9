"""The blocked recursion against the plain one in tests/plain.py."""

import numpy as np
import plain
import pytest

from asymptotic import bayes_risk
from asymptotic.one_armed.recursions import blocked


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


def test_a_rate_of_zero_costs_no_digits():
    """The rule stops after eight failures, where the value is a millionth of the cell's above."""
    prior = [(0.0, 0.55), (0.68, 0.45)]
    found = bayes_risk(0.67, 500_000, prior)
    waits = np.arange(1, 100)
    exact = (0.55 * 0.67 * waits + 0.45 * (0.68 - 0.67) * 0.32**waits * (500_000 - waits)).min()
    assert abs(found.risk - exact) <= found.error / 10


@pytest.mark.parametrize(
    ("p", "horizon", "prior"),
    [
        (0.5, 2000, [(0, 0.3), (0.4999, 0.3), (0.501, 0.4)]),  # the first term overflows
        (0.999, 200, [(0.4, 3e-16), (0.998, 2e-16), (0.9995, 1 - 5e-16)]),
        (0.998, 5039, [(0.27, 5e-11), (0.9972, 4e-12), (0.9988, 1 - 5.4e-11)]),
        (0.312, 5000, [(0.12, 4e-9), (0.3017, 2e-6), (0.3265, 0.999997996)]),
    ],
)
def test_a_rate_far_below_the_others(p, horizon, prior):
    found = bayes_risk(p, horizon, prior)
    assert abs(found.risk - plain.by_sequences(p, horizon, prior)) <= found.error < 1e-8


def test_sparse_kernels_against_full_ones(monkeypatch):
    rng = np.random.default_rng(2)
    bad = np.r_[rng.random(100), rng.uniform(0.23, 0.3, 200)]  # where a stride of 2 sets in
    good = np.minimum(bad + 10 ** rng.uniform(-2.5, -0.5, len(bad)), 1)
    problems = [((a + b) / 2, 20_000, [(a, 0.5), (b, 0.5)]) for a, b in zip(bad, good, strict=True)]
    sparse = [bayes_risk(*problem) for problem in problems]
    monkeypatch.setattr(blocked, "_stride", lambda *_: 1)
    for problem, found in zip(problems, sparse, strict=True):
        assert abs(bayes_risk(*problem).risk - found.risk) <= found.error / 10


def test_the_shape_of_the_tree_does_not_matter(monkeypatch):
    rng = np.random.default_rng(1)
    problems = [random_problem(rng, 70001, size) for size in (2, 2, 2, 3, 5) * 4]
    deep = [bayes_risk(p, 70001, prior) for p, prior in problems]
    monkeypatch.setattr(blocked, "_MAX_LEVELS", 2)
    for (p, prior), expected in zip(problems, deep, strict=True):
        assert abs(bayes_risk(p, 70001, prior).risk - expected.risk) <= expected.error


@pytest.mark.parametrize(
    ("p", "bad", "good", "exact"),
    [
        (0.999999, 0.9999985, 0.9999994, 1.054198155168998653),
        (0.000001, 0.0000005, 0.0000014, 1.1569769245223935),
    ],
)
def test_rounding_does_not_build_up_when_one_outcome_is_rare(p, bad, good, exact):
    """The values are from the plain recursion in 80-bit floats, on up to 70 of the rare outcome."""
    found = bayes_risk(p, 10**7, [(bad, 0.6), (good, 0.4)])
    assert abs(found.risk - exact) <= found.error / 10
