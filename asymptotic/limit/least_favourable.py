"""The minimax constants of the steady and the drifting baseline.

The largest Bayes risk on two gaps is at most the minimax regret, and the worst regret of its rule
is at least that. So two gaps are enough if that rule's regret rises no higher anywhere.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from asymptotic.core.errors import ConvergenceError
from asymptotic.core.priors import Prior
from asymptotic.core.types import Estimate, Floats, Progress, stretch
from asymptotic.limit.drifting import drifting_rule
from asymptotic.limit.numerics import batches, grid, regret_curve, search, tiles
from asymptotic.limit.numerics.costs import two_points
from asymptotic.limit.numerics.regret_curve import RegretCurve, Side
from asymptotic.limit.numerics.richardson import extrapolated, refine
from asymptotic.limit.steady import steady_risk

# One grid serves the whole search, so that the risk is a smooth function of the prior.
_SCALES = grid.Scales.for_gaps_up_to(3)
_START = np.array([-0.4, 0.7, 1.1])  # lopsided, so that any symmetry is found and not assumed
_DIFFERENCE_STEP = 0.1  # long enough to see past the grids' noise, of about 1e-5
_SEARCH_STEPS = (128, 256, 512)
_SETTLED = 0.02  # Newton's method leaves about the square of its last move
_CURVATURE = 0.2  # of the risk at its maximum, in λ, α or β, at most

# The regret needs a grid that holds the whole band of exploring before there is any information.
_REGRET_SCALES = grid.Scales(offset=0.02, half_width=5.0)
_REGRET_STEPS, _FAR_GAP = (128, 256, 512), 12.0  # beyond that gap the grids are twice as fine
_DRIFTING_NODES = (100, 200)


class Found(NamedTuple):
    constant: Estimate
    lam: float
    alpha: float
    beta: float
    parameter_error: float
    regret: RegretCurve


def steady_baseline(history: float, method: str, tol: float, progress: Progress) -> Found:
    point = _START
    for steps in _SEARCH_STEPS:
        progress(0, "the least favourable prior")
        before = point
        risks = partial(_steady_risks, history, steps)
        point = search.climb(risks, point, _DIFFERENCE_STEP, _SETTLED).point
    lam, alpha, beta = search.parameters(point).tolist()
    moved = float(np.abs(search.parameters(point) - search.parameters(before)).max())
    prior = two_points(lam, alpha, beta)
    regret = _steady_regret(prior, history, stretch(progress, 0.2, 0.5, "the rule's regret"))

    missed = _CURVATURE * moved**2 / 2
    progress = stretch(progress, 0.5, 1, "")
    if method == "batches":
        solve, errors = partial(batches.steady, prior, history), batches.ALIASING["steady"]
        constant = refine(solve, batches.STEPS, batches.ORDERS, tol, errors + missed, progress)
    else:
        solve, errors = partial(steady_risk.bayes_risk, prior, history, _SCALES), grid.EDGE_ERROR
        sizes, orders = steady_risk.STEPS, steady_risk.ORDERS
        constant = refine(
            solve, sizes, orders, tol, errors + missed, progress, noise=steady_risk.NOISE
        )
    return _confirmed(Found(constant, lam, alpha, beta, moved, regret))


def _steady_risks(history: float, steps: int, points: Floats) -> Floats:
    def risk(point: Floats) -> float:
        prior = two_points(*search.parameters(point))
        solve = partial(steady_risk.bayes_risk, prior, history, _SCALES, threads=1)
        return 2 * solve(steps) - solve(steps // 2)

    with ThreadPoolExecutor(tiles.THREADS) as pool:
        return np.array(list(pool.map(risk, points.T)))


def _steady_regret(prior: Prior, history: float, progress: Progress) -> RegretCurve:
    sizes = (*_REGRET_STEPS, 2 * _REGRET_STEPS[-1])
    rules = [steady_risk.Rule(prior, history, _REGRET_SCALES, steps) for steps in sizes]

    def regret(gap: float) -> tuple[float, float]:
        used = rules[1:] if abs(gap) > _FAR_GAP else rules[:-1]
        values = [rule.regret(gap) for rule in used]
        coarse, fine = extrapolated(values, 2, [1])
        # With a history the rule comes close to stopping, and a grid then misplaces its switch by
        # a share of a cell. That error is of order ½, so the error allows for either order.
        slower = extrapolated(values, 2, [0.5])[-1]
        return fine, 1.5 * (abs(fine - coarse) + abs(fine - slower))

    with ThreadPoolExecutor(tiles.THREADS) as pool:
        progress(0, "")
        left = np.transpose(list(pool.map(regret, -regret_curve.GAPS)))
        progress(0.5, "")
        right = np.transpose(list(pool.map(regret, regret_curve.GAPS)))
    # With any history, a far better new option proves itself without a trial on the old one.
    return RegretCurve(Side(left[0], left[1]), Side(right[0], right[1], vanishes=history > 0))


def drifting_baseline(method: str, tol: float, progress: Progress) -> Found:
    """The game is the same with the options swapped, so a symmetric prior is least favourable."""
    solve = cache(drifting_rule.least_favourable)
    coarse_gap, gap = (solve(nodes)[1] for nodes in drifting_rule.NODES[2:4])
    if method == "batches":
        sizes, errors = batches.STEPS, batches.ALIASING["drifting"]
        risk = partial(batches.drifting, gap)
        constant = refine(risk, sizes, batches.ORDERS, tol, errors, progress)
    else:
        sizes, orders = drifting_rule.NODES, drifting_rule.ORDERS
        constant = refine(lambda nodes: solve(nodes)[0], sizes, orders, tol, 0, progress)

    coarse, fine = (drifting_rule.regrets(gap, regret_curve.GAPS, n) for n in _DRIFTING_NODES)
    side = Side(fine, np.abs(fine - coarse))
    moved = abs(gap - coarse_gap)
    return _confirmed(Found(constant, 0.5, gap, gap, moved, RegretCurve(side, side)))


def _confirmed(found: Found) -> Found:
    regret = found.regret
    heights = [peak.regret for peak in regret.peaks]
    heights += [
        max(side.limit, float(side(regret_curve.GAPS[-1]))) for side in (regret.left, regret.right)
    ]
    if max(heights) > found.constant.value + found.constant.error + regret.error:
        raise ConvergenceError(
            f"two gaps are not enough: their Bayes risk is {found.constant.value:.6f}, and their "
            f"rule's regret reaches {max(heights):.6f}. The constant lies between the two"
        )
    return found
