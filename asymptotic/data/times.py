"""Times as people write them, as nanoseconds since 1970.

Arrow reads ISO 8601. Anything else goes to dateutil, which is slow, so the minutes and seconds are
taken off first: what remains repeats for an hour, and each distinct value is parsed once.
"""

import re
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple, get_args

import numpy as np
import pyarrow as pa
from pyarrow import compute

from asymptotic.core.types import Ints

FieldOrder = Literal["year first", "day first", "month first"]
FIELD_ORDERS: tuple[FieldOrder, ...] = get_args(FieldOrder)
SECOND = 10**9
DAY = 86400 * SECOND

CLOCK = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)?(\s?[ap]m)?", re.IGNORECASE)
_MINUTES = r"\d:(?P<minutes>\d\d)(?::(?P<seconds>\d\d(?:\.\d+)?))?"
_NUMERIC_DATE = re.compile(r"(?<![\d:])(\d{1,4})[-/.] ?(\d\d?)[-/.] ?(\d{1,4})(?![\d:])")
_MONTH_PLACES = {"year first": 1, "day first": 1, "month first": 0}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NO_YEAR = datetime(1904, 1, 1)  # a leap year, which stands in where a date has none
# Hours ahead of UTC. An abbreviation that is not listed will do if the whole column has it.
_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2}
_ZONES |= {"EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}


class NotATime(Exception):
    def __init__(self, row: int) -> None:
        self.row = row


class Times(NamedTuple):
    instants: Ints
    zones: frozenset[str]  # "UTC" for all whose offset is known, and "" for none
    complete: bool = True  # whether they have years, without which they may start over


def read_iso(text: pa.Array) -> Times | None:
    """None unless they are all in ISO 8601, either all with an offset or all without."""
    for zone in (None, "UTC"):
        try:
            for part in (text[:1], text):  # Arrow is slow to fail on a long column
                instants = part.cast(pa.timestamp("ns", zone)).cast(pa.int64()).to_numpy()
            return Times(instants, frozenset([zone or ""]))
        except pa.ArrowInvalid:
            continue
    return None


def read_spelled(text: pa.Array, order: FieldOrder, as_written: bool = False) -> Times:
    """Raise `NotATime` at the first value that is no time with its fields in that order.

    `as_written` takes no notice of zones.
    """
    text = compute.replace_substring_regex(text, r"(:\d\d),(\d)", r"\1.\2")
    parts = compute.extract_regex(text, _MINUTES)
    minutes, seconds = (
        compute.utf8_lpad(parts.field(i).fill_null(""), 1, "0").cast(pa.float64()).to_numpy()
        for i in (0, 1)
    )
    hours = compute.replace_substring_regex(
        text, r"(\d):\d\d(:\d\d(\.\d+)?)?", r"\1:00", max_replacements=1
    ).dictionary_encode()
    which, parsed = hours.indices.to_numpy(), []
    for value in hours.dictionary.to_pylist():
        try:
            parsed.append(_parse(value, order))
        except (ValueError, OverflowError):
            raise NotATime(int(np.argmax(which == len(parsed)))) from None
    if as_written:
        parsed = [(time.replace(tzinfo=UTC), "") for time, _ in parsed]
    whole = np.array([(time - _EPOCH) // timedelta(seconds=1) for time, _ in parsed], np.int64)
    instants = whole[which] * SECOND + np.rint((60 * minutes + seconds) * SECOND).astype(np.int64)
    complete = all(time.year != _NO_YEAR.year for time, _ in parsed)
    return Times(instants, frozenset(zone for _, zone in parsed), complete)


def _parse(text: str, order: FieldOrder) -> tuple[datetime, str]:
    from dateutil import parser  # slow to load, and ISO 8601 does without it

    zone = ""

    def offset(name: str | None, seconds: int | None) -> int:
        nonlocal zone
        zone = "UTC" if seconds is not None or name in _ZONES else name or ""
        return 3600 * _ZONES.get(name or "", 0) if seconds is None else seconds

    # Browsers write "GMT+0100 (the zone's name)", whose sign dateutil would turn round.
    text = re.sub(r"(GMT|UTC)(?=[-+])|\(.*\)$", "", text)
    date = _NUMERIC_DATE.search(text)
    day_first, year_first = order == "day first", bool(date) and order == "year first"
    time = parser.parse(
        text, default=_NO_YEAR, dayfirst=day_first, yearfirst=year_first, tzinfos=offset
    )
    if date:  # dateutil takes the order as a hint only, but a column must keep to one
        fields = [int(field) for field in date.groups()]
        year, month = fields[0 if year_first else 2], fields[_MONTH_PLACES[order]]
        if (year % 100, month) != (time.year % 100, time.month):
            raise ValueError(text)
    if not 1800 < time.year < 2200:
        raise ValueError(text)
    return time, zone


def is_date(value: str) -> bool:
    """dateutil makes a date of nearly anything, so ask for a number and a mark between parts."""
    if not (re.search(r"\d[-/.: ]\w|\w[-/.: ]\d", value) and len(value) < 80):
        return False
    for order in FIELD_ORDERS:
        try:
            _parse(value, order)
            return True
        except (ValueError, OverflowError):
            continue
    return False
