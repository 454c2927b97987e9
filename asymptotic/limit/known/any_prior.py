"""The Bayes risk of any prior when the baseline is known.

Only the new option informs, so I = t, and leaving it is for good:

    V = min((1 − t)·cost of the old option,  cost of the new option·dt + E V(t + dt)).
"""

import math

import numpy as np

from asymptotic.core.compiled import kernel
from asymptotic.core.types import Floats
from asymptotic.limit.numerics import grid
from asymptotic.limit.numerics.costs import NEW, OLD, GapPrior, costs

STEPS = [4**power for power in range(5, 12)]
ORDERS = [1.0]  # of the error's leading terms, in 1/steps


def bayes_risk(prior: GapPrior, scales: grid.Scales, steps: int) -> float:
    """Costs are computed at 2·√steps times and interpolated, which keeps the first order."""
    xi, times = grid.nodes(scales, 1, steps), grid.graded(1, scales.offset, steps)
    stride = math.isqrt(steps) // 2
    risk = np.zeros(len(xi))
    later = costs(prior, 1.0, xi * math.sqrt(1 + scales.offset))
    for start in range(steps - stride, -1, -stride):
        earlier = costs(prior, times[start], xi * math.sqrt(times[start] + scales.offset))
        _march(risk, times[start : start + stride + 1], scales.offset, xi, earlier, later)
        later = earlier
    return float(risk[len(xi) // 2])


@kernel
def _march(
    risk: Floats, times: Floats, offset: float, xi: Floats, first: Floats, last: Floats
) -> None:
    """Take `risk` from the last of the times back to the first, given the costs at those two."""
    spacing, steps = xi[1] - xi[0], len(times) - 1
    later = np.empty(len(xi))
    for i in range(steps - 1, -1, -1):
        dt, remaining, along = times[i + 1] - times[i], 1 - times[i], i / steps
        variance = dt / (times[i + 1] + offset)
        diffusion, pull = variance / (2 * spacing**2), variance / (4 * spacing)
        for k in range(len(xi)):
            later[k] = risk[k]
        for k in range(1, len(xi) - 1):
            below, here, above = later[k - 1], later[k], later[k + 1]
            expected = here + diffusion * (below - 2 * here + above)
            expected -= pull * xi[k] * (above - below)
            new = first[NEW, k] + along * (last[NEW, k] - first[NEW, k])
            old = first[OLD, k] + along * (last[OLD, k] - first[OLD, k])
            risk[k] = min(remaining * old, dt * new + expected)
        for k in (0, len(xi) - 1):
            new = first[NEW, k] + along * (last[NEW, k] - first[NEW, k])
            old = first[OLD, k] + along * (last[OLD, k] - first[OLD, k])
            risk[k] = remaining * min(new, old)
