"""What is the Bayes risk against a known rate, and when does that rule give up?"""

from __future__ import annotations

from collections.abc import Sequence

import asymptotic
from asymptotic.answers.answer import (
    Answer,
    Table,
)
from asymptotic.core.text import plus_minus


def answer(result: asymptotic.BayesResult, at: Sequence[int] | None = None) -> Answer:
    """With the boundary after each number of trials in `at`."""
    boundary = list(zip(at, result.min_successes(at).tolist(), strict=True)) if at else []
    rows = tuple((str(trials), str(needed)) for trials, needed in boundary)
    risk = plus_minus(asymptotic.Estimate(result.risk, result.error))
    return Answer(
        title="The Bayes rule against a known rate",
        lead=f"Bayes risk: {risk} expected successes lost",
        blocks=(Table(("after trials", "go on with at least"), rows),) if rows else (),
        method="backward induction",
        values={"risk": result.risk, "error": result.error, "table": boundary},
    )
