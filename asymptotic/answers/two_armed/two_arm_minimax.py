"""What can the minimax strategy for two unknown arms promise, and how do others compare?"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import asymptotic
from asymptotic.answers import wording
from asymptotic.answers.answer import (
    Answer,
    Block,
    Paragraph,
    Table,
)
from asymptotic.core.text import rounded_up
from asymptotic.two_armed.rule.design import METHOD

_POINTS_SHOWN = 6  # so that the whole answer fits on one screen


def answer(
    design: asymptotic.TwoArmDesign,
    *,
    at: tuple[float, float] | None = None,
    counts: Sequence[int] | None = None,
    rivals: dict[str, asymptotic.StrategyEvaluation] | None = None,
) -> Answer:
    """With the regret `at` two rates, the choice after `counts`, and a table of `rivals`."""
    regret = float(design.regret(*at)) if at else None
    chances = np.ravel(design.strategy.probabilities(*counts)).tolist() if counts else None

    bounds = [wording.minimax(design)]
    if design.payoffs != (0, 1):
        bounds.append("That value and the figures below are for payoffs scaled to 0 to 1.")
    blocks: list[Block] = [Paragraph(tuple(bounds))]
    if design.upper:
        blocks.append(_hardest(design))
    if regret is not None:
        blocks.append(Paragraph((f"At the rates given the regret is {regret:.6g}.",)))
    if rivals:
        blocks.append(_comparison(design, rivals))
    if chances:
        blocks.append(Paragraph((wording.choice(chances),)))
    return Answer(
        title="The minimax strategy for two unknown arms",
        lead=wording.two_arm_guarantee(design),
        blocks=tuple(blocks),
        method=METHOD,
        values={
            "lower": design.lower,
            "upper": design.upper,
            "guarantee": design.guarantee,
            "prior": design.prior,
            "regret": regret,
            "probabilities": chances,
            "comparison": {
                name: {
                    "worst_regret": rival.worst_regret,
                    "worst_rates": rival.worst_rates,
                    "error": rival.error,
                }
                for name, rival in (rivals or {}).items()
            },
        },
        panels=(lambda ax: asymptotic.plots.regret_surface(design, ax),),
    )


def _hardest(design: asymptotic.TwoArmDesign) -> Table:
    points, caption = list(design.prior), "The hardest rates:"
    if design.region.symmetric:
        points = [(p1, p2, weight) for p1, p2, weight in points if p1 > p2]
        caption = "The hardest rates, each also with the arms swapped:"
    heaviest = sorted(points, key=lambda point: -point[2])[:_POINTS_SHOWN]
    rows = tuple(
        (wording.rate(p1, p2), wording.rate(p2, p1), f"{weight:.3f}") for p1, p2, weight in heaviest
    )
    more = f"`json` lists all {len(design.prior)}" if len(points) > len(rows) else ""
    return Table(("p1", "p2", "weight"), rows, caption, more)


def _comparison(
    design: asymptotic.TwoArmDesign, rivals: dict[str, asymptotic.StrategyEvaluation]
) -> Table:
    rows = [("minimax", rounded_up(design.upper), "")] + [
        (name, rounded_up(rival.worst_regret), "{:.3f}, {:.3f}".format(*rival.worst_rates))
        for name, rival in sorted(rivals.items(), key=lambda item: item[1].worst_regret)
    ]
    return Table(("rule", "worst regret", "at rates"), tuple(rows))
