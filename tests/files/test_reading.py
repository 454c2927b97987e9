"""Files as people save them give the clean file's answer, or a message that names the cause."""

import io
import zipfile

import numpy as np
import pytest

import asymptotic
from asymptotic import InputError

CLEAN = [1, 0, 0, 1, 1]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "file.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def log(header, row, words=("0", "1"), end="\n"):
    return end.join([header, *(row.format(words[x], i=i) for i, x in enumerate(CLEAN))]) + end


@pytest.mark.parametrize(
    "content",
    [
        "1\n0\n0\n1\n1",
        "\n\n1\n0\n0\n1\n1\n\n\n",
        "Yes\nNO\nno\nyes\nYES\n",
        log("y", "{}", ("0.0", "1.0")),
        log("y", "{}", ("FALSE", "True")),
        log("who;y", "Zoë;{}", ("0,0", "1,0")),
        log("who\ty", "a,b\t{}"),
        log('"who","y"', '"two\nlines","{}"'),
        log("who, y", "a, {} "),
        log(",y", "{i},{}"),
        log("Unnamed: 0,y", "{i},{}"),
        log('"y"', '"1{i}",{}').replace('"y"', '"outcome"'),
        log("Report for May\n\nwho,y\n", "a,{}\n,"),
        log("Report for May,\n,\nwho,y", "a,{}"),
        log("Report for May\ny", "{}"),
        log("y", "{}", end="\r\n").encode("utf-8-sig"),
        log("y", "{}", end="\r"),
        log("wer\ty", "Müller\t{}", end="\r\n").encode("utf-16"),
        log("wer;y", "Müller €;{}", end="\r\n").encode("cp1252"),
        log(",0", "{i},{}"),
        log("No,Result", "1{i},{}"),
        log("Checkout test\n2026-03-01\n\nid,y", "1{i},{}"),
        log("Experiment,1\n\nid,converted", "1{i},{}"),
        log("Checkout test, March\nresult", "{}"),
        log("result,note,position", "{},,2"),
        log("timestamp,y", "2026-01-03 10:0{i}:00 +0100,{}"),
        log("day,y", "1{i}/01/2026,{}"),
        log("day,time,y", "2026-01-09,9:1{i} PM,{}"),
    ],
)
def test_a_log_as_people_save_it(saved, content):
    assert asymptotic.read_outcomes(saved(content)).tolist() == CLEAN


def test_a_column_for_each_option_may_end_early(saved):
    path = saved("old,new\n1,\n0,1\n1,0\n1\n0,\n")
    assert asymptotic.read_outcomes(path, "NEW").tolist() == [1, 0]


def test_where_chooses_rows(saved):
    path = saved("variant;site;y\nA;1;NA\nBé;1;1\nBé;2;1\nbé;1.0;0\n".encode("cp1252"))
    assert asymptotic.read_outcomes(path, "y", {"variant": "Bé", "site": 1}).tolist() == [1, 0]


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(log("y", "{}").encode("utf-16"))))
    assert asymptotic.read_outcomes("-").tolist() == CLEAN


def workbook():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    return data.getvalue()


@pytest.mark.parametrize(
    ("content", "where", "message"),
    [
        ("click,buy\n1,0\n0,0\n", {}, "2 columns.*'click', 'buy'"),
        ("y\n1\n2\n0\n", {}, "line 3, column 'y': '2' is not an outcome"),
        ("who,y\na,1\nb,NA\nc,0\n", {}, "line 3, column 'y': 'NA'"),
        ("who,y\na,1\nb,\nc,0\n", {}, "line 3, column 'y': a blank"),
        ("1\n0\n\n1\n", {}, "line 3, column '1': a blank"),
        ("who,y\na,1\nb,0\nTotal,1\n", {}, "line 4.*totals row"),
        ("y\n1\n1\n1\n3\n", {}, "line 5.*totals row"),
        ("arm,y\nA,1\nB,0\n", {"arm": "C"}, "no row has 'C'.*'A', 'B'"),
        ("arm,y\nA,1\nB,0\n", {}, "mixes the options 'A', 'B'"),
        ("arm,y\nA,1\nB,0\n", {"side": "A"}, "no column 'side'"),
        ("at,y\n2026-01-02,1\n2026-01-01,0\n", {}, "line 3, column 'at'.*out of order"),
        ("at,y\n13/02/2026,1\n14/01/2026,0\n", {}, "line 3.*out of order"),
        ("timestamp,y\n1767225601,1\n1767225600,0\n", {}, "line 3.*out of order"),
        ("y\n1\n0,1\n1\n", {}, "line 3.*has 2 cells"),
        ('who,y\na,1\n"b,0\nc,1\n', {}, "quote.*never closed"),
        ("mobile,converted\n1,N\n0,N\n", {}, "2 columns"),
        ("A,B\n1,1\n0,NA\n1,NA\n", {}, "2 columns"),
        ("old,new\n1,\n0,\n", {}, "2 columns"),
        ("mobile,orders\n1,0\n0,2\n1,3\n", {}, "2 columns"),
        ("y\nfail\nfail\nfail\n", {}, "line 2.*'fail'"),
        ("y\npending\n1\n0\n", {}, "line 2.*'pending'"),
        ("user,converted\nann,1,0\nbob,1,0\ncy,1,0\n", {}, "3 cells"),
        ("id,y\na,0\nb,1\nTotal clicks,1\nExported today,\n", {}, "line 4.*totals row"),
        ("id,y\na,0\nb,1\n,1\n", {}, "line 4.*totals row"),
        ("arm,land,y\nA,UK,1\nB,UK,0\n", {"land": "UK"}, "mixes the options"),
        ("version,y\n1.1,1\n", {"version": "1.10"}, "no row has"),
        ("trials,successes\n100,0\n200,1\n", {}, "--totals"),
        ('item,y\n"big,1\nx,0\n"y,1\nz,0\n', {}, "line 2: a quote"),
        ("<h1>502 Bad Gateway</h1>", {}, "HTML"),
        ('{"error": "unauthorized"}', {}, "JSON"),
        (workbook(), {}, "workbook"),
        ("<!DOCTYPE html><html>Sign in</html>", {}, "HTML"),
        ("", {}, "empty"),
    ],
)
def test_nothing_is_guessed(saved, content, where, message):
    with pytest.raises(InputError, match=message):
        asymptotic.read_outcomes(saved(content), where=where)


