"""Putting rows in order of time, since the order of the outcomes decides the answer.

A first pass only watches the times go by, in constant memory. That settles a file that is oldest
first or newest first. Only an unsorted one is read again, to sort it.
"""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute

from asymptotic.core.errors import InputError
from asymptotic.core.types import Ints
from asymptotic.data import times, words
from asymptotic.data.blocks import Block, is_blank
from asymptotic.data.sheet import Sheet
from asymptotic.data.times import FIELD_ORDERS, NotATime, Times

_TIME = r"(timestamp|time_stamp|datetime|date_time|date|day|time|ts|epoch|at)(_utc|_[mun]?s)?"
_TIME_NAME = re.compile(rf"(.*_)?{_TIME}")
# Only a time that is surely the trial's own may reorder the rows; a date of birth must not.
_OWN_TIME = re.compile(
    rf"((event|created|visit|trial|test|log|logged|recorded|sample|inspection)_)?{_TIME}|when|"
)
_CLOCK_NAME = re.compile(r"time|time_of_day|event_time|hour")
_COUNTER_NAME = re.compile(rf"period|week|day|trial|{words.LOT.pattern}")
_WAY_OUT = "name the column that gives the order with `time`, or give none there to trust the rows"

Found = Literal["oldest first", "newest first", "unsorted", "without times"]


class Order(NamedTuple):
    rows: slice | Ints  # index the file's rows with this to have them oldest first
    found: Found
    by: str | None = None  # the column


@dataclass
class _Trend:
    """What the times have done so far, under one way to read them."""

    least: float = np.inf
    most: float = -np.inf
    latest: float | None = None
    rises: bool = False
    first_fall: tuple[int, str] | None = None  # its line and its text
    complete: bool = True
    zones: set[str] = field(default_factory=set)

    def add(self, read: Times, text: pa.Array, lines: Ints) -> None:
        instants = read.instants
        steps = np.diff(instants, prepend=instants[0] if self.latest is None else self.latest)
        self.rises |= bool((steps > 0).any())
        if self.first_fall is None and (steps < 0).any():
            row = int(np.argmax(steps < 0))
            self.first_fall = int(lines[row]), text[row].as_py()
        self.least = min(self.least, float(instants.min()))
        self.most = max(self.most, float(instants.max()))
        self.latest, self.complete = instants[-1], self.complete and read.complete
        self.zones |= read.zones

    @property
    def span(self) -> float:
        return self.most - self.least

    @property
    def found(self) -> Found:
        if self.first_fall is None:
            return "oldest first"
        return "unsorted" if self.rises else "newest first"


class TimeColumn:
    """A column of times or of numbers, or a date with a time of day beside it."""

    def __init__(self, sheet: Sheet, place: int, kind: str, may_sort: bool) -> None:
        self._sheet, self.places, self.kind, self.may_sort = sheet, [place], kind, may_sort
        # 01/02/26 can be read in three ways. Each is followed for as long as it fits.
        self._trends = {order: _Trend() for order in FIELD_ORDERS[: 3 if kind == "date" else 1]}
        self._undated: int | None = None  # the first line without a time

    def text(self, block: Block) -> pa.Array:
        parts = [block.columns[i] for i in self.places]
        return compute.binary_join_element_wise(*parts, " ") if parts[1:] else parts[0]

    def read(self, text: pa.Array, order: times.FieldOrder) -> Times:
        if self.kind != "number":
            return times.read_iso(text) or times.read_spelled(text, order)
        try:
            numbers = compute.replace_substring(text, ",", ".").cast(pa.float64())
        except pa.ArrowInvalid:
            wrong = (i for i, x in enumerate(text.to_pylist()) if words.number(x) is None)
            raise NotATime(next(wrong, 0)) from None
        return Times(numbers.to_numpy(), frozenset())

    def watch(self, block: Block) -> None:
        blank = is_blank(block.columns[self.places[0]])
        if blank.any():
            self._undated = self._undated or int(block.lines[blank.argmax()])
            block = block.where(~blank)
        if len(block.lines) == 0:
            return
        text, furthest = self.text(block), 0
        if self.kind == "date" and times.read_iso(text[:1]) and "year first" in self._trends:
            self._trends = {"year first": self._trends["year first"]}
        for order in list(self._trends):
            try:
                self._trends[order].add(self.read(text, order), text, block.lines)
            except NotATime as fault:
                del self._trends[order]
                furthest = max(furthest, fault.row)
        if not self._trends:
            reason = "is no time that fits the others; write it as 2026-12-31 23:59, or"
            raise self._fault(block.lines[furthest], text[furthest].as_py(), reason)

    def plausible(self) -> dict[times.FieldOrder, _Trend]:
        """The readings that fit, tightest first. Taking days for years spreads a log too far."""
        ranked = sorted(self._trends.items(), key=lambda item: item[1].span)
        return {
            x: trend for x, trend in ranked if trend.span <= ranked[0][1].span + 366 * times.DAY
        }

    def order(self, again: Callable[[], Iterable[Block]]) -> Order:
        """Once every block has been watched. `again` gives the same blocks once more."""
        plausible, name = self.plausible(), self._sheet.label(self.places[0])
        tightest, found = next(iter(plausible.values())), {x.found for x in plausible.values()}
        if len(tightest.zones) > 1:
            zones = words.quoted(sorted(zone or "none" for zone in tightest.zones))
            raise InputError(
                f"{self._sheet.name}, column {name!r} mixes the time zones {zones}; "
                "write each as an offset such as +01:00"
            )
        if tightest.first_fall is None:
            if "newest first" in found:
                raise self._ambiguous(plausible)
            return Order(slice(None), "oldest first", name)
        if "oldest first" in found:
            raise self._ambiguous(plausible)
        if tightest.found == "newest first" and tightest.complete:
            return Order(slice(None, None, -1), "newest first", name)
        if not (self.may_sort and tightest.complete):
            reason = "is out of order, and order decides the answer; sort oldest first, or"
            raise self._fault(*tightest.first_fall, reason)
        if self._undated:
            raise self._fault(self._undated, "", "cannot be put in order of time; fill it in, or")
        rows, *others = (np.argsort(self.instants(again(), x), kind="stable") for x in plausible)
        if not all(np.array_equal(rows, other) for other in others):
            raise self._ambiguous(plausible)
        return Order(rows, "unsorted", name)

    def instants(self, blocks: Iterable[Block], order: times.FieldOrder) -> Ints:
        filled = (block for block in blocks if len(block.lines))
        return np.concatenate([self.read(self.text(block), order).instants for block in filled])

    def _fault(self, line: int, value: str, reason: str) -> InputError:
        return self._sheet.fault(line, self.places[0], value, f"{reason} {_WAY_OUT}")

    def _ambiguous(self, plausible: Collection[str]) -> InputError:
        return InputError(
            f"{self._sheet.name}, column {self._sheet.label(self.places[0])!r}: dates such as "
            f"{self._sheet.values(self.places[0])[0]!r} may be {' or '.join(plausible)}, and the "
            "order of the rows depends on which; write them as 2026-12-31"
        )


