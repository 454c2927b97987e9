"""Reading delimited text in blocks, so that memory depends on neither its length nor its width."""

import csv
import io
import itertools
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TextIO

import numpy as np
import pyarrow as pa
from pyarrow import compute

from asymptotic.core.errors import InputError
from asymptotic.data import words
from asymptotic.data.blocks import Block, Parser, by_value, is_blank
from asymptotic.data.layout import IsName, find_layout
from asymptotic.data.sources import Source
from asymptotic.data.words import key, quoted

MAX_ROWS = 10**8
_SAMPLE_CHARACTERS, _BLOCK_CHARACTERS, _LINES_IN_A_CELL = 2**17, 2**21, 1000
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]  # those in which Excel saves
_NOT_CSV = {"an HTML or XML page": r"<[!?a-z][^>]*>|mime-version:", "JSON": r'\[?\s*\{\s*"'}
TOTAL = re.compile(r"((grand|sub)_?)?totals?(_.*)?|sum|summe|overall|all|average|mean")
_THREADS = 2  # that parse; more would outrun the one that reads and uses the blocks
_FOOTER_ROWS = 5


class Sheet:
    """Columns are known by their places, from 0."""

    def __init__(self, source: Source, expected: IsName, header: bool | None = None) -> None:
        self.name, self._file = source.name, source.file
        # Plain ASCII says nothing about the encoding, so the sample is the first piece that is not.
        pieces = iter(lambda: self._file.read(_BLOCK_CHARACTERS) + self._file.readline(999), b"")
        telling = next((x for x in pieces if not x.isascii() or b"\0" in x), b"")
        self._encoding = _encoding_of(telling) if telling else "utf-8"
        with self._text() as file:
            sample = file.read(_SAMPLE_CHARACTERS) + file.readline(_BLOCK_CHARACTERS)
        self.sampled_whole = len(sample) < _SAMPLE_CHARACTERS
        self._refuse_other_content(sample)
        try:
            self.layout = find_layout(sample, expected, source.has_header or header)
        except csv.Error as error:
            raise InputError(
                f"{self.name} is not CSV, or a quote is never closed: {error}"
            ) from None
        self.names = self.layout.names
        self.keys = [key(name) for name in self.names]
        self.values = cache(self._values)

    def _refuse_other_content(self, sample: str) -> None:
        if "\0" in sample:
            raise InputError(f"{self.name} is not a text file; save it as CSV in UTF-8")
        if not sample.strip():
            raise InputError(f"{self.name} is empty: it has not even a header")
        for kind, start in _NOT_CSV.items():
            if re.match(start, sample.lstrip(), re.IGNORECASE):
                raise InputError(f"{self.name} is {kind}, not CSV; export the data again")

    def _values(self, column: int) -> list[str]:
        """A column's cells that are not blank, in the first rows."""
        return [row[column] for row in self.layout.sample if row[column]]

    def label(self, column: int) -> str:
        return self.names[column] or str(column + 1)

    def listed(self, columns: Collection[int] | None = None) -> list[str]:
        return [self.label(i) for i in columns or range(len(self.names))]

    def labels(self, columns: Collection[int] | None = None) -> str:
        return quoted(self.listed(columns))

    def column(self, name: object) -> int:
        """The column with that name, or failing that in that place, counting from 1."""
        name, places = str(name).strip(), range(len(self.names))
        found = (
            [i for i in places if self.names[i] == name]
            or [i for i in places if self.keys[i] and words.same_name(self.names[i], name)]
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

    def blocks(self, columns: Iterable[int]) -> Iterator[Block]:
        """Those columns. Blank rows are left out, except in a single column: one may be a gap."""
        every = range(len(self.names))
        parser = Parser(self.name, self.layout.separator, len(every))
        single = sum(bool(self.names[i] or self.values(i)) for i in every) <= 1
        wanted, line = sorted(set(columns)), self.layout.skip + 1
        for text, parsed, following in _parsed_ahead(self._stretches(), parser, wanted):
            block = parser.finish(parsed, text, line, wanted)
            filled = _filled(block)
            if not following or not filled.all():  # the other columns have a say then
                block = parser.parse(text, line, every)
                filled = _filled(block)
            line += len(block.lines)
            if line > MAX_ROWS + self.layout.skip + 1:
                raise InputError(f"{self.name} has more than the limit of {MAX_ROWS:,} rows")
            if not following:
                self._refuse_totals_row(block.where(filled))
            yield block if single else block.where(filled)

    def _refuse_totals_row(self, end: Block) -> None:
        """A totals row has a label that no other row has, or none where all the others have one."""
        for i, column in end.columns.items():
            first = max(len(column) - _FOOTER_ROWS, 0)
            for row, value in enumerate(column[first:].to_pylist(), first):
                if TOTAL.fullmatch(key(value)) and compute.equal(column, value).true_count == 1:
                    raise self.fault(end.lines[row], i, value, "marks a totals row; remove it")
        labels = end.columns[0]
        unlabelled = len(labels) > 2 and not labels[-1].as_py() and not is_blank(labels[:-1]).any()
        if (
            unlabelled
            and by_value(labels[:99], lambda x: x and words.outcome(x) is None, bool).any()
        ):
            reason = "in the last row suggests a totals row; remove the row or fill the cell"
            raise self.fault(end.lines[-1], 0, "", reason)

    @contextmanager
    def _text(self) -> Iterator[TextIO]:
        self._file.seek(0)
        text = io.TextIOWrapper(self._file, self._encoding)
        try:
            yield text
        except UnicodeError as error:
            raise InputError(
                f"{self.name} has bytes that are not text in its encoding ({error}); "
                "save it as CSV in UTF-8"
            ) from None
        finally:
            if not text.closed:
                text.detach()

    def _stretches(self) -> Iterator[str]:
        """The text below the header, cut between rows and not inside a quoted cell."""
        with self._text() as file:
            for _ in range(self.layout.skip):
                file.readline()
            while text := file.read(_BLOCK_CHARACTERS) + file.readline(_BLOCK_CHARACTERS):
                parts, quotes = [text], text.count('"') if '"' in text else 0
                while quotes % 2 and len(parts) < _LINES_IN_A_CELL and (more := file.readline()):
                    parts.append(more)
                    quotes += more.count('"')
                text = "".join(parts)
                yield text if text.endswith("\n") else text + "\n"


def _parsed_ahead(
    texts: Iterator[str], parser: Parser, wanted: list[int]
) -> Iterator[tuple[str, list[pa.Array] | None, bool]]:
    """Each text, its columns if Arrow can parse it, and whether more follow. Threads parse the
    next few meanwhile."""
    with ThreadPoolExecutor(_THREADS) as pool:
        started = ((text, pool.submit(parser.by_arrow, text, wanted)) for text in texts)
        waiting = deque(itertools.islice(started, _THREADS + 1))
        while waiting:
            text, columns = waiting.popleft()
            waiting.extend(itertools.islice(started, 1))
            yield text, columns.result(), bool(waiting)


def _encoding_of(sample: bytes) -> str:
    import chardet  # slow to load, and plain ASCII does without it

    found = chardet.detect(
        sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS, no_match_encoding="utf-8"
    )
    return found["encoding"] or "utf-8"


def _filled(block: Block) -> np.ndarray:
    return ~np.logical_and.reduce([is_blank(column) for column in block.columns.values()])
