"""A stopping table in a sentence and its first rows, for the answers that give one."""

from __future__ import annotations

from itertools import islice

import numpy as np

import asymptotic
from asymptotic.answers.answer import (
    Table,
)
from asymptotic.one_armed.rule.table_file import ranges, with_last_look

ROWS_SHOWN = 8  # so that the whole answer fits on one screen
_TRIAL_ROWS_SHOWN = 12  # with a last look, where the whole table is often this short
_SMALL_P = 0.25  # up to this rate, waiting for the next success is the natural way to read a table
_GIVE_UP = "Try the new option, and give up for good as soon as"


def describe(
    table: asymptotic.StoppingTable, p: float, last_look: int | None = None, delayed: bool = False
) -> tuple[str, tuple[Table, ...]]:
    """The sentence, and the table unless the rule needs none."""
    if sentence := without_a_table(table):
        return sentence, ()

    table = with_last_look(table, last_look)
    joins = np.diff(table.thresholds) == 0
    if last_look:
        joins[-1:] = False
    most = _TRIAL_ROWS_SHOWN if last_look else ROWS_SHOWN
    rows = [
        (span, f"{table.thresholds[i]:,}") for span, i in islice(ranges(table, joins), most + 1)
    ]
    sentence, heads = opening(table.lower_is_better), headers(table.lower_is_better, delayed)
    is_rare = p <= _SMALL_P and not table.lower_is_better
    if is_rare and not last_look and (np.diff(table.thresholds, prepend=0) == 1).all():
        by = "is needed by outcome" if delayed else "is needed by trial"
        sentence, heads = f"{_GIVE_UP} a success is overdue", ("success number", by)
        rows = [(needed, trials) for trials, needed in rows]
    more = note = ""
    if last_look:
        note = f"Passing the last look, at {last_look:,}, adopts the new option for good."
        if len(rows) > most:
            last = f"{table.trials[-1]:,}", f"{table.thresholds[-1]:,}"
            rows = [*rows[: most - 2], ("…", "…"), last]
            note += " `table` exports all the rows."
    elif len(rows) > most:
        more = f"`table` exports all {len(table):,} rows"
    return f"{sentence}:", (Table(heads, tuple(rows[:most]), more=more, note=note),)


def without_a_table(table: asymptotic.StoppingTable) -> str:
    """The whole rule in a sentence, or nothing if it depends on the outcomes."""
    if not table.starts:
        return "Do not try the new option: stay with the old one."
    if len(table) == 0:
        return "Use the new option for every trial: there is no point at which to give up."
    return ""


def opening(lower_is_better: bool) -> str:
    fault = "more events than allowed" if lower_is_better else "fewer successes than needed"
    return f"{_GIVE_UP} it has {fault}"


def headers(lower_is_better: bool, delayed: bool) -> tuple[str, str]:
    after = "after outcomes" if delayed else "after trials"
    return after, "events allowed" if lower_is_better else "successes needed"
