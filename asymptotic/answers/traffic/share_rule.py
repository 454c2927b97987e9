"""A plan's rule in a sentence and a few periods of its table, for the answers that give one."""

from __future__ import annotations

from itertools import groupby, takewhile

import asymptotic
from asymptotic.answers.answer import Block, Display, Paragraph, Table
from asymptotic.answers.wording import counted
from asymptotic.traffic.rule.table_file import least_leads, percent, table_shares

_SHOWN_PERIODS = (0, 0.1, 0.3, 0.6, 1)  # of the way through those that depend on the lead
_HOW_TO_READ = "Send it the largest share whose least lead it has reached:"
_LINE = 78  # characters across a printed page; a wider table is cut into several


def adapts(table: asymptotic.ShareTable) -> bool:
    return any(bands.cuts for bands in table.periods)


def describe(plan: asymptotic.Plan, note: str = "") -> tuple[Block, ...]:
    """What follows the `opening`. The `note` says where to find the other periods."""
    if not adapts(plan.table):
        return (Paragraph((_why(plan),)),)
    return *_lead(plan), _table(plan.table, note)


def whole(table: asymptotic.ShareTable) -> list[Table]:
    """A row for each run of like periods, in as many tables as the shares need."""
    rows, last = [], 0
    for _, run in groupby(table.periods):
        first, last = last + 1, last + len(list(run))
        span = f"{first}" if first == last else f"{first} to {last}"
        rows.append((span, *least_leads(table, first, "any")))
    headers = ("period", *map(percent, table_shares(table)))
    widest = max(len(cell) for row in (headers, *rows) for cell in row[1:])
    across = _LINE // (widest + 2)
    return [
        Table(
            (headers[0], *headers[i : i + across]),
            tuple((row[0], *row[i : i + across]) for row in rows),
            _HOW_TO_READ if i == 1 else "The larger shares:",
        )
        for i in range(1, len(headers), across)
    ]


def opening(plan: asymptotic.Plan) -> str:
    """The periods whose shares are settled before any outcome is in."""
    settled = takewhile(lambda bands: not bands.cuts, plan.table.periods)
    steps: list[str] = []
    last = 0
    for share, run in groupby(bands.shares[0] for bands in settled):
        first, last = last + 1, last + len(list(run))
        when = f"period {first}" if first == last else f"periods {first} to {last}"
        whom = "" if steps else " of the traffic to the new option"
        steps.append(f"{percent(share)}{whom} in {when}")
    return f"Send {', then '.join(steps)}."


def _why(plan: asymptotic.Plan) -> str:
    """Why a plan ignores the outcomes."""
    experiment, model = plan.experiment, plan.experiment.model
    if model.low == model.high == 0:
        return "There is nothing to test: in your range the options are equal."
    if model.low >= 0 or model.high <= 0:
        better = "new" if model.low >= 0 else "old"
        return (
            f"There is nothing to test: in your range the {better} option is never worse. If it "
            "could be, give a range on both sides of 0."
        )
    if model.blind == experiment.periods:
        return "No outcome is complete before the last period starts, so none can change the plan."
    if table_shares(plan.table) == [0]:
        return (
            "Do not start: in your range the new option can gain so little that finding out would "
            "risk more than it could win."
        )
    return "With this traffic and range, no plan was found that gains by looking at the outcomes."


def _lead(plan: asymptotic.Plan) -> tuple[Block, ...]:
    experiment, handicap = plan.experiment, plan.table.handicap
    mean = "mean" if experiment.p is None else "rate"
    if experiment.baseline is None:
        weight, old = "old visitors × new visitors / all visitors", f"old {mean}"
    else:
        weight, old = "new visitors", f"{experiment.baseline:.12g}"
        old = f"({old})" if experiment.baseline < 0 else old
    gain = " − ".join((f"new {mean}", old)[:: experiment.sign])
    if handicap:
        gain += f" {'−' if handicap > 0 else '+'} {abs(handicap):g}"
    periods = "the periods so far"
    if experiment.delay:
        latest = "one" if experiment.delay == 1 else counted(experiment.delay, "period")
        periods += f", leaving out the latest {latest} as incomplete"
    sentence = f"After that, go by the new option's lead: the sum over {periods}, of"
    return Paragraph((sentence,)), Display((f"{weight} × ({gain})",))


def _table(table: asymptotic.ShareTable, note: str) -> Table:
    adapting = [period for period, bands in enumerate(table.periods, 1) if bands.cuts]
    shown = sorted({adapting[round(part * (len(adapting) - 1))] for part in _SHOWN_PERIODS})
    columns = [least_leads(table, period, "any") for period in shown]
    rows = tuple(zip(map(percent, table_shares(table)), *columns, strict=True))
    return Table(
        ("share", *(f"period {period}" for period in shown)),
        tuple(row for row in reversed(rows) if any(row[1:])),
        _HOW_TO_READ,
        note=note,
    )
