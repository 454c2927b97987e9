"""The error of an estimated baseline, as a blur of the new option's rate.

If p was estimated, an option that is better than the true baseline by θ − p does not have the rate
θ but one that is off by the estimate's error. A table sees that rate, while each trial on the worse
option still costs |θ − p|. The error is normal in arcsin √θ, where its variance is 1/(4·trials) at
every rate, and averages over it are taken on a fixed grid by the trapezoidal rule.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from asymptotic.core.types import Floats, Ints

_NODES_TO_A_DEVIATION = 1.5  # the rule's error is exp(−π² times its square)
_DEVIATIONS = 7


class Blur(NamedTuple):
    baseline_trials: int
    last_look: int  # what a table does changes with the rate no faster than so many trials can tell

    def average(self, function: Callable[[Floats], Floats], rates: Floats) -> Floats:
        """Of a function of the rate that the table sees, along its last axis."""
        seen, places, weights = self._nodes(rates)
        return (function(seen)[..., places] * weights).sum(axis=-1)

    def spread(self, rates: Floats, amounts: Floats) -> tuple[Floats, Floats]:
        """The rates that the table may see, and each row of amounts shared out among them."""
        seen, places, weights = self._nodes(rates)
        shared = [np.bincount(places.ravel(), (row[:, None] * weights).ravel()) for row in amounts]
        return seen, np.array(shared)

    def _nodes(self, rates: Floats) -> tuple[Floats, Ints, Floats]:
        error = 0.5 / math.sqrt(self.baseline_trials)
        spacing = min(error, 0.5 / math.sqrt(max(self.last_look, 1))) / _NODES_TO_A_DEVIATION
        angles, count = np.arcsin(np.sqrt(rates))[:, None], math.ceil(_DEVIATIONS * error / spacing)
        nodes = np.rint(angles / spacing) + np.arange(-count, count + 1)
        weights = np.exp(-(((nodes * spacing - angles) / error) ** 2) / 2)
        distinct, places = np.unique(np.abs(nodes), return_inverse=True)
        seen = np.sin(distinct * spacing) ** 2
        return seen, places.reshape(nodes.shape), weights / weights.sum(axis=1, keepdims=True)
