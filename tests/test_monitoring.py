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


def test_totals_carry_the_events_allowed_forward():
    design = asymptotic.design(0.1, 200, within=(0, 0.2), batch=50, lower_is_better=True)
    allowed = dict(design.table.tolist())
    assert asymptotic.monitor(design, totals=[[60, allowed[50] + 1]]).status.decision == "stop"
    monitor = asymptotic.monitor(design, totals=[[60, allowed[50]]])
    assert (monitor.status.decision, monitor.status.failures_to_stop) == ("continue", 1)
    looked = StoppingTable([[n, allowed[n // 50 * 50]] for n in (60, 120, 180)], True)
    worst = plain.regret(looked, 0.1, 200, np.linspace(0, 0.2, 1001)).max()
    assert worst <= monitor.guarantee() <= worst * (1 + 1e-5)


def test_a_data_frame_carries_its_direction():
    frame = pd.DataFrame({"max_events": [2], "trials": [10]})
    assert StoppingTable(frame) == StoppingTable([[10, 2]], lower_is_better=True)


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


def test_command(run, ask, refused, tmp_path):
    run("design --p 0.6 --horizon 100 --out d.json")
    run("design --p 0.6 --horizon 100 --within 0,0.5 --out never.json")
    (tmp_path / "empty.csv").write_text("timestamp,outcome\n")
    (tmp_path / "log.csv").write_text("0\n0\n0\n1\n1\n")
    (tmp_path / "totals.csv").write_text("trials,successes\n10,8\n25,19\n")
    assert ask("monitor d.json empty.csv --plot p.png")["decision"] == "continue"
    assert ask("monitor never.json empty.csv --plot p.png")["decision"] == "stop"
    assert ask("monitor d.json --totals totals.csv --plot p.png")["successes"] == 19
    text = " ".join(run("monitor d.json log.csv")[1].split())
    assert text.startswith("stop: 0 successes in 3 trials.")
    for said in ("2 later rows were not used", "not a claim of significance", "without delay"):
        assert said in text
    assert "either a LOG or --totals" in refused("monitor d.json")
    assert "not a design" in refused("monitor log.csv d.json")
