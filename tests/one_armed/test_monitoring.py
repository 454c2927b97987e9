from dataclasses import replace

import numpy as np
import pandas as pd
import plain
import pytest
from matplotlib.figure import Figure

import asymptotic
from asymptotic import InputError, Monitor, StoppingTable


@pytest.fixture(scope="module")
def design():
    return asymptotic.design(0.6, 100)


def replay(table, horizon, outcomes):
    rows = dict(table.tolist())
    for n in range(min(len(outcomes), horizon) + 1):
        k = int(sum(outcomes[:n]))
        if n in rows and (k > rows[n] if table.lower_is_better else k < rows[n]):
            return "stop", n, k
    return "finished" if n == horizon else "continue", n, k


@pytest.mark.parametrize("options", [{}, {"batch": 7}, {"lower_is_better": True}])
def test_replay_in_any_pieces_is_the_plain_one(options):
    design, rng, seen = asymptotic.design(0.5, 60, **options), np.random.default_rng(0), set()
    bad = int(design.problem.lower_is_better)
    for _ in range(200):
        outcomes = list(rng.random(rng.integers(80)) < rng.uniform(0.2, 0.8))
        monitor = Monitor(design)
        for piece in np.array_split(outcomes, 3):
            status = monitor.update(piece)
        expected = replay(design.table, 60, outcomes)
        assert (status.decision, status.trials, status.successes) == expected
        assert status.unused == len(outcomes) - status.trials
        seen.add(status.decision)
        if status.decision == "continue":
            end, trials, _ = replay(design.table, 60, outcomes + [bad] * 60)
            assert status.failures_to_stop == (trials - status.trials if end == "stop" else None)
    assert seen == {"continue", "stop", "finished"}


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("p", [0.07, 0.29])
def test_table_plot_export_and_replay_agree_on_every_cell(p, lower, tmp_path):
    asymptotic.save_design(asymptotic.design(p, 100, lower_is_better=lower), tmp_path / "d.json")
    design = asymptotic.load_design(tmp_path / "d.json")
    asymptotic.save_table(design.table, tmp_path / "t.csv")
    table = asymptotic.read_table(tmp_path / "t.csv")
    assert table == design.table
    shaded = asymptotic.plots.staircase(table, 100, Figure().subplots()).patches[0].get_path()
    for n, threshold in table:
        for k, stops in ((threshold, False), (threshold + (1 if lower else -1), True)):
            if 0 <= k <= n:
                log = sorted([1] * k + [0] * (n - k), reverse=not lower)  # good outcomes first
                status = asymptotic.monitor(design, log).status
                assert (status.decision, status.trials, status.successes) == replay(table, 100, log)
                by_totals = asymptotic.monitor(design, totals=[[n, k]]).status
                assert status.decision == by_totals.decision == ("stop" if stops else "continue")
                assert shaded.contains_point((n, k)) == stops


def test_totals_look_only_where_they_were_taken(design):
    assert replay(design.table, 100, [0] * 5 + [1] * 15)[0] == "stop"
    monitor = asymptotic.monitor(design, totals=[[20, 15], [50, 35]])
    assert monitor.status.decision == "continue"
    rows = design.table.tolist()
    looked = [[n, max(k for m, k in rows if m <= n)] for n in (20, 50, 75)]
    worst = plain.regret(StoppingTable(looked), 0.6, 100, np.linspace(0, 1, 2001)).max()
    assert worst <= monitor.guarantee() <= worst * (1 + 1e-5)
    assert monitor.update_totals([75, 90], [looked[2][1] - 1, 55]).decision == "stop"
    assert (monitor.status.trials, monitor.status.unused) == (75, 1)
    assert asymptotic.monitor(design, totals=[[130, 90]]).status.decision == "finished"


def with_good(design, looks, good):
    """Rows of totals with so many good outcomes."""
    return np.c_[looks, np.subtract(looks, good) if design.problem.lower_is_better else good]


def least_to_go_on(design, n):
    """The good outcomes that a lone look at n asks for, found by trying each count."""
    for good in range(n + 1):
        if asymptotic.monitor(design, totals=with_good(design, n, good)).status.decision != "stop":
            return good
    return n + 1


PLANS = [
    {"batch": 40},
    {"batch": 40, "lower_is_better": True},
    {"looks": [80]},
    {"looks": [2, 40, 41, 120], "lower_is_better": True},
]


