from datetime import date, datetime, timedelta

import numpy as np
import pytest

from asymptotic import InputError
from asymptotic.data.usual import read_usual

WEEK = (240, 264, 288, 312, 336, 120, 96)
MONDAY = date(2026, 3, 2)


@pytest.fixture
def saved(tmp_path):
    def save(*lines):
        (path := tmp_path / "past.csv").write_text("\n".join(lines) + "\n")
        return path

    return save


def by_day(sizes, cells=lambda n: f"{n},{n // 8}", step=1):
    return [f"{MONDAY + timedelta(k * step)},{cells(n)}" for k, n in enumerate(sizes)]


def visits(sizes, first_hour=0, last_hour=24):
    start = datetime(2026, 3, 2)
    return [
        f"{start + timedelta(k + j / n):%Y-%m-%d %H:%M:%S},{'xyz'[j % 3]},{int(j % 4 == 0)}"
        for k, n in enumerate(sizes)
        for j in range(n)
        if first_hour <= 24 * (k + j / n) < 24 * (len(sizes) - 1) + last_hour
    ]


def test_the_week_starts_on_the_day_after_the_data(saved):
    usual = read_usual(saved("date,visitors,orders", *by_day(WEEK * 2 + WEEK[:2])))
    assert usual[:5] == (0.125, None, None, WEEK[2:] + WEEK[:2], "Wednesday")


@pytest.mark.parametrize("odd", [{0: 40, 13: 8}, {3: 0}, {3: 80}, {2: 1600}, {5: 16}])
def test_partial_days_outages_and_rushes_are_left_out(saved, odd):
    sizes = [odd.get(k, n) for k, n in enumerate(WEEK * 2)]
    assert read_usual(saved("date,sessions,orders", *by_day(sizes))).size == WEEK


@pytest.mark.parametrize(("days", "first", "last"), [(7, 12, 18), (8, 12, 12), (14, 22, 2)])
def test_a_log_that_starts_and_ends_within_a_day(saved, days, first, last):
    usual = read_usual(saved("time,variant,converted", *visits((WEEK * 2)[:days], first, last)))
    assert usual.size == WEEK[days % 7 :] + WEEK[: days % 7]
    assert usual.p == pytest.approx(0.25, abs=0.002)


def test_a_day_of_rest_is_no_outage(saved):
    sizes = (*WEEK[:5], 0, 96)
    assert read_usual(saved("date,visitors,orders", *by_day(sizes * 2))).size[5] == 1


def test_one_size_from_a_few_days_or_from_weeks(saved):
    assert read_usual(saved("time,variant,converted", *visits([240] * 4, 20, 3))).size == 240
    assert read_usual(saved("date,visitors,orders", *by_day([5600] * 8, step=7))).size == 800


@pytest.mark.parametrize(
    "lines",
    [
        [
            "date,a_visitors,a_clicks,b_visitors,b_clicks",
            *by_day(WEEK, lambda n: f"{n - 50},{n // 8},50,0"),
        ],
        [
            "date,variant,visitors,clicks",
            *by_day(WEEK, lambda n: f"x,{n - 60},{n // 8 - 3}"),
            *by_day(WEEK, lambda n: "y,30,1"),
            *by_day(WEEK, lambda n: "z,30,2"),
        ],
        ["date,cumulative_visitors,cumulative_clicks", *by_day(np.cumsum(WEEK))],
    ],
)
def test_counts_in_other_layouts(saved, lines):
    assert read_usual(saved(*lines))[:4] == (0.125, None, None, WEEK)


def test_amounts_that_start_with_many_zeros(saved):
    amounts = np.r_[np.zeros(30_000), np.random.default_rng(1).exponential(30, 500).round(2)]
    usual = read_usual(saved("revenue", *map(str, amounts)))
    assert (usual.p, usual.size, usual.weekday) == (None, None, None)
    assert (usual.mean, usual.sd) == pytest.approx((amounts.mean(), amounts.std(ddof=1)))


def test_totals_show_a_spread_only_with_their_deviations(saved):
    usual = read_usual(saved("date,visitors,revenue", *by_day(WEEK, lambda n: f"{n},{n / 2}")))
    assert usual[:3] == (None, 0.5, None)
    lines = by_day(WEEK, lambda n: f"{n},{n / 2},4")
    assert read_usual(saved("date,visitors,revenue,sd", *lines)).sd == pytest.approx(4, rel=0.01)


def test_outcomes_still_to_come_do_not_lower_the_rate(saved):
    lines = [*by_day(WEEK), "2026-03-09,240,"]
    assert read_usual(saved("date,visitors,orders", *lines)).p == 0.125
    assert read_usual(saved("user,converted", "a,yes", "b,no", "c,")).p == 0.5


def test_the_metric_is_asked_for_where_there_are_two(saved):
    log = saved("converted,revenue", "1,30", "0,0", "0,0")
    with pytest.raises(InputError, match="choose one with `column`"):
        read_usual(log)
    assert read_usual(log, column="converted").p == pytest.approx(1 / 3)
    assert read_usual(log, column="revenue").mean == 10
    counts = saved("date,visitors,orders,revenue", *by_day(WEEK, lambda n: f"{n},{n // 8},{n}"))
    with pytest.raises(InputError, match="with `columns`"):
        read_usual(counts)
    assert read_usual(counts, columns=["visitors", "orders"]).p == 0.125


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["date,converted"], "no rows"),
        (["converted", "0", "0"], "every outcome"),
        (["revenue", "2.1", "2.1", "2.1"], "every outcome"),
        (["metric,visitors,events", "buy,90,3", "click,90,20"], "`where`"),
    ],
)
def test_data_that_show_nothing_usual(saved, lines, message):
    with pytest.raises(InputError, match=message):
        read_usual(saved(*lines))
