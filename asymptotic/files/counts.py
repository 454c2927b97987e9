"""Reading files of whole numbers: stopping tables and running totals."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from asymptotic.base import Ints
from asymptotic.errors import InputError
from asymptotic.files.design import parse_design
from asymptotic.files.layout import key
from asymptotic.files.output import PathLike
from asymptotic.files.records import check_size
from asymptotic.files.selection import Selection
from asymptotic.files.sheet import Block, Sheet, Source, is_blank, opened
from asymptotic.files.timestamps import OrderCheck, order_checks
from asymptotic.game.design import Design
from asymptotic.rules.outcomes import fault_in_totals
from asymptotic.rules.table import StoppingTable

MAX_ROWS = 2 * 10**6
_TRIALS = {"trials", "n", "visitors", "impressions"}
_SUCCESSES = {"successes", "events", "k", "conversions", "clicks"}
_RUNNING = re.compile(r"^(cumulative|running|total|cum)_|_(cumulative|total|so_far)$")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'\s])\d{3}(?:\1\d{3})*")


def read_table(path: PathLike) -> StoppingTable:
    """A CSV file with the columns trials and min_successes, or trials and max_events."""
    with opened(path) as source:
        return _table(source)


def read_rule(path: PathLike) -> Design | StoppingTable:
    """A saved design or a table, whichever the file holds."""
    with opened(path) as source:
        start = source.file.read(64).lstrip(b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n")
        source.file.seek(0)
        if start.startswith(b"{") or source.name.lower().endswith(".json"):
            check_size(source.name, os.fstat(source.file.fileno()).st_size)
            return parse_design(source.file.read(), source.name)
        return _table(source)


def _table(source: Source) -> StoppingTable:
    thresholds = ("min_successes", "max_events")
    sheet = Sheet(source, {"trials", *thresholds})
    wanted = "trials and min_successes, or trials and max_events if lower is better"
    columns = _two_columns(sheet, {"trials"}, thresholds, wanted)
    rows, _ = _read(sheet, sheet.blocks(), columns, [])
    if not sheet.layout.has_header and len(rows) > 1 and rows[0].tolist() == [0, 1]:
        raise InputError(f"{sheet.name} starts with 0, 1, as pandas numbers columns; name {wanted}")
    try:
        return StoppingTable(rows, key(sheet.names[columns[1]]) == "max_events")
    except InputError as error:
        raise InputError(f"{sheet.name}: {error}") from None


def read_totals(
    path: PathLike,
    columns: Sequence[str] | None = None,
    where: Mapping[str, object] | None = None,
    time: str | None = None,
) -> Ints:
    """Rows of running (trials, successes), from the two `columns` if they have unusual names.
    `where` and `time` are as in `read_outcomes`."""
    if columns is not None and len(columns) != 2:
        raise InputError(f"name two columns, trials and then successes, not {list(columns)}")
    with opened(path) as source:
        sheet = Sheet(source, set(map(key, columns)) if columns else _TRIALS | _SUCCESSES)
        selection = Selection(sheet, where or {})
        taken = selection.columns + [sheet.column(name) for name in columns or ()]
        orders = order_checks(sheet, time, taken)
        if columns:
            places = [sheet.column(name) for name in columns]
        else:
            wanted = "trials and successes (or events); name others with --columns TRIALS,SUCCESSES"
            times = [i for order in orders for i in order.columns]
            places = _two_columns(sheet, _TRIALS, _SUCCESSES, wanted, times)
        blocks = (selection.of(block, places) for block in sheet.blocks())
        rows, lines = _read(sheet, blocks, places, orders)
        selection.refuse_unmatched()
    if len(rows) > 3 and rows[-2, 0] < rows[-1, 0] and (rows[-1] == rows[:-1].sum(axis=0)).all():
        raise InputError(
            f"{sheet.name}, line {lines[-1]} sums the rows above; remove that totals row"
        )
    if fault := fault_in_totals(*rows.T.astype(float)):
        place = f"line {lines[fault[0]]}, columns {sheet.labels(places)}"
        raise InputError(f"{sheet.name}, {place}: {fault[1]}")
    return rows


def _two_columns(
    sheet: Sheet,
    first: Collection[str],
    second: Collection[str],
    wanted: str,
    times: Collection[int] = (),
) -> list[int]:
    """The one column with each kind of name, or without a header the only two that there are."""
    if not sheet.layout.has_header:
        used = [i for i in range(len(sheet.names)) if any(row[i] for row in sheet.layout.sample)]
        if len(counts := [i for i in used if i not in times]) == 2:
            return counts
    keys = [_RUNNING.sub("", key(name)) for name in sheet.names]
    found = [[i for i, name in enumerate(keys) if name in kind] for kind in (first, second)]
    if [len(places) for places in found] != [1, 1]:
        raise InputError(
            f"{sheet.name} has the columns {sheet.labels()}; it needs one each of {wanted}"
        )
    return [places[0] for places in found]


def _read(
    sheet: Sheet, blocks: Iterable[Block], columns: Sequence[int], orders: Sequence[OrderCheck]
) -> tuple[Ints, Ints]:
    """The rows and their lines. Rows with neither count may come before and after them."""
    cells: list[tuple[int, str, str]] = []
    for block in blocks:
        texts = [block.columns[i] for i in columns]
        cells += zip(block.lines.tolist(), *(text.to_pylist() for text in texts), strict=True)
        if len(cells) > MAX_ROWS:
            raise InputError(f"{sheet.name} has more than the limit of {MAX_ROWS:,} rows of counts")
        for order in orders:
            order.check(block.where(~(is_blank(texts[0]) & is_blank(texts[1]))))
    filled = [i for i, (_, a, b) in enumerate(cells) if a or b]
    rows = [
        (line, _count(sheet, line, columns[0], a), _count(sheet, line, columns[1], b))
        for line, a, b in (cells[filled[0] : filled[-1] + 1] if filled else [])
    ]
    found = np.array(rows, np.int64).reshape(-1, 3)
    return found[:, 1:], found[:, 0]


def _count(sheet: Sheet, line: int, column: int, text: str) -> int:
    digits = text
    if not text.isdigit() and (grouped := _GROUPED.fullmatch(text)):
        # A count is whole, so the mark groups thousands, unless all that follows it is 000.
        mark = grouped[1]
        decimal = mark == "." or (mark == "," and sheet.layout.separator == ";")
        if decimal and text.partition(mark)[2] == "000":
            raise sheet.fault(line, column, text, "could be read two ways; write plain digits")
        if not (mark == "." and sheet.layout.separator == ","):
            digits = text.replace(mark, "")
    try:
        value = float(digits.replace(",", ".").replace("−", "-"))
    except ValueError:
        value = np.nan
    if not (value.is_integer() and abs(value) < 2**53):
        raise sheet.fault(line, column, text, "is not a whole number")
    return int(value)