@pytest.mark.parametrize("options", PLANS)
def test_the_boundary_is_the_table_at_planned_looks_and_near_it_close_by(options):
    design = asymptotic.design(0.3, 200, within=(0.15, 0.45), **options)
    for n, needed in zip(design.table.trials, design.table.needed, strict=True):
        assert least_to_go_on(design, n) == needed
        assert needed - 1 <= least_to_go_on(design, n - 1) <= needed


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("n", [300, 590, 610, 1150, 1900, 2900])
def test_off_the_plan_a_better_option_goes_on_and_a_far_worse_one_stops(n, lower):
    design = asymptotic.design(
        0.1, 3000, within=(0.07, 0.13), looks=[600, 1200], lower_is_better=lower
    )
    better, far_worse = (0.08, 0.2) if lower else (0.12, 0.05)
    for rate, decision in ((better, "continue"), (far_worse, "stop")):
        assert asymptotic.monitor(design, totals=[[n, round(rate * n)]]).status.decision == decision


def test_a_handful_of_trials_does_not_settle_a_distant_look():
    design = asymptotic.design(0.3, 2000, looks=[1000])
    assert asymptotic.monitor(design, totals=[[20, 2]]).status.decision == "continue"


@pytest.mark.parametrize("lower", [False, True])
def test_a_row_that_always_stops_holds_only_from_its_look(lower):
    design = asymptotic.design(0.5, 200, looks=[100], lower_is_better=lower)
    design = replace(design, table=StoppingTable([[100, -1 if lower else 101]], lower))
    assert [least_to_go_on(design, n) for n in (60, 98, 100, 150)] == [0, 99, 101, 151]


@pytest.mark.parametrize(
    ("options", "seen", "ahead"),
    [
        ({"batch": 40}, [39, 79], [120, 160]),
        ({"batch": 40}, [10, 60], [80, 120, 160]),
        ({"batch": 40, "lower_is_better": True}, [42, 157], []),
        ({"batch": 40, "randomised": True, "seed": 0}, [30, 83], [120, 160]),
        ({"looks": [80]}, [50, 130], []),
    ],
)
def test_the_guarantee_is_that_of_the_decisions_really_made(options, seen, ahead):
    design = asymptotic.design(0.3, 200, within=(0.15, 0.45), **options)
    monitor = asymptotic.monitor(design, totals=with_good(design, seen, seen))
    assert monitor.looks_ahead.tolist() == ahead
    looks, regret = [n for n in [0, *seen, *ahead] if n < 200], 0
    assert monitor.status.adopt == ("looks" in options)
    for table, weight in design.followed:
        one = replace(design, table=table, draw=None)
        rows = with_good(design, looks, [least_to_go_on(one, n) for n in looks])
        applied = StoppingTable(rows, table.lower_is_better)
        regret += weight * plain.regret(applied, 0.3, 200, np.linspace(0.15, 0.45, 1001))
    assert regret.max() <= monitor.guarantee() * (1 + 1e-12) <= regret.max() * (1 + 1e-4)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize(
    ("p", "options"),
    [
        (0.01, {"batch": 500, "within": (0, 1)}),
        (0.04, {"batch": 300, "within": (0.02, 0.07)}),
        (0.3, {"looks": [700]}),
        (0.6, {"looks": [150, 400, 1500], "within": (0.5, 0.65), "randomised": True, "seed": 1}),
    ],
)
def test_looks_within_2_percent_keep_the_guarantee_within_10(p, options, lower):
    design = asymptotic.design(p, 3000, lower_is_better=lower, tol=1e-3, **options)
    planned = design.problem.look_times[1:]
    most = planned // 50
    for shift in (-most, most, np.random.default_rng(0).integers(-most, most + 1)):
        totals = with_good(design, planned + shift, planned + shift)
        for rows in (totals[:1], totals):
            guarantee = asymptotic.monitor(design, totals=rows).guarantee()
            assert guarantee == pytest.approx(design.guarantee, rel=0.1)


@pytest.mark.parametrize(
    ("p", "horizon", "options"),
    [
        (0.01, 20000, {"looks": [2050], "within": (0.007, 0.013)}),
        (0.05, 5000, {"batch": 250, "within": (0.025, 0.075), "randomised": True, "seed": 1}),
    ],
)
def test_an_early_first_look_with_few_successes_keeps_the_guarantee(p, horizon, options):
    design = asymptotic.design(p, horizon, **options)
    looks = design.problem.look_times[1:] * 49 // 50
    guarantee = asymptotic.monitor(design, totals=np.c_[looks, looks]).guarantee()
    assert guarantee <= 1.1 * design.guarantee


