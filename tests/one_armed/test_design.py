import numpy as np
import plain
import pytest
from pytest import approx

from asymptotic import (
    ConvergenceError,
    InputError,
    design,
)
from asymptotic.one_armed.rule.design import Draw
from asymptotic.one_armed.solve.game import OneArmGame


@pytest.mark.parametrize(
    ("horizon", "p", "regret", "prior"),
    [
        (1, 0.6, 0.24, [[0, 0.4], [1, 0.6]]),
        (2, 0.5, 0.33333333, [[0, 0.6667], [1, 0.3333]]),
        (10, 0.6, 0.57624418, [[0.1490, 0.7241], [0.8089, 0.2759]]),
        (100, 0.5, 1.8680087, [[0.3733, 0.6053], [0.5817, 0.3947]]),
        (100, 0.6, 1.81763764, [[0.0939, 0.0231], [0.4721, 0.5851], [0.6771, 0.3918]]),
        (100, 0.99, 0.49748744, [[0, 0.5025], [1, 0.4975]]),
        (200, 0.005, 0.38827584, [[0, 0.6694], [0.0177, 0.3306]]),
        (300, 0.8, 2.55501851, [[0.7383, 0.5906], [0.8354, 0.4094]]),
        (1000, 0.5, 5.90522372, [[0.4604, 0.6021], [0.5262, 0.3979]]),
        (1000, 0.005, 0.87411401, [[0.0012, 0.6435], [0.0101, 0.3565]]),
    ],
)
def test_reference_games(horizon, p, regret, prior):
    """The values were computed independently of this package, to eight places. The prior at
    N = 10 is also in Kolnogorov (2010), to three."""
    found = design(p, horizon)
    assert found.lower - 1e-8 <= regret <= found.upper + 1e-8
    assert found.upper - found.lower <= 1e-6 * found.upper
    assert np.array(found.prior) == approx(np.array(prior), abs=1e-3)


@pytest.mark.parametrize(
    ("p", "constraint", "regret"),
    [
        (0.5, {"within": (0.4, 0.7)}, 1.84902466),
        (0.5, {"batch": 10}, 4.5454545),
        (0.3, {"looks": [10, 11, 60]}, 2.8767123),
    ],
)
def test_reference_constraints(p, constraint, regret):
    """The values were computed independently of this package, to a unit in the last place."""
    found = design(p, 100, **constraint)
    assert found.lower - 1e-7 <= regret <= found.upper + 1e-7
    assert set(found.table.trials) <= set(found.problem.look_times)


def random_design(seed):
    rng = np.random.default_rng(seed)
    p, horizon = rng.uniform(0.02, 0.98), int(rng.integers(2, 120))
    constraint = [
        {},
        {"batch": int(rng.integers(1, horizon))},
        {"looks": rng.integers(0, horizon + 1, 4)},
    ][seed % 3]
    within = (p * rng.random(), p + (1 - p) * rng.random()) if seed % 2 else (0, 1)
    return design(p, horizon, within=within, lower_is_better=seed % 5 == 0, **constraint)


@pytest.mark.parametrize("seed", range(30))
def test_every_figure_against_the_plain_recursions(seed):
    found = random_design(seed)
    problem = found.problem
    p, horizon, rates = problem.p, problem.horizon, np.linspace(*problem.within, 401)
    points, weights = np.transpose(found.prior)
    mirrored = problem.mirror(p), horizon, np.c_[problem.mirror(points), weights]
    assert plain.one_arm(*mirrored, set(problem.look_times))[0] == approx(found.lower, rel=1e-8)

    mixed = sum(w * plain.regret(table, p, horizon, rates) for table, w in found.mixture)
    assert mixed.max() <= found.upper <= found.lower * (1 + 1.1e-6)
    regrets = plain.regret(found.table, p, horizon, np.r_[found.worst_rate, rates])
    assert regrets.max() <= found.table_regret == approx(regrets[0], rel=1e-9)
    assert found.regret(rates) == approx(regrets[1:], abs=1e-10)
    assert found.lower <= found.table_lower * (1 + 1e-12) <= found.table_regret * (1 + 1e-12)


