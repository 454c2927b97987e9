"""What is the minimax constant, and which prior is least favourable?"""

from __future__ import annotations

from typing import Any

import asymptotic
from asymptotic.answers.answer import (
    Answer,
    Block,
    Display,
    Paragraph,
)
from asymptotic.core.text import digits, plus_minus

METHOD_NAMES = {
    "fd": "finite differences",
    "integral": "integral equation",
    "batches": "normal batches",
}
LEAD = "For large N the minimax regret is C·√(pqN), with q = 1 − p and"


def answer(worst: asymptotic.MinimaxConstant) -> Answer:
    return Answer(
        title="The minimax constant",
        lead=LEAD,
        blocks=(Display((formula(worst),)), *prior(worst)),
        method=worst.method,
        values=values(worst),
        panels=(lambda ax: asymptotic.plots.regret_by_drift(asymptotic.limit_regret(worst), ax),),
    )


def value(worst: asymptotic.MinimaxConstant) -> str:
    return plus_minus(asymptotic.Estimate(worst.constant, worst.error))


def formula(worst: asymptotic.MinimaxConstant) -> str:
    return f"C = {value(worst)}  ({METHOD_NAMES[worst.method]})"


def prior(worst: asymptotic.MinimaxConstant) -> tuple[Block, ...]:
    error = worst.parameter_error
    lam, alpha, beta = (digits(x, error) for x in (worst.lam, worst.alpha, worst.beta))
    sentence = "Least favourable prior: weight λ on p + β√(pq/N), the rest on p − α√(pq/N), with"
    return (
        Paragraph((sentence,)),
        Display((f"λ = {lam}, α = {alpha}, β = {beta}  (each ± {error:.0e})",)),
    )


def values(worst: asymptotic.MinimaxConstant) -> dict[str, Any]:
    return {
        "constant": worst.constant,
        "lam": worst.lam,
        "alpha": worst.alpha,
        "beta": worst.beta,
        "error": worst.error,
        "parameter_error": worst.parameter_error,
        "prior": [list(point) for point in worst.gaps],
        "baseline": worst.baseline,
        "history": worst.history,
        "method": worst.method,
    }