@pytest.mark.parametrize("options", [{}, *PLANS])
def test_headroom_and_failures_to_stop_are_just_enough(options):
    design = asymptotic.design(0.3, 200, within=(0.15, 0.45), **options)
    lower = design.problem.lower_is_better
    k = 7 if lower else 11
    log = sorted([1] * k + [0] * (30 - k), reverse=not lower)  # good outcomes first

    def decision(n, more):
        return asymptotic.monitor(design, totals=[[30, k], [n, k + more]]).status.decision

    status = asymptotic.monitor(design, totals=[[30, k]]).status
    assert status.headroom == asymptotic.monitor(design, log).status.headroom
    look, count = status.headroom
    assert replay(design.table, 200, log + [lower] * 200)[:2] == ("stop", look)
    assert decision(look, count) == "continue"
    assert decision(look, count + (1 if lower else -1)) == "stop"
    run = status.failures_to_stop
    assert decision(30 + run, lower * run) == "stop"
    assert decision(30 + run - 1, lower * (run - 1)) == "continue"


@pytest.mark.parametrize(
    "table",
    [
        StoppingTable([[5, 2], [12, 1], [20, 9], [45, 30]]),
        StoppingTable([[5, 3], [12, 11], [20, 11], [45, 2]], lower_is_better=True),
    ],
)
def test_an_own_table_is_followed_as_written(table):
    rng, seen = np.random.default_rng(0), set()
    for _ in range(100):
        log = list(rng.random(rng.integers(1, 40)) < 0.5)
        status = asymptotic.monitor(table, log, p=0.5, horizon=30).status
        assert (status.decision, status.trials, status.successes) == replay(table, 30, log)
        totals = np.c_[1 : len(log) + 1, np.cumsum(log)]
        monitor = asymptotic.monitor(table, totals=totals, p=0.5, horizon=30)
        assert monitor.status == status
        can_stop = replay(table, 30, log + [table.lower_is_better] * 30)[0] == "stop"
        assert (status.headroom is not None) == (status.decision == "continue" and can_stop)
        seen.add(status.decision)
    assert seen == {"continue", "stop", "finished"}
    worst = plain.regret(table, 0.5, 30, np.linspace(0, 1, 2001)).max()
    assert monitor.design is None
    assert monitor.guarantee() == monitor.planned_guarantee == pytest.approx(worst, rel=1e-5)


def test_a_missed_look_is_named_and_changes_nothing():
    monitor = Monitor([[10, 2], [1200, 300]], p=0.3, horizon=2000)
    with pytest.raises(InputError, match="look at 10 trials"):
        monitor.update_totals(2500, 900)
    assert not monitor.by_totals
    before = monitor.update_totals([9, 10], [1, 2])
    with pytest.raises(InputError, match="look at 1,200 trials"):
        monitor.update_totals([1199, 1201], [2, 2])
    assert (monitor.status, monitor.spacing, len(monitor.path)) == (before, 5, 3)
    assert monitor.update_totals(1200, 300).decision == "continue"
    stopped = asymptotic.monitor(monitor.rule, totals=[[10, 1], [1500, 9]], p=0.3, horizon=2000)
    assert (stopped.status.decision, stopped.status.unused) == ("stop", 1)


def test_p_and_horizon_go_with_a_table_only(design):
    with pytest.raises(InputError, match="give `p` and `horizon`"):
        Monitor(design.table, p=0.6)
    with pytest.raises(InputError, match="its own `p` and `horizon`"):
        Monitor(design, horizon=100)


@pytest.mark.parametrize("options", PLANS)
def test_the_plot_shows_the_thresholds_applied(options):
    design, looks = asymptotic.design(0.3, 200, within=(0.15, 0.45), **options), [70, 135]
    monitor = asymptotic.monitor(design, totals=with_good(design, looks, looks))
    lines = asymptotic.plots.path(monitor, Figure().subplots()).lines
    (marks,) = (line for line in lines if line.get_label() == "threshold applied")
    edges = [least_to_go_on(design, n) - 0.5 for n in looks]
    leads = with_good(design, looks, edges)[:, 1] - 0.3 * np.array(looks)
    assert marks.get_xydata() == pytest.approx(np.c_[looks, leads])


@pytest.mark.parametrize("dtype", [int, float, bool, "Int64", "boolean", "category", str])
def test_pandas_columns(design, dtype):
    column = pd.Series([1, 1, 0, 1], index=[9, 4, 7, 2]).astype(dtype)
    assert Monitor(design).update(column) == Monitor(design).update([1, 1, 0, 1])


@pytest.mark.parametrize(
    "bad", [2, [1, np.nan], [1, None], ["yes", ""], pd.Series([1, None], dtype="Int64"), [[1, 0]]]
)
def test_bad_outcomes_change_nothing(design, bad):
    monitor = asymptotic.monitor(design, [1, 0])
    with pytest.raises(InputError, match="outcome"):
        monitor.update(bad)
    assert monitor.update(1) == asymptotic.monitor(design, [1, 0, 1]).status
