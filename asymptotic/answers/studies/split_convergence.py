"""Do plans close in on the limit's constant as their periods grow in number?"""

from __future__ import annotations

import asymptotic
from asymptotic.answers.answer import Answer, Display, Table
from asymptotic.answers.limit import constant
from asymptotic.core.text import rounded_down, rounded_up
from asymptotic.studies.split_convergence import WIDEST_GAP


def answer(validation: asymptotic.SplitValidation) -> Answer:
    worst = validation.worst
    rows = tuple(
        (
            str(row.periods),
            rounded_down(row.lower, 4),
            rounded_up(row.guarantee, 4),
            f"{row.guarantee / worst.constant - 1:.1%}",
        )
        for row in validation.rows
    )
    caption = (
        f"The bounds of `split` over σ√N, for equal periods, no delay and effects within "
        f"±{WIDEST_GAP}σ/√N:"
    )
    note = ""
    if worst.baseline == "drifting":
        note = "These plans use shares in tenths and the limit any share, so a small excess stays."
    return Answer(
        title="Plans against their limit",
        lead=f"With a {worst.baseline} baseline and many periods the minimax regret is C·σ√N, with",
        blocks=(
            Display((constant.formula(worst),)),
            Table(("periods", "lower", "guarantee", "above C"), rows, caption, note=note),
        ),
        method="minimax plans in the normal model",
        values={
            "constant": worst.constant,
            "error": worst.error,
            "rows": [row._asdict() for row in validation.rows],
        },
        panels=(lambda ax: asymptotic.plots.split_convergence(validation, ax),),
    )
