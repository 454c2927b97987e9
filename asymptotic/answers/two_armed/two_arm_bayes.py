"""What does the Bayes strategy for two unknown arms earn, and what does it choose?"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import asymptotic
from asymptotic.answers import wording
from asymptotic.answers.answer import (
    Answer,
    Display,
    Paragraph,
)
from asymptotic.core.text import digits


def answer(result: asymptotic.TwoArmBayes, counts: Sequence[int] | None = None) -> Answer:
    """With the posterior and the choice after `counts`."""
    figures = [
        f"expected successes  {digits(result.expected_successes, result.error)}",
        f"Bayes risk          {digits(result.risk, result.error)}",
    ]
    posterior, chances, choice = None, None, []
    if counts:
        parts = result.posterior(*counts)
        posterior = [_part_values(part) for part in parts]
        chances = np.ravel(result.strategy.probabilities(*counts)).tolist()
        figures.append(f"posterior           {' '.join(map(_part_text, parts))}")
        choice.append(Paragraph((wording.choice(chances),)))
    return Answer(
        title="The Bayes strategy for two unknown arms",
        lead=f"Over {wording.counted(result.horizon, 'trial')}, the Bayes strategy has",
        blocks=(Display(tuple(figures)), *choice),
        method="backward induction",
        values={
            "expected_successes": result.expected_successes,
            "risk": result.risk,
            "error": result.error,
            "probabilities": chances,
            "posterior": posterior,
        },
    )


def _part_values(part: asymptotic.Beta | Sequence[float]) -> dict[str, float] | list[float]:
    """One part of a prior: an arm's Beta, or a point with its weight."""
    return {"a": part.a, "b": part.b} if isinstance(part, asymptotic.Beta) else list(part)


def _part_text(part: asymptotic.Beta | Sequence[float]) -> str:
    if isinstance(part, asymptotic.Beta):
        return f"beta:{part.a:g},{part.b:g}"
    return "{:g}:{:g}:{:.6g}".format(*part)
