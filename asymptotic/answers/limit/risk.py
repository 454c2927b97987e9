"""What is the limit's Bayes risk at a given time and prior?"""

from __future__ import annotations

import asymptotic
from asymptotic.answers.answer import (
    Answer,
)
from asymptotic.answers.limit.constant import METHOD_NAMES
from asymptotic.core.text import plus_minus


def answer(risk: asymptotic.Estimate, method: str) -> Answer:
    return Answer(
        title="The limit's Bayes risk",
        lead=f"r = {plus_minus(risk)}  ({METHOD_NAMES[method]})",
        method=method,
        values={"risk": risk.value, "error": risk.error},
    )
