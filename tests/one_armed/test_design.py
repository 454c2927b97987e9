import itertools

import numpy as np
import plain
import pytest
from pytest import approx
from scipy.optimize import minimize_scalar

from asymptotic import (
    ConvergenceError,
    InputError,
    Problem,
    StoppingTable,
    best_two_point,
    design,
    limit_accuracy,
    limit_table,
)
from asymptotic.one_armed.problem import Performance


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


def test_the_bound_finds_a_peak_between_grid_points():
    table = StoppingTable([[4, 1], [40, 17], [300, 148]])
    worst = Performance.of(Problem(0.5, 400), [(table, 1)]).worst()
    near = worst.point[0] - 0.01, worst.point[0] + 0.01
    peak = minimize_scalar(
        lambda x: -plain.regret(table, 0.5, 400, x)[0], bounds=near, options={"xatol": 1e-9}
    )
    assert -peak.fun <= worst.bound <= -peak.fun * (1 + 1e-9)
    assert plain.regret(table, 0.5, 400, np.linspace(0, 1, 300)).max() < worst.bound


@pytest.mark.parametrize("p", [0.2, 0.5, 0.77])
def test_the_table_search_against_all_tables(p):
    looks, problem = np.arange(7), Problem(p, 7)
    tables = {
        StoppingTable.from_needed(looks, np.cumsum(rises))
        for rises in itertools.product((0, 1, 2), repeat=7)
    }
    best = min(Performance.of(problem, [(table, 1)]).worst().bound for table in tables)
    found = design(p, 7)
    assert found.table_lower <= best <= found.table_regret <= 1.003 * best


def test_whole_numbers_can_forbid_one_percent():
    found = design(0.85, 160)
    assert 1.01 * found.upper < found.table_lower > found.table_regret / 1.01


def test_a_tie_at_rate_zero_goes_to_a_careful_table():
    found = design(0.3, 400, batch=50)
    assert found.worst_rate == 0 and found.table_regret == approx(15)
    assert found.regret(np.linspace(0.22, 1, 50)).max() < 5.5


def test_lower_is_better_is_the_mirror_image():
    defects, yields = design(0.25, 80, lower_is_better=True), design(0.75, 80)
    n = np.arange(80)
    assert (defects.table.needed_by(n) == yields.table.needed_by(n)).all()
    assert defects.table_regret == yields.table_regret
    assert defects.table.columns == ("trials", "max_events")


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


def test_the_draw_is_seeded_and_fair():
    draws = [design(0.6, 1, randomised=True, seed=seed) for seed in range(60)]
    assert design(0.6, 1, randomised=True, seed=7).rule == draws[7].rule
    assert draws[0].guarantee == approx(0.24) and draws[0].table_regret == approx(0.4)
    assert np.mean([found.rule.starts for found in draws]) == approx(0.4, abs=0.2)


def test_a_missed_tolerance_raises():
    with pytest.raises(ConvergenceError, match=r"between 1\.868008.* misses tol = 1e-12"):
        design(0.5, 100, tol=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"within": (0.7, 0.4)}, "lower one first"),
        ({"looks": [10, 101]}, "from 0 to 100, not 101"),
        ({"batch": 0}, "batch must be"),
        ({"batch": 5, "looks": [10]}, "not both"),
        ({"seed": 1}, "only for the randomised"),
        ({"horizon": 10**6 + 1}, "1 to 1,000,000"),
        ({"p": 1e-12}, "at least 1e-09"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        design(**{"p": 0.5, "horizon": 100} | options)


def test_two_points_are_not_always_enough():
    pair = best_two_point(0.6, 100, tol=1e-7)
    assert pair.lower - 1e-7 <= 1.8175685 <= pair.upper + 1e-7 < design(0.6, 100).lower


@pytest.mark.parametrize(
    ("horizon", "p", "excess"), [(1000, 0.5, 5), (100, 0.5, 10), (300, 0.8, 25)]
)
def test_the_limits_table_and_its_correction(horizon, p, excess):
    exact, table = design(p, horizon).upper, limit_table(p, horizon)
    assert round(100 * (table.table_regret / exact - 1)) == excess
    assert table.table_regret == approx(plain.regret(table.table, p, horizon, table.worst_rate)[0])
    assert exact < limit_table(p, horizon, corrected=True).table_regret < table.table_regret


def test_the_limit_has_no_table_for_small_rates():
    with pytest.raises(InputError, match=r"leaves \[0, 1\]"):
        limit_table(0.005, 200)
    found = limit_accuracy([0.005, 0.5], [200])
    assert np.isnan(found.rule[0, 0]) and abs(found.value[1, 0]) < 0.01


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


@pytest.mark.parametrize("p", [1e-9, 1.3e-9, 2e-9])
@pytest.mark.parametrize("least", [0, 1 / 3])
def test_bounds_hold_for_a_very_rare_bad_event(p, least):
    horizon, low = 30, least * p
    found = design(p, horizon, within=(low, 1e-6), lower_is_better=True)
    assert not found.table.starts
    truth = horizon * (p - low)  # of never trying, with no 1 − p to round
    assert found.table_lower <= truth <= found.table_regret <= truth * (1 + 1e-6)
    assert truth <= Performance.of(found.problem, found.followed).worst().bound
