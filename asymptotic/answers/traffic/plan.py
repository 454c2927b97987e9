"""How should I split my traffic, period by period, and what can that cost?"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import asymptotic
from asymptotic.answers.answer import Answer, Block, Paragraph
from asymptotic.answers.traffic import evaluation, share_rule
from asymptotic.traffic.rule.experiment import TENTHS
from asymptotic.traffic.rule.plan_file import to_record
from asymptotic.traffic.rule.table_file import percent

_OTHER_PERIODS = (
    "For every period, export `table`. Or save the plan with `out`, and `monitor` will follow it "
    "from your counts."
)


def answer(result: asymptotic.PlanEvaluation, asked: Sequence[float] | None = None) -> Answer:
    """Its values hold a whole saved plan, so that they can be opened as one. `asked` are the
    shares that `split` was given."""
    plan = result.plan
    record = to_record(plan)
    dropped = sorted(set(np.round(asked or TENTHS, 12).tolist()) - set(plan.experiment.shares))
    blocks: list[Block] = [*share_rule.describe(plan, _OTHER_PERIODS)]
    left_out: list[Block] = []
    if dropped:
        sentence = (
            f"The plan leaves out {', '.join(map(percent, dropped))}: at such a share one option "
            "would have too few outcomes in a period for the guarantee to hold."
        )
        left_out.append(Paragraph((sentence,)))
    blocks += [*left_out, Paragraph(tuple(evaluation.guarantee(plan)))]
    if result.detect is not None:
        blocks += [*evaluation.comparison(result), evaluation.by_effect(result)]
    if share_rule.adapts(plan.table):
        blocks.append(evaluation.assumptions(plan))
    return Answer(
        title="The minimax plan for splitting traffic",
        lead=share_rule.opening(plan),
        blocks=tuple(blocks),
        method=record["method"],
        values={
            **record,
            "first_share": plan.first_share,
            "dropped_shares": dropped,
            **evaluation.values(result),
        },
        panels=(
            lambda ax: asymptotic.plots.plan_bands(plan, ax),
            lambda ax: asymptotic.plots.loss_by_effect(result, ax),
        ),
        protocol=lambda: evaluation.protocol(result, *left_out),
    )
