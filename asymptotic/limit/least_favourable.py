"""The minimax constants of the steady and the drifting baseline.

The largest Bayes risk on two gaps is at most the minimax regret, and the worst regret of its rule
is at least that. So two gaps are enough if that rule's regret rises no higher anywhere.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from asymptotic.core.priors import Prior
from asymptotic.core.types import Estimate, Floats, Progress, silent, stretch
from asymptotic.limit import steady
from asymptotic.limit.drifting import two_gaps
from asymptotic.limit.numerics import batches, grid, regret_curve
from asymptotic.limit.numerics.costs import two_points
from asymptotic.limit.numerics.newton import Maximum, climb, parameters
from asymptotic.limit.numerics.regret_curve import HalfCurve, RegretCurve
from asymptotic.limit.numerics.richardson import extrapolated, refine

# One grid serves the whole search, so that the risk is a smooth function of the prior.
_SCALES = grid.Scales.for_gaps_up_to(3)
_START = np.array([-0.4, 0.7, 1.1])  # lopsided, so that any symmetry is found and not assumed
_STEP = 0.1  # of the difference quotients; long enough to see past the grids' noise, about 1e-5
_SEARCH_STEPS = (128, 256, 512)
_SETTLED = 0.02  # Newton's method leaves about the square of its last move
_CURVATURE = 0.2  # of the risk at its maximum, in λ, α or β, at most

# The regret needs a grid that holds the whole band of exploring before there is any information.
_REGRET_SCALES = grid.Scales(offset=0.02, half_width=5.0)
_REGRET_STEPS, _FAR_GAP = (128, 256, 512), 12.0  # beyond that gap the grids are twice as fine
_DRIFTING_NODES = (100, 200)


class TwoGapPrior(NamedTuple):
    risk: Estimate
    parameters: tuple[float, float, float]  # λ, α and β
    parameter_error: float
    regret: RegretCurve  # of its Bayes rule


def steady_risk(
    history: float, point: Floats, steps: int, threads: int = grid.THREADS, discounted: bool = False
) -> float:
    """The Bayes risk on one grid, of the prior at the point (logit λ, log α, log β)."""
    prior = two_points(*parameters(point))
    return steady.bayes_risk(prior, history, _SCALES, steps, threads, discounted)


def steady_maximum(history: float, start: Floats, steps: int, discounted: bool = False) -> Maximum:
    """The largest Bayes risk on two gaps, with the grid's first-order error removed."""

    def risk(point: Floats) -> float:
        fine, coarse = (steady_risk(history, point, n, 1, discounted) for n in (steps, steps // 2))
        return 2 * fine - coarse

    with ThreadPoolExecutor(grid.THREADS) as pool:
        return climb(lambda at: np.array(list(pool.map(risk, at.T))), start, _STEP, _SETTLED)


def steady_baseline(
    history: float, method: str, tol: float, progress: Progress, discounted: bool = False
) -> TwoGapPrior:
    point = _START
    for steps in _SEARCH_STEPS:
        progress(0, "the least favourable prior")
        before, point = point, steady_maximum(history, point, steps, discounted).point
    lam, alpha, beta = parameters(point).tolist()
    moved = float(np.abs(parameters(point) - parameters(before)).max())
    prior = two_points(lam, alpha, beta)
    regret = _steady_regret(
        prior, history, discounted, stretch(progress, 0.2, 0.5, "the rule's regret")
    )

    missed = _CURVATURE * moved**2 / 2
    progress = stretch(progress, 0.5, 1, "")
    if method == "batches":
        solve, errors = partial(batches.steady, prior, history), batches.ALIASING["steady"]
        constant = refine(solve, batches.STEPS, batches.ORDERS, tol, errors + missed, progress)
    else:
        constant = _refined_steady_risk(history, point, missed, tol, progress, discounted)
    return TwoGapPrior(constant, (lam, alpha, beta), moved, regret)


def _refined_steady_risk(
    history: float, point: Floats, missed: float, tol: float, progress: Progress, discounted: bool
) -> Estimate:
    """`missed` is how far below the largest risk that of the point may be."""
    solve = partial(steady_risk, history, point, discounted=discounted)
    errors, noise = grid.EDGE_ERROR + missed, steady.NOISE
    if discounted:
        # Beyond the lattice's end, keeping to one option would cost less than the larger gap.
        errors += math.exp(-steady.DISCOUNTED_END) * parameters(point)[1:].max()
        noise = steady.DISCOUNTED_NOISE
    return refine(solve, steady.STEPS, steady.ORDERS, tol, errors, progress, noise)


def rough_discounted_steady(tol: float) -> Estimate:
    """The discounted steady constant from a short search, without the check of its regret."""
    before = steady_maximum(0, _START, _SEARCH_STEPS[0], discounted=True).point
    point = steady_maximum(0, before, _SEARCH_STEPS[1], discounted=True).point
    missed = _CURVATURE * np.abs(parameters(point) - parameters(before)).max() ** 2 / 2
    return _refined_steady_risk(0, point, missed, tol, silent, discounted=True)


def _steady_regret(
    prior: Prior, history: float, discounted: bool, progress: Progress
) -> RegretCurve:
    if history == 0:  # the options are alike, so take the nearest prior that treats them so
        prior = two_points(0.5, *[float(np.abs(prior.points).mean())] * 2)
    sizes = [*_REGRET_STEPS, 2 * _REGRET_STEPS[-1]]
    if discounted:  # the lattice covers a longer time
        sizes = [2 * steps for steps in sizes]
    rules = [steady.Rule(prior, history, _REGRET_SCALES, steps, discounted) for steps in sizes]

    def regret(gap: float) -> tuple[float, float]:
        used = rules[1:] if abs(gap) > _FAR_GAP else rules[:-1]
        values = [rule.regret(gap) for rule in used]
        coarse, fine = extrapolated(values, 2, [1])
        # With a history the rule comes close to stopping, and a grid then misplaces its switch by
        # a share of a cell. That error is of order ½, so the error allows for either order.
        slower = extrapolated(values, 2, [0.5])[-1]
        return fine, 1.5 * (abs(fine - coarse) + abs(fine - slower))

    with ThreadPoolExecutor(grid.THREADS) as pool:
        progress(0, "")
        left = right = np.transpose(list(pool.map(regret, -regret_curve.GAPS)))
        if history > 0:
            progress(0.5, "")
            right = np.transpose(list(pool.map(regret, regret_curve.GAPS)))
    # With any history, a far better new option proves itself without a trial on the old one.
    return RegretCurve(HalfCurve(*left), HalfCurve(right[0], right[1], vanishes=history > 0))


def drifting_baseline(method: str, tol: float, progress: Progress) -> TwoGapPrior:
    """The game is the same with the options swapped, so a symmetric prior is least favourable."""
    solve = cache(two_gaps.least_favourable)
    coarse_gap, gap = (solve(nodes)[1] for nodes in two_gaps.NODES[2:4])
    if method == "batches":
        sizes, errors = batches.STEPS, batches.ALIASING["drifting"]
        risk = partial(batches.drifting, gap)
        constant = refine(risk, sizes, batches.ORDERS, tol, errors, progress)
    else:
        sizes, orders = two_gaps.NODES, two_gaps.ORDERS
        constant = refine(lambda nodes: solve(nodes)[0], sizes, orders, tol, 0, progress)

    coarse, fine = (two_gaps.regrets(gap, regret_curve.GAPS, n) for n in _DRIFTING_NODES)
    side = HalfCurve(fine, np.abs(fine - coarse))
    return TwoGapPrior(constant, (0.5, gap, gap), abs(gap - coarse_gap), RegretCurve(side, side))
