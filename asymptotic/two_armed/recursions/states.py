"""The states (s₁, f₁, s₂, f₂) of two arms, and where each lies in a flat array.

A layer holds the states with n₁ = s₁ + f₁ trials on the first arm. It has a row for each s₁, and
along a row runs the triangle of the second arm's (n₂, s₂), by rising n₂ and then s₂.

If the two arms are treated alike, a state tells all about its mirror image, which has the arms
swapped. The folded states are those with n₂ ≥ n₁, which is about half of them.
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
    folded: bool = False

    @property
    def layers(self) -> int:
        return (self.rounds + 1) // 2 if self.folded else self.rounds

    @property
    def size(self) -> int:
        return int(self.starts[-1]) if self.folded else math.comb(self.rounds + 3, 4)

    def least_n2(self, n1: Any) -> Any:
        """Where the rows of a layer begin."""
        return n1 if self.folded else 0

    @cached_property
    def starts(self) -> Ints:
        """Where each layer begins, and where the last one ends."""
        n1 = np.arange(self.layers)
        row = triangle(self.rounds - n1) - triangle(self.least_n2(n1))
        return np.r_[0, np.cumsum((n1 + 1) * row)]

    def span(self, n1: int) -> slice:
        return slice(self.starts[n1], self.starts[n1 + 1])

    def layer(self, flat: NDArray[Any], n1: int) -> NDArray[Any]:
        return flat[self.span(n1)].reshape(n1 + 1, -1)

    def block(self, flat: NDArray[Any], n1: int, n2: int) -> NDArray[Any]:
        """The states with so many trials on each arm, by s₁ and s₂."""
        start = triangle(n2) - triangle(self.least_n2(n1))
        return self.layer(flat, n1)[:, start : start + n2 + 1]

    def counts(self, n1: int) -> Counts:
        """A layer's s₁ and f₁ as columns and its s₂ and f₂ as rows, which broadcast together."""
        s1, skipped = np.arange(n1 + 1)[:, None], triangle(self.least_n2(n1))
        n2, s2 = np.array(np.tril_indices(self.rounds - n1))[:, None, skipped:]
        return s1, n1 - s1, s2, n2 - s2

    def index(self, s1: Ints, f1: Ints, s2: Ints, f2: Ints) -> Ints:
        n1, skipped = s1 + f1, triangle(self.least_n2(s1 + f1))
        row = triangle(self.rounds - n1) - skipped
        return self.starts[n1] + s1 * row + triangle(s2 + f2) - skipped + s2

    def counts_at(self, places: Ints) -> Counts:
        """The inverse of `index`."""
        n1 = np.searchsorted(self.starts, places, "right") - 1
        skipped = triangle(self.least_n2(n1))
        s1, along = np.divmod(places - self.starts[n1], triangle(self.rounds - n1) - skipped)
        n2, s2 = np.array(np.tril_indices(self.rounds))[:, skipped + along]
        return s1, n1 - s1, s2, n2 - s2

    def unfold(self, policy: NDArray[Any]) -> NDArray[Any]:
        """Spread a policy on these states, at the start of a long enough array, over all states.

        It works in place, from the last layer down, so nothing is overwritten before it is read.
        """
        whole = States(self.rounds)
        if self.folded:
            for n1 in reversed(range(self.rounds)):
                if n1 < self.layers:
                    whole.layer(policy, n1)[:, triangle(n1) :] = self.layer(policy, n1)
                for n2 in range(min(n1, self.rounds - n1)):
                    whole.block(policy, n1, n2)[:] = -self.block(policy, n2, n1).T
        return policy[: whole.size]
