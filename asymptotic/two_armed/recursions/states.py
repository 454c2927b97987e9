"""The states (s₁, f₁, s₂, f₂) of two arms, and where each lies in a flat array.

A layer holds the states with n₁ = s₁ + f₁ trials on the first arm. It has a row for each s₁, and
along a row runs the triangle of the second arm's (n₂, s₂), by rising n₂ and then s₂.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.types import Ints

Counts = tuple[Ints, Ints, Ints, Ints]
COUNT_NAMES = ("first successes", "first failures", "second successes", "second failures")


def triangle(side: Any) -> Any:
    """The number of one arm's states with fewer than `side` trials."""
    return side * (side + 1) // 2


def checked(*given: ArrayLike) -> Counts:
    """Four counts, or arrays of them that broadcast."""
    arrays = [checks.array(name, value) for name, value in zip(COUNT_NAMES, given, strict=True)]
    for name, x in zip(COUNT_NAMES, arrays, strict=True):
        wrong = x[(x < 0) | (x % 1 != 0) | (x > checks.MAX_COUNT)]
        if wrong.size:
            checks.count(name, wrong[0], 0, checks.MAX_COUNT)  # raises, in the usual words
    s1, f1, s2, f2 = (x.astype(np.int64) for x in checks.broadcast("the four counts", *arrays))
    return s1, f1, s2, f2


def check_before(horizon: float, counts: Counts) -> None:
    """Refuse counts after which no trial is left."""
    trials = np.max(sum(counts), initial=0)
    if trials >= horizon > 0:
        raise InputError(
            f"the counts add up to {trials:,} trials, so none of the horizon's {horizon:,} is left"
        )


@dataclass(frozen=True)
class States:
    """The states before each of so many rounds."""

    rounds: int

    @property
    def size(self) -> int:
        return math.comb(self.rounds + 3, 4)

    @cached_property
    def starts(self) -> Ints:
        """Where each layer begins, and where the last one ends."""
        n1 = np.arange(self.rounds)
        return np.r_[0, np.cumsum((n1 + 1) * triangle(self.rounds - n1))]

    def layer(self, flat: NDArray[Any], n1: int) -> NDArray[Any]:
        return flat[self.starts[n1] : self.starts[n1 + 1]].reshape(n1 + 1, -1)

    def counts(self, n1: int) -> Counts:
        """A layer's s₁ and f₁ as columns and its s₂ and f₂ as rows, which broadcast together."""
        s1 = np.arange(n1 + 1)[:, None]
        n2, s2 = np.tril_indices(self.rounds - n1)
        return s1, n1 - s1, s2[None], (n2 - s2)[None]

    def index(self, s1: Ints, f1: Ints, s2: Ints, f2: Ints) -> Ints:
        return self.starts[s1 + f1] + s1 * triangle(self.rounds - s1 - f1) + triangle(s2 + f2) + s2

    def add_swapped(self, flat: NDArray[Any], sign: int) -> None:
        """To each state add, with a sign, what stands at the state with the arms swapped."""
        layers = [self.layer(flat, n1) for n1 in range(self.rounds)]
        for n1 in range(self.rounds):
            for n2 in range(n1, self.rounds - n1):
                here = layers[n1][:, triangle(n2) : triangle(n2 + 1)]
                there = layers[n2][:, triangle(n1) : triangle(n1 + 1)]
                total = here + sign * there.T
                here[:], there[:] = total, sign * total.T
