"""From the dates or numbers in a file to the periods of a test, counted from 1.

A time counts on the day that it is written with, whatever its zone.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute

from asymptotic.core.errors import InputError
from asymptotic.core.types import Ints
from asymptotic.data import times
from asymptotic.data.times import DAY, SECOND
from asymptotic.data.words import quoted

HOUR = 3600 * SECOND
_UNITS = {"hour": HOUR, "day": DAY, "week": 7 * DAY}
_LENGTH = re.compile(r"([1-9]\d{0,2})? ?(hour|day|week|month)s?")
_NUMBERED = re.compile(r"(?:period|day|week|month|[pdw])?[ _]?(\d{1,4})(?:\.0)?", re.IGNORECASE)
_EXCEL_1970 = 25569  # the day's number in a spreadsheet
_SHORT_GAP = 7  # periods; more may be missing only if as many are there


@dataclass(frozen=True)
class Calendar:
    """Period 1 begins at `start`, and each lasts `length` of the `unit`."""

    start: datetime
    length: int
    unit: str
    assumed: bool  # that a period is a day, since nothing said otherwise

    def begins(self, period: int) -> datetime:
        from dateutil.relativedelta import relativedelta

        return self.start + relativedelta(**{f"{self.unit}s": (period - 1) * self.length})  # type: ignore[arg-type]

    def periods(self, instants: Ints) -> Ints:
        if self.unit != "month":
            return (instants - instant(self.start)) // (self.length * _UNITS[self.unit]) + 1
        edges = [instant(self.start)]
        while edges[-1] <= instants.max():
            edges.append(instant(self.begins(len(edges) + 1)))
        return np.searchsorted(edges, instants, "right")


class Placed(NamedTuple):
    periods: Ints  # of each label; below 1 before the start
    instants: Ints  # which put the labels in order
    calendar: Calendar | None  # None for numbers, and for dates that read in two ways


def instant(time: datetime) -> int:
    return int(np.datetime64(time, "ns").astype(np.int64))


def to_the_hour(text: pa.Array) -> pa.Array:
    """Times without their minutes, so that a log of any length has few distinct ones."""
    if times.read_iso(text):
        return compute.utf8_slice_codeunits(text, 0, 13)
    if (instants := _from_numbers(text)) is not None:
        return to_the_hour(pa.array(instants.astype("datetime64[ns]")).cast(pa.string()))
    minutes = r"(\d):\d\d(:\d\d([.,]\d+)?)?"
    return compute.replace_substring_regex(text, minutes, r"\1:00", max_replacements=1)


def place(
    labels: Sequence[str], column: str, start: object, length: str | None, is_log: bool
) -> Placed:
    """`labels` are the distinct cells of a `column`, which is described for messages."""
    numbered = [found for label in labels if (found := _NUMBERED.fullmatch(label))]
    if len(numbered) == len(labels):
        if length is not None:
            raise InputError(f"{column} numbers the periods; `period_length` goes with dates")
        readings = [_by_number(np.array([int(x[1]) for x in numbered]), column, start)]
    else:
        first = None if start is None else _start(start)
        readings = [_by_date(x, first, length, is_log) for x in _readings(labels, column)]
    started = [x for x in readings if x.periods.max() >= 1]
    if not started:
        raise InputError(f"{column}: every row is from before `start`, {start}")
    dense = [x for x in started if _is_dense(x.periods)]
    if not dense:
        ends = [labels[i] for i in np.argsort(started[0].instants)[[0, -1]]]
        raise InputError(
            f"{column}: most periods between the first row and the last ({quoted(ends)}) have no "
            "rows; check those two, or give `start` or `period_length`"
        )
    best, *others = sorted(dense, key=lambda x: np.ptp(x.instants))
    if any((x.periods != best.periods).any() for x in others):
        raise InputError(
            f"{column}: dates such as {labels[0]!r} can be read in two ways, and the periods "
            "depend on which; give `period_length` and `start`, or write them as 2026-12-31"
        )
    # A run of days is not the 3rd of every month, but it may be the 1st of every month.
    if others and (
        len(labels) < 3 or any(x.calendar and x.calendar.start.day == 1 for x in others)
    ):
        return best._replace(calendar=None)
    return best


def _is_dense(periods: Ints) -> bool:
    present = len(np.unique(periods[periods >= 1]))
    return bool(periods.max() - present < max(present, _SHORT_GAP))


def _by_number(numbers: Ints, column: str, start: object) -> Placed:
    if start is None:
        first = int(numbers.min())
        if first > 1:
            raise InputError(
                f"{column} starts at {first}; say with `start` which number is the first period"
            )
    elif str(start).isdecimal():
        first = int(str(start))
    else:
        raise InputError(f"{column} numbers the periods, so `start` must be a number, not {start}")
    return Placed(numbers - first + 1, numbers, None)


def _start(start: object) -> datetime:
    try:
        time = datetime.fromisoformat(str(start)).replace(tzinfo=None)
    except ValueError:
        raise InputError(f"`start` must be a date such as 2026-12-31, not {start}") from None
    if time.minute or time.second or not 1800 < time.year < 2200:
        raise InputError(f"`start` must be a date of our time, at a full hour, not {start}")
    return time


def _from_numbers(text: pa.Array) -> Ints | None:
    """Days as a spreadsheet counts them, or seconds since 1970, or thousandths of those."""
    try:
        compute.replace_substring(text[:1], ",", ".").cast(pa.float64())  # failing is slow
        numbers = np.asarray(compute.replace_substring(text, ",", ".").cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    if ((numbers > 36000) & (numbers < 60000)).all():
        return np.rint((numbers - _EXCEL_1970) * 86400).astype(np.int64) * SECOND
    for per_second in (1, 1e3, 1e6, 1e9):
        if ((numbers > 9e8 * per_second) & (numbers < 4e9 * per_second)).all():
            return (numbers // per_second).astype(np.int64) * SECOND
    return None


def _readings(labels: Sequence[str], column: str) -> list[Ints]:
    """The instants under each order of day, month and year that fits all the labels."""
    text, furthest = pa.array(labels, pa.string()), 0
    if (instants := _from_numbers(text)) is not None:
        return [instants]
    text = compute.replace_substring_regex(text, r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3")
    if (iso := times.read_iso(text)) and "UTC" not in iso.zones:
        return [iso.instants]
    with suppress(ValueError):  # ISO weeks
        weeks = [datetime.strptime(f"{label}-1", "%G-W%V-%u") for label in labels]
        return [np.array([instant(monday) for monday in weeks])]
    found: dict[bytes, Ints] = {}
    for order in times.FIELD_ORDERS:
        try:
            read = times.read_spelled(text, order, as_written=True)
        except times.NotATime as fault:
            furthest = max(furthest, fault.row)
            continue
        if not read.complete:
            raise InputError(f"{column}: some dates have no year; write them as 2026-12-31")
        found[read.instants.tobytes()] = read.instants
    if not found:
        raise InputError(
            f"{column}: {quoted([labels[furthest]])} is no date or period that fits the others; "
            "write it as 2026-12-31"
        )
    return list(found.values())


def _by_date(instants: Ints, start: datetime | None, length: str | None, is_log: bool) -> Placed:
    days = np.unique(instants // DAY).astype("datetime64[D]")
    if length is None:
        # A log with times of day is no list of periods, however its days are spaced.
        count, unit = (1, "day") if is_log and (instants % DAY).any() else _spacing(days)
    elif found := _LENGTH.fullmatch(str(length).strip().lower()):
        count, unit = int(found[1] or 1), found[2]
    else:
        raise InputError(
            f"`period_length` must be like day, week, month, '3 days' or '6 hours', not {length!r}"
        )
    first = days[0].astype("datetime64[s]").item()
    calendar = Calendar(start or first, count, unit, length is None and (count, unit) == (1, "day"))
    if start is None and unit == "hour":
        calendar = replace(calendar, start=calendar.begins(int(calendar.periods(instants).min())))
    elif start is None and unit == "month" and _end_months(days):
        calendar = replace(calendar, start=first.replace(day=1))
    return Placed(calendar.periods(instants), instants, calendar)


def _spacing(days: np.ndarray) -> tuple[int, str]:
    """Two dates show weeks or months, and three show any other even spacing."""
    if len(days) < 2:
        return 1, "day"
    if _end_months(days) or len({day.item().day for day in days}) == 1:
        return 1, "month"
    step = int(np.gcd.reduce(np.diff(days).astype(int)))
    if step % 7 == 0:
        return step // 7 if len(days) > 2 else 1, "week"
    return step if len(days) > 2 else 1, "day"


def _end_months(days: np.ndarray) -> bool:
    return len(days) > 1 and all(day.item().day == 1 for day in days + 1)
