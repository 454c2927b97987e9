"""Reading a log of outcomes. docs/files.md says what is accepted and what is refused."""

import re
from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from asymptotic.errors import InputError
from asymptotic.files.layout import MISSING, key
from asymptotic.files.output import PathLike
from asymptotic.files.selection import Selection
from asymptotic.files.sheet import Block, Sheet, by_value, opened
from asymptotic.files.timestamps import order_checks
from asymptotic.rules.outcomes import ALLOWED, outcome

# These names tell the header from a title. They never choose between two columns of outcomes.
_OUTCOME_NAMES = {"outcome", "result", "success", "reward", "event", "defect"}
_OUTCOME_NAMES |= {"click", "clicked", "converted", "conversion"}
_NEARLY_AN_OUTCOME = re.compile(r"[0-9]|[ynft]|pass|fail|success|failure", re.IGNORECASE)
_BLANK, _WRONG = -1, -2


def read_outcomes(
    path: PathLike,
    column: str | int | None = None,
    where: Mapping[str, object] | None = None,
    time: str | None = None,
) -> NDArray[np.int8]:
    """The outcomes in a CSV file, or in standard input for "-", once all of it has been checked.

    `where` keeps the rows in which each named column has that value, or one of a list of them.
    `time` names the column that must be in order; by default all that hold times, or "none".
    """
    where, named = where or {}, None if column is None else str(column)
    with opened(path) as source:
        sheet = Sheet(source, {key(named)} if named else _OUTCOME_NAMES | set(map(key, where)))
        if not named and {"trials", "successes"} <= set(map(key, sheet.names)):
            raise InputError(f"{sheet.name} holds counts of trials; give it with --totals")
        selection = Selection(sheet, where)
        chosen = [sheet.column(named)] if named else []
        taken = chosen + selection.columns
        orders = order_checks(sheet, time, taken)
        if not sheet.layout.sample and sheet.sampled_whole:
            return np.zeros(0, np.int8)
        taken += [i for order in orders for i in order.columns]
        collector = _Collector(sheet, chosen[0] if chosen else _outcome_column(sheet, taken))
        for block in sheet.blocks():
            block = selection.of(block, [collector.column])
            collector.add(block)
            for order in orders:
                order.check(block)
        selection.refuse_unmatched()
        return np.concatenate(collector.parts)


def _outcome_column(sheet: Sheet, taken: Collection[int]) -> int:
    """The one column that could hold the outcomes. Bad or missing values must not pass it over."""
    left, likely, possible = [], [], []
    for i, name in enumerate(sheet.names):
        cells = [row[i] for row in sheet.layout.sample if row[i]]
        counter = len(cells) > 2 and cells[:3] in (["0", "1", "2"], ["1", "2", "3"])
        index = (counter and len(set(cells)) == len(cells)) or (
            sheet.layout.has_header and not name
        )
        if i in taken or (index and len(sheet.names) > 1) or not (cells or name):
            continue
        left.append(i)
        values = [cell for cell in cells if not MISSING.fullmatch(cell)]
        others = [value for value in values if outcome(value) is None]
        nearly = all(map(_NEARLY_AN_OUTCOME.fullmatch, others))
        known = key(name) in _OUTCOME_NAMES and (nearly or len(others) < len(values))
        if known or 2 * len(others) < len(values) or not (values or sheet.sampled_whole):
            likely.append(i)
        elif nearly and ("0" in values or not any(map(str.isdigit, values))):
            possible.append(i)  # still empty, or in another spelling, or small counts
    if not any(key(sheet.names[i]) in _OUTCOME_NAMES for i in likely):
        likely = sorted(likely + possible)
    if len(likely or left) == 1:
        return (likely or left)[0]
    if likely:
        raise InputError(
            f"{sheet.name} has {len(likely)} columns that could hold the outcomes: "
            f"{sheet.labels(likely)}; choose one with --column"
        )
    raise InputError(
        f"{sheet.name} has no column of outcomes ({ALLOWED}) among {sheet.labels()}; "
        "name it with --column, or use --totals for running counts"
    )


class _Collector:
    """The outcomes of one column. Blanks may come before and after them, but not among them."""

    def __init__(self, sheet: Sheet, column: int) -> None:
        self._sheet, self.column = sheet, column
        self.parts = [np.zeros(0, np.int8)]
        self._gap: int | None = None  # the line of the first blank after an outcome

    def add(self, block: Block) -> None:
        text = block.columns[self.column]
        codes = by_value(text, _code)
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
            if row == filled[-1] and value.removesuffix(".0") == str(so_far):
                reason += "; it is the column's sum, so remove that totals row"
            raise self._sheet.fault(block.lines[row], self.column, value, reason)
        if self._gap is not None and self._gap < block.lines[filled[-1]]:
            reason = "among the outcomes cannot count as a failure; fill it in or remove the row"
            raise self._sheet.fault(self._gap, self.column, "", reason)
        self.parts.append(codes[filled])


def _code(text: str) -> int:
    value = outcome(text)
    return value if value is not None else _WRONG if text else _BLANK
