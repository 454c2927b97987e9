"""The Bayes risk of any prior when the baseline may drift.

Only simultaneous trials compare, so a share s on the new option informs at the rate s(1 − s):

    0 = V_t + min over s of  s(1 − s)·(V_I + ½·V_zz) + s·(cost of new) + (1 − s)·(cost of old).

The scheme is upwind in t and in I, and so monotone for any pair of steps. The minimum is a parabola
in s, which leaves one quadratic equation at each node. On two gaps the risk does not need I, and
`two_gaps` solves that case far more accurately.
"""

import math

import numpy as np

from asymptotic.core.compiled import kernel
from asymptotic.core.types import Floats
from asymptotic.limit.numerics import grid
from asymptotic.limit.numerics.costs import NEW, OLD, GapPrior

STEPS = [2**power for power in range(7, 14)]
ORDERS = [1.0, 1.5]  # of the error's leading terms, in 1/steps
_MOST_INFORMATION = 1 / 4  # that of an even split over the whole horizon


def bayes_risk(prior: GapPrior, scales: grid.Scales, steps: int) -> float:
    xi = grid.nodes(scales, _MOST_INFORMATION, steps)
    levels = grid.graded(_MOST_INFORMATION, scales.offset, steps)
    times = levels / _MOST_INFORMATION
    costs = grid.cost_table(prior, levels, xi, scales.offset)
    more_time = np.zeros((steps, len(xi)))
    more_information = np.outer(1 - times[:-1], costs[:, -1].min(axis=0))

    def fill(i: int, j: int) -> None:
        axes = times, levels, scales.offset, xi
        _tile(*axes, costs, more_time, more_information, i, j, grid.TILE)

    grid.sweep(steps, fill)
    return float(more_time[0, len(xi) // 2])


@kernel
def _tile(
    times: Floats,
    levels: Floats,
    offset: float,
    xi: Floats,
    costs: Floats,
    more_time: Floats,
    more_information: Floats,
    first_i: int,
    first_j: int,
    side: int,
) -> None:
    """Fill one tile of (t, I). `more_time[j]` and `more_information[i]` hold the values just
    beyond it, and are replaced by its own first ones."""
    spacing = xi[1] - xi[0]
    for i in range(first_i + side - 1, first_i - 1, -1):
        dt, informed = times[i + 1] - times[i], more_information[i]
        for j in range(first_j + side - 1, first_j - 1, -1):
            gain, risk = levels[j + 1] - levels[j], more_time[j]
            variance = gain / (levels[j + 1] + offset)
            diffusion, pull = variance / (2 * spacing**2), variance / (4 * spacing)
            new, old = costs[NEW, j], costs[OLD, j]
            for k in range(1, len(xi) - 1):
                below, here, above = informed[k - 1], informed[k], informed[k + 1]
                expected = here + diffusion * (below - 2 * here + above)
                expected -= pull * xi[k] * (above - below)
                risk[k] = _best(risk[k], expected, dt * new[k], dt * old[k], dt / gain)
            for k in (0, len(xi) - 1):
                risk[k] = (1 - times[i]) * min(new[k], old[k])
            informed = risk
        for k in range(len(xi)):
            more_information[i, k] = informed[k]


@kernel
def _best(later: float, informed: float, new: float, old: float, pace: float) -> float:
    """Solve V = later + min over s of  s(1 − s)·pace·(informed − V) + s·new + (1 − s)·old."""
    greedy, margin = later + min(new, old), abs(new - old)
    worth = pace * (greedy - informed)  # of information, if the share were 0 or 1
    root = math.sqrt(max(worth**2 + pace * margin * (worth - margin), 0.0))
    exploring = informed + (pace * margin + 2 * (worth + root)) * (1 / (pace * (pace + 4)))
    return exploring if worth > margin else greedy
