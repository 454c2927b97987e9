"""Reading a log of outcomes. docs/files.md says what is accepted and what is refused."""

import itertools
from collections.abc import Mapping

import numpy as np

from asymptotic.core.errors import InputError
from asymptotic.data import words
from asymptotic.data.blocks import Block, by_value
from asymptotic.data.rows import ReadArray, Rows, filled_stretch
from asymptotic.data.sheet import Sheet
from asymptotic.data.sources import Tabular, opened

_BLANK, _WRONG = -1, -2


def read_outcomes(
    path: Tabular,
    column: str | int | None = None,
    where: Mapping[str, object] | None = None,
    time: str | None = None,
    *,
    all_rows: bool = False,
    header: bool | None = None,
    sheet: str | None = None,
) -> ReadArray:
    """The outcomes in a file or a data frame, oldest first; `.read` says what was taken.

    `where` keeps the rows in which each named column has that value, or one of a list of them.
    `all_rows` says that no other column labels options. `time` names the column that gives the
    order, or is "none". `header` says whether there is one, and `sheet` names a workbook's.
    """
    given = [str(name) for name in [column, time, *(where or {})] if name is not None]

    def expected(name: str) -> bool:
        is_given = not name.isdigit() and any(words.same_name(name, x) for x in given)
        return is_given or bool(words.OUTCOME.fullmatch(words.key(name)))

    with opened(path, sheet) as source:
        table = Sheet(source, expected, True if column in (0, "0") else header)
        rows = Rows(table, where, time, [] if column is None else [table.column(column)])
        place = _outcome_column(rows) if column is None else table.column(column)
        blocks = rows.watch([place], [] if all_rows else _other_columns(rows, place))
        parts = [np.zeros(0, np.int8)]
        for block in blocks:
            parts.append(_codes(table, block, place, parts))
        order = rows.order(row_is_a_trial=True)
        codes = np.concatenate(parts)[order.rows]
        stretch, gap = filled_stretch(codes != _BLANK)
        if gap is not None:
            line = np.concatenate([block.lines for block in rows.again()])[order.rows][gap]
            reason = "among the outcomes cannot count as a failure; fill it in or remove the row"
            raise table.fault(line, place, "", reason)

    outcomes = codes[stretch]
    pending = 0 if len(table.names) == 1 else len(codes) - len(outcomes)
    if len(outcomes) == 0:
        _refuse_unless_new(table, place, pending)
    return ReadArray.of(outcomes, rows.reading(order, len(outcomes), pending))


def _outcome_column(rows: Rows) -> int:
    """The one whose name says so, or else the only one that could hold any kind of outcome."""
    sheet = rows.sheet
    if "trials" in sheet.keys:
        raise InputError(
            f"{sheet.name} holds counts of trials; give it as `totals` or as `per_period`"
        )
    named = [i for i in rows.unexplained if words.OUTCOME.fullmatch(sheet.keys[i])]
    possible = named or [i for i in rows.unexplained if not _only_identifies(sheet, i)]
    possible = possible or [i for i in rows.unexplained if sheet.values(i)]
    if len(possible) == 1 or not sheet.layout.sample:
        return possible[0] if possible else 0
    if possible:
        raise InputError(
            f"{sheet.name} has {len(possible)} columns that could hold the outcomes: "
            f"{sheet.labels(possible)}; choose one with `column`, or give a file of counts as "
            "`totals` or `per_period`",
            choices={"column": sheet.listed(possible)},
        )
    raise InputError(
        f"{sheet.name} has no column of outcomes ({words.OUTCOMES}) among {sheet.labels()}; "
        "name it with `column`",
        choices={"column": sheet.listed()},
    )


def _only_identifies(sheet: Sheet, place: int) -> bool:
    """Whether a column is surely an index, a name for each row, a note, or nothing at all."""
    name, values = sheet.keys[place], sheet.values(place)
    if not name and (sheet.layout.has_header or not values):
        return True
    if values and all(words.outcome(x) is not None for x in values):
        return bool(words.IDENTIFIER.fullmatch(name)) and len(set(values)) == len(values)
    if words.IDENTIFIER.fullmatch(name) or name in ("name", "note", "notes", "comment", "comments"):
        return True
    if len(values) < 3 or len(set(values)) < len(values):
        return False
    if all(map(str.isdecimal, values)):
        return all(int(b) - int(a) == 1 for a, b in itertools.pairwise(values))
    return all(words.number(x) is None and words.outcome(x) is None for x in values)


def _other_columns(rows: Rows, place: int) -> list[int]:
    """Those that are not further outcomes: of another kind, or of another option."""
    sheet = rows.sheet

    def holds_outcomes(i: int) -> bool:
        name = sheet.keys[i]
        by_option = words.ONE_OPTION.fullmatch(name) and words.ONE_OPTION.fullmatch(
            sheet.keys[place]
        )
        named = by_option or words.OUTCOME.fullmatch(name) or name in ("yes", "no")
        return bool(named) and all(words.outcome(x) is not None for x in set(sheet.values(i)))

    return [i for i in rows.unexplained if not holds_outcomes(i)]


def _codes(sheet: Sheet, block: Block, place: int, earlier: list[np.ndarray]) -> np.ndarray:
    text = block.columns[place]
    codes = by_value(text, _code, np.int8)
    if (codes == _WRONG).any():
        row = int(np.argmax(codes == _WRONG))
        value, reason = text[row].as_py(), f"is not an outcome ({words.OUTCOMES})"
        ones = sum(np.count_nonzero(part == 1) for part in [*earlier, codes])
        if words.number(value) == ones and (codes[row + 1 :] == _BLANK).all():
            reason += "; it is the column's sum, so remove that totals row"
        elif value.isdecimal():
            reason += "; give a file of counts as `totals` or `per_period`"
        raise sheet.fault(block.lines[row], place, value, reason)
    return codes


def _code(text: str) -> int:
    if not text:
        return _BLANK
    value = words.outcome(text)
    return _WRONG if value is None else value


def _refuse_unless_new(sheet: Sheet, place: int, pending: int) -> None:
    """No trials at all is a true answer only for a log that has nothing but its header."""
    if pending:
        raise InputError(
            f"{sheet.name}: none of its {pending:,} rows has an outcome yet in column "
            f"{sheet.label(place)!r}"
        )
    if not any(map(words.OUTCOME.fullmatch, sheet.keys)) and not (
        sheet.layout.skip == 1 and all(map(str.isidentifier, sheet.keys))
    ):
        raise InputError(
            f"{sheet.name} has no outcomes below {sheet.labels()}; separate its cells with commas, "
            f"semicolons or tabs, and write outcomes as {words.OUTCOMES}"
        )