@pytest.mark.parametrize(
    ("header", "spelling"),
    [
        ("created_at", "2026-01-03 1{}:00:00 -0500"),
        ("created_at", "2026-01-03 1{}:00:00 EST"),
        ("time", "Tue Jan 06 1{}:00:00 2026"),
        ("time", "1/3/2026 1{}:00\u202fAM"),
        ("createdAt", "176722560{}"),
        ("event_time", "10:0{}:00"),
        ("day", "2026011{}"),
        ("day", "1{}-Jan"),
        ("signup_date,date,hour", "2025-05-05,2026-01-03,1{}:00"),
    ],
)
def test_order_is_checked_in_any_spelling(saved, header, spelling):
    early, late = (f"{spelling.format(i)},{i}\n" for i in (0, 1))
    assert asymptotic.read_outcomes(saved(f"{header},y\n{early}{late}")).tolist() == [0, 1]
    with pytest.raises(InputError, match=r"line 3.*out of order"):
        asymptotic.read_outcomes(saved(f"{header},y\n{late}{early}"))


def test_totals_of_several_options(saved):
    path = saved("variant,trials,successes\nA,100,30\nB,110,32\nA,200,60\nB,220,63\n")
    assert asymptotic.read_totals(path, where={"variant": "b"}).tolist() == [[110, 32], [220, 63]]
    with pytest.raises(InputError, match="mixes the options"):
        asymptotic.read_totals(path)


def test_blocks_join_seamlessly_and_all_are_checked(saved, monkeypatch):
    monkeypatch.setattr("asymptotic.files.sheet._BLOCK_CHARACTERS", 100)
    monkeypatch.setattr("asymptotic.files.sheet._SAMPLE_BYTES", 200)
    outcomes = np.random.default_rng(0).integers(2, size=150).tolist()
    rows = [f'{10**9 + i},"a\nb",{x}' for i, x in enumerate(outcomes)]
    assert asymptotic.read_outcomes(saved("\n".join(["ts,note,y", *rows]))).tolist() == outcomes
    for i in range(100, 108):
        for fault, message in ((f"{10**9 + i},,", "a blank"), (f"{10**9},,1", "out of order")):
            with pytest.raises(InputError, match=f"line {i + 2},.*{message}"):
                faulty = ["ts,note,y", *rows[:i], fault, *rows[i + 1 :]]
                asymptotic.read_outcomes(saved("\n".join(faulty)))


def test_size_limit(saved, monkeypatch):
    monkeypatch.setattr("asymptotic.files.sheet.MAX_ROWS", 4)
    with pytest.raises(InputError, match="limit of 4 rows"):
        asymptotic.read_outcomes(saved(log("y", "{}")))


@pytest.mark.parametrize(
    "content",
    [
        "trials,successes\n900,7\n2100,13\n",
        "900,7\n2100,13\n",
        'Daily\n\nDate,Successes,Trials\n1 May 2026,7,900\n\n2 May 2026,13,"2,100"\n',
        "cumulative trials;cumulative events\n900;7,0\n2.100;13\n",
    ],
)
def test_totals_as_people_save_them(saved, content):
    assert asymptotic.read_totals(saved(content)).tolist() == [[900, 7], [2100, 13]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("10,11", "line 2.*more successes than trials"),
        ("10,3\n8,4", "line 3.*running totals"),
        ("10,3\n12,9", "line 3.*more new successes"),
        ("10,3\n12,", "line 3, column 'successes': a blank"),
        ("100,30\n200,55\n300,80\n600,165", "line 5.*totals row"),
        ("10,2.5", "'2.5' is not a whole number"),
    ],
)
def test_impossible_totals(saved, rows, message):
    with pytest.raises(InputError, match=message):
        asymptotic.read_totals(saved("trials,successes\n" + rows))


def test_a_table_carries_its_direction(saved):
    table = asymptotic.read_table(saved("My rule\nMax Events;Trials\n2;10\n".encode("utf-16")))
    assert table == asymptotic.StoppingTable([[10, 2]], lower_is_better=True)
    with pytest.raises(InputError, match="min_successes, or trials and max_events"):
        asymptotic.read_table(saved("trials,limit\n10,2\n"))


@pytest.mark.parametrize("read", [asymptotic.load_design, asymptotic.read_rule])
def test_both_readers_of_designs_keep_the_size_limit(saved, monkeypatch, read):
    monkeypatch.setattr("asymptotic.files.records.MAX_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read(saved('{"format": "asymptotic-design"}'))
