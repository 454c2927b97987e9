"""Where the data are in a sheet that a person saved: the separator, the header and the width."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from asymptotic.data import words

_SEPARATORS = "\t;,| "  # a comma may be a decimal mark, and the last two may be part of a cell
_ROWS_ABOVE_DATA, _ROWS_COMPARED = 200, 20
_VALUE = re.compile(rf"[-+]?\.?\d[\d\s.,:/+\-TZe%]*|{words.MISSING.pattern}", re.IGNORECASE)

Rows = list[list[str]]
IsName = Callable[[str], object]  # whether a cell is a name that the reader expects in the header


class Layout(NamedTuple):
    separator: str
    names: list[str]  # "" for a column without one
    has_header: bool
    skip: int  # lines above the first row of data
    sample: Rows  # the first rows of data that are not blank, at the full width
    doubtful: bool  # the first row of data could just as well be a header


def find_layout(text: str, expected: IsName, header: bool | None) -> Layout:
    """Read the start of a sheet. `header` says whether it has one, where that is known."""
    for separator in [*_SEPARATORS, ","]:  # if none splits the rows, there is one column
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        numbered = [([cell.strip() for cell in row], reader.line_num) for row in reader]
        rows = [row for row, _ in numbered]
        place = None if header is False else _find_header(rows, expected)
        if header and place is None:
            place = next(i for i, row in enumerate(rows) if row)
        if _splits(rows[place or 0 :], separator, place is not None):
            break

    data = [row for row in rows[0 if place is None else place + 1 :] if any(row)]
    names = [] if place is None else _names(rows[place], data, expected)
    width = len(names) or max(map(len, data), default=1)
    return Layout(
        separator=separator,
        names=[re.sub(r"^Unnamed: \d+$|^__index_level_\d+__$", "", x) for x in names]
        or [""] * width,
        has_header=bool(names),
        skip=0 if place is None else numbered[place][1],
        sample=[(row + [""] * width)[:width] for row in data],
        doubtful=header is None and place is None and bool(data) and _could_be_names(data[0]),
    )


def _splits(rows: Rows, separator: str, has_header: bool) -> bool:
    """A separator must split most rows, or the header and some, since columns may end early."""
    filled = [row for row in rows if any(row)]
    if separator == " " and has_header and len(filled[0]) > 1:  # a name may hold spaces
        filled = filled[1:]
    split = sum(len(row) > 1 for row in filled)
    return 2 * split > len(filled) or (split > 1 and len(filled[0]) > 1)


def _names(row: list[str], data: Rows, expected: IsName) -> list[str]:
    """The names of all the columns, or none if the row is too short to be more than a title."""
    widths = Counter(max(i for i, cell in enumerate(cells) if cell) + 1 for cells in data)
    missing = widths.most_common(1)[0][0] - len(row) if data else 0
    if missing == 1 and (len(row) > 1 or expected(row[0])):
        # R leaves out the name of its index. Without an index, the data are too wide.
        return ["", *row] if _is_index([cells[0] for cells in data]) else row
    return row if missing <= 0 else []


def _is_index(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) > 2 and all(map(str.isdigit, cells))


def _could_be_names(row: list[str]) -> bool:
    """pandas numbers the columns that have no names, and y is a common name for an outcome."""
    return row in (["y"], ["Y"], [str(i) for i in range(len(row))])


def _find_header(rows: Rows, expected: IsName) -> int | None:
    """The best row of words above the first row that is surely data."""
    rows = rows[:_ROWS_ABOVE_DATA]
    ranks, paragraph, data_seen = {}, 0, False
    for i, row in enumerate(rows):
        cells = [cell for cell in row if cell]
        if not cells:
            paragraph += 1
            continue
        below = [later for later in rows[i + 1 : i + _ROWS_COMPARED] if any(later)]
        known, is_data = any(map(expected, cells)), _is_data(row, below)
        if data_seen:  # a title such as "Experiment,1" only looked like data
            if known and len(cells) > 1 and not any(rows[i - 1]) and not is_data:
                return i
        elif _numbered_by_pandas(row, below):
            return i
        elif is_data:
            data_seen = True
        elif known or not any(map(_VALUE.fullmatch, cells)):
            # Of two alike the first is the header, unless it is a lone cell that reads as a title.
            is_title = len(cells) == 1 and " " in cells[0]
            ranks[i] = known, len(cells), paragraph, not is_title, i if is_title else -i
    return max(ranks, key=ranks.__getitem__, default=None)


def _is_data(row: list[str], below: Rows) -> bool:
    """Whether it has only numbers, or an outcome. A word such as Yes above 1s and 0s is a name."""
    cells = [cell for cell in row if cell]
    if len(cells) > 1 and all(map(_VALUE.fullmatch, cells)):
        return True
    has_id = any(words.IDENTIFIER.fullmatch(words.key(cell)) for cell in cells if len(cell) > 1)
    for i, cell in enumerate(row):
        if words.outcome(cell) is None:
            continue
        column = _column(below, i)
        like_the_rest = any(words.spelled_alike(cell, x) for x in column)
        if not cell.isalpha() or like_the_rest or not (column or (has_id and len(cells) > 1)):
            return True
    return False


def _numbered_by_pandas(row: list[str], below: Rows) -> bool:
    """Whether it reads 0, 1, … above an index, or above cells that are not written like it."""
    if row[0] == "":
        indexed = bool(below) and all(cells[0].isdigit() for cells in below)
        return indexed and _could_be_names(row[1:])
    if not (row[0] == "0" and _could_be_names(row)):
        return False
    columns = [_column(below, i) for i in range(len(row))]
    return any(column and not any(map(str.isdigit, column)) for column in columns)


def _column(rows: Rows, i: int) -> list[str]:
    return [row[i] for row in rows if i < len(row) and row[i]]
