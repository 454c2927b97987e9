import numpy as np
import plain
import pytest
from pytest import approx

from asymptotic import Problem, StoppingTable
from asymptotic.core.priors import Prior
from asymptotic.one_armed.recursions import at_looks, bridge
from asymptotic.one_armed.recursions.stops import Limits
from asymptotic.one_armed.solve.best_response import best_response


def random_table(rng, horizon):
    """Irregular looks and thresholds that need not rise."""
    looks = np.unique(rng.integers(1, horizon, rng.choice([1, 3, 30, horizon])))
    needed = rng.random() * looks + np.sqrt(looks) * rng.normal(-1, 0.3, len(looks))
    return StoppingTable(np.c_[looks, np.clip(needed.round(), 0, looks + 1)])


def check_forward(table, horizon, rates):
    chance, saved = at_looks.stops(table.trials, table.needed).totals(rates, horizon)
    expected_chance, used = plain.follow(table, horizon, rates)
    assert chance == approx(expected_chance, abs=bridge.rounding(horizon) / 10)
    assert horizon - saved == approx(used, rel=bridge.rounding(horizon))


@pytest.mark.parametrize("seed", range(25))
def test_forward_against_plain(seed):
    rng = np.random.default_rng(seed)
    horizon = int(rng.choice([2, 7, 90, 700]))
    check_forward(random_table(rng, horizon), horizon, np.r_[0, 1, rng.random(12)])


def test_forward_across_long_gaps():
    table = StoppingTable([[5, 1], [2200, 640], [2210, 650], [4400, 1320]])
    check_forward(table, 4500, np.array([0.1, 0.29, 0.3, 0.32]))


@pytest.mark.parametrize(
    ("horizon", "looks"),
    [(60, range(60)), (200, range(0, 200, 7)), (300, [0, 10, 11, 160]), (2300, [0, 40, 2200])],
)
def test_backward_against_plain(horizon, looks):
    rng, looks = np.random.default_rng(horizon), np.array(looks)
    for _ in range(2 if horizon > 1000 else 12):
        p = rng.uniform(0.15, 0.85)
        rates = np.r_[0, np.clip(p + np.array([-1, 0.7]) * rng.random(2) / horizon**0.5, 0, 1), 1]
        weights = rng.dirichlet([0.3, 3, 3, 0.3])
        model = Problem(p, horizon, looks=tuple(looks)).model
        needed, found = best_response(model, Prior.on_rates(rates, weights), Limits.none(looks))
        prior = np.c_[rates, weights].astype(np.longdouble)  # doubles would underflow
        risk = float(plain.one_arm(p, horizon, prior, set(looks))[0])
        assert risk * (1 - 2 * bridge.rounding(horizon)) <= found <= risk
        table = StoppingTable(np.c_[looks, needed])
        assert weights @ plain.regret(table, p, horizon, rates) == approx(risk, rel=1e-9)
