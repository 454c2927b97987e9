"""Over ten thousand small seeded problems, over all the games, against the plain recursions."""

import numpy as np
import plain
import pytest
from pytest import approx

import asymptotic
from asymptotic.core.types import silent
from asymptotic.one_armed.solve.minimax import solve_design

BLOCK = 100  # problems to a test


def any_rate(rng):
    """Mostly inside (0, 1), but often round, or at an end."""
    return rng.choice([rng.random(), rng.integers(11) / 10], p=[0.7, 0.3])


def one_armed_bayes(rng):
    p, horizon, size = any_rate(rng), int(rng.integers(1, 60)), rng.integers(1, 5)
    prior = np.c_[[any_rate(rng) for _ in range(size)], rng.dirichlet(np.ones(size))]
    found = asymptotic.bayes_risk(p, horizon, prior)
    assert found.risk == approx(plain.one_arm(p, horizon, prior)[0], abs=found.error + 1e-13)


def one_armed_minimax(rng):
    p, horizon, lower = rng.uniform(0.02, 0.98), int(rng.integers(2, 25)), rng.random() < 0.3
    within = (p * any_rate(rng), min(p + (1 - p) * any_rate(rng), 1))
    looks = np.flatnonzero(rng.random(horizon) < rng.choice([0.3, 1]))
    looks = sorted({0, *looks.tolist()})
    found = asymptotic.design(p, horizon, within=within, looks=looks, lower_is_better=lower)

    rates, weights = np.transpose(found.prior)
    turned = (1 - p, horizon, np.c_[1 - rates, weights]) if lower else (p, horizon, found.prior)
    assert found.lower == approx(plain.one_arm(*turned, set(looks))[0], rel=1e-8, abs=1e-12)
    grid = np.linspace(*within, 101)
    mixed = sum(weight * plain.regret(table, p, horizon, grid) for table, weight in found.mixture)
    assert mixed.max() <= found.upper + 1e-13
    assert found.upper <= found.lower * (1 + 1.1e-6) + 1e-13
    regrets = plain.regret(found.table, p, horizon, np.r_[found.worst_rate, grid])
    assert regrets.max() <= found.table_regret + 1e-13
    assert found.table_regret == approx(regrets[0], rel=1e-8, abs=1e-12)


def one_armed_trial(rng):
    """Any mix of a delay, a last look, a type I limit, looks, a range and an estimated p."""
    p, horizon = any_rate(rng), int(rng.integers(3, 40))
    delay = int(rng.integers(horizon - 2)) if rng.random() < 0.5 else 0
    until = int(rng.integers(1, horizon - delay)) if rng.random() < 0.7 else None
    options = [
        {},
        {"batch": int(rng.integers(1, horizon // 2 + 1))},
        {"looks": rng.integers(0, (until or horizon) + 1, 3)},
    ][rng.integers(3)]
    ranges = [(0, 1), (p * rng.random(), p + (1 - p) * rng.random()), np.sort(rng.random(2))]
    if 0 < p < 1:
        ranges += [(p, 1), (0, p)]
    problem = asymptotic.Problem(
        p,
        horizon,
        within=tuple(ranges[rng.integers(len(ranges))]),
        delay=delay,
        until=until,
        type_1_error=10 ** rng.uniform(-2.5, 0) if until and rng.random() < 0.7 else None,
        baseline_trials=int(rng.integers(10, 300)) if rng.random() < 0.25 else None,
        lower_is_better=rng.random() < 0.3,
        **options,
    )
    plain.check_trial(solve_design(problem, 1e-6, None, silent))  # even those that `design` refuses


def two_armed_bayes(rng):
    horizon, size = int(rng.integers(1, 8)), rng.integers(1, 4)
    points = [[any_rate(rng), any_rate(rng)] for _ in range(size)]
    prior = np.c_[points, rng.dirichlet(np.ones(size))]
    found = asymptotic.two_arm_bayes(horizon, prior)
    assert found.risk == approx(plain.two_arm_risk([1] * horizon, prior.tolist()), abs=1e-13)


def two_armed_minimax(rng):
    box = np.sort([[any_rate(rng), any_rate(rng)] for _ in range(2)])
    if rng.random() < 0.8:
        found = asymptotic.two_arm(int(rng.integers(1, 6)), boxes=[box])
        weights = np.ones(found.strategy.rounds)
    else:
        discount = rng.uniform(0, 0.15)
        found = asymptotic.two_arm(discount=discount, within=(0, rng.uniform(0.5, 1)))
        weights = (1 - discount) * discount ** np.arange(found.strategy.rounds)
        box = [found.region.boxes[0][0]] * 2
    assert found.lower == approx(plain.two_arm_risk(weights, found.prior), abs=1e-10)
    p1, p2 = np.meshgrid(np.linspace(*box[0], 15), np.linspace(*box[1], 15))
    regret = plain.two_arm_regret(lambda *x: found.strategy.probabilities(*x)[0], weights, p1, p2)
    assert np.max(regret) <= found.upper + 1e-14
    assert found.upper <= found.lower * (1 + 1.1e-5) + 1e-14


def finite_memory(rng):
    size, discount = int(rng.integers(1, 5)), rng.uniform(0, 0.98)
    arms, start = rng.integers(2, size=size), rng.dirichlet(np.ones(size))
    failure, success = rng.dirichlet(np.ones(size) / 2, (2, size))

    def named(chances):
        return {str(state): chance for state, chance in enumerate(chances)}

    def regret(rates):
        paid = np.asarray(rates)[arms]
        moves = paid[:, None] * success + (1 - paid[:, None]) * failure
        return max(rates) - (1 - discount) * start @ np.linalg.solve(
            np.eye(size) - discount * moves, paid
        )

    states = {
        str(i): {"arm": arms[i], "failure": named(failure[i]), "success": named(success[i])}
        for i in range(size)
    }
    found = asymptotic.memory_rule(asymptotic.MemoryRule(named(start), states, 2), discount)
    assert found.worst_regret == approx(regret(found.worst_rates), abs=1e-10)
    tried = [regret([any_rate(rng), any_rate(rng)]) for _ in range(30)]
    assert max(tried) <= found.worst_regret + 1e-13


GAMES = [one_armed_bayes, one_armed_minimax, two_armed_bayes, two_armed_minimax, finite_memory]


@pytest.mark.parametrize("check", GAMES)
def test_a_few(check):
    for seed in range(3):
        check(np.random.default_rng(seed))


@pytest.mark.slow
@pytest.mark.parametrize("block", range(20))
@pytest.mark.parametrize("check", GAMES)
def test_two_thousand_of_each_game(check, block):
    for seed in range(BLOCK * block, BLOCK * (block + 1)):
        print("seed", seed)
        check(np.random.default_rng(seed))


@pytest.mark.parametrize("seed", range(20))
def test_a_few_trials(seed):
    one_armed_trial(np.random.default_rng(seed))


@pytest.mark.slow
@pytest.mark.parametrize("block", range(5))
def test_five_hundred_trials(block):
    for seed in range(BLOCK * block, BLOCK * (block + 1)):
        print("seed", seed)
        one_armed_trial(np.random.default_rng(seed))
