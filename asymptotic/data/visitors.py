"""Visitors who have several rows in a log.

A first pass writes a 64-bit fingerprint of each id to a scratch file, so memory does not grow with
the log. Only if some repeat is the log read again, to gather those visitors' rows.
"""

from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from asymptotic.core.text import counted
from asymptotic.data.health import Finding
from asymptotic.data.rows import Rows
from asymptotic.data.sources.table import as_text, is_blank

Prints = NDArray[np.uint64]
_RANGES = np.arange(64, dtype=np.uint64) << np.uint64(58)  # of fingerprints, compared in turn
_ODD = np.uint64(0x9E3779B97F4A7C15)  # multiplying by it spreads nearby values over all 64 bits
_LONGEST_ID = 128  # bytes that count
_MOST_VISITS = 100


def fingerprints(ids: pa.Array) -> Prints:
    text = compute.binary_slice(as_text(ids).cast(pa.binary()), 0, _LONGEST_ID).view(pa.string())
    words = -(-max(compute.max(compute.binary_length(text)).as_py() or 0, 1) // 8)
    padded = compute.ascii_rpad(text, 8 * words, "\0")
    found = np.zeros(len(ids), np.uint64)
    # From the last word to the first, so that padding leaves 0 and its length does not matter.
    for word in (
        np.frombuffer(padded.buffers()[2], np.uint64, len(ids) * words).reshape(-1, words).T[::-1]
    ):
        found = (found ^ word) * _ODD
        found ^= found >> np.uint64(29)
    return found


class Register:
    """Pass all the rows through `watching`, and then ask which ids were `repeated`."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self._runs: dict[
            int, list[np.ndarray]
        ] = {}  # by column: where each range starts in each run

    def watching(self, stream: Iterable[Rows]) -> Iterator[Rows]:
        for rows in stream:
            for which, ids in enumerate(rows.visitors):
                run = np.sort(fingerprints(ids)[~is_blank(ids)])
                starts = np.r_[np.searchsorted(run, _RANGES), len(run)]
                self._runs.setdefault(which, []).append(self._scratch.tell() + 8 * starts)
                self._scratch.write(run.data)
            yield rows

    def repeated(self) -> tuple[int, Prints] | None:
        """The first of the id columns that has repeats, and those."""
        for which, runs in self._runs.items():
            found = []
            for k in range(len(_RANGES)):
                prints = np.sort(np.concatenate([self._read(*run[k : k + 2]) for run in runs]))
                found.append(np.unique(prints[1:][prints[1:] == prints[:-1]]))
            if len(repeats := np.concatenate(found)):
                return which, repeats
        return None

    def _read(self, start: int, end: int) -> Prints:
        self._scratch.seek(start)
        return np.frombuffer(self._scratch.read(end - start), np.uint64)


class Repeats:
    """The rows of the visitors with `repeated` ids, by visitor and then in order of time."""

    def __init__(self, stream: Iterable[Rows], which: int, repeated: Prints) -> None:
        found: list[tuple[np.ndarray, ...]] = []
        ids, before = [], 0
        for rows in stream:
            if which < len(rows.visitors):
                prints = fingerprints(rows.visitors[which])
                chosen = np.flatnonzero(compute.is_in(prints, pa.array(repeated)))
                times = np.zeros(len(prints)) if rows.times is None else rows.times
                columns = rows.lines, prints, times, rows.options, rows.totals
                found.append((before + chosen, *(x[chosen] for x in columns)))
                ids.append(as_text(rows.visitors[which].take(chosen)))
                self._column = rows.part.table.label(rows.part.visitors[which])
            before += len(rows.lines)
        numbers, lines, prints, times, options, totals = [
            np.r_[x] for x in zip(*found, strict=True)
        ]
        order = np.lexsort((totals, times, prints))
        self._numbers, self._lines, prints, times, self._options, self._totals = (
            x[order] for x in (numbers, lines, prints, times, options, totals)
        )
        self._ids, self._rows = pa.chunked_array(ids).take(order), before
        self._is_first = np.r_[True, prints[1:] != prints[:-1]]
        same = (times[1:] == times[:-1]) & (self._totals[1:] == self._totals[:-1])
        self._is_copy = np.r_[False, same] & ~self._is_first
        self.extra_rows = int(np.count_nonzero(~self._is_first))

    def _example(self, among: np.ndarray) -> str:
        row = np.flatnonzero(among)[self._numbers[among].argmin()]
        return (
            f"{self._ids[row].as_py()!r} in the column {self._column!r} at line {self._lines[row]}"
        )

    def findings(self, merged: bool) -> Iterator[Finding]:
        visitor = np.cumsum(self._is_first) - 1
        elsewhere = self._options != self._options[self._is_first][visitor]
        rows_each = np.bincount(visitor)
        if rows_each.max() > max(_MOST_VISITS, self._rows / 100):
            yield Finding(
                "duplicates",
                f"{rows_each.max():,} rows have one id, "
                f"{self._example(visitor == rows_each.argmax())}. It seems "
                "to stand for visitors who are not known.",
                "Leave such cells blank",
            )
        if on_both := len(np.unique(visitor[elsewhere])):
            yield Finding(
                "both-options",
                f"{counted(on_both, 'visitor is', 'visitors are')} on more than one option, such "
                f"as {self._example(elsewhere)}. The assignment may not stick, and then the "
                "options are not compared fairly.",
                "Fix the assignment, or remove those visitors",
            )
        if (extra := ~self._is_first & (merged | ~elsewhere)).any():
            rows = counted(int(extra.sum()), "row repeats", "rows repeat")
            after = (
                "Each counts once, at the first visit" if merged else "The export may be at fault"
            )
            yield Finding(
                "duplicates",
                f"{rows} a visitor, such as {self._example(extra)}. {after}.",
                "" if merged else f"Count each visitor once with `id` {self._column!r}",
                ("id", self._column),
            )

    def merged(self, stream: Iterable[Rows], is_rate: bool) -> Iterator[Rows]:
        """With only the first row of each visitor. It has any success of the others, or the sum
        of their amounts, in which a row that was exported twice counts once."""
        starts = np.flatnonzero(self._is_first)
        totals = np.fmax.reduceat(self._totals, starts)
        if not is_rate:
            amounts = np.where(self._is_copy, 0, np.nan_to_num(self._totals))
            totals = np.where(np.isnan(totals), np.nan, np.add.reduceat(amounts, starts))
        order = np.argsort(self._numbers)
        numbers, is_first = self._numbers[order], self._is_first[order]
        totals, before = totals[np.cumsum(self._is_first) - 1][order], 0
        for rows in stream:
            here = slice(*np.searchsorted(numbers, [before, before + len(rows.lines)]))
            own, keep = rows.totals.copy(), np.ones(len(rows.lines), bool)
            own[numbers[here] - before], keep[numbers[here] - before] = totals[here], is_first[here]
            before += len(keep)
            if keep.any():
                yield rows._replace(totals=own, squares=None if is_rate else own**2).where(keep)