class Timeline:
    """The columns that give the order: the one named `time`, or else the best that hold times."""

    def __init__(self, sheet: Sheet, time: str | None, taken: Collection[int]) -> None:
        self._sheet = sheet
        kinds = {i: _kind(sheet, i) for i in range(len(sheet.names)) if i not in taken}
        self.holding_times = [i for i, kind in kinds.items() if kind]
        if time is None:
            self.columns = _best_columns(sheet, kinds)
        elif time.lower() == "none":
            self.columns = []
        else:
            place = sheet.column(time)
            is_number = all(words.number(x) is not None for x in sheet.values(place)[:1])
            self.columns = [TimeColumn(sheet, place, "number" if is_number else "date", True)]
            self.holding_times.append(place)
        clocks = [i for i, kind in kinds.items() if kind == "clock"]
        for column in self.columns:
            date = column.places[0]
            if clocks and column.kind == "date" and ":" not in "".join(sheet.values(date)):
                column.places.append(min(clocks, key=lambda i: (abs(i - date), i < date)))
        self.places = [i for column in self.columns for i in column.places]

    def watch(self, block: Block) -> None:
        for column in self.columns:
            column.watch(block)

    def order(self, again: Callable[[], Iterable[Block]]) -> Order:
        orders = [column.order(again) for column in self.columns]
        if any(not np.array_equal(order.rows, orders[0].rows) for order in orders):  # type: ignore[arg-type]
            raise InputError(
                f"{self._sheet.name}: the columns {self._sheet.labels(self.places)} put the rows "
                f"in different orders; {_WAY_OUT}",
                choices={"time": [*self._sheet.listed(self.places), "none"]},
            )
        return orders[0] if orders else Order(slice(None), "without times")


def _best_columns(sheet: Sheet, kinds: dict[int, str | None]) -> list[TimeColumn]:
    """The trial's own times if there are any; else other times, times of day, or counters."""
    stamps = {i: kind for i, kind in kinds.items() if kind in ("date", "number")}
    if own := {i: kind for i, kind in stamps.items() if _OWN_TIME.fullmatch(sheet.keys[i])}:
        return [TimeColumn(sheet, i, str(kind), True) for i, kind in own.items()]
    others = stamps or {i: "date" for i, kind in kinds.items() if kind == "clock"}
    others = others or {i: "number" for i, kind in kinds.items() if kind == "counter"}
    return [TimeColumn(sheet, i, str(kind), False) for i, kind in others.items()]


def _kind(sheet: Sheet, place: int) -> str | None:
    """Whether a column holds dates, times of day, times as numbers, or a count of days or lots."""
    if not sheet.values(place):
        return None
    name, value = sheet.keys[place], sheet.values(place)[0]
    surely = name in ("timestamp", "datetime", "date")
    if (size := words.number(value)) is not None:
        # Seconds since 1970 and dates such as 20261231 are large, and Excel counts days from 1900.
        if surely or (_TIME_NAME.fullmatch(name) and (size > 1e7 or 36000 < size < 60000)):
            return "number"
        return "counter" if _COUNTER_NAME.fullmatch(name) and value.isdigit() else None
    if times.CLOCK.fullmatch(value):
        return "clock" if surely or not name or _CLOCK_NAME.fullmatch(name) else None
    looks_like_one = _TIME_NAME.fullmatch(name) and re.search(r"\d:\d\d", value)
    if words.MAYBE_ARM.fullmatch(name) or not (surely or looks_like_one or times.is_date(value)):
        return None
    return "date"
