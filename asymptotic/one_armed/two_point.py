"""The prior on two rates with the largest Bayes risk: a global maximum, by branch and bound.

Confine the bad rate to one interval and the good rate to another. The game on those two intervals
bounds every such two-point prior from above, and if its own prior has two points the bound is
attained. If not, cut the interval that holds several points between them, and try both halves.
"""

import heapq
from typing import NamedTuple

import numpy as np

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.types import Interval
from asymptotic.minimax import loop
from asymptotic.one_armed.game import OneArmGame
from asymptotic.one_armed.problem import Problem
from asymptotic.one_armed.regret_curve import Pieces

_MAX_CUTS = 200


class TwoPoint(NamedTuple):
    lower: float  # this prior's Bayes risk
    upper: float  # no prior on two rates has a larger one
    prior: tuple[tuple[float, float], ...]


def best_two_point(p: float, horizon: int, *, tol: float = 1e-6) -> TwoPoint:
    """The largest Bayes risk of any prior on two rates, to a relative gap of `tol`."""
    problem, tol = Problem(p, horizon), checks.tolerance(tol)
    if problem.p in (0, 1):
        raise InputError("at p = 0 or 1 no prior has rates on both sides of p")
    best = TwoPoint(0.0, 0.0, ())
    boxes: list[tuple[float, list[Interval], list[float]]] = []

    def explore(sides: list[Interval]) -> None:
        nonlocal best
        game = OneArmGame(Pieces(problem.p, problem.horizon, sides), problem.look_times)
        solution = loop.solve(game, game.start(), tol / 2)
        rates, weights = solution.prior.points[:, 0], solution.prior.weights
        on_side = [rates <= problem.p, rates > problem.p]
        masses = np.array([weights[side].sum() for side in on_side])
        means = np.array([weights[side] @ rates[side] for side in on_side]) / masses
        risk = game.respond(loop.Prior(means[:, None], masses))[1]
        best = max(
            best, TwoPoint(risk, 0, tuple(zip(means.tolist(), masses.tolist(), strict=True)))
        )
        spread = [np.ptp(rates[side]) for side in on_side]
        wide = int(np.argmax(spread))
        heapq.heappush(boxes, (-solution.upper, sides, [wide, means[wide]]))

    explore([(0.0, problem.p), (problem.p, 1.0)])
    for _ in range(_MAX_CUTS):
        negated, sides, (wide, cut) = heapq.heappop(boxes)
        if best.lower >= -negated * (1 - tol):
            return best._replace(upper=-negated)
        low, high = sides[int(wide)]
        for half in ((low, cut), (cut, high)):
            explore([half, sides[1]] if wide == 0 else [sides[0], half])
    raise loop.GapError(best.lower, -boxes[0][0], tol)
