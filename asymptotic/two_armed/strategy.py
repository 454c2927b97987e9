"""Strategies for two unknown arms that depend on the four counts."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from asymptotic.core.types import Floats
from asymptotic.two_armed import heuristics
from asymptotic.two_armed import states as counts
from asymptotic.two_armed.states import States


@dataclass(frozen=True, eq=False)
class Strategy:
    """A choice at every state of so many `rounds`.

    `leanings` holds the chance of the first arm less that of the second, in the order of `States`.
    `afterwards` says how a strategy without a horizon goes on: by Thompson sampling, or with the
    choice that it made at first.
    """

    rounds: int
    leanings: NDArray[Any] = field(repr=False)
    afterwards: Literal["thompson", "as at first"] | None = None

    def __post_init__(self) -> None:
        self.leanings.flags.writeable = False

    def probabilities(self, s1: ArrayLike, f1: ArrayLike, s2: ArrayLike, f2: ArrayLike) -> Floats:
        """The chances of the first and of the second arm, after so many successes and failures on
        each. For arrays of counts the two are stacked along a new first axis."""
        checked = counts.checked(s1, f1, s2, f2)
        if self.afterwards is None:
            counts.check_before(self.rounds, checked)
        given = np.array(checked)
        past = given.sum(axis=0) >= self.rounds
        lean = np.array(self.leanings[States(self.rounds).index(*(given * ~past))], float)
        if self.afterwards == "thompson" and past.any():
            later = given[:, past]
            lean[past] = heuristics.thompson(*later) - heuristics.thompson(*later[[2, 3, 0, 1]])
        return np.array([1 + lean, 1 - lean]) / 2

    # What `Player` needs of a rule: its state is the four counts.
    start = (0, 0, 0, 0)

    def chances(self, state: tuple[int, ...]) -> Floats:
        return self.probabilities(*state)

    def after(self, state: tuple[int, ...], arm: int, success: bool) -> tuple[int, ...]:
        place = 2 * arm + (not success)
        return tuple(count + (i == place) for i, count in enumerate(state))
