"""The one-armed problem as the solvers see it. Here a success is always the good outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from asymptotic.core.priors import Prior
from asymptotic.core.types import Floats, Interval, Ints
from asymptotic.one_armed.recursions.stakes import Stakes
from asymptotic.one_armed.recursions.stops import Stops
from asymptotic.one_armed.rule.blur import Blur
from asymptotic.one_armed.rule.mesh import Pieces


@dataclass(frozen=True, eq=False)
class Model:
    """What nature may choose, and when the rule may stop. `Problem.model` makes one."""

    p: float
    horizon: int
    looks: Ints  # the numbers of trials after which a rule may stop, from 0
    intervals: Sequence[Interval]  # the rates that nature may choose, in rising order
    delay: int = 0  # looks count outcomes, and so many more trials are under way at each
    baseline_trials: int | None = None  # from which p was estimated
    type_1_error: float | None = None  # a limit on the chance of never stopping at the rate p

    @property
    def outcomes(self) -> int:
        """Those that come in time to matter. A stop at the n-th saves this many trials less n."""
        return max(self.horizon - self.delay, 0)

    @property
    def looks_after_every_trial(self) -> bool:
        return len(self.looks) == self.outcomes

    @property
    def plain_floor(self) -> float:
        """No plain table has a smaller worst case. It either never starts, or spends the trials up
        to its first look on the lowest rate."""
        return min(self.cost_of_starting, self.cost_of_not_starting)

    @property
    def cost_of_starting(self) -> float:
        """The least regret at the lowest rate of a rule that starts."""
        trials = int(self.looks[1]) + self.delay if len(self.looks) > 1 else self.horizon
        return trials * max(self.p - self.sides[0][0], 0.0)

    @property
    def cost_of_not_starting(self) -> float:
        """The regret at the highest rate."""
        return self.horizon * max(self.sides[-1][1] - self.p, 0.0)

    @property
    def blur(self) -> Blur | None:
        return Blur(self.baseline_trials, int(self.looks[-1])) if self.baseline_trials else None

    def totals(self, stops: Stops, rates: Floats) -> Floats:
        """At each true rate, the chance of giving up, and the trials that it saves."""
        if len(stops.trials) and not stops.adapts:  # it never starts, so no trial is under way
            return np.outer([1, self.horizon], np.ones(len(rates)))
        if self.blur:
            return self.blur.average(lambda seen: stops.totals(seen, self.outcomes), rates)
        return stops.totals(rates, self.outcomes)

    def stakes(self, prior: Prior, price: float) -> Stakes:
        """With a `price` on adopting an option whose rate is p."""
        rates = np.r_[prior.rates, self.p]
        amounts: Floats = np.zeros((2, len(rates)))
        amounts[0, :-1], amounts[1, -1] = prior.weights * (self.p - prior.rates), price
        if self.blur:
            rates, amounts = self.blur.spread(rates, amounts)
        return Stakes(rates, amounts[0], amounts[1])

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
