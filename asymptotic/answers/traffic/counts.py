"""The counts of each period and the lead that they gave, so that a reader can check the share."""

from __future__ import annotations

import numpy as np

import asymptotic
from asymptotic.answers import wording
from asymptotic.answers.answer import Block, Paragraph, Table
from asymptotic.answers.wording import Units


def by_period(monitor: asymptotic.PlanMonitor, units: Units) -> tuple[Block, ...]:
    if not monitor.rows.any():
        return ()
    experiment = monitor.plan.experiment
    outcomes = "events" if experiment.lower_is_better else "conversions"
    total = "total" if experiment.p is None else outcomes
    headers = units.period, "option", "visitors", "share", total, "rate" if experiment.p else "mean"
    rows = [row for place in range(monitor.ended) for row in _rows(monitor, place, units)]
    note = f"The lead is the one by which that {units.period} was planned, before its own counts."
    table = Table((*headers, "lead"), tuple(rows), note=note)
    if monitor.lead is None:
        return (table,)
    now = f"The new option's lead is now {_lead(monitor.lead)}."
    return Paragraph((now,)), table


def _rows(monitor: asymptotic.PlanMonitor, place: int, units: Units) -> list[tuple[str, ...]]:
    """One period's, with a row for each option."""
    if place + 1 in monitor.skipped:
        return [(f"{place + 1}", "left out", "", "", "", "", "")]
    leads, since_start = [""] * len(monitor.labels), place + 1 - monitor.plan.table.first
    if since_start >= 0:
        own = np.atleast_1d(monitor.leads[since_start])  # of two options, only the new has a lead
        leads[-len(own) :] = map(_lead, own)
    rows: list[tuple[str, ...]] = []
    for option, (visitors, total) in enumerate(monitor.rows[place].reshape(-1, 2)):
        mean = total / (visitors or 1)
        if monitor.plan.experiment.p is None:
            in_all, each = units.amount(_figure(total)), units.amount(_figure(mean))
        else:
            in_all, each = f"{total:,.0f}", f"{_figure(100 * mean)}%"
        rows.append(
            (
                "" if option else f"{place + 1}",
                monitor.labels[option],
                f"{visitors:,.0f}",
                f"{monitor.ran[place, option]:.1%}",
                in_all,
                each if visitors else "",
                leads[option],
            )
        )
    return rows


def _figure(value: float) -> str:
    return f"{value:,.{wording.places(abs(value), 3)}f}" if value else "0"


def _lead(lead: float) -> str:
    return ("+" if lead > 0 else "") + _figure(lead)
