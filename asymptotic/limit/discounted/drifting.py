"""The discounted limit when the baseline may drift, from the prior on the two gaps ±d.

It is the equation of `drifting/two_gaps.py` with W/σ² in the place of W_S, on the same grid, and
the risk is W(0)/(4σ). Given the shares it is linear, so policy iteration solves it: find the W of
the shares, then the best shares for that W, and so on.
"""

import math
from functools import cache

import numpy as np
from scipy.linalg import solve_banded
from scipy.optimize import minimize_scalar

from asymptotic.core.errors import ConvergenceError
from asymptotic.core.types import Floats, Progress
from asymptotic.limit.drifting.two_gaps import ORDERS, WIDTH
from asymptotic.limit.least_favourable import TwoGapPrior
from asymptotic.limit.numerics.regret_curve import GAPS, HalfCurve, RegretCurve
from asymptotic.limit.numerics.richardson import refine

NODES = [100 * 2**power for power in range(8)]
_ROUNDING = 1e-9  # in the risk, on the finest grid
_SETTLED = 1e-5  # the last change of any share; the error in W is about its square
_MAX_ITERATIONS = 200
_GAP_BRACKET, _GAP_TOLERANCE = (2.0, 5.0), 1e-4
_REGRET_NODES = (800, 1600)


def solve(gap: float, nodes: int) -> tuple[float, Floats]:
    """The Bayes risk of the prior on ±gap, and the new option's best share at each y ≥ 0."""
    y, sigma = np.linspace(0, WIDTH, nodes + 1), 2 * gap
    margin, middle, scale = 2 * np.sinh(y / 2), 2 * math.cosh(y[1] / 2), 0.5 / y[1] ** 2
    shares = _first_shares(gap, y)
    for _ in range(_MAX_ITERATIONS):
        rate = scale * shares * (1 - shares)
        above = np.r_[2 * rate[0], rate[1:]]  # W is even
        cost = np.exp(-y / 2) + (1 - shares) * margin
        w = _tridiagonal(-rate, sigma**-2 + middle * rate, -above, cost)
        worth = np.r_[scale * (middle * w[:-1] - np.r_[w[1], w[:-2]] - w[1:]), 0]
        best = (1 + margin / np.maximum(worth, margin)) / 2
        change, shares = np.abs(best - shares).max(), best
        if change < _SETTLED:
            if shares[-2] < 1:
                raise ConvergenceError(f"the rule still explores at the grid's edge, y = {WIDTH:g}")
            return float(w[0] / (4 * sigma)), shares
    raise ConvergenceError(f"policy iteration still moved a share by {change:.1e}")


def _first_shares(gap: float, y: Floats) -> Floats:
    """A step may move the edge of exploring by only one node, so start from a coarser grid."""
    nodes = len(y) - 1
    if nodes <= NODES[0]:
        return np.minimum(0.5 + y / WIDTH, 1)
    return np.interp(y, np.linspace(0, WIDTH, nodes // 2 + 1), solve(gap, nodes // 2)[1])


def _tridiagonal(below: Floats, diagonal: Floats, above: Floats, right: Floats) -> Floats:
    """Row k has the k-th entry of each of the three."""
    return solve_banded((1, 1), [np.roll(above, 1), diagonal, np.roll(below, -1)], right)


def least_favourable(nodes: int) -> tuple[float, float]:
    """The largest Bayes risk on this grid, and the d that has it."""
    found = minimize_scalar(
        lambda gap: -solve(gap, nodes)[0], bounds=_GAP_BRACKET, options={"xatol": _GAP_TOLERANCE}
    )
    if not found.success:
        raise ConvergenceError("the search for the least favourable gap did not converge")
    return -float(found.fun), float(found.x)


def regrets(gap: float, true_gaps: Floats, nodes: int) -> Floats:
    """The regret of the rule for ±gap at each true gap > 0. It is that gap times the weight T of
    the time on the old option, and T = s(1 − s)·(½σ²·T_yy + σ·gap·T_y) + 1 − s."""
    half, sigma, spacing = solve(gap, nodes)[1], 2 * gap, WIDTH / nodes
    shares = np.r_[1 - half[:0:-1], half]
    diffusion = shares * (1 - shares) * sigma**2 / (2 * spacing**2)

    def at(true_gap: float) -> float:
        trend = diffusion * spacing * true_gap / sigma
        time = _tridiagonal(trend - diffusion, 1 + 2 * diffusion, -trend - diffusion, 1 - shares)
        return float(true_gap * time[nodes])

    return np.array([at(true_gap) for true_gap in true_gaps])


def drifting_baseline(tol: float, progress: Progress) -> TwoGapPrior:
    """The game is the same with the options swapped, so a symmetric prior is least favourable."""
    best = cache(least_favourable)
    constant = refine(lambda n: best(n)[0], NODES, ORDERS, tol, _ROUNDING, progress, noisy=True)
    *coarser, gap = (best(nodes)[1] for nodes in NODES[4:7])
    moved = max(abs(gap - other) for other in coarser) + _GAP_TOLERANCE
    coarse, fine = (regrets(gap, GAPS, nodes) for nodes in _REGRET_NODES)
    side = HalfCurve(fine, np.abs(fine - coarse))
    return TwoGapPrior(constant, (0.5, gap, gap), moved, RegretCurve(side, side))
