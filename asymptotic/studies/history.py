"""How the steady baseline's constant falls as the old option's history grows.

This finds only the largest Bayes risk on two gaps, on coarse grids. `minimax_constant` also checks
the rule's regret, and takes several times as long for each history.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from asymptotic.core import checks
from asymptotic.core.types import Estimate, Floats, Progress, silent
from asymptotic.limit.numerics import grid, search
from asymptotic.limit.numerics.costs import two_points
from asymptotic.limit.numerics.richardson import refine
from asymptotic.limit.numerics.settings import checked_history
from asymptotic.limit.steady import steady_risk

DEFAULT_HISTORIES = (0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100)
_SCALES = grid.Scales.for_gaps_up_to(3)
_START = np.array([0.0, 1.0, 1.0])  # later searches start where the one before ended
_STEPS = 128  # of the search's grid; twice as many take three times as long
_GRIDS = [64 * 2**power for power in range(7)]  # for the risk at the prior found
_DIFFERENCE_STEP, _SETTLED = 0.1, 0.02  # long enough to see past that grid's noise
_TOLERANCE = 1e-4  # of the risk at the prior found; far finer than a figure can show


@dataclass(frozen=True)
class HistoryCurve:
    """The `constant` and its estimated `error` at each `history`, in rising order."""

    history: Floats
    constant: Floats
    error: Floats


def constant_by_history(
    histories: float | Sequence[float] = DEFAULT_HISTORIES, *, progress: Progress = silent
) -> HistoryCurve:
    """The steady baseline's constant for each history, with an error of a few times 1e-4."""
    listed = sorted({checked_history("steady", h) for h in checks.several("histories", histories)})
    point, found = _START, list[Estimate]()
    for history in listed:
        progress(len(found) / len(listed), f"H = {history:g}")
        risks = partial(_risks, history, _STEPS)
        point, highest = search.climb(risks, point, _DIFFERENCE_STEP, _SETTLED)
        solve = partial(_risk, history, point)
        risk, error = refine(solve, _GRIDS, steady_risk.ORDERS, _TOLERANCE, grid.EDGE_ERROR)
        # The search may have missed the maximum by about as much as it misjudged its height.
        found.append(Estimate(risk, error + abs(highest - risk)))
    constants, errors = np.transpose(found)
    return HistoryCurve(np.array(listed), constants, errors)


def _risk(history: float, point: Floats, steps: int) -> float:
    prior = two_points(*search.parameters(point))
    return steady_risk.bayes_risk(
        prior, history, _SCALES, steps, threads=1
    )  # too small to share out


def _risks(history: float, steps: int, points: Floats) -> Floats:
    """With the grid's first-order error removed."""
    return np.array(
        [2 * _risk(history, at, steps) - _risk(history, at, steps // 2) for at in points.T]
    )
