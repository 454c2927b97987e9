"""A stopping table in a sentence and its first rows, for the answers that give one."""

from __future__ import annotations

from itertools import islice

import numpy as np

import asymptotic
from asymptotic.answers.answer import (
    Table,
)
from asymptotic.one_armed.table_file import ranges, with_last_look

_ROWS_SHOWN = 8  # so that the whole answer fits on one screen
_TRIAL_ROWS_SHOWN = 12  # with a last look, where the whole table is often this short
_SMALL_P = 0.25  # up to this rate, waiting for the next success is the natural way to read a table


def describe(
    table: asymptotic.StoppingTable, p: float, last_look: int | None = None, delayed: bool = False
) -> tuple[str, tuple[Table, ...]]:
    """The sentence, and the table unless the rule needs none."""
    if not table.starts:
        return "Do not try the new option: stay with the known one.", ()
    if len(table) == 0:
        return "Use the new option for every trial: there is no point at which to give up.", ()

    table = with_last_look(table, last_look)
    after = "after outcomes" if delayed else "after trials"
    joins = np.diff(table.thresholds) == 0
    if last_look:
        joins[-1:] = False
    most = _TRIAL_ROWS_SHOWN if last_look else _ROWS_SHOWN
    rows = [
        (span, f"{table.thresholds[i]:,}") for span, i in islice(ranges(table, joins), most + 1)
    ]
    if table.lower_is_better:
        when, headers = "it has more events than allowed", (after, "events allowed")
    elif p <= _SMALL_P and not last_look and (np.diff(table.thresholds, prepend=0) == 1).all():
        by = "is needed by outcome" if delayed else "is needed by trial"
        when, headers = "a success is overdue", ("success number", by)
        rows = [(needed, trials) for trials, needed in rows]
    else:
        when, headers = "it has fewer successes than needed", (after, "successes needed")
    more = note = ""
    if last_look:
        note = f"Passing the last look, at {last_look:,}, adopts the new option for good."
        if len(rows) > most:
            last = f"{table.trials[-1]:,}", f"{table.thresholds[-1]:,}"
            rows = [*rows[: most - 2], ("…", "…"), last]
            note += " `table` exports all the rows."
    elif len(rows) > most:
        more = f"`table` exports all {len(table):,} rows"
    sentence = f"Try the new option, and give up for good as soon as {when}:"
    return sentence, (Table(headers, tuple(rows[:most]), more=more, note=note),)
