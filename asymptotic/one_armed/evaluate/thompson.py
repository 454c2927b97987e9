"""Thompson sampling against a known option, from a uniform prior.

After k successes in n trials it takes the new option with the posterior chance that this is the
better one, which is P(Binomial(n + 1, p) ≤ k).
"""

import numpy as np
from scipy.special import bdtr

from asymptotic.core.compiled import kernel
from asymptotic.core.types import Floats
from asymptotic.one_armed.recursions.stops import Stops

_NEGLIGIBLE = 1e-22  # final cells with a smaller share are dropped, to shorten later sums
_FLUSHED = 1e-40  # smaller shares become 0, because subnormal numbers are slow


def final_counts(p: float, horizon: int) -> Stops:
    """Exactly where it ends up, as if it had stopped there. Time is O(N³) and memory O(N²)."""
    n, k = np.tril_indices(horizon + 1)
    pull, share = np.zeros((2, horizon + 1, horizon + 2))
    pull[n, k] = bdtr(k, n + 1, p)
    share[0, 0] = 1
    _spread(share, pull)
    n, k = np.nonzero(share > _NEGLIGIBLE)
    return Stops.of(n, k, share[n, k])


@kernel
def _spread(share: Floats, pull: Floats) -> None:
    """Round by round, the chance of standing at (n, k) over the binomial chance of k in n."""
    moving = np.zeros(len(share) + 2)
    for time in range(len(share) - 1):
        for n in range(time, -1, -1):
            here, chance, there, part = share[n], pull[n], share[n + 1], 1 / (n + 1)
            moving[n + 2] = 0
            for k in range(n + 1):
                moving[k + 1] = here[k] * chance[k]
                left = here[k] - moving[k + 1]
                here[k] = left if left > _FLUSHED else 0.0
            for k in range(n + 2):
                there[k] += (k * moving[k] + (n + 1 - k) * moving[k + 1]) * part
