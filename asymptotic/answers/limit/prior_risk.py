"""What is the limit's Bayes risk for a prior on the gap?"""

from __future__ import annotations

import asymptotic
from asymptotic.answers.answer import Answer, Display, Paragraph
from asymptotic.answers.limit.baseline import described
from asymptotic.core.text import plus_minus


def answer(risk: asymptotic.Estimate, baseline: str, history: float | None) -> Answer:
    return Answer(
        title="The limit's Bayes risk",
        lead=f"If the old option's rate is {described(baseline, history)}, the least expected "
        "regret under this prior is r·σ√N, with",
        blocks=(
            Display((f"r = {plus_minus(risk)}  (finite differences)",)),
            Paragraph(("The error is an estimate, from the change between grids.",)),
        ),
        method="fd",
        values={"risk": risk.value, "error": risk.error},
    )
