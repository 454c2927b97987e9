"""A stopping table in a sentence and its first rows, for the answers that give one."""

from __future__ import annotations

import numpy as np

import asymptotic
from asymptotic.answers.answer import (
    Table,
)

_ROWS_SHOWN = 8  # so that the whole answer fits on one screen
_SMALL_P = 0.25  # up to this rate, waiting for the next success is the natural way to read a table


def describe(table: asymptotic.StoppingTable, p: float) -> tuple[str, tuple[Table, ...]]:
    """The sentence, and the table unless the rule needs none."""
    if not table.starts:
        return "Do not try the new option: stay with the known one.", ()
    if len(table) == 0:
        return "Use the new option for every trial: there is no point at which to give up.", ()

    first_rows = list(zip(table.trials[: _ROWS_SHOWN + 1], table.thresholds, strict=False))
    if table.lower_is_better:
        when, headers = "it has more events than allowed", ("after trials", "events allowed")
        rows = _stretches(table)
    elif p <= _SMALL_P and (np.diff(table.thresholds, prepend=0) == 1).all():
        when, headers = "a success is overdue", ("success number", "is needed by trial")
        rows = [(f"{needed:,}", f"{trials:,}") for trials, needed in first_rows]
    else:
        when, headers = "it has fewer successes than needed", ("after trials", "successes needed")
        rows = [(f"{trials:,}", f"{needed:,}") for trials, needed in first_rows]
    more = f"`table` exports all {len(table):,} rows" if len(rows) > _ROWS_SHOWN else ""
    sentence = f"Try the new option, and give up for good as soon as {when}:"
    return sentence, (Table(headers, tuple(rows[:_ROWS_SHOWN]), more=more),)


def _stretches(table: asymptotic.StoppingTable) -> list[tuple[str, str]]:
    """A row for each run of looks with the same threshold, up to one more than is shown."""
    changes = np.flatnonzero(np.diff(table.thresholds)) + 1
    firsts, lasts = np.r_[0, changes], np.r_[changes, len(table)] - 1
    rows = []
    for first, last in zip(firsts[: _ROWS_SHOWN + 1], lasts, strict=False):
        until = f" to {table.trials[last]:,}" if last > first else ""
        rows.append((f"{table.trials[first]:,}{until}", f"{table.thresholds[first]:,}"))
    return rows
