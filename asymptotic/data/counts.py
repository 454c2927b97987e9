"""Reading counts of trials and successes: running totals, or each period's own."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from asymptotic.core.errors import InputError
from asymptotic.core.types import Ints
from asymptotic.data import words
from asymptotic.data.blocks import Block
from asymptotic.data.outcomes import fault_in_totals
from asymptotic.data.rows import ReadArray, Rows, filled_stretch
from asymptotic.data.sheet import Sheet
from asymptotic.data.sources import Tabular, opened

MAX_ROWS = 2 * 10**6
NO_COUNT = np.iinfo(np.int64).min  # stands for a blank cell
TRIALS = {"trials", "n", "visitors", "impressions", "users", "patients", "inspected"}
SUCCESSES = {"successes", "events", "k", "conversions", "clicks", "defects", "responses"}
_RUNNING = r"cumulative|running|cum|so_far|to_date"
_QUALIFIER = re.compile(rf"^({_RUNNING}|total|daily)_|_({_RUNNING}|total)$")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'\s])\d{3}(?:\1\d{3})*")
_EVEN = 2 / 3  # running totals grow by at least this share of their first row, a row
_MOST_GROWTH = 2  # of two rows; more may be a short first period and then a whole one
_LONG_RUN = 6  # rows; the counts of separate periods do not keep rising for this long
_LEVELLING = 1 / 3  # of the first step; with smaller ones after it, the first row may be half a day
_NEARLY = 0.25  # relative; rows whose steps from 0 all differ by less are surely running totals


def read_totals(
    path: Tabular,
    columns: Sequence[str] | None = None,
    where: Mapping[str, object] | None = None,
    time: str | None = None,
    *,
    per_period: bool = False,
    running: bool = False,
    looks: Collection[int] = (),
    all_rows: bool = False,
    sheet: str | None = None,
) -> ReadArray:
    """Rows of running (trials, successes), oldest first; `.read` says what was taken.

    With `per_period` each row of the file counts its own period, and they are added up.
    Otherwise the rows must plainly be running totals (named so, evenly growing, or at the planned
    `looks`) or be declared `running`. `columns` names the two; the rest is as in `read_outcomes`.
    """
    if columns is not None and (isinstance(columns, str) or len(columns) != 2):
        raise InputError(f"`columns` must be two names, trials and then successes, not {columns}")

    def expected(name: str) -> bool:
        is_given = not name.isdigit() and any(words.same_name(name, str(x)) for x in columns or ())
        return is_given or bare(name) in TRIALS | SUCCESSES

    with opened(path, sheet) as source:
        table = Sheet(source, expected)
        rows = Rows(table, where, time, [table.column(name) for name in columns or ()])
        places = [table.column(name) for name in columns] if columns else _count_columns(rows)
        blocks = rows.watch(places, [] if all_rows else rows.unexplained)
        counts, lines = whole_numbers(table, blocks, places)
        order = rows.order(row_is_a_trial=False)
    counts, lines = counts[order.rows], lines[order.rows]
    stretch, _ = filled_stretch((counts != NO_COUNT).any(axis=1))
    pending, counts, lines = len(counts) - len(counts[stretch]), counts[stretch], lines[stretch]
    refuse_blanks(table, counts, lines, places)
    if len(counts) == 0 and pending:
        raise InputError(f"{table.name}: none of its {pending:,} rows has counts yet")

    running = running or named_running(table, places)
    if per_period:
        if running:
            raise InputError(
                f"{table.name}: {table.labels(places)} are running totals, not `per_period`"
            )
        totals = _added_up(table, counts, lines, dated=bool(rows.timeline.places))
        if _are_multiples(counts):
            raise InputError(
                f"{table.name}: the trials {', '.join(map(str, counts[:4, 0]))} grow like running "
                "totals; give the file as `totals`, after adding up its rows if they are not"
            )
    else:
        totals = counts
    if fault := fault_in_totals(*totals.T.astype(float)):
        place = f"{table.name}, line {lines[fault[0]]}, columns {table.labels(places)}"
        hint = "" if per_period else "; give each period's own counts as `per_period`"
        raise InputError(f"{place}: {fault[1]}{hint}")
    if not (per_period or running or are_running(counts[:, 0], looks)):
        raise InputError(
            f"{table.name}: the trials {', '.join(map(str, counts[:4, 0]))} could be running "
            "totals or each period's own; give the file as `per_period`, or add `running`"
        )
    return ReadArray.of(totals, rows.reading(order, len(totals), pending))


def bare(name: str) -> str:
    """A column's key without words such as cumulative."""
    return _QUALIFIER.sub("", words.key(name))


