"""The one-armed problem as the solvers see it. Here a success is always the good outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from asymptotic.core.types import Interval, Ints
from asymptotic.one_armed.mesh import Pieces


@dataclass(frozen=True, eq=False)
class Model:
    """What nature may choose, and when the rule may stop. `Problem.model` makes one."""

    p: float
    horizon: int
    looks: Ints  # the numbers of trials after which a rule may stop, from 0
    intervals: Sequence[Interval]  # the rates that nature may choose, in rising order

    @property
    def looks_after_every_trial(self) -> bool:
        return len(self.looks) == self.horizon

    @cached_property
    def sides(self) -> list[Interval]:
        """The intervals, cut so that each lies on one side of p."""
        sides = []
        for low, high in self.intervals:
            if low < self.p < high:
                sides += [(low, self.p), (self.p, high)]
            else:
                sides.append((low, high))
        return sides

    @cached_property
    def pieces(self) -> Pieces:
        """The mesh on which a rule's regret is bounded."""
        return Pieces.covering(self.sides, standard_error=0.5 / self.horizon**0.5)

    def confined_to(self, intervals: Sequence[Interval]) -> "Model":
        return replace(self, intervals=intervals)
