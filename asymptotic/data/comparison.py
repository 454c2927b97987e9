"""Reading a test of two options, from a log or from counts, as sums by time and option."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow as pa

from asymptotic.core.errors import InputError
from asymptotic.core.types import Floats, Ints
from asymptotic.data import comparison_columns as find
from asymptotic.data import counts, periods, words
from asymptotic.data.amounts import Amounts
from asymptotic.data.arms import NEW, ArmColumn, Arms, possible_arms
from asymptotic.data.blocks import Block, by_value, is_blank
from asymptotic.data.order import Found
from asymptotic.data.rows import Reading
from asymptotic.data.selection import Selection, conditions, plain
from asymptotic.data.sheet import TOTAL, Sheet
from asymptotic.data.sources import Tabular, opened
from asymptotic.data.words import quoted

# The last axis of the sums. Of the rows, some have trials but no outcome, and some are filled in.
TRIALS, SUM, SQUARES, ROWS, BLANKS, FILLED = FIGURES = range(6)
_MOST_TIMES = 200_000  # distinct ones, which a log has by the hour
_NO_SEGMENT = re.compile(r"(experiment|test|metric|goal|export(ed)?|snapshot)(_id|_name|_key|_at)?")
_INDEX = ("", "id", "index", "row")

Form = Literal["log", "per_period", "totals"]


@dataclass(frozen=True)
class Request:
    """What the plan expects, and then the arguments of `monitor` that choose the data."""

    form: Form
    is_rate: bool
    lower_is_better: bool
    may_be_new_only: bool
    arms: object = None
    column: str | int | None = None
    columns: Sequence[str] | None = None
    where: Mapping[str, object] | None = None
    time: str | None = None
    start: object = None
    period_length: str | None = None
    all_rows: bool = False
    running: bool = False
    header: bool | None = None
    sheet: str | None = None


@dataclass(frozen=True, eq=False)
class Comparison:
    """`sums[time, option]` for each distinct time from the start on, oldest first."""

    sums: Floats = field(repr=False)
    placed: periods.Placed = field(repr=False)
    arms: tuple[str, ...] = ()
    read: Reading | None = None
    early_rows: int = 0  # from before the start
    named_running: bool = False


def read_comparison(data: Tabular, request: Request) -> Comparison:
    columns, arms = request.columns, Arms.of(request.arms)
    if columns is not None and (isinstance(columns, str) or len(columns) not in (2, 4)):
        raise InputError(
            "`columns` must name the trials and their total, or those two for the old option and "
            f"then for the new, not {columns}"
        )
    given = [arms.column, request.column, request.time, *(columns or ()), *(request.where or {})]

    def expected(name: str) -> bool:
        is_given = not name.isdigit() and any(words.same_name(name, str(x)) for x in given if x)
        return is_given or find.is_usual(name)

    with opened(data, request.sheet) as source:
        return _Reader(Sheet(source, expected, request.header), request, arms).read()


class _Reader:
    def __init__(self, sheet: Sheet, request: Request, arms: Arms) -> None:
        self.sheet, self.request, self.is_log = sheet, request, request.form == "log"
        self.selection = Selection(sheet, request.where)
        self._find_columns(arms)
        taken = [*self.measured, *([self.arm.place] if self.arm else [])]
        self.time = find.period_column(sheet, request.time, taken, self.is_log)
        if self.time is None and (self.is_log or self.arm) and sheet.layout.sample:
            raise InputError(
                f"{sheet.name} has no dates or periods among {sheet.labels()}; name their column "
                "with `time`",
                choices={"time": sheet.listed()},
            )
        self.used = taken if self.time is None else [*taken, self.time]
        self.others = [i for i in range(len(sheet.names)) if i not in self.used]
        if not (self.arm or self.wide or request.all_rows):
            self.selection.suspect(self.others)
        if not (self.is_log or request.is_rate or request.columns):
            unused = [i for i in self.others if i not in self.selection.wanted]
            unused = [i for i in unused if sheet.keys[i] not in _INDEX]
            find.check_no_other_metric(sheet, self.measured[1::2], unused)

        self.amounts = {i: Amounts(sheet, i) for i in self.measured}
        self.sums: dict[str, Floats] = {}  # by time, in the order of the file
        self.segments: dict[int, dict[str, str]] = {
            i: {}
            for i in self.others
            if i not in self.selection.wanted
            and (not self.is_log or _NO_SEGMENT.fullmatch(sheet.keys[i]))
        }
        self.lines: dict[tuple[object, ...], int] = {}  # of each row of counts
        self.rows = 0

    def _find_columns(self, arms: Arms) -> None:
        sheet, request = self.sheet, self.request
        self.wide = {}
        is_long = any(words.same_name(name, arms.column or "") for name in sheet.keys if name)
        if not (self.is_log or is_long):
            self.wide = find.wide_columns(sheet, request.columns, arms, request.is_rate)
        place = None if self.wide else arms.find_column(sheet)
        self.arm = None if place is None else ArmColumn(sheet, place, arms)
        if not (self.wide or self.arm or (request.may_be_new_only and not arms.labels)):
            uncounted = [i for i, name in enumerate(sheet.names) if not find.is_usual(name)]
            raise InputError(
                f"{sheet.name} has the columns {sheet.labels()}; say which tells the options apart "
                "with `arms`, as in variant=control,new",
                choices={"arms": possible_arms(sheet, uncounted)},
            )
        if self.is_log:
            self.measured = [find.outcome_column(sheet, request.column, request.is_rate)]
        elif self.wide:
            self.measured = [place for pair in self.wide.values() for place in pair]
        else:
            self.measured = [*find.long_columns(sheet, request.columns, request.is_rate)]
        outcomes = {label: pair[1] for label, pair in self.wide.items()} or {"": self.measured[-1]}
        for label, place in outcomes.items():
            find.check_meaning(sheet, place, label, request.lower_is_better, not self.is_log)

    def read(self) -> Comparison:
        wanted = [*self.used, *self.selection.places, *self.segments]
        for whole in self.sheet.blocks(wanted):
            self.rows += len(whole.lines)
            block = self.selection.of(whole)
            self.selection.watch(block)
            if len(block.lines):
                self._add(block)
        self.selection.check(row_is_a_trial=self.is_log)
        arms = self.arm.labels() if self.arm else tuple(self.wide)
        self._check_segments()
        return self._in_order(arms)

    def _add(self, block: Block) -> None:
        times = self._times(block)
        options = self.arm.read(block) if self.arm else np.full(len(block.lines), NEW)
        coded = times.dictionary_encode()
        which, labels = coded.indices.to_numpy(), coded.dictionary.to_pylist()
        sums = np.zeros((2 * len(labels), len(FIGURES)))
        for option, (trials, totals) in enumerate(self._figures(block)):
            cells = 2 * which + (option if self.wide else options)
            known = np.nan_to_num(totals)
            blank = np.isnan(totals) & (trials > 0)
            figures = [np.nan_to_num(trials), known, known**2, None, blank, ~np.isnan(trials)]
            for k, weights in enumerate(figures):
                sums[:, k] += np.bincount(cells, weights, len(sums))
        for label, found in zip(labels, sums.reshape(-1, 2, len(FIGURES)), strict=True):
            self.sums[label] = self.sums.get(label, 0) + found
        if max(len(self.sums), len(self.lines)) > _MOST_TIMES:
            raise InputError(
                f"{self.sheet.name} has more than the limit of {_MOST_TIMES:,} rows of counts, or "
                "hours in a log"
            )
        for place, seen in self.segments.items():
            seen |= {plain(x): x for x in block.columns[place].unique()[:99].to_pylist() if x}
        if not self.is_log:
            self._refuse_repeats(block, times)

    def _times(self, block: Block) -> pa.Array:
        if self.time is None:
            first = self.selection.rows - len(block.lines) + 1
            return pa.array(np.arange(first, self.selection.rows + 1)).cast(pa.string())
        text = block.columns[self.time]
        if (blank := is_blank(text)).any():
            reason = "is in no period; fill it in or remove the row"
            raise self.sheet.fault(block.lines[blank.argmax()], self.time, "", reason)
        return periods.to_the_hour(text) if self.is_log else text

    def _figures(self, block: Block) -> Iterator[tuple[Floats, Floats]]:
        """Each row's trials and their total, NaN if blank. A wide row has two of each."""
        if self.is_log:
            yield np.ones(len(block.lines)), self._outcomes(block, self.measured[0])
            return
        for first, second in zip(self.measured[::2], self.measured[1::2], strict=True):
            trials = self._counts(block, first)
            if self.request.is_rate:
                totals = self._counts(block, second)
                self._refuse(block, second, totals > trials, "is more than the trials")
            else:
                totals = self.amounts[second].read(block.columns[second], block.lines)
            self._refuse(block, first, np.isnan(trials) & (abs(totals) > 0), "is not a count")
            yield trials, totals

    def _outcomes(self, block: Block, place: int) -> Floats:
        if not self.request.is_rate:
            return self.amounts[place].read(block.columns[place], block.lines)
        found = by_value(block.columns[place], words.outcome, float)
        wrong = np.isnan(found) & ~is_blank(block.columns[place])
        self._refuse(block, place, wrong, f"is not an outcome ({words.OUTCOMES})")
        return found

    def _counts(self, block: Block, place: int) -> Floats:
        whole = counts.whole_numbers(self.sheet, [block], [place])[0][:, 0]
        found = np.where(whole == counts.NO_COUNT, np.nan, whole)
        self._refuse(block, place, found < 0, "is not a count")
        return found

    def _refuse(self, block: Block, place: int, wrong: np.ndarray, reason: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            raise self.sheet.fault(
                block.lines[row], place, block.columns[place][row].as_py(), reason
            )

    def _refuse_repeats(self, block: Block, times: pa.Array) -> None:
        """Rows that differ at most in their totals are one row exported twice, not segments."""
        totals, trials = self.measured[1::2], self.measured[::2]
        places = [i for i in block.columns if i not in totals and self.sheet.keys[i] not in _INDEX]
        columns = [times, *(block.columns[i] for i in [*places, *trials])]
        rows = zip(*(map(plain, column.to_pylist()) for column in columns), strict=True)
        for line, row in zip(block.lines.tolist(), rows, strict=True):
            has_trials = set(row[-len(trials) :]) - {"", "0"}
            if has_trials and (earlier := self.lines.setdefault(row, line)) != line:
                raise InputError(
                    f"{self.sheet.name}, line {line} repeats the period and trials of line "
                    f"{earlier}; remove one, or add a column that tells such segments apart"
                )

    def _check_segments(self) -> None:
        for place, seen in self.segments.items():
            name, values = self.sheet.label(place), seen.values()
            has = f"{self.sheet.name}, column {name!r} has {quoted(values)}"
            if len(seen) < 2 or self.request.all_rows:
                continue
            choices = {"where": conditions(self.sheet, place, seen)}
            if _NO_SEGMENT.fullmatch(self.sheet.keys[place]):
                raise InputError(
                    f"{has}; choose one with `where`, or add them up with `all_rows`",
                    choices=choices,
                )
            if any(TOTAL.fullmatch(words.key(x)) or x.startswith("all ") for x in seen):
                raise InputError(
                    f"{has}, so rows would count twice; choose with `where`", choices=choices
                )

    def _in_order(self, arms: tuple[str, ...]) -> Comparison:
        sheet, request = self.sheet, self.request
        time = None if self.time is None else sheet.label(self.time)
        sums = np.reshape(list(self.sums.values()), (-1, 2, len(FIGURES)))
        placed = periods.Placed(np.zeros(0, np.int64), np.zeros(0, np.int64), None)
        if self.sums:
            column, length = f"{sheet.name}, column {time!r}", request.period_length
            placed = periods.place(list(self.sums), column, request.start, length, self.is_log)
        order = np.argsort(placed.instants, kind="stable")
        # Running totals from before the start are what the first period is measured from.
        kept = order if request.form == "totals" else order[placed.periods[order] >= 1]
        early = int(sums[placed.periods < 1, :, ROWS].sum()) // (2 if self.wide else 1)
        blanks = sums[kept, :, BLANKS]
        pending = int(blanks.max(axis=1).sum() if self.wide else blanks.sum())
        read = Reading(
            source=sheet.name,
            columns=tuple(map(sheet.label, self.measured)),
            where={sheet.label(i): values for i, values in self.selection.wanted.items()},
            rows=self.rows,
            rows_used=self.selection.rows - early - pending,
            pending=pending,
            order=_found(placed.instants) if time else "without times",
            time=time,
            first_row_may_be_header=False,
        )
        placed = periods.Placed(placed.periods[kept], placed.instants[kept], placed.calendar)
        running = counts.named_running(sheet, self.measured)
        return Comparison(sums[kept], placed, arms, read, early, running)


def _found(instants: Ints) -> Found:
    steps = np.diff(instants)
    if (steps >= 0).all():
        return "oldest first"
    return "newest first" if (steps <= 0).all() else "unsorted"
