"""Which arm does a saved strategy choose next?"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import asymptotic
from asymptotic.answers import wording
from asymptotic.answers.answer import (
    Answer,
    Paragraph,
)


def answer(design: asymptotic.TwoArmDesign, counts: Sequence[int]) -> Answer:
    chances = np.ravel(design.strategy.probabilities(*counts)).tolist()
    followed = "It holds if every choice, from the first, is drawn with these probabilities."
    return Answer(
        title="Which arm next?",
        lead=wording.choice(chances),
        blocks=(Paragraph((wording.two_arm_guarantee(design), followed)),),
        method="look-up",
        values={"probabilities": chances, "guarantee": design.guarantee},
    )
