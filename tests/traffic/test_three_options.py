"""The forward pass for three options, and the bound on the whole square that rests on it."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import asymptotic
from asymptotic.traffic.rule import three_options
from asymptotic.traffic.rule.experiment import Experiment
from asymptotic.traffic.rule.many_performance import ManyPerformance, worst_found
from asymptotic.traffic.rule.many_plan import ManyPlan
from asymptotic.traffic.rule.table import Schedule
from asymptotic.traffic.rule.three_options import cell_bounds, guarantee
from asymptotic.traffic.rule.three_passes import ThreeWalk


def experiment_of(periods, low=-8.0, high=8.0, options="ABC", **more):
    """Of about 10,000 trials, so that `low` and `high` are about the gaps."""
    more = {"size": (10_000 // periods,)} | more
    return Experiment(periods, effect=(low / 100, high / 100), sd=1, options=tuple(options), **more)


def lopsided(seed):
    """An untuned schedule, with any of floors, uneven sizes, a past and a worthwhile gain."""
    rng = np.random.default_rng(seed)
    periods, past = int(rng.integers(4, 9)), int(rng.integers(3))
    experiment = experiment_of(
        periods,
        -rng.uniform(2, 15),
        rng.uniform(2, 15),
        size=tuple(rng.integers(400, 3000, periods).tolist()),
        shares=(rng.choice([0, 0, 0.05]), rng.choice([1, 1, 0.9])),
        worthwhile=rng.choice([0, 0.01]),
        past=((700, 0, 500, 0, 200, 0),) * past,
    )
    opening = () if past else (tuple(0.1 + 0.7 * rng.dirichlet([3, 3, 3])),)
    later = periods - past - len(opening)
    widths = rng.uniform(30, 90) * np.linspace(1, 0, later) ** 0.7
    head_starts, (pull, handicap) = rng.normal(0, 8, later), rng.normal([0.02, 0], 0.01)
    return experiment, Schedule(
        opening, tuple(widths), tuple(head_starts), pull, handicap, first=past + 1
    )


def walk_of(experiment, schedule, fineness):
    performance = ManyPerformance(experiment, schedule)
    return ThreeWalk(performance.model, performance.rule, fineness)


def plain_excess(plan, gaps, spacing):
    """On a fixed grid of the two leads against the old one's, with every step's whole density."""
    experiment, table = plan.experiment, plan.table
    axis = np.arange(-2.4, 2.4, spacing)
    points = np.array(list(itertools.product(axis, axis)))
    against_old = np.array([[-1, 1, 0], [-1, 0, 1]])
    pulls = (table.pull - table.handicap * np.eye(3)[0]) / experiment.gap_unit
    fractions = experiment.many_model.fractions

    def after(point, shares, fraction):
        covariance = fraction * (np.diag(shares) - np.outer(shares, shares))
        mean = point + against_old @ (covariance @ [0, *gaps] - pulls * covariance.diagonal())
        step = multivariate_normal(mean, against_old @ covariance @ against_old.T)
        return step.pdf(points) * spacing**2

    leads = np.c_[np.zeros(len(points)), points] * experiment.loss_unit
    second, third = plan.shares_at(2, leads), plan.shares_at(3, leads)
    chances = after(0, np.array(table.opening[0]), fractions[0])
    likely = np.flatnonzero(chances > 1e-7)
    later = sum(chances[i] * after(points[i], second[i], fractions[1]) for i in likely)
    floors = experiment.floors
    return fractions[1] * chances @ (second - floors) + fractions[2] * later @ (third - floors)


def test_the_pass_agrees_with_a_plain_one():
    experiment = experiment_of(3, size=(2000, 3000, 5000), shares=(0.1, 0.85))
    schedule = Schedule(((0.5, 0.3, 0.2),), (90.0, 60.0), (10.0, -5.0), 0.02, 0.01)
    plain = plain_excess(ManyPlan(experiment, schedule, 0, 0, (0, 0), 0), (1.5, -1.0), 0.1)
    assert walk_of(experiment, schedule, 4).at((1.5, -1.0)).excess == pytest.approx(plain, abs=2e-4)


@pytest.mark.parametrize("seed", range(4))
def test_the_pass_agrees_with_simulation_where_options_drop_out(seed):
    experiment, schedule = lopsided(seed)
    performance, gaps = ManyPerformance(experiment, schedule), np.array([0, 2.0, -3.0])
    model, opening = performance.model, performance.rule.opening
    first, found = len(opening), walk_of(experiment, schedule, 4).at((2.0, -3.0))
    times = model.costs[:first] @ opening + model.costs[first:].sum() * model.floors + found.excess
    (mean,), (error,) = performance.losses(gaps[None, 1:], 10**7, seed)
    assert times.sum() == pytest.approx(model.remaining, abs=1e-5)
    assert (gaps.max() - gaps) @ times == pytest.approx(mean, abs=4 * error)


@pytest.mark.slow
def test_the_grid_is_of_second_order():
    """The kinks of one rule fall unevenly on the grids, so this takes the mean error of several."""
    finenesses, errors = [1, 2, 4], []
    for seed in range(8):
        *found, best = (walk_of(*lopsided(seed), x).at((2.0, -1.0)) for x in [*finenesses, 10])
        errors.append([np.abs(one.excess - best.excess).sum() for one in found])
    slope = np.polyfit(np.log(finenesses), np.log(errors).mean(axis=0), 1)[0]
    assert slope == pytest.approx(-2, abs=0.35)


@pytest.mark.parametrize("seed", range(5))
def test_a_cell_is_bounded_where_the_excess_bends_as_much_as_it_may(seed):
    rng = np.random.default_rng(seed)
    information, floors = rng.uniform(0.05, 0.25, 2), rng.uniform(0, 0.05, 3)
    peaks, cell = rng.normal(0, 1, (3, 2)), rng.normal(0, 1, (2, 1)) + np.array([[-2, 2], [-1, 1]])

    def excess(gaps):
        return 0.3 * np.exp(-((gaps[:, None] - peaks) ** 2) @ information / 2)

    inside = np.array(list(itertools.product(*np.linspace(*cell.T, 81).T)))
    gaps = np.c_[np.zeros(len(inside)), inside]
    worst = ((gaps.max(axis=1, keepdims=True) - gaps) * (floors + excess(inside))).sum(axis=1).max()
    corners = excess(np.array(list(itertools.product(*cell)))).reshape(1, 2, 2, 3)
    assert worst <= cell_bounds(cell[None], corners, floors, 1.0, information)[0] <= 1.1 * worst


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(x, marks=pytest.mark.slow) for x in range(4, 30))]
)
def test_the_guarantee_is_above_every_simulated_loss_and_near_the_worst(seed):
    experiment, schedule = lopsided(seed)
    bound, worst = guarantee(experiment, schedule), worst_found(experiment, schedule)
    effects = np.random.default_rng(seed).uniform(*experiment.effect, (12, 2))
    effects = np.vstack([effects, worst.worst_effects])
    means, errors = ManyPerformance(experiment, schedule).regret(effects, seed)
    assert (means - 4 * errors <= bound).all()

    # The search by simulation can miss an untuned schedule's peak, so a lattice is tried as well.
    performance = ManyPerformance(experiment, schedule)
    axis = np.linspace(performance.model.low, performance.model.high, 17)
    lattice = np.array(list(itertools.product(axis, axis)))
    highest = lattice[np.argsort(performance.losses(lattice, 10**5, 3)[0])[-4:]]
    on_lattice = experiment.loss_unit * performance.losses(highest, 3 * 10**6, 4)[0].max()
    assert 0.995 <= bound / max(worst.worst_regret, on_lattice) <= 1.04


@pytest.mark.parametrize(("seed", "gaps"), [(5, (-13.15, 8.45)), (23, (-6.35, 2.71))])
def test_the_guarantee_holds_where_coarse_grids_agree_by_chance(seed, gaps):
    experiment, schedule = lopsided(seed)
    performance, behind = ManyPerformance(experiment, schedule), max(gaps) - np.array([0, *gaps])
    model, opening = performance.model, performance.rule.opening
    floors = (
        model.costs[: len(opening)] @ opening + model.costs[len(opening) :].sum() * model.floors
    )
    regret = behind @ (floors + walk_of(experiment, schedule, 16).at(gaps).excess)
    assert experiment.loss_unit * regret <= guarantee(experiment, schedule)


def test_symmetry_does_not_change_the_guarantee():
    even = Schedule(((0.4, 0.3, 0.3),), (60.0, 45.0, 25.0, 0.0), (5.0,) * 4, 0.02)
    nearly = replace(even, opening=((0.4, 0.3 + 1e-9, 0.3 - 1e-9),))
    experiment = experiment_of(5, -4, 9)
    assert guarantee(experiment, even) == pytest.approx(guarantee(experiment, nearly), rel=0.005)


@pytest.mark.parametrize(("low", "high"), [(-3, 7), (-9, 1), (1, 4), (-5, -2)])
def test_a_fixed_schedule_is_exact_for_any_number_of_options(low, high):
    shares = np.random.default_rng(0).dirichlet(np.ones(5), 4)
    experiment = experiment_of(4, low, high, "ABCDE", delay=1)
    corners = np.array([(0, *x) for x in itertools.product(experiment.effect, repeat=4)])
    losses = (corners.max(axis=1, keepdims=True) - corners) @ (experiment.sizes @ shares)
    assert guarantee(experiment, Schedule(tuple(map(tuple, shares)))) == pytest.approx(losses.max())


def test_there_is_none_with_a_delay_more_options_or_too_wide_a_range():
    third, rest = (1 / 3,) * 3, ((50.0,) * 28, (0.0,) * 28)
    assert guarantee(experiment_of(30, delay=1), Schedule((third,) * 2, *rest)) is None
    assert guarantee(experiment_of(29, options="ABCD"), Schedule(((0.25,) * 4,), *rest)) is None
    assert guarantee(experiment_of(29, -1e4, 1e4), Schedule((third,), *rest)) is None


def test_less_work_gives_a_looser_bound_or_none(monkeypatch):
    full, found = guarantee(*lopsided(0)), []
    for work in np.geomspace(1e6, 1e9, 10):
        monkeypatch.setattr(three_options, "_MOST_WORK", work)
        found.append(guarantee(*lopsided(0)))
    assert found[0] is None and found[-1] == full
    assert all(0.995 * full <= x <= 1.05 * full for x in found if x is not None)


def test_a_plan_and_its_changed_copy_each_have_their_own_guarantee():
    plan = asymptotic.split(5, 10**5, sd=1, effect=(-0.01, 0.01), options=3)
    timid = replace(plan, table=replace(plan.table, widths=(1e4,) * 4))
    assert timid.guarantee > 1.2 * plan.guarantee
    for one in (plan, timid):
        assert one.worst_regret - 4 * one.standard_error < one.guarantee < 1.03 * one.worst_regret
