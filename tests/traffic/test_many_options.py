"""Plans for three to ten options."""

import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import asymptotic
from asymptotic import Experiment, InputError
from asymptotic.traffic.rule.many_performance import ManyPerformance, spelled_out
from asymptotic.traffic.solve.many_options import ManySampler, _schedule
from asymptotic.traffic.solve.planning import best_plan
from asymptotic.traffic.solve.smooth_rule import Family

SIZE = 10**5
PAST = [(5e4, 0, 3e4, 0, 2e3, 0, 0, 0), (0, 0) * 4, (9e4, 0, 1e4, 0, 1e4, 0, 1e4, 0)]
UNTIDY = [
    {"delay": 2, "size": (SIZE, SIZE // 20, 3 * SIZE)},
    {"shares": (0.02, 0.9), "lower_is_better": True},
    {"worthwhile": 0.002},
    {"past": PAST, "delay": 1},
    {"past": PAST[:1], "delay": 2},
]


def experiment_for(options, periods, low, high, **more):
    root, labels = math.sqrt(periods * SIZE), tuple("abcdefghij"[:options])
    more = {"size": (SIZE,), "sd": 1, "options": labels} | more
    return Experiment(periods, effect=(low / root, high / root), **more)


@pytest.fixture(scope="module")
def plan():
    return asymptotic.split(
        8, 9000, p=0.05, lift=(-0.06, 0.1), delay=1, options=["old", "x", "y", "z"]
    )


@pytest.mark.parametrize(
    "options, constant, saved", [(4, 1.617, 0.12), (5, 1.96, 0.18), (8, 2.84, 0.25)]
)
def test_close_to_the_limit_and_below_thompson_sampling(options, constant, saved):
    plan = best_plan(experiment_for(options, 30, -8, 8))
    worst, error = np.array([plan.worst_regret, plan.standard_error]) / plan.experiment.loss_unit
    assert 0.98 * constant < worst < 1.03 * constant + 2 * error
    assert 0.5 * worst < plan.lower / plan.experiment.loss_unit < constant
    thompson = asymptotic.evaluate(plan).comparison[-1]
    assert plan.worst_regret < (1 - saved) * thompson.worst_regret
    assert plan.guarantee is None and plan.first_allocation == approx([1 / options] * options)


@pytest.mark.parametrize("more", UNTIDY, ids=lambda more: "+".join(more))
def test_the_kernel_and_the_general_loop_agree_and_nothing_tried_is_worse(more):
    plan = best_plan(experiment_for(4, 9, -14, 6, **more))
    row = asymptotic.simulate(plan, runs=6000).rows[0]
    assert row.mean == approx(
        plan.worst_regret, abs=4 * math.hypot(row.standard_error, plan.standard_error)
    )
    effects = np.random.default_rng(0).uniform(*plan.experiment.effect, (12, 3))
    means, errors = plan.regret(effects)
    assert (means - 4 * errors).max() < 1.01 * plan.worst_regret > plan.lower > 0
    own, *rivals = asymptotic.evaluate(plan).comparison
    assert all(own.worst_regret < 1.02 * rival.worst_regret for rival in rivals)


def test_the_limit_is_the_lower_bound_where_the_range_holds_its_prior():
    wide, narrow = (
        asymptotic.split(4, 250_000, sd=1, effect=(-0.006, high), options=4)
        for high in (0.006, 0.003)
    )
    assert 1600 < wide.lower < 1617.4 and narrow.lower < 1400


def test_the_sampler_agrees_with_plain_runs():
    experiment = experiment_for(4, 9, -14, 6, delay=1)
    family, sampler = Family(experiment.model), ManySampler(experiment.model)
    rule = family.rule(np.random.default_rng(0).normal(size=family.size))
    performance = ManyPerformance(experiment, _schedule(experiment, rule))
    plain, _ = performance.losses(spelled_out(experiment.model, sampler.pairs), 10**6, 0)
    assert sampler.regrets(experiment.model, rule) == approx(plain, rel=0.05)


@pytest.mark.parametrize(
    ("periods", "low", "high", "delay", "most"), [(30, -301, 151, 2, 22), (60, -11, 90, 1, 4.2)]
)
def test_a_wide_range_hides_no_worse_configuration(periods, low, high, delay, most):
    """Tuned and searched on two levels alone, these lose 1.5 times their worst cost found."""
    plan = best_plan(experiment := experiment_for(4, periods, low, high, delay=delay))
    performance, rng = ManyPerformance(experiment, plan.table), np.random.default_rng(1)
    gaps = rng.uniform(1.3 * low, 1.3 * high, (400, 3)).clip(low, high)
    hardest = gaps[np.argsort(-performance.losses(gaps, 0, 3)[0])[:5]]
    found = plan.worst_regret / experiment.loss_unit
    assert performance.losses(hardest, 10**6, 4)[0].max() < 1.05 * found and found < most


def test_a_tuning_that_never_settles_costs_no_more_than_an_even_start():
    plan = asymptotic.split(5, 10**9, sd=1, effect=(-1, 1), options=4)
    assert plan.worst_regret < 1.02 * 1.25e9  # one even period, with gaps of 1, −1 and −1


def test_the_allocation_by_hand(plan):
    rows = [(3000, 150, 2000, 110, 2000, 100, 2000, 90), (2000, 0) * 4]
    table, trials = plan.table, np.array(rows[0][::2])
    weights = trials * (1 - trials / 9000)
    leads = np.array([0, 10, 0, -10]) - table.pull * weights
    leads[0] += table.handicap * weights[0] + table.head_starts[0]
    low, high = leads.min() - table.widths[0], leads.max()
    for _ in range(60):
        level = (low + high) / 2
        shares = np.maximum(leads - level, 0) / table.widths[0]
        low, high = (level, high) if shares.sum() > 1 else (low, level)
    assert plan.allocation(3, rows) == approx(shares) and np.count_nonzero(shares) > 1
    assert plan.allocation(8, [(2000, 100) * 3 + (2000, 130)] * 7) == (0, 0, 0, 1)
    with pytest.raises(InputError, match="z_total"):
        plan.allocation(3, [(1, 0, 1, 0)] * 2)


def test_new_options_that_are_all_far_better_are_still_compared():
    plan = best_plan(experiment_for(4, 6, 10, 30))
    assert plan.first_allocation[0] < 0.1 and plan.worst_regret < 6 * plan.experiment.loss_unit


def test_a_holdout_is_kept():
    plan = best_plan(experiment_for(3, 5, -8, 8, shares=(0.01, 0.9), delay=1))
    assert plan.allocation(5, [(1e4, 0, 1e4, 900, 1e4, 0)] * 4) == approx((0.1, 0.89, 0.01))


@pytest.mark.parametrize("effect", [(-0.02, 0.02), (0.001, 0.04)])
def test_waves_grow_and_beat_equal_ones(effect):
    given = {"sd": 1, "effect": effect, "options": 4}
    waves, equal = asymptotic.split(3, total=10**6, **given), asymptotic.split(3, 333_333, **given)
    assert sum(waves.experiment.size) == 10**6 and waves.worst_regret < 0.5 * equal.worst_regret


@pytest.mark.parametrize("periods, low, high", [(1, -3, 5), (5, -5, 0), (5, 2, 2), (5, -900, 0.01)])
def test_plans_with_nothing_to_learn(periods, low, high):
    plan = best_plan(experiment_for(4, periods, low, high))
    assert not plan.table.widths and plan.lower <= plan.worst_regret * (1 + 1e-6) + 1e-9
    assert asymptotic.evaluate(plan).rows


@pytest.mark.parametrize(
    "change, words",
    [
        ({"options": 11}, "from 2 to 10"),
        ({"options": ["a", "A", "b"]}, "differ"),
        ({"baseline": 0.05}, "two options"),
        ({"shares": (0.3, 0.5)}, "all the traffic"),
        ({"size": 30}, "at least 40"),
    ],
)
def test_refusals(change, words):
    given = {"periods": 5, "size": 9000, "p": 0.05, "lift": (-0.2, 0.2), "options": 4}
    with pytest.raises(InputError, match=words):
        asymptotic.split(**given | change)


def test_it_saves_whole_and_a_copy_finds_its_own_figures(plan):
    asymptotic.save_plan(plan, "plan.json")
    assert asymptotic.load_plan("plan.json") == plan
    saved = json.loads(Path("plan.json").read_text())
    saved["schedule"]["pull"] *= 2
    Path("plan.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="changed"):
        asymptotic.load_plan("plan.json")
    hasty = replace(plan, table=replace(plan.table, widths=(0.0,) * len(plan.table.widths)))
    assert hasty.worst_regret > 1.02 * plan.worst_regret


def test_the_commands(ask, run):
    line = "split --p 5% --size 9000 --periods 6 --lift -20%,20% --options old,<b>,y,z"
    found = ask(f"{line} --out plan.json --html report.html")
    assert {"worst_regret", "standard_error", "lower", "comparison"} <= set(found)
    assert "guarantee" not in found and list(found["allocation"]) == ["old", "<b>", "y", "z"]
    assert "&lt;b&gt;" in Path("report.html").read_text("utf-8")
    status, out, _ = run("evaluate plan.json --at 10% --verbose")
    assert status == 0 and "(simulated)" in out.splitlines()[1] and "at most" not in out
    Path("days.csv").write_text("day,option,visitors,orders\n1,old,2250,110\n1,<b>,2250,140\n")
    with Path("days.csv").open("a") as days:
        days.write("1,y,2250,100\n1,z,2250,115\n")
    now = ask("monitor plan.json --per-period days.csv --html now.html")["allocation"]
    again = ask(f"{line} --so-far days.csv --table plan.xlsx")["allocation"]
    assert max(now, key=now.get) == max(again, key=again.get) == "<b>"
    Path("past.csv").write_text("test,option,rate\nt,A,.05\nt,B,.05\nt,C,.06\nt,D,.04\n")
    assert ask("simulate plan.json --experiments past.csv")["rows"][0]["ends_on_best"] > 0.9
