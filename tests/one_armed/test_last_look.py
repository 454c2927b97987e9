"""Monitoring with a last look, a type I limit, a delay and an estimated baseline."""

import tracemalloc
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom

import asymptotic
from asymptotic import InputError, Problem, StoppingTable

SAVED = Path(__file__).parents[1] / "saved"
TRIAL = SAVED / "design-trial-format-2.json"


@cache
def trial(**options):
    return asymptotic.design(
        0.3, 300, within=(0.1, 0.5), batch=20, until=60, delay=8, tol=1e-3, **options
    )


def follow(design, looks, good):
    counted = np.subtract(looks, good) if design.problem.lower_is_better else good
    return asymptotic.monitor(design, totals=np.c_[looks, counted])


def least_to_pass(design, looks):
    """At the last of these looks, after the best start that leads there; found by trying."""
    for good in range(looks[-1] + 1):
        status = follow(design, looks, np.minimum(looks, good)).status
        if status.decision != "stop":
            return good
    return looks[-1] + 1


def forward(looks, needed, rate):
    """The chance of stopping at each look."""
    alive, stopped = np.ones(1), []
    for gap, least in zip(np.diff(looks, prepend=0), needed, strict=True):
        alive = np.convolve(alive, binom.pmf(np.arange(gap + 1), gap, rate))
        stopped.append(alive[:least].sum())
        alive[:least] = 0
    return np.array(stopped)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("looks", [[20, 40, 60], [60], [21, 39, 58, 60], [20, 40, 67], [30, 150]])
def test_type_1_error_and_guarantee_are_those_of_the_decisions_made(looks, lower):
    design = trial(type_1_error=0.1, lower_is_better=lower)
    needed = [least_to_pass(design, looks[: i + 1]) for i in range(len(looks))]
    monitor = follow(design, looks, looks)
    assert (monitor.status.decision, monitor.status.adopt) == ("finished", True)
    p, rates = (0.7, np.linspace(0.5, 0.9, 201)) if lower else (0.3, np.linspace(0.1, 0.5, 201))
    assert monitor.type_1_error() == approx(1 - forward(looks, needed, p).sum())
    assert monitor.type_1_error() <= 0.1

    saved = np.array([forward(looks, needed, x) @ (300 - 8 - np.array(looks)) for x in rates])
    worst = (np.abs(rates - p) * np.where(rates > p, saved, 300 - saved)).max()
    assert worst <= monitor.guarantee() <= worst * 1.001


@pytest.mark.parametrize("lower", [False, True])
def test_a_late_last_look_asks_for_no_more_than_the_limit_needs(lower):
    design, looks = trial(type_1_error=0.1, lower_is_better=lower), [30, 150]
    assert follow(design, looks, looks).schedule.surcharge > 0
    needed = [least_to_pass(design, looks[:1]), least_to_pass(design, looks)]
    set_by_the_last = np.subtract(looks, needed) == looks[-1] - needed[-1]
    one_fewer = np.subtract(needed, set_by_the_last)
    assert 1 - forward(looks, one_fewer, 0.7 if lower else 0.3).sum() > 0.1


def test_a_drawn_table_keeps_the_limit_over_the_draw():
    design, looks = trial(type_1_error=0.1, randomised=True, seed=1), [25, 80]
    monitor, chance = follow(design, looks, looks), 0
    for choice, (_, weight) in enumerate(design.mixture):
        drawn = replace(design, draw=design.draw._replace(choice=choice))
        needed = [least_to_pass(drawn, looks[:1]), least_to_pass(drawn, looks)]
        chance += weight * (1 - forward(looks, needed, 0.3).sum())
    assert monitor.type_1_error() == approx(chance) and chance <= 0.1
    assert asymptotic.Monitor(design).type_1_error() == approx(0.1, abs=1e-3)


