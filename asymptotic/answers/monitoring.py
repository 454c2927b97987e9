"""Given the data so far, do I continue or stop?"""

from __future__ import annotations

from typing import Any

import asymptotic
from asymptotic.answers import wording
from asymptotic.answers.answer import (
    Answer,
    Paragraph,
    Text,
    Verbatim,
)
from asymptotic.answers.wording import counted
from asymptotic.core.text import rounded_up

_SAME_GUARANTEE = 1e-6  # relative: a smaller difference is rounding, and not worth a sentence
_CAVEAT = (
    "`continue` is not a claim of significance, and the guarantee assumes that outcomes "
    "arrive without delay."
)


def answer(monitor: asymptotic.Monitor) -> Answer:
    status, guarantee = monitor.status, monitor.guarantee()
    sentences: list[Text] = [_next_step(monitor)]
    if status.unused:
        sentences.append(f"{counted(status.unused, 'later row was', 'later rows were')} not used.")
    if monitor.read:
        sentences.append(what_was_read(monitor.read))
    sentences.append(wording.guarantee(monitor.problem, guarantee))
    if abs(guarantee - monitor.planned_guarantee) > _SAME_GUARANTEE * guarantee:
        sentences.append(_other_looks(monitor))

    ones = counted(status.successes, *_outcome_words(monitor))
    return Answer(
        title="Continue or stop?",
        lead=f"{status.decision}: {ones} in {counted(status.trials, 'trial')}.",
        blocks=(Paragraph((*sentences, _CAVEAT)),),
        method="replay",
        values=_values(monitor, guarantee),
        panels=(lambda ax: asymptotic.plots.path(monitor, ax),),
    )


def _outcome_words(monitor: asymptotic.Monitor) -> tuple[str, str]:
    return ("event", "events") if monitor.problem.lower_is_better else ("success", "successes")


def _next_step(monitor: asymptotic.Monitor) -> str:
    status = monitor.status
    if status.decision == "stop":
        return "Use the known option for all the trials that remain."
    if status.decision == "finished":
        return "The horizon was reached without giving up on the new option."
    if status.headroom is None:
        return "No planned look can end it now before the horizon."
    look, count = status.headroom
    if monitor.problem.lower_is_better:
        verb, can_pass = "may have", count >= 0
    else:
        verb, can_pass = "needs", 0 <= count <= look - status.trials
    if not can_pass:
        return f"It can no longer pass the look at {look:,}."
    more = counted(count, *(f"more {word}" for word in _outcome_words(monitor)))
    return f"It {verb} {more} by the look at {look:,}."


def what_was_read(read: asymptotic.Reading) -> Text:
    parts: list[str | Verbatim] = [
        "Read columns " if len(read.columns) > 1 else "Read column ",
        Verbatim(" and ".join(map(repr, read.columns))),
        " of ",
        Verbatim(read.source),
        f": {read.rows_used:,} of {counted(read.rows, 'row')}",
    ]
    if read.where:
        conditions = (
            f"{name!r} is {' or '.join(map(repr, kept))}" for name, kept in read.where.items()
        )
        parts += [", where ", Verbatim(" and ".join(conditions))]
    parts.append(".")
    if read.pending:
        parts.append(f" {counted(read.pending, 'row has', 'rows have')} no outcome yet.")
    if read.order in ("newest first", "unsorted"):
        parts += [
            f" They were {read.order}, and were put in order of ",
            Verbatim(repr(read.time)),
            ".",
        ]
    if read.first_row_may_be_header:
        parts.append(" The first row was counted as data; the decision is the same without it.")
    return tuple(parts)


def _other_looks(monitor: asymptotic.Monitor) -> str:
    every_trial = len(monitor.problem.look_times) == monitor.problem.horizon
    ahead = f"every {monitor.spacing:,} trials" if every_trial else "as planned"
    return (
        f"That is for looks at the counts in the file, and then {ahead}. With the design's own "
        f"looks it is {rounded_up(monitor.planned_guarantee)}."
    )


def _values(monitor: asymptotic.Monitor, guarantee: float) -> dict[str, Any]:
    status, headroom, read = monitor.status, monitor.status.headroom, monitor.read
    return {
        "decision": status.decision,
        "trials": status.trials,
        "successes": status.successes,
        "failures_to_stop": status.failures_to_stop,
        "unused": status.unused,
        "headroom": {"look": headroom.look, "count": headroom.count} if headroom else None,
        "worst_regret": guarantee,
        "spacing": monitor.spacing if monitor.by_totals else None,
        "read": reading_values(read) if read else None,
        "pending": read.pending if read else 0,
    }


def reading_values(read: asymptotic.Reading) -> dict[str, Any]:
    return {
        "source": read.source,
        "columns": read.columns,
        "where": read.where,
        "rows": read.rows,
        "rows_used": read.rows_used,
        "pending": read.pending,
        "order": read.order,
        "time": read.time,
        "first_row_may_be_header": read.first_row_may_be_header,
    }
