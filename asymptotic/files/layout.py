"""Where the data are in a sheet that a person saved: the separator, the header and the width."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from asymptotic.rules.outcomes import outcome

_SEPARATORS = "\t;,"  # a comma last, since it may be a decimal mark
_ROWS_ABOVE_DATA = 200
MISSING = re.compile(r"na|nan|n/a|#n/a|null|none|-|\?", re.IGNORECASE)
_VALUE = re.compile(rf"[-+]?\.?\d[\d\s.,:/+\-TZe%]*|{MISSING.pattern}", re.IGNORECASE)


class Layout(NamedTuple):
    separator: str
    names: list[str]  # "" for a column without one
    has_header: bool
    skip: int  # lines above the first row of data
    sample: list[list[str]]  # the first rows of data that are not blank, at the full width


def key(name: str) -> str:
    """A column's name, whatever its letter case and word separators."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def find_layout(text: str, expected: Collection[str]) -> Layout:
    """Read the start of a sheet. A row with one of the `expected` keys is surely the header."""
    for separator in [*_SEPARATORS, ","]:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        numbered = [([cell.strip() for cell in row], reader.line_num) for row in reader]
        rows = [row for row, _ in numbered]
        header = _header(rows, expected)
        body = [row for row in rows[header or 0 :] if any(row)]
        # The separator must split most rows, or the header and some, since columns may end early.
        split = sum(len(row) > 1 for row in body)
        if 2 * split > len(body) or (split > 1 and len(body[0]) > 1):
            break

    data = body if header is None else body[1:]
    usual = Counter(map(_filled_width, data)).most_common(1)[0][0] if data else 0
    names = [] if header is None else rows[header]
    if len(names) == usual - 1 > 1 or (len(names) == 1 == usual - 1 and key(names[0]) in expected):
        # R leaves out the name of its index; without an index the row is simply too wide.
        names = ["", *names] if _is_index([row[0] for row in data]) else names
    elif len(names) < usual:
        names = []  # a title, not a header
    width = len(names) or max(map(len, data), default=1)
    sample = [(row + [""] * width)[:width] for row in data]
    skip = 0 if header is None else numbered[header][1]
    named = ["" if re.fullmatch(r"Unnamed: \d+", name) else name for name in names]
    return Layout(separator, named or [""] * width, bool(names), skip, sample)


def _filled_width(row: list[str]) -> int:
    return max(i for i, cell in enumerate(row) if cell) + 1


def _is_index(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) > 2 and all(map(str.isdigit, cells))


def _header(rows: list[list[str]], expected: Collection[str]) -> int | None:
    """The best row of words above the first row that is surely data."""
    rows = rows[:_ROWS_ABOVE_DATA]
    best, best_rank, block, data_seen = None, (False, 0, 0, False, 0), 0, False
    for i, row in enumerate(rows):
        cells = [cell for cell in row if cell]
        values = [cell for cell in cells if _VALUE.fullmatch(cell)]
        known = any(key(cell) in expected for cell in cells)
        block += not cells
        if not data_seen and _heads_an_index(row, values, rows[i + 1 :]):
            return i
        if data_seen:  # a title such as "Experiment,1" only looked like data
            if known and len(cells) > 1 and not any(rows[i - 1]) and not _has_data(cells, values):
                return i
            continue
        data_seen = _has_data(cells, values)
        # Of two alike the first is the header, unless it is a lone cell that reads like a title.
        name = len(cells) > 1 or " " not in "".join(cells)
        rank = known, len(cells), block, name, -i if name else i
        if cells and not data_seen and (known or not values) and rank > best_rank:
            best, best_rank = i, rank
    return best


def _heads_an_index(row: list[str], values: list[str], below: list[list[str]]) -> bool:
    """Two headers look like data: "No" above row numbers, and pandas's for unnamed columns."""
    if len(row) < 2:
        return False
    by_pandas = row == ["", *map(str, range(len(row) - 1))]
    alike = by_pandas or (row[0].lower() == "no" and not values)
    return alike and _is_index([later[0] for later in below if any(later)])


def _has_data(cells: list[str], values: list[str]) -> bool:
    return any(outcome(cell) is not None for cell in cells) or 1 < len(values) == len(cells)
