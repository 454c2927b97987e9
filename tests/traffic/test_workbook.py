"""The workbook is filled in, recalculated by LibreOffice in German, and held against `monitor`."""

import csv
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from plans import PLAN, ROWS, a_many_plan, followed

import asymptotic
from asymptotic import Experiment, InputError, Plan, ShareTable
from asymptotic.traffic.rule.table import Bands

ROOT = Path(__file__).parents[2]
HEADER = 6
GERMAN = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Setup/L10N">
<prop oor:name="ooSetupSystemLocale"><value>de-DE</value></prop></item></oor:items>"""


def a_plan(handicap=0.0, count=11, **changes):
    shares = tuple(np.linspace(0, 1, count).round(12).tolist())
    settings = {"periods": 12, "size": (4000,), "effect": (-0.05, 0.05), "p": 0.1} | changes
    experiment = Experiment(shares=shares, **settings)
    step, first = 150 * experiment.spread / count, len(experiment.past) + 1
    periods = []
    for period in range(first, 13):
        used = shares[:: 1 + period % 2]
        cuts = tuple(step * (i - len(used) // 2) for i in range(1, len(used)))
        periods.append(Bands(used, cuts) if period > experiment.delay + 1 else Bands((0.5,)))
    table = ShareTable(tuple(periods), step, handicap, first, experiment.spread)
    return Plan(experiment, table, 150.0, 100.0, 0.05)


AMOUNTS = {"p": None, "sd": 10.0}
PLANS = {
    "plain": a_plan(),
    "delay": a_plan(delay=2),
    "many shares": a_plan(count=41),
    "handicap": a_plan(handicap=-0.002),
    "worthwhile": a_plan(handicap=0.003, worthwhile=0.002, p=0.2),
    "lower is better": a_plan(handicap=0.001, lower_is_better=True, p=0.06),
    "baseline": a_plan(baseline=0.1, p=0.15, delay=1),
    "late start": a_plan(past=ROWS[:3], delay=1),
    "amounts": a_plan(**AMOUNTS),
    "amounts with deviations": a_plan(baseline=-2.0, **AMOUNTS),
    **{x.stem: asymptotic.load_plan(x) for x in sorted(ROOT.glob("tests/saved/plan-*-1.json"))},
}
MANY = {
    "four": a_many_plan(),
    "ten": a_many_plan(options=tuple("ABCDEFGHIJ")),
    "floors and delay": a_many_plan(shares=(0.02, 0.9), delay=2, options=("=1/0", "{x}", 'a"b')),
    "lower and worthwhile": a_many_plan(lower_is_better=True, worthwhile=0.002, p=0.2),
    "many amounts": a_many_plan(**AMOUNTS),
    "many from a past": a_many_plan(past=((900, 90, 100, 12, 0, 0, 500, 40),) * 2),
}
FAULTS = {
    "text": ((500, "n/a", 500, 60), "numbers only"),
    "number as text": (("500", 50, 500, 60), "numbers only"),
    "error": ((500, "=1/0", 500, 60), "numbers only"),
    "too many": ((500, 50, 60, 500), "from 0 to the visitors"),
    "negative": ((-500, 50, 500, 60), "whole number"),
    "fraction": ((1.5, 1, 500, 60), "whole number"),
    "gap": ((None,) * 4, "Fill in"),
    "no outcome": ((500, 50, 500, None), "Fill in"),
}
LEADS = [-1e7, -9.0, 0.0, 0.51, 7.25, 1e7, None]


def history(name):
    """Rows, with a period at 0%, one at 100% and an outage, and any standard deviations."""
    experiment, rng = PLANS[name].experiment, np.random.default_rng(1)
    rows = [list(row) for row in experiment.past]
    for share in np.resize([0.5, 0.3, 0, 0.6, 1, np.nan, 0.8], min(experiment.periods, 9)):
        n = np.nan_to_num(np.rint(rng.integers(3000, 5000) * np.array([1 - share, share])))
        if experiment.p:
            x = rng.binomial(n.astype(int), experiment.baseline or 0.1)
        else:
            x = rng.normal((experiment.baseline or 0) * n, experiment.sd * np.sqrt(n))
        rows.append([float(value) for value in (n[0], x[0], n[1], x[1])])
    rows = rows[: experiment.periods]
    return rows, rng.uniform(15, 25, len(rows)).tolist() if "deviations" in name else None


def fill(path, plan, rows):
    asymptotic.save_table(plan, path)
    book = openpyxl.load_workbook(path)
    for period, row in list(enumerate(rows, 1))[len(plan.experiment.past) :]:
        for place, value in enumerate(row, 2 + (len(row) // 2 if len(row) > 5 else 1)):
            assert not book["Counts"].cell(HEADER + period, place, value).protection.locked
    book.save(path)


def with_documented_lookup(path, plan):
    asymptotic.save_table(plan, path.with_suffix(".csv"))
    book = openpyxl.Workbook()
    sheet = book.create_sheet("plan")
    for row in csv.reader(path.with_suffix(".csv").read_text().splitlines()):
        sheet.append([float(x) if re.fullmatch(r"[-\d.]+", x) else x or None for x in row])
    page = (ROOT / "docs/how-to/plan-a-test.md").read_text("utf-8")
    formula = re.search(r"^=.*", page, re.MULTILINE)[0]
    for row, lead in enumerate(LEADS, 2):
        book.active.cell(row, 2, lead)
        book.active.cell(row, 3, formula.replace("5", str(row)))
    book.active["A1"] = '=""&0.5'
    book.save(path)


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    if not (shutil.which("soffice") or os.environ.get("REQUIRE_LIBREOFFICE")):
        pytest.skip("LibreOffice is not installed")
    folder = tmp_path_factory.mktemp("workbooks")
    for name, plan in PLANS.items():
        rows, deviations = history(name)
        if deviations:
            rows = [[*row, sd] for row, sd in zip(rows, deviations, strict=True)]
        fill(folder / f"{name}.xlsx", plan, rows)
    for name, (row, _) in FAULTS.items():
        fill(folder / f"{name}.xlsx", PLAN, [ROWS[0], row, *ROWS[2:]])
    for name, plan in MANY.items():
        fill(folder / f"{name}.xlsx", plan, followed(plan, 8))
    fill(folder / "many with a fault.xlsx", MANY["four"], [(50, 5) * 3 + (5, 50)])
    fill(folder / "empty.xlsx", PLAN, [])
    fill(folder / "pending.xlsx", PLAN, [*ROWS[:3], (250, None, 750, None)])
    with_documented_lookup(folder / "lookup.xlsx", a_plan(handicap=0.001, count=41))
    (folder / "profile/user").mkdir(parents=True)
    (folder / "profile/user/registrymodifications.xcu").write_text(GERMAN)
    command = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    command += ["--convert-to", "xlsx", "--outdir", folder / "out", *folder.glob("*.xlsx")]
    subprocess.run(command, check=True, capture_output=True)
    return folder / "out"


def read(folder, name):
    """The answer at the top, and the shares, leads and notes by period."""
    sheet = openpyxl.load_workbook(folder / f"{name}.xlsx", data_only=True).worksheets[0]
    rows = list(sheet.values)
    last = rows[HEADER - 1].index("Note")
    return rows[1][:2], *([row[i] for row in rows[HEADER:]] for i in (1, last - 1, last))


@pytest.mark.parametrize("name", PLANS)
def test_the_shares_are_the_plans(recalculated, name):
    plan, (rows, deviations), squares = PLANS[name], history(name), None
    if deviations:
        n, x = np.array(rows)[:, ::2], np.array(rows)[:, 1::2]
        squares = np.maximum(n - 1, 0) * np.c_[deviations] ** 2 + x**2 / np.maximum(n, 1)
    top, shares, leads, notes = read(recalculated, name)
    assert not any(notes) and not any(x is not None for x in shares[len(rows) + 1 :])
    assert set(shares[: plan.table.first - 1]) <= {"past"}
    for k in range(plan.table.first - 1, min(len(rows) + 1, plan.experiment.periods)):
        known = max(k - plan.experiment.delay, 0)
        seen = None if squares is None else squares[:known]
        assert leads[k] == pytest.approx(plan.lead(rows[:known], seen), abs=1e-9)
        assert shares[k] == plan.share(k + 1, rows[:k], seen)
    if not (deviations or plan.experiment.past):
        now = asymptotic.monitor(plan, per_period=rows, trust="split")
        assert top == (("none", "finished") if now.finished else (now.period, now.share))


@pytest.mark.parametrize("name", MANY)
def test_the_shares_of_many_options_are_the_monitors(recalculated, name):
    plan, count = MANY[name], MANY[name].experiment.option_count
    now = asymptotic.monitor(plan, per_period=followed(plan, 8), trust="outage")
    book = openpyxl.load_workbook(recalculated / f"{name}.xlsx", data_only=True)
    rows, past = list(book["Counts"].values), len(plan.experiment.past)
    assert rows[1][: count + 1] == pytest.approx((9, *now.allocation.values()), abs=1e-9)
    shares = [row[1 : count + 1] for row in rows[HEADER:]]
    assert np.array(shares[past:8]) == pytest.approx(now.asked[past:], abs=1e-9)
    assert set(shares[9]) == {None} and not any(row[-1] for row in rows[HEADER:])
    assert rows[HEADER - 1][count + 1] == f"{plan.experiment.labels[0]}: visitors"


def test_a_fault_in_the_last_of_many_options(recalculated):
    top, _, _, notes = read(recalculated, "many with a fault")
    assert top[1] == "see note" and "from 0 to the visitors" in notes[0]


@pytest.mark.parametrize("name", ["plan.csv", "plan.md"])
def test_many_options_have_no_table(name, tmp_path):
    with pytest.raises(InputError, match=r"\.xlsx"):
        asymptotic.save_table(MANY["four"], tmp_path / name)


@pytest.mark.parametrize("name", FAULTS)
def test_a_bad_row_gets_a_note_and_no_share_rests_on_it(recalculated, name):
    top, shares, _, notes = read(recalculated, name)
    assert top[1] == "see note" and FAULTS[name][1] in notes[1]
    assert shares[:2] == [0.5, 0.5] and set(shares[3:]) == {None}


def test_rows_and_outcomes_that_are_still_to_come(recalculated):
    top, shares, _, notes = read(recalculated, "empty")
    assert top == (1, 0.5) and set(shares[1:]) == set(notes) == {None}
    top, shares, _, notes = read(recalculated, "pending")
    assert top == (5, 0.75) and set(shares[5:]) == set(notes) == {None}


def test_the_documented_lookup(recalculated):
    first, *rows = openpyxl.load_workbook(
        recalculated / "lookup.xlsx", data_only=True
    ).active.values
    table = a_plan(count=41).table
    assert first[0] == "0,5"
    wanted = [None if x is None else table.bands(k).share(x) for k, x in enumerate(LEADS, 1)]
    assert [row[2] for row in rows] == wanted


def test_a_workbook_is_replaced_only_until_it_has_been_used(recalculated, tmp_path):
    asymptotic.save_table(PLAN, tmp_path / "plan.xlsx")
    asymptotic.save_table(PLAN, tmp_path / "plan.xlsx")
    with pytest.raises(InputError, match="counts typed in"):
        asymptotic.save_table(PLAN, recalculated / "plain.xlsx")


def test_a_workbook_needs_the_whole_plan(tmp_path):
    with pytest.raises(InputError, match="whole plan"):
        asymptotic.save_table(PLAN.table, tmp_path / "plan.xlsx")
    assert not list(tmp_path.iterdir())