@pytest.mark.parametrize("lower", [False, True])
def test_falling_short_never_adopts_and_says_what_the_last_look_needs(lower):
    design = trial(type_1_error=0.1, lower_is_better=lower)
    assert follow(design, [59], [59]).status.decision == "continue"
    least = least_to_pass(design, [58, 60])
    monitor = follow(design, [58], [least - 1])
    assert not monitor.status.adopt and monitor.looks_ahead.tolist() == [60]
    assert monitor.status.headroom == (60, 1)  # one more success, or one more event of the two
    assert follow(design, [58], [least // 2]).status.decision == "stop"


def can_be_adopted(table, trials, good):
    """If every trial from here on is good."""
    rows = zip(table.trials, table.needed, strict=True)
    return all(good + n - trials >= needed for n, needed in rows if n >= trials)


@pytest.mark.parametrize("lower", [False, True])
def test_a_log_stops_at_the_trial_that_puts_adoption_out_of_reach(lower):
    design = trial(type_1_error=0.1, lower_is_better=lower)
    rng, reasons, runs = np.random.default_rng(0), set(), 0
    for _ in range(100):
        good = rng.random(60) < (0.7 if lower else 0.3)
        lost = [n for n in range(61) if not can_be_adopted(design.table, n, good[:n].sum())]
        status = asymptotic.monitor(design, good ^ lower).status
        assert (status.decision, status.trials) == (("stop", lost[0]) if lost else ("finished", 60))
        reasons.add(status.out_of_reach)
        monitor = asymptotic.monitor(design, good[:10] ^ lower)
        if run := monitor.status.failures_to_stop:
            assert monitor.update([lower] * 60).trials == 10 + run
            runs += 1
    assert reasons == {False, True} and runs > 0


@pytest.mark.parametrize("step", [1, 5])
def test_the_figures_hold_for_stopping_once_adoption_is_out_of_reach(step):
    """On a log, and on totals at the planned looks."""
    design = asymptotic.design(0.3, 300, batch=5, until=60, delay=8, type_1_error=0.05)
    looks = np.arange(step, 61, step)
    needed = [min(k for k in range(n + 1) if can_be_adopted(design.table, n, k)) for n in looks]
    monitor = asymptotic.monitor(design, [1]) if step == 1 else follow(design, [5], [5])
    rates = np.linspace(0.3, 0.5, 201)
    worst = max((x - 0.3) * forward(looks, needed, x) @ (300 - 8 - looks) for x in rates)
    assert design.guarantee < worst <= monitor.guarantee() <= worst * 1.001
    assert monitor.type_1_error() == approx(1 - forward(looks, needed, 0.3).sum())


def test_the_command_says_why_it_stops_and_what_that_costs(run, ask):
    line = "design --p 20% --horizon 500 --batch 5 --until 60 --type-1-error 5% --out d.json"
    assert "out of reach, which can cost 20.9" in " ".join(run(line)[1].split())
    for successes, decision in ((12, "stop"), (13, "continue")):  # 18 are needed at 60
        Path("log.csv").write_text("outcome\n" + "1\n" * successes + "0\n" * (55 - successes))
        Path("totals.csv").write_text(f"trials,successes\n55,{successes}\n")
        for data in ("log.csv", "--totals totals.csv"):
            found, stops = ask(f"monitor d.json {data}"), decision == "stop"
            assert (found["decision"], found["out_of_reach"]) == (decision, stops)
            assert ("cannot pass the last look" in run(f"monitor d.json {data}")[1]) == stops


def test_totals_that_skip_to_the_horizon_do_not_adopt():
    monitor = follow(trial(type_1_error=0.1), [20, 295], [20, 21])
    assert (monitor.status.decision, monitor.status.adopt) == ("finished", False)
    assert monitor.type_1_error() is None


def test_until_finishes_at_the_last_look_and_a_list_of_looks_goes_on():
    log = [1] * 60 + [0] * 200
    status = asymptotic.monitor(trial(), log).status
    assert (status.decision, status.trials, status.successes) == ("finished", 60, 60)
    assert (status.adopt, status.unused) == (True, 200)
    listed = asymptotic.design(0.3, 300, looks=[20, 60], tol=1e-3)
    assert not asymptotic.monitor(listed, log[:59]).status.adopt
    for monitor in (
        asymptotic.monitor(listed, log),
        asymptotic.monitor(listed, totals=[[20, 20], [61, 60], [260, 60]]),
        asymptotic.monitor(listed.table, log, p=0.3, horizon=300),
    ):
        assert (monitor.status.decision, monitor.status.adopt) == ("continue", True)


def test_a_table_with_a_row_still_to_pass_is_not_adopted():
    assert not asymptotic.monitor([[13, 4], [43, 13]], [1] * 20, p=0.2, horizon=43).status.adopt


def test_a_table_takes_a_delay():
    def status(delay):
        return asymptotic.monitor([[10, 1]], [0] * 12, p=0.5, horizon=20, delay=delay).status

    assert (status(9).decision, status(10).decision, status(10).trials) == ("stop", "finished", 10)
    monitor = asymptotic.Monitor([[10, 1]], 0.9, 12, delay=1)
    assert monitor.guarantee() == approx(0.9 * 11)  # a hopeless option gets 10 + 1 trials
    with pytest.raises(InputError, match="its own `delay`"):
        asymptotic.Monitor(trial(), delay=3)


def test_a_recomputed_guarantee_includes_the_error_of_the_baseline():
    design, looks = trial(baseline_trials=100), [20, 40, 61]
    known = replace(design, problem=replace(design.problem, baseline_trials=None))
    guarantee = follow(design, looks, looks).guarantee()
    assert guarantee == approx(design.guarantee, rel=0.005)
    assert guarantee > 1.01 * follow(known, looks, looks).guarantee()


def test_memory_does_not_grow_with_the_horizon():
    looks = np.arange(1, 1000) * 10**5
    table = StoppingTable(np.c_[looks, looks * 3 // 100 - 300])
    design = replace(trial(), problem=Problem(0.03, 10**8, batch=10**5), table=table)
    tracemalloc.start()
    status = follow(design, [99_000, 201_000], [3000, 6000]).status
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert status.headroom == (300_000, 2700) and peak < 10**6


def test_what_the_command_says(run, ask, tmp_path):
    def said(line):
        return " ".join(run(line)[1].split())

    def log(known, pending):
        rows = [f"{i},{'1' if i < known else ''}" for i in range(known + pending)]
        (tmp_path / "log.csv").write_text("\n".join(["id,outcome", *rows]))
        return "monitor d.json log.csv"

    (tmp_path / "d.json").write_bytes(TRIAL.read_bytes())
    text = said(f"{log(20, 4)} --verbose")
    assert "arrive 4 trials late" in text and "far more" not in text
    assert "30 outcomes pending, far more than 4" in said(log(20, 30))
    assert "adopt the new option" in said(log(62, 4))
    found = ask(log(62, 4))
    assert (found["decision"], found["adopt"], found["trials"]) == ("finished", True, 60)
    assert found["interval"][0] < found["rate"] == 1 and found["type_1_error"] <= 0.1
    (tmp_path / "t.csv").write_text("trials,successes\n90,60\n")
    assert "planned for 60 trials, was taken at 90" in said("monitor d.json --totals t.csv")
