"""Reading a delimited text file in blocks, so that memory depends on neither length nor width."""

import csv
import io
import itertools
import re
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO, NamedTuple

import charset_normalizer
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute
from pyarrow import csv as arrow_csv

from asymptotic.base import Ints
from asymptotic.errors import InputError
from asymptotic.files.layout import find_layout, key
from asymptotic.files.output import PathLike, trying_to
from asymptotic.rules.outcomes import outcome

MAX_BYTES, MAX_ROWS = 10**10, 10**8
_SAMPLE_BYTES, _BLOCK_CHARACTERS, _LINES_IN_A_CELL = 2**18, 2**21, 1000
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]  # those in which Excel saves
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NOT_CSV = {"an HTML or XML page": r"<[!?a-z][^>]*>|mime-version:", "JSON": r'\[?\s*\{\s*"'}
_TOTAL = re.compile(r"((grand|sub)_?)?totals?(_.*)?|sum|summe|overall|all|average|mean")
_FOOTER_ROWS = 5


class Source(NamedTuple):
    name: str
    file: BinaryIO


@contextmanager
def opened(path: PathLike) -> Iterator[Source]:
    """A file, or standard input for "-", in a form that can be read twice."""
    name = "standard input" if path == "-" else str(path)
    with trying_to("read", name), ExitStack() as stack:
        file = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        if path == "-" or not file.seekable():
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            while file.tell() <= MAX_BYTES and (piece := pipe.read(_BLOCK_CHARACTERS)):
                file.write(piece)
        if file.seek(0, io.SEEK_END) > MAX_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_BYTES // 10**9} GB")
        file.seek(0)
        yield Source(name, file)


class Block(NamedTuple):
    """Rows as text without surrounding spaces, and their lines as a spreadsheet numbers them."""

    columns: list[pa.Array]
    lines: Ints

    def where(self, keep: np.ndarray) -> "Block":
        if keep.all():
            return self
        return Block([column.filter(keep) for column in self.columns], self.lines[keep])


def is_blank(column: pa.Array) -> np.ndarray:
    return compute.binary_length(column).to_numpy() == 0


def by_value(column: pa.Array, convert: Callable[[str], int]) -> NDArray[np.int8]:
    """Convert each distinct value once."""
    coded = column.dictionary_encode()
    converted = np.array([convert(text) for text in coded.dictionary.to_pylist()], np.int8)
    return converted[coded.indices.to_numpy()]


def quoted(values: Collection[str], most: int = 12) -> str:
    """Users' text in a message: escaped, and not too much of it."""
    shown = ", ".join(repr(value[:60]) for value in list(values)[:most])
    return shown + (" and more" if len(values) > most else "")


