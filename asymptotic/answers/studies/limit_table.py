"""What is the limit's rule at my p and N, and what can it really cost?"""

from __future__ import annotations

import asymptotic
from asymptotic.answers import wording
from asymptotic.answers.answer import (
    Answer,
    Paragraph,
)
from asymptotic.answers.one_armed import stopping_rule
from asymptotic.studies.limit_table import LimitTable


def answer(result: LimitTable, p: float, horizon: int) -> Answer:
    lead, table = stopping_rule.describe(result.table, p)
    guarantee = wording.guarantee(asymptotic.Problem(p, horizon), result.table_regret)
    better = "`design` gives the best table."
    return Answer(
        title="The limit's rule as a table",
        lead=lead,
        blocks=(*table, Paragraph((guarantee, better, wording.horizon(horizon)))),
        method="switching curve",
        values={
            "table": result.table.tolist(),
            "table_regret": result.table_regret,
            "worst_rate": result.worst_rate,
        },
        panels=(lambda ax: asymptotic.plots.staircase(result.table, horizon, ax, p=p),),
    )