@pytest.mark.parametrize(
    ("p", "options", "table"),
    [
        (0, {}, []),
        (1, {}, [[0, 1]]),
        (0, {"lower_is_better": True}, [[0, -1]]),
        (0.5, {"within": (0.5, 0.7)}, []),
        (0.5, {"within": (0.1, 0.4)}, [[0, 1]]),
    ],
)
def test_nothing_to_learn(p, options, table):
    found = design(p, 50, **options)
    assert (found.lower, found.upper, found.table_regret) == (0, 0, 0)
    assert found.table.tolist() == table


def test_the_draw_is_seeded_and_follows_the_weights():
    """By hand: with one trial at p = 0.6, trying with chance x loses 0.6x at rate 0 and
    0.4(1 − x) at rate 1, which balance at x = 0.4."""
    found = design(0.6, 1, randomised=True, seed=0)
    assert found.guarantee == approx(0.24) and found.table_regret == approx(0.4)
    tables, weights = zip(*found.mixture, strict=True)
    draws = [Draw.among(np.array(weights), seed) for seed in range(4000)]
    # This allows four standard errors, and a fair coin is thirteen away.
    assert np.mean([tables[draw.choice].starts for draw in draws]) == approx(0.4, abs=0.031)
    for seed, draw in enumerate(draws[:20]):
        drawn = design(0.6, 1, randomised=True, seed=seed)
        assert (drawn.draw, drawn.rule) == (draw, tables[draw.choice])


def test_a_gap_that_cannot_close_raises(monkeypatch):
    respond = OneArmGame.respond

    def with_half_the_lower_bound(game, prior):
        rule, risk = respond(game, prior)
        return rule, risk / 2

    monkeypatch.setattr(OneArmGame, "respond", with_half_the_lower_bound)
    with pytest.raises(ConvergenceError, match="misses tol = 1e-06"):
        design(0.6, 1)


def test_a_design_beyond_ten_thousand_trials(worst):
    p, horizon = 0.5, 12_000
    found = design(p, horizon)
    assert found.tol == 1e-4 and found.upper - found.lower <= 1e-4 * found.upper
    # At p = ½ the limit's value is good to order 1/N.
    assert found.upper == approx(worst.constant * (horizon * p * (1 - p)) ** 0.5, rel=2e-4)
    regret = plain.regret(found.table, p, horizon, found.worst_rate)[0]
    assert regret <= found.table_regret == approx(regret, rel=1e-7)
    assert found.table_regret <= 1.01 * found.lower


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"within": (0.7, 0.4)}, "lower one first"),
        ({"looks": [10, 101]}, "from 0 to 100, not 101"),
        ({"batch": 0}, "`batch` must be"),
        ({"batch": 5, "looks": [10]}, "`batch` or `looks`, not both"),
        ({"seed": 1}, "`seed` is only for the randomised"),
        ({"horizon": 10**6 + 1}, "limited to 1,000 in all.*`batch` of at least 1,001"),
        ({"p": 1e-12}, "at least 1e-09"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        design(**{"p": 0.5, "horizon": 100} | options)


@pytest.mark.slow
@pytest.mark.parametrize("part", range(10))
def test_sweep(part):
    rng = np.random.default_rng(part)
    for i in range(60):
        small = 1e-6 if i < 2 else 0.5 * 10 ** rng.uniform(-5.7, 0) if i % 4 < 2 else rng.random()
        p, horizon = small if i % 2 else 1 - small, round(10 ** rng.uniform(0, 4))
        found = design(p, horizon)
        assert 0 <= found.upper - found.lower <= 1e-6 * found.upper, (horizon, p)
        if horizon * p * (1 - p) >= 20:
            assert found.table_regret <= 1.01 * found.table_lower, (horizon, p)