class Sheet:
    def __init__(self, source: Source, expected: Collection[str]) -> None:
        self.name = source.name
        head = source.file.read(_SAMPLE_BYTES)
        self.sampled_whole = len(head) < _SAMPLE_BYTES
        source.file.seek(0)
        if head.startswith(_WORKBOOKS):
            raise InputError(f"{self.name} is a workbook or an archive; save the sheet as CSV")
        head = head if self.sampled_whole else head[: head.rfind(b"\n")]
        match = charset_normalizer.from_bytes(head, threshold=1, cp_isolation=_ENCODINGS).best()
        if match is None or "\0" in str(match):
            raise InputError(f"{self.name} is not a text file; save it as CSV in UTF-8")
        sample = io.StringIO(str(match), newline=None).read()
        if not sample.strip():
            raise InputError(f"{self.name} is empty: it has not even a header")
        for kind, start in _NOT_CSV.items():
            if re.match(start, sample.lstrip(), re.IGNORECASE):
                raise InputError(f"{self.name} is {kind}, not CSV; export the data again")
        try:
            self.layout = find_layout(sample, expected)
        except csv.Error as error:
            raise InputError(
                f"{self.name} is not CSV, or a quote is never closed: {error}"
            ) from None
        self.names = self.layout.names
        self._file, self._encoding = source.file, match.encoding

    def label(self, column: int) -> str:
        return self.names[column] or str(column + 1)

    def labels(self, columns: Collection[int] | None = None) -> str:
        return quoted([self.label(i) for i in columns or range(len(self.names))])

    def column(self, name: str) -> int:
        """The column with that name, or failing that in that place, counting from 1."""
        places = range(len(self.names))
        found = (
            [i for i in places if self.names[i] == name.strip()]
            or [i for i in places if self.names[i] and key(self.names[i]) == key(name)]
            or [i for i in places if str(i + 1) == name]
        )
        if len(found) > 1:
            numbers = " and ".join(str(i + 1) for i in found)
            raise InputError(f"{self.name}: columns {numbers} are both {name!r}; give the number")
        if not found:
            raise InputError(f"{self.name} has no column {name!r}; it has {self.labels()}")
        return found[0]

    def fault(self, line: int, column: int, value: str, reason: str) -> InputError:
        place = f"{self.name}, line {line}, column {self.label(column)!r}"
        return InputError(f"{place}: {quoted([value]) if value else 'a blank'} {reason}")

    def blocks(self) -> Iterator[Block]:
        """The data. Blank rows are left out, except in a single column, where one may be a gap."""
        line = self.layout.skip + 1
        several = sum(map(any, zip(self.names, *self.layout.sample, strict=True))) > 1
        for text, following in itertools.pairwise(itertools.chain(self._stretches(), [""])):
            block = self._parse(text, line)
            line += len(block.lines)
            if line > MAX_ROWS + self.layout.skip + 1:
                raise InputError(f"{self.name} has more than the limit of {MAX_ROWS:,} rows")
            filled = ~np.logical_and.reduce([is_blank(column) for column in block.columns])
            if not following:
                self._refuse_totals(block.where(filled))
            yield block.where(filled) if several else block

    def _refuse_totals(self, end: Block) -> None:
        """A totals row has a label that no other row has, or none where all the others have one."""
        for i, column in enumerate(end.columns):
            first = max(len(column) - _FOOTER_ROWS, 0)
            for row, value in enumerate(column[first:].to_pylist(), first):
                if _TOTAL.fullmatch(key(value)) and compute.equal(column, value).true_count == 1:
                    raise self.fault(end.lines[row], i, value, "marks a totals row; remove it")
        labels = end.columns[0]
        unlabelled = len(labels) > 2 and not labels[-1].as_py() and not is_blank(labels[:-1]).any()
        if unlabelled and by_value(labels[:-1], lambda x: outcome(x) is None).any():
            reason = "in the last row suggests a totals row; remove the row or fill the cell"
            raise self.fault(end.lines[-1], 0, "", reason)

    def _stretches(self) -> Iterator[str]:
        """The text below the header, cut between rows and not inside a quoted cell."""
        with io.TextIOWrapper(self._file, self._encoding, errors="replace") as file:
            for _ in range(self.layout.skip):
                file.readline()
            while text := file.read(_BLOCK_CHARACTERS) + file.readline(_BLOCK_CHARACTERS):
                parts, quotes = [text], text.count('"')
                while quotes % 2 and len(parts) < _LINES_IN_A_CELL and (more := file.readline()):
                    parts.append(more)
                    quotes += more.count('"')
                yield "".join(parts).removeprefix("\ufeff").removesuffix("\n") + "\n"

    def _parse(self, text: str, line: int) -> Block:
        width, separator = len(self.names), self.layout.separator
        names, ragged = [str(i) for i in range(width)], {}

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            ragged[row.number - 1] = row.text
            return "skip"

        data = text.encode()
        table = arrow_csv.read_csv(
            pa.py_buffer(data),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        count = len(table) + len(ragged)
        if count < text.count("\n"):  # cells span lines, or stray quotes have joined rows
            self._check_quotes(text, line, count)
        if ragged:  # rows may stop short, or have empty cells to spare
            rows = [next(csv.reader([row], delimiter=separator)) for row in ragged.values()]
            for i, row in zip(ragged, rows, strict=True):
                if "".join(row[width:]).strip():
                    raise InputError(
                        f"{self.name}, line {line + i}: {quoted([ragged[i]])} has {len(row)} "
                        f"cells, but there are {width} columns"
                    )
            padded = list(zip(*((row + [""] * width)[:width] for row in rows), strict=True))
            places = np.r_[np.delete(np.arange(count), list(ragged)), list(ragged)]
            table = pa.concat_tables([table, pa.table(padded, names)]).take(np.argsort(places))
        columns = [
            compute.utf8_trim_whitespace(column.combine_chunks()) for column in table.columns
        ]
        return Block(columns, np.arange(line, line + count))

    def _check_quotes(self, text: str, line: int, count: int) -> None:
        if text.count('"') % 2:
            raise InputError(
                f"{self.name}: a quote on or before line {line + count - 1} is never closed"
            )
        try:
            for _ in csv.reader(io.StringIO(text), delimiter=self.layout.separator, strict=True):
                line += 1
        except csv.Error:
            raise InputError(f"{self.name}, line {line}: a quote is never closed") from None
