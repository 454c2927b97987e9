"""How should I split my traffic, period by period, and what can that cost?"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby, takewhile

import numpy as np

import asymptotic
from asymptotic.answers import plan_evaluation
from asymptotic.answers.answer import Answer, Block, Display, Paragraph, Table
from asymptotic.answers.wording import counted
from asymptotic.traffic.experiment import TENTHS
from asymptotic.traffic.plan_file import to_record
from asymptotic.traffic.table_file import least_leads, percent, table_shares

_SHOWN_PERIODS = (0, 0.1, 0.3, 0.6, 1)  # of the way through those that depend on the lead


def answer(result: asymptotic.PlanEvaluation, asked: Sequence[float] | None = None) -> Answer:
    """Its values hold a whole saved plan, so that they can be opened as one. `asked` are the
    shares that `split` was given."""
    plan = result.plan
    record = to_record(plan)
    adapts = any(bands.cuts for bands in plan.table.periods)
    dropped = sorted(set(np.round(asked or TENTHS, 12).tolist()) - set(plan.experiment.shares))
    blocks: list[Block] = [*_lead(plan), _table(plan)] if adapts else [Paragraph((_why(plan),))]
    if dropped:
        sentence = (
            f"The plan leaves out {', '.join(map(percent, dropped))}: at such a share one option "
            "would have too few outcomes in a period for the guarantee to hold."
        )
        blocks.append(Paragraph((sentence,)))
    blocks.append(Paragraph(tuple(plan_evaluation.guarantee(plan))))
    if result.detect is not None:
        blocks += [*plan_evaluation.comparison(result), plan_evaluation.by_effect(result)]
    if adapts:
        blocks.append(plan_evaluation.assumptions(plan))
    return Answer(
        title="The minimax plan for splitting traffic",
        lead=_opening(plan),
        blocks=tuple(blocks),
        method=record["method"],
        values={
            **record,
            "first_share": plan.first_share,
            "dropped_shares": dropped,
            **plan_evaluation.values(result),
        },
        panels=(
            lambda ax: asymptotic.plots.plan_bands(plan, ax),
            lambda ax: asymptotic.plots.loss_by_effect(result, ax),
        ),
    )


def _opening(plan: asymptotic.Plan) -> str:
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


def _table(plan: asymptotic.Plan) -> Table:
    table = plan.table
    adapting = [period for period, bands in enumerate(table.periods, 1) if bands.cuts]
    shown = sorted({adapting[round(part * (len(adapting) - 1))] for part in _SHOWN_PERIODS})
    columns = [least_leads(table, period, "any") for period in shown]
    rows = tuple(zip(map(percent, table_shares(table)), *columns, strict=True))
    return Table(
        ("share", *(f"period {period}" for period in shown)),
        tuple(row for row in reversed(rows) if any(row[1:])),
        "Send it the largest share whose least lead it has reached:",
        note="For every period, export `table`. Or save the plan with `out`, and `monitor` will "
        "follow it from your counts.",
    )
