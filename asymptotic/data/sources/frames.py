"""Data frames and Parquet files as tables, with their types kept."""

import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

import pyarrow as pa
from pyarrow import compute

from asymptotic.core.errors import InputError
from asymptotic.data.sources.header import Header
from asymptotic.data.sources.table import Piece, Table

_PIECE_ROWS, _SAMPLE_ROWS = 2**16, 2000


@contextmanager
def damage_reported(name: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException) as error:
        raise InputError(f"{name} is damaged or cut short: {error}") from None


def frame_table(name: str, frame: Any, header: Header | None = None) -> Table:
    try:
        whole = _from_pandas(frame) if hasattr(frame, "iloc") else pa.table(frame)
    except (pa.ArrowException, TypeError) as error:
        raise InputError(f"{name} cannot be read as a table: {error}") from None
    return _table(name, whole.schema, partial(whole.to_batches, _PIECE_ROWS), header)


def parquet_table(name: str, content: IO[bytes]) -> Table:
    from pyarrow import parquet

    with damage_reported(name):
        file = parquet.ParquetFile(content)
        return _table(name, file.schema_arrow, partial(file.iter_batches, _PIECE_ROWS), None)


def _table(
    name: str,
    schema: pa.Schema,
    batches: Callable[[], Iterable[pa.RecordBatch]],
    header: Header | None,
) -> Table:
    def columns(batch: pa.RecordBatch, places: Sequence[int]) -> list[pa.Array]:
        return [_simplified(batch.column(i)) for i in places]

    def pieces() -> Iterator[Piece]:
        with damage_reported(name):
            yield from (partial(columns, batch) for batch in batches())

    if not schema.names:
        raise InputError(f"{name} is empty: it has no columns")
    filled = (batch for batch in batches() if len(batch))
    nothing = pa.record_batch([pa.nulls(0)] * len(schema), schema.names)
    first = next(filled, nothing).slice(0, _SAMPLE_ROWS)
    return Table(name, header or Header(schema.names), pieces, partial(columns, first))


def _simplified(column: pa.Array) -> pa.Array:
    """Numbers, truth values and dates stay as they are. All else, such as bytes, becomes text."""
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return _simplified(_simplified(column.dictionary).take(column.indices))
    if types.is_floating(kind) or types.is_decimal(kind):
        return column.cast(pa.float64())
    if types.is_date(kind):
        return column.cast(pa.timestamp("s"))
    if types.is_integer(kind) or types.is_boolean(kind) or types.is_timestamp(kind):
        return column
    try:
        text = column.cast(pa.string())
    except pa.ArrowException:
        text = text_of(column.to_pylist())
    return compute.utf8_trim_whitespace(text.fill_null(""))


def text_of(cells: Iterable[object]) -> pa.Array:
    return pa.array(["" if cell is None else str(cell) for cell in cells], pa.string())


def _from_pandas(frame: Any) -> pa.Table:
    """Column by column, as Arrow refuses a whole frame for one column of mixed objects."""
    if str(frame.index.dtype).startswith(("datetime", "period")) or any(frame.index.names):
        frame = frame.reset_index(
            names=[name or "" for name in frame.index.names], allow_duplicates=True
        )
    columns = []
    for _, cells in frame.items():
        try:
            is_period = str(cells.dtype).startswith("period")
            columns.append(pa.array(cells.dt.start_time if is_period else cells))
        except (pa.ArrowException, OverflowError):
            columns.append(text_of(cells.astype(object).where(cells.notna(), None)))
    return pa.table(columns, [str(name) for name in frame.columns])
