"""A stretch of delimited text, parsed into columns of text."""

import csv
import io
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute
from pyarrow import csv as arrow_csv

from asymptotic.core.errors import InputError
from asymptotic.core.types import Ints
from asymptotic.data.words import quoted


class Block(NamedTuple):
    """Some columns by their places, without surrounding spaces, and each row's line as a
    spreadsheet numbers it."""

    columns: dict[int, pa.Array]
    lines: Ints

    def where(self, keep: np.ndarray) -> "Block":
        if keep.all():
            return self
        return Block({i: x.filter(keep) for i, x in self.columns.items()}, self.lines[keep])


def is_blank(column: pa.Array) -> NDArray[np.bool_]:
    return compute.binary_length(column).to_numpy() == 0


def by_value(column: pa.Array, convert: Callable[[str], object], dtype: type) -> np.ndarray:
    """Convert each distinct value once."""
    coded = column.dictionary_encode()
    converted: np.ndarray = np.array([convert(x) for x in coded.dictionary.to_pylist()], dtype)
    return converted[coded.indices.to_numpy()]


class Parser(NamedTuple):
    name: str  # of the file
    separator: str
    width: int

    def parse(self, text: str, line: int, wanted: Sequence[int]) -> Block:
        """`text` ends with a line break, and starts at that `line`."""
        return self.finish(self.by_arrow(text, wanted), text, line, wanted)

    def finish(
        self, columns: list[pa.Array] | None, text: str, line: int, wanted: Sequence[int]
    ) -> Block:
        """The rest of `parse`, given what `by_arrow` made of the text."""
        columns = columns or self._row_by_row(text, line, wanted)
        trimmed = dict(zip(wanted, map(compute.utf8_trim_whitespace, columns), strict=True))
        return Block(trimmed, np.arange(line, line + len(columns[0])))

    def by_arrow(self, text: str, wanted: Sequence[int]) -> list[pa.Array] | None:
        """The fast way. It gives None for spaces before quotes and for cells that span lines,
        where Arrow cannot be trusted to notice a stray quote, and for rows that do not fit."""
        has_quotes = '"' in text
        if self.separator == " " or (has_quotes and f'{self.separator} "' in text):
            return None
        data = np.frombuffer(text.encode(), np.uint8)
        table = self._table(data, wanted)
        if table is None and not has_quotes:
            table = self._table(self._padded(data), wanted)
        if table is None or (has_quotes and (len(table) < text.count("\n") or text.count('"') % 2)):
            return None
        return [column.combine_chunks() for column in table.columns]

    def _table(self, data: NDArray[np.uint8], wanted: Sequence[int]) -> pa.Table | None:
        names = [str(i) for i in range(self.width)]
        included = [names[i] for i in wanted]
        try:
            return arrow_csv.read_csv(
                pa.py_buffer(data),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=names
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.separator, newlines_in_values=True, ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(included, pa.string()),
                    include_columns=included,
                ),
            )
        except pa.ArrowInvalid:
            return None

    def _padded(self, data: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """With empty cells added to the rows that stop short."""
        ends = np.flatnonzero(data == ord("\n"))
        is_separator, starts = data == ord(self.separator), np.r_[0, ends + 1][:-1]
        separators = np.add.reduceat(is_separator.view(np.uint8), starts, dtype=np.int32)
        missing = np.maximum(self.width - 1 - separators, 0)
        # Cut the text before each line break, and let Arrow add the separators to each piece.
        cuts, kind = np.r_[0, ends, len(data)], pa.large_binary()
        buffers = [None, pa.py_buffer(cuts), pa.py_buffer(data)]
        pieces = pa.Array.from_buffers(kind, len(cuts) - 1, buffers)
        added = compute.binary_repeat(pa.scalar(self.separator, kind), np.r_[missing, 0])
        joined = compute.binary_join_element_wise(pieces, added, pa.scalar("", kind))
        return np.frombuffer(joined.buffers()[2], np.uint8, len(data) + int(missing.sum()))

    def _row_by_row(self, text: str, line: int, wanted: Sequence[int]) -> list[pa.Array]:
        rows: list[list[str]] = []
        reader = csv.reader(io.StringIO(text), delimiter=self.separator, skipinitialspace=True)
        try:
            for row in reader:
                if "".join(row[self.width :]).strip():
                    shown = quoted([self.separator.join(row)])
                    raise InputError(
                        f"{self.name}, line {line + len(rows)}: {shown} "
                        f"has {len(row)} cells, but there are {self.width} columns"
                    )
                rows.append(row + [""] * (self.width - len(row)))
        except csv.Error as error:
            place = f"{self.name}, line {line + len(rows)}"
            raise InputError(f"{place}: a quote is never closed ({error})") from None
        if any("\n" in cell for row in rows for cell in row):
            self._check_quotes(text, line)
        return [pa.array([row[i] for row in rows], pa.string()) for i in wanted]

    def _check_quotes(self, text: str, line: int) -> None:
        """A cell may span lines, but a stray quote must not join rows."""
        rules = {"delimiter": self.separator, "skipinitialspace": True, "strict": True}
        try:
            for _ in csv.reader(io.StringIO(text), **rules):  # type: ignore[arg-type]
                line += 1
        except csv.Error:
            raise InputError(f"{self.name}, line {line}: a quote is never closed") from None
