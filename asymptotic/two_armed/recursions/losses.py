"""What a prior says that each arm loses in the last round, where backward induction starts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from asymptotic.core.priors import Beta
from asymptotic.core.types import Floats

SCALE = 2.0**494  # multiplies each arm's chances, since those that matter go down to 2⁻ᴺ


class Losses(NamedTuple):
    """L₁ and L₂ in the last round, for one n₁: the product `first` @ `second`, with the terms
    before `split` for L₁ and the rest for L₂. Each factor carries one `SCALE`."""

    first: Floats  # by s₁ and term
    second: Floats  # by term and s₂
    split: int


def regret_losses(points: Floats, weights: Floats, rounds: int) -> Callable[[int], Losses]:
    """The loss of an arm is how far its rate falls short of the other's."""
    # The points at which the first arm is the worse one come first, as they make up L₁.
    order = np.argsort(points[:, 0] >= points[:, 1], kind="stable")
    (p1, p2), weights = points[order].T, weights[order]
    k, root = np.arange(rounds)[:, None], SCALE**0.5
    wins1 = root * p1**k * (weights * np.abs(p1 - p2))
    misses1 = root * (1 - p1) ** k
    wins2 = np.ascontiguousarray((root * p2**k).T)
    misses2 = np.ascontiguousarray((root * (1 - p2) ** k).T)
    split = int(np.count_nonzero(p1 < p2))

    def losses(n1: int) -> Losses:
        n2 = rounds - 1 - n1
        first = wins1[: n1 + 1] * misses1[n1::-1]
        return Losses(first, wins2[:, : n2 + 1] * misses2[:, n2::-1], split)

    return losses


def failure_losses(first: Beta, second: Beta, rounds: int) -> Callable[[int], Losses]:
    """The loss of an arm is its chance of a failure."""
    one, two = _sequence_chances(first, rounds), _sequence_chances(second, rounds)

    def losses(n1: int) -> Losses:
        n2 = rounds - 1 - n1
        # In the term for Lₐ, arm a's sequence is followed by one more failure.
        return Losses(
            first=np.column_stack([one[n1 + 1][:-1], one[n1]]),
            second=np.array([two[n2], two[n2 + 1][:-1]]),
            split=1,
        )

    return losses


def _sequence_chances(prior: Beta, rounds: int) -> list[Floats]:
    """By n and s, the chance of one particular sequence of n outcomes with s successes."""
    rows = [np.array([SCALE])]
    for n in range(rounds):
        failure, success = prior.b + np.arange(n, -1, -1), prior.a + n
        rows.append(np.r_[rows[-1] * failure, rows[-1][-1] * success] / (prior.a + prior.b + n))
    return rows