def named_running(sheet: Sheet, places: Iterable[int]) -> bool:
    return any(re.search(rf"(^|_)({_RUNNING})(_|$)", sheet.keys[i]) for i in places)


def are_running(trials: Ints, looks: Collection[int] = ()) -> bool:
    """Whether counts of trials that never fall could not just as well be each period's own."""
    trials = trials[trials > 0]
    distinct = np.unique(trials)
    if len(trials) < 2 or (len(distinct) == len(trials) and set(trials.tolist()) <= set(looks)):
        return True
    if len(distinct) < 2:
        return False
    growth = np.diff(distinct) / distinct[0]
    if len(growth) == 1:
        return bool(_EVEN <= growth[0] <= _MOST_GROWTH)
    if growth[1:].mean() < _LEVELLING * growth[0]:
        return False
    return bool(growth.mean() >= _EVEN and (growth[0] >= _EVEN or len(distinct) >= _LONG_RUN))


def _are_multiples(counts: Ints) -> bool:
    """Whether four or more rows grow as 1, 2, 3, 4, which the counts of separate periods do not."""
    if len(counts) < 4 or fault_in_totals(*counts.T.astype(float)):
        return False
    steps = np.diff(counts[:, 0], prepend=0)
    return bool((abs(steps - steps.mean()) < _NEARLY * steps.mean()).all())


def _count_columns(rows: Rows) -> list[int]:
    """The one column with each kind of name, or without a header the only two that there are."""
    sheet = rows.sheet
    if not sheet.layout.has_header:
        found = [[i] for i in rows.unexplained if sheet.values(i)]
    else:
        names = [bare(name) for name in sheet.names]
        found = [[i for i, x in enumerate(names) if x in kind] for kind in (TRIALS, SUCCESSES)]
    if [len(places) for places in found] != [1, 1]:
        raise InputError(
            f"{sheet.name} has the columns {sheet.labels()}; it needs one each of trials and "
            "successes (or events), or name those two with `columns`",
            choices={"columns": sheet.listed()},
        )
    return [places[0] for places in found]


def _added_up(sheet: Sheet, counts: Ints, lines: Ints, dated: bool) -> Ints:
    impossible = np.flatnonzero((counts[:, 1] < 0) | (counts[:, 1] > counts[:, 0]))
    if len(impossible):
        (trials, successes), line = counts[impossible[0]], lines[impossible[0]]
        raise InputError(f"{sheet.name}, line {line}: {successes} of {trials} trials is impossible")
    if len(counts) > 2 and not dated and (counts[-1] == counts[:-1].sum(axis=0)).all():
        raise InputError(
            f"{sheet.name}, line {lines[-1]} sums the rows above; remove that totals row, or add "
            "a column of dates if it is a period like the others"
        )
    return counts.cumsum(axis=0)


def whole_numbers(
    sheet: Sheet, blocks: Iterable[Block], places: Sequence[int]
) -> tuple[Ints, Ints]:
    """Those columns side by side, with `NO_COUNT` for a blank, and the rows' lines."""
    rows: list[list[int]] = []
    for block in blocks:
        if len(rows) + len(block.lines) > MAX_ROWS:
            raise InputError(f"{sheet.name} has more than the limit of {MAX_ROWS:,} rows of counts")
        cells = zip(*(block.columns[i].to_pylist() for i in places), strict=True)
        rows += (
            [line, *(_count(sheet, line, i, x) for i, x in zip(places, row, strict=True))]
            for line, row in zip(block.lines.tolist(), cells, strict=True)
        )
    found = np.array(rows, np.int64).reshape(-1, len(places) + 1)
    return found[:, 1:], found[:, 0]


def refuse_blanks(sheet: Sheet, counts: Ints, lines: Ints, places: Sequence[int]) -> None:
    blanks = np.argwhere(counts == NO_COUNT)
    if len(blanks):
        raise sheet.fault(lines[blanks[0, 0]], places[blanks[0, 1]], "", "is not a whole number")


def _count(sheet: Sheet, line: int, column: int, text: str) -> int:
    if not text:
        return NO_COUNT
    digits = text
    if not text.isdigit() and (grouped := _GROUPED.fullmatch(text)):
        # A count is whole, so the mark groups thousands, unless all that follows it is 000.
        mark = grouped[1]
        decimal = mark == "." or (mark == "," and sheet.layout.separator == ";")
        if decimal and text.partition(mark)[2] == "000":
            raise sheet.fault(line, column, text, "could be read two ways; write plain digits")
        if not (mark == "." and sheet.layout.separator == ","):
            digits = text.replace(mark, "")
    value = words.number(digits)
    if value is None or not (value.is_integer() and abs(value) < 2**53):
        raise sheet.fault(line, column, text, "is not a whole number")
    return int(value)
