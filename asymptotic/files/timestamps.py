"""Checking that a log's rows are in order of time, however its times are spelled."""

import itertools
import re
from collections.abc import Callable, Collection, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from pyarrow import compute

from asymptotic.errors import InputError
from asymptotic.files.layout import key
from asymptotic.files.sheet import Block, Sheet, is_blank

_DATES = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y"),
    *("%d %b %Y", "%b %d %Y", "%d %b %y", "%a %d %b %Y", "%a %b %d %Y", "%d %b"),
)
_CLOCKS = ("", "%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?", re.IGNORECASE)
_TIME_NAME = re.compile(r"(.*_)?(timestamp|datetime|date|day|time|ts|epoch|at)(_utc|_[mun]?s)?")
_CLOCK_NAMES = ("time", "time_of_day", "event_time", "hour")
_SURE_NAMES = ("timestamp", "datetime", "date")
_WAY_OUT = "or say which column gives the order with --time NAME (--time none trusts the rows)"

# A reading turns text into numbers that rise with time, or raises ArrowInvalid.
Reading = Callable[[pa.Array], np.ndarray]


def _iso(zone: str | None, text: pa.Array) -> np.ndarray:
    text = compute.replace_substring(text, " +", "+") if zone else text
    text = compute.replace_substring(text, " -", "-") if zone else text
    return text.cast(pa.timestamp("ns", zone)).cast(pa.int64()).to_numpy()


def _spelled(date: str, text: pa.Array) -> np.ndarray:
    """To the second, with any marks between the date's parts and with or without a time."""
    for pattern, replacement in (
        (r"(:\d\d:\d\d)[.,]\d+", r"\1"),
        (r"[\x{a0}\x{202f}]", " "),
        (r" ?(Z|UTC|[A-Z]{2,3}T)$", ""),
        (r" (\d+:[\d:]+) (\d{4})$", r" \2 \1"),  # C's ctime puts the year last
        (r"(\d)T(\d)", r"\1 \2"),
        (r"[-/., ]+", " "),
    ):
        text = compute.replace_substring_regex(text, pattern, replacement)
    times = pa.nulls(len(text), pa.timestamp("s"))
    for clock in _CLOCKS:
        if times.null_count and (pattern := f"{date} {clock}".strip()):
            times = compute.coalesce(
                times, compute.strptime(text, pattern, "s", error_is_null=True)
            )
    if times.null_count:
        raise pa.ArrowInvalid("not a time")
    return times.cast(pa.int64()).to_numpy()


def _number(text: pa.Array) -> np.ndarray:
    return compute.replace_substring(text, ",", ".").cast(pa.float64()).to_numpy()


_ISO: list[Reading] = [partial(_iso, None), partial(_iso, "UTC")]
_SPELLED: list[Reading] = [partial(_spelled, date) for date in _DATES]


def _reads(reading: Reading, values: Sequence[str] | pa.Array) -> bool:
    try:
        reading(pa.array(values, pa.string()))
    except pa.ArrowInvalid:
        return False
    return True


class OrderCheck:
    """One time column, or a date and a time of day. 01/02/2026 may be read two ways; the rows
    pass if they are in order under a reading that fits every one of them."""

    def __init__(self, sheet: Sheet, columns: Sequence[int], readings: Sequence[Reading]) -> None:
        self._sheet, self.columns = sheet, columns
        self._latest: dict[Reading, float | None] = dict.fromkeys(readings)
        self._disorder: InputError | None = None

    def check(self, block: Block) -> None:
        block = block.where(~is_blank(block.columns[self.columns[0]]))
        if len(block.lines) == 0:
            return
        text = block.columns[self.columns[0]]
        for clock in self.columns[1:]:
            text = compute.binary_join_element_wise(text, block.columns[clock], " ")

        def fault(row: int, reason: str) -> InputError:
            value = text[row].as_py()
            return self._sheet.fault(
                block.lines[row], self.columns[0], value, f"{reason} {_WAY_OUT}"
            )

        readings, unread = list(self._latest), []
        for reading in readings:
            latest = self._latest.pop(reading)
            try:
                times = reading(text)
            except pa.ArrowInvalid:
                unread.append(reading)
                continue
            back = np.diff(times, prepend=times[0] if latest is None else latest) < 0
            if back.any():
                reason = "is out of order, and order decides the answer; sort oldest first,"
                self._disorder = self._disorder or fault(int(back.argmax()), reason)
            else:
                self._latest[reading] = times[-1]
        if not self._latest:
            row = max((_first_unread(reading, text) for reading in unread), default=0)
            raise self._disorder or fault(
                row, "is no time that we can read; write it as 2026-12-31 23:59,"
            )


def _first_unread(reading: Reading, text: pa.Array) -> int:
    low, high = 0, len(text)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if _reads(reading, text[low:middle]) else (low, middle)
    return low


def order_checks(sheet: Sheet, time: str | None, others: Collection[int] = ()) -> list[OrderCheck]:
    """A check for the column named `time`; by default for all but `others` that hold times."""
    if time is not None and time.lower() == "none":
        return []
    columns = set(range(len(sheet.names))) - set(others) if time is None else {sheet.column(time)}
    columns |= {
        i + 1 for i in columns if [*map(key, sheet.names), ""][i + 1] in _CLOCK_NAMES
    } - set(others)
    dates: dict[int, list[Reading]] = {}
    clocks: list[int] = []
    for i in sorted(columns):
        values = list(itertools.islice(filter(None, (row[i] for row in sheet.layout.sample)), 1))
        name = key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", sheet.names[i]))
        named = name in _SURE_NAMES or (time is not None and i == min(columns))
        if not values:
            continue
        if _reads(_number, values):  # seconds since 1970, Excel's days, or 20261231
            size = _number(pa.array(values))[0]
            if named or (_TIME_NAME.fullmatch(name) and (size > 1e7 or 36000 < size < 60000)):
                dates[i] = [_number]
        elif _CLOCK.fullmatch(values[0]):
            clocks += [i] if named or name in _CLOCK_NAMES else []
        elif found := [r for r in _ISO if _reads(r, values)] or [
            r for r in _SPELLED if _reads(r, values)
        ]:
            dates[i] = found
        elif named or (
            _TIME_NAME.fullmatch(name) and re.search(r"\d:\d\d.*\d{4}|\d{4}.*\d:\d\d", values[0])
        ):
            dates[i] = _ISO  # which will say that it cannot read them
    if not dates:
        return [OrderCheck(sheet, [i], [partial(_spelled, "")]) for i in clocks]
    checks = {i: OrderCheck(sheet, [i], readings) for i, readings in dates.items()}
    for clock in clocks:  # a time of day goes with the nearest date, if that has none of its own
        i = min(dates, key=lambda i: abs(i - clock + 0.1))
        if dates[i] != [_number] and not any(":" in row[i] for row in sheet.layout.sample):
            checks[i] = OrderCheck(sheet, [i, clock], _SPELLED)
    return list(checks.values())
