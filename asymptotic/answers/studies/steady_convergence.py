"""Do the exact values for two unknown arms close in on the steady baseline's constant?"""

from __future__ import annotations

import asymptotic
from asymptotic.answers.answer import Answer, Block, Display, Paragraph, Table
from asymptotic.answers.limit import constant
from asymptotic.core.text import digits, plus_minus, rounded_down, rounded_up
from asymptotic.studies.steady_convergence import FEWEST_FITTED, SHORTEST_FITTED


def answer(validation: asymptotic.SteadyValidation) -> Answer:
    worst, fit = validation.worst, validation.fit
    rows = tuple(
        (
            str(row.horizon),
            rounded_down(row.lower, 7),
            rounded_up(row.upper, 7),
            digits(row.scaled, max(row.error, worst.error)),
        )
        for row in validation.rows
    )
    caption = "Bounds on the exact minimax regret:"
    return Answer(
        title="Two unknown arms against their limit",
        lead="For two unknown arms and large N the minimax regret is C·½√N, with",
        blocks=(
            Display((constant.formula(worst),)),
            Table(("N", "lower", "upper", "over ½√N"), rows, caption),
            *_extrapolation(validation),
        ),
        method="exact two-armed game",
        values={
            "constant": worst.constant,
            "error": worst.error,
            "rows": [row._asdict() for row in validation.rows],
            "fit": fit._asdict() if fit else None,
        },
        panels=(lambda ax: asymptotic.plots.steady_convergence(validation, ax),),
    )


def _extrapolation(validation: asymptotic.SteadyValidation) -> tuple[Block, ...]:
    worst, fit = validation.worst, validation.fit
    if fit is None:
        needs = f"A fit needs {FEWEST_FITTED} horizons of at least {SHORTEST_FITTED}."
        return (Paragraph((needs,)),)
    agrees = abs(fit.limit.value - worst.constant) <= fit.limit.error + worst.error
    verdict = (
        f"That limit {'agrees' if agrees else 'does not agree'} with C within its error, which is "
        "an estimate from varying the fit's terms and rows."
    )
    return (
        Paragraph(("Fitted as limit + a/√N + b/N, without being told C:",)),
        Display(tuple(f"{name} = {plus_minus(value)}" for name, value in fit._asdict().items())),
        Paragraph((verdict,)),
    )
