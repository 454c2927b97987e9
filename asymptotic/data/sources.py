"""Whatever holds a table, as one seekable file of delimited text."""

import csv
import gzip
import io
import os
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any, NamedTuple

import pyarrow as pa
from pyarrow import csv as arrow_csv

from asymptotic.core.errors import InputError
from asymptotic.core.output import PathLike, trying_to
from asymptotic.data.words import quoted

MAX_BYTES, MAX_WORKBOOK_BYTES = 10**10, 10**9  # both once unpacked
_PIECE = 2**21
_GZIP, _PARQUET, _ZIP, _OLD_EXCEL = b"\x1f\x8b", b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

Tabular = PathLike | Any  # a path, "-" for standard input, or a pandas, polars or Arrow frame


class Source(NamedTuple):
    name: str
    file: IO[bytes]
    has_header: bool = False  # whether its first row is known to hold the names


def is_frame(table: object) -> bool:
    return hasattr(table, "columns")


@contextmanager
def opened(table: Tabular, sheet: str | None = None) -> Iterator[Source]:
    """The kind of a file is told by its first bytes, whatever its name."""
    if not (is_frame(table) or isinstance(table, str | os.PathLike)):
        raise InputError(f"give a file's path or a data frame, not a {type(table).__name__}")
    piped = not is_frame(table) and str(table) == "-"
    name = "the data frame" if is_frame(table) else "standard input" if piped else str(table)
    with trying_to("read", name), ExitStack() as stack:

        def scratch() -> IO[bytes]:
            return stack.enter_context(tempfile.TemporaryFile())

        if is_frame(table):
            yield _checked(Source(name, _from_frame(table, scratch()), True))
            return
        file = sys.stdin.buffer if piped else stack.enter_context(open(table, "rb"))
        source = Source(name, _copy(file, scratch()) if piped or not file.seekable() else file)
        try:
            if _starts(source, _GZIP):
                source = Source(name, _copy(gzip.GzipFile(fileobj=source.file), scratch()))
            if _starts(source, _ZIP, _OLD_EXCEL):
                source = Source(name, _from_workbook(source, sheet, scratch()))
            elif sheet is not None:
                raise InputError(f"{name} is not a workbook, so it has no `sheet`")
            elif _starts(source, _PARQUET):
                source = Source(name, _from_parquet(source.file, scratch()), True)
        except (EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException) as error:
            raise InputError(f"{name} is damaged or cut short: {error}") from None
        yield _checked(source)


def _checked(source: Source) -> Source:
    if source.file.seek(0, io.SEEK_END) > MAX_BYTES:
        raise InputError(f"{source.name} is larger than the limit of {MAX_BYTES // 10**9} GB")
    source.file.seek(0)
    return source


def _starts(source: Source, *signatures: bytes) -> bool:
    start = _checked(source).file.read(4)
    source.file.seek(0)
    return start.startswith(signatures)


def _copy(stream: IO[bytes] | gzip.GzipFile, out: IO[bytes]) -> IO[bytes]:
    while out.tell() <= MAX_BYTES and (piece := stream.read(_PIECE)):
        out.write(piece)
    return out


def _from_frame(frame: Any, out: IO[bytes]) -> IO[bytes]:
    if hasattr(frame, "to_csv"):  # pandas, whose columns of mixed objects Arrow would refuse
        frame.to_csv(out, index=frame.index.dtype.kind == "M" or any(frame.index.names))
    else:
        _write(pa.table(frame), out, header=True)
    return out


def _from_parquet(file: IO[bytes], out: IO[bytes]) -> IO[bytes]:
    from pyarrow import parquet

    reader = parquet.ParquetFile(file)
    _write(reader.schema_arrow.empty_table(), out, header=True)
    for batch in reader.iter_batches():
        if out.tell() > MAX_BYTES:
            break
        _write(pa.table(batch), out, header=False)
    return out


def _write(table: pa.Table, out: IO[bytes], header: bool) -> None:
    """Columns of lists and of raw bytes hold nothing that is read here, and are left out."""
    kept = [
        i
        for i, kind in enumerate(table.schema.types)
        if not (pa.types.is_nested(kind) or "binary" in str(kind) or "extension" in str(kind))
    ]
    table = table.select(kept)
    text = table.cast(pa.schema([(name, pa.string()) for name in table.column_names]))
    arrow_csv.write_csv(text, out, arrow_csv.WriteOptions(include_header=header))


def _from_workbook(source: Source, sheet: str | None, out: IO[bytes]) -> IO[bytes]:
    from python_calamine import CalamineError, CalamineWorkbook

    if _starts(source, _ZIP):
        with zipfile.ZipFile(source.file) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
                limit = f"{MAX_WORKBOOK_BYTES // 10**9} GB"
                raise InputError(f"{source.name} unpacks to over {limit}; save the sheet as CSV")
        source.file.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(source.file)
        names = [x for x in book.sheet_names if sheet is None or x.casefold() == sheet.casefold()]
        loaded = (book.get_sheet_by_name(name, load_merged_cells=True) for name in names)
        filled = [x for x in loaded if x.height]
    except CalamineError as error:
        raise InputError(f"{source.name} is no workbook that can be read: {error}") from None
    if len(filled) != 1:
        raise InputError(
            f"{source.name} has the sheets {quoted(book.sheet_names)}; name one that holds data "
            "with `sheet`",
            choices={"sheet": book.sheet_names},
        )
    rows = filled[0].to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in filled[0].merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:  # a label merged down its rows stands for each
            if left < len(row):
                row[left] = rows[top][left]
    text = io.TextIOWrapper(out, "utf-8", newline="")
    csv.writer(text).writerows(
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in rows
    )
    return text.detach()
