"""Reading a log of outcomes. docs/files.md says what is accepted and what is refused."""

import contextlib
from collections.abc import Callable, Collection, Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from asymptotic import checks
from asymptotic.errors import InputError
from asymptotic.files.layout import key
from asymptotic.files.output import PathLike
from asymptotic.files.sheet import Block, Sheet, opened, quoted
from asymptotic.files.timestamps import order_checks
from asymptotic.rules.outcomes import ALLOWED, outcome

# These names help to tell the header from a title. They never choose between two columns.
_OUTCOME_NAMES = {"outcome", "success", "click", "clicked", "converted", "event", "defect"}
_OPTION_NAMES = {"arm", "variant", "option", "treatment", "group"}
_BLANK, _WRONG = -1, -2
_VALUES_LISTED = 50


def read_outcomes(
    path: PathLike,
    column: str | None = None,
    where: Mapping[str, object] | None = None,
    time: str | None = None,
) -> NDArray[np.int8]:
    """The outcomes in a CSV file, or in standard input for "-", once all of it has been checked.

    `where` keeps the rows in which each named column has that value, or one of a list of them.
    `time` names the column that must be in order; by default all that hold times, or "none".
    """
    where = where or {}
    with opened(path) as source:
        sheet = Sheet(source, {key(column)} if column else _OUTCOME_NAMES | set(map(key, where)))
        filters = [_Filter(sheet, name, wanted) for name, wanted in where.items()]
        chosen = [] if column is None else [sheet.column(column)]
        taken = chosen + [f.column for f in filters]
        orders = order_checks(sheet, time, taken)
        if not sheet.layout.sample and sheet.sampled_whole:
            return np.zeros(0, np.int8)
        taken += [i for order in orders for i in order.columns]
        collector = _Collector(sheet, chosen[0] if chosen else _outcome_column(sheet, taken))
        options = [
            _Filter(sheet, name, None)
            for i, name in enumerate(sheet.names)
            if key(name) in _OPTION_NAMES and i != collector.column and not filters
        ]

        for block in sheet.blocks():
            for option in options:
                option.matches(block)
                option.refuse_several()
            if filters:
                block = block.where(np.logical_and.reduce([f.matches(block) for f in filters]))
            collector.add(block)
            for order in orders:
                order.check(block)
        for each in filters:
            each.refuse_unmatched()
        if filters and not collector.rows:
            raise InputError(f"{sheet.name}: no row meets all the conditions of --where at once")
        return np.concatenate(collector.parts)


def _by_value(column: pa.Array, convert: Callable[[str], int]) -> NDArray[np.int8]:
    """Convert each distinct value once."""
    coded = column.dictionary_encode()
    converted = np.array([convert(text) for text in coded.dictionary.to_pylist()], np.int8)
    return converted[coded.indices.to_numpy()]


def _outcome_column(sheet: Sheet, taken: Collection[int]) -> int:
    """The one column that is mostly outcomes. A few bad values must not pass it over."""
    left, plausible = [], []
    for i, name in enumerate(sheet.names):
        values = [row[i] for row in sheet.layout.sample if row[i]]
        counter = len(values) > 2 and values[:3] in (["0", "1", "2"], ["1", "2", "3"])
        index = (counter and len(set(values)) == len(values)) or (
            sheet.layout.has_header and not name
        )
        if i in taken or (index and len(sheet.names) > 1) or not (values or name):
            continue
        left.append(i)
        outcomes = sum(outcome(value) is not None for value in values)
        unseen = not values and not sheet.sampled_whole
        if (
            2 * outcomes > len(values)
            or unseen
            or (key(name) in _OUTCOME_NAMES and (outcomes or not values))
        ):
            plausible.append(i)
    if len(plausible or left) == 1:
        return (plausible or left)[0]
    if plausible:
        raise InputError(
            f"{sheet.name} has {len(plausible)} columns that could hold the outcomes: "
            f"{sheet.labels(plausible)}; choose one with --column"
        )
    raise InputError(
        f"{sheet.name} has no column of outcomes ({ALLOWED}) among {sheet.labels()}; "
        "name it with --column, or use --totals for running counts"
    )


class _Collector:
    """The outcomes of one column. Blanks may come before and after them, but not among them."""

    def __init__(self, sheet: Sheet, column: int) -> None:
        self._sheet, self.column = sheet, column
        self.parts, self.rows = [np.zeros(0, np.int8)], 0
        self._gap: int | None = None  # the line of the first blank after an outcome

    def add(self, block: Block) -> None:
        text = block.columns[self.column]
        codes = _by_value(text, _code)
        self.rows += len(codes)
        filled = np.flatnonzero(codes != _BLANK)
        started = len(self.parts) > 1
        if self._gap is None and (started or len(filled)):
            first = 0 if started else filled[0]
            blanks = block.lines[first:][codes[first:] == _BLANK]
            self._gap = int(blanks[0]) if len(blanks) else None
        if len(filled) == 0:
            return
        for row in np.flatnonzero(codes == _WRONG)[:1]:
            value, reason = text[row].as_py(), f"is not an outcome ({ALLOWED})"
            so_far = sum(map(np.count_nonzero, self.parts)) + np.count_nonzero(codes == 1)
            if row == filled[-1] and _plain(value) == so_far:
                reason += "; it is the column's sum, so remove that totals row"
            raise self._sheet.fault(block.lines[row], self.column, value, reason)
        if self._gap is not None and self._gap < block.lines[filled[-1]]:
            reason = "among the outcomes cannot count as a failure; fill it in or remove the row"
            raise self._sheet.fault(self._gap, self.column, "", reason)
        self.parts.append(codes[filled])


def _code(text: str) -> int:
    value = outcome(text)
    return value if value is not None else _WRONG if text else _BLANK


def _plain(text: str) -> str | float:
    """A value apart from its letter case, or from how its number is written."""
    with contextlib.suppress(ValueError):
        if len(text) < 16 and np.isfinite(float(text)):  # longer ones are identifiers
            return float(text)
    return text.strip().casefold()


class _Filter:
    """One condition of --where. It remembers the values that it saw, to list them."""

    def __init__(self, sheet: Sheet, name: str, wanted: object) -> None:
        self._sheet, self.column = sheet, sheet.column(name)
        listed = [] if wanted is None else checks.several(name, wanted)
        self._missing = {_plain(str(value)): str(value) for value in listed}
        self._wanted = set(self._missing)
        self._seen: dict[str | float, str] = {}

    def matches(self, block: Block) -> np.ndarray:
        def match(text: str) -> bool:
            value = _plain(text)
            if text and len(self._seen) < _VALUES_LISTED:
                self._seen.setdefault(value, text)
            self._missing.pop(value, None)
            return value in self._wanted

        return _by_value(block.columns[self.column], match).view(bool)

    def refuse_unmatched(self) -> None:
        if self._missing:
            raise InputError(
                f"{self._sheet.name}: no row has {quoted(self._missing.values())} in column "
                f"{self._sheet.label(self.column)!r}; its values are {quoted(self._seen.values())}"
            )

    def refuse_several(self) -> None:
        if len(self._seen) > 1:
            name = self._sheet.label(self.column)
            raise InputError(
                f"{self._sheet.name} mixes the options {quoted(self._seen.values())} in column "
                f"{name!r}; choose the new one with --where, or repeat --where to pool them"
            )
