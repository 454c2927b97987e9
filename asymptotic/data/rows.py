"""The selected rows of a sheet in order of time, and an account of what was read."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from asymptotic.data.blocks import Block
from asymptotic.data.order import Found, Order, Timeline
from asymptotic.data.selection import Selection
from asymptotic.data.sheet import Sheet


@dataclass(frozen=True)
class Reading:
    """What was taken from a file or a data frame."""

    source: str
    columns: tuple[str, ...]
    where: dict[str, list[str]]
    rows: int  # of data, in all
    rows_used: int  # selected, and with an outcome
    pending: int  # selected, but with no outcome yet
    order: Found  # in which the rows came
    time: str | None  # the column that told
    first_row_may_be_header: bool  # it was counted as data


class ReadArray(np.ndarray):
    """An array that says where it came from. Its slices and results are plain data again."""

    read: Reading | None = None

    @classmethod
    def of(cls, values: np.ndarray, read: Reading) -> "ReadArray":
        array = values.view(cls)
        array.read = read
        return array

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))


class Rows:
    """Iterate over it once for the blocks of selected rows, and then ask for their `order`."""

    def __init__(
        self, sheet: Sheet, where: Mapping[str, object] | None, time: str | None, named: list[int]
    ) -> None:
        self.sheet, self.selection = sheet, Selection(sheet, where)
        self.timeline = Timeline(sheet, time, named)
        self._taken = {*named, *self.selection.wanted, *self.timeline.holding_times}
        self._columns: Sequence[int] = named
        self._total = 0

    @property
    def unexplained(self) -> list[int]:
        """The columns that are not named, not selected by, and not times."""
        return [i for i in range(len(self.sheet.names)) if i not in self._taken]

    def watch(self, columns: Sequence[int], could_label: Collection[int]) -> Iterator[Block]:
        self._columns = columns
        self.selection.suspect([i for i in could_label if i not in columns])
        for block in self._blocks():
            self._total += len(block.lines)
            block = self.selection.of(block)
            self.selection.watch(block)
            self.timeline.watch(block)
            yield block

    def _blocks(self) -> Iterator[Block]:
        return self.sheet.blocks([*self._columns, *self.selection.places, *self.timeline.places])

    def again(self) -> Iterator[Block]:
        return map(self.selection.of, self._blocks())

    def order(self, row_is_a_trial: bool) -> Order:
        self.selection.check(row_is_a_trial)
        return self.timeline.order(self.again)

    def reading(self, order: Order, used: int, pending: int) -> Reading:
        sheet, skipped = self.sheet, self.selection.rows - used - pending
        return Reading(
            source=sheet.name,
            columns=tuple(map(sheet.label, self._columns)),
            where={sheet.label(i): values for i, values in self.selection.wanted.items()},
            rows=self._total - skipped,
            rows_used=used,
            pending=pending,
            order=order.found,
            time=order.by,
            first_row_may_be_header=sheet.layout.doubtful and not self.selection.wanted,
        )


def filled_stretch(filled: np.ndarray) -> tuple[slice, int | None]:
    """From the first filled row to the last, and the place of the first gap between them."""
    if not filled.any():
        return slice(0, 0), None
    start, stop = int(filled.argmax()), len(filled) - int(filled[::-1].argmax())
    gap = start + int(filled[start:stop].argmin())
    return slice(start, stop), None if filled[gap] else gap
