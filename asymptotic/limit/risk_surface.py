"""The largest risk over λ, as a surface over (α, β), from a single solve."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize.elementwise import find_minimum

from asymptotic.core import checks
from asymptotic.core.errors import ConvergenceError
from asymptotic.core.types import Floats
from asymptotic.limit.constant import risk_at_start
from asymptotic.limit.known.solution import solve_limit


class RiskSurface(NamedTuple):
    alpha: Floats
    beta: Floats
    risk: Floats  # [i, j] is the maximum over λ of r(1, λ, alpha[j], beta[i])
    error: float


def risk_surface(alpha: ArrayLike, beta: ArrayLike) -> RiskSurface:
    """The Bayes risk of the worst weight λ, for every pair of an α and a β."""
    alphas = np.array([checks.positive("alpha", a) for a in checks.several("alpha", alpha)])
    betas = np.array([checks.positive("beta", b) for b in checks.several("beta", beta)])
    solution = solve_limit(alphas.max(), betas.max())
    logs = np.meshgrid(np.log(alphas), np.log(betas))

    def loss(*point: Floats) -> Floats:
        points = np.array(np.broadcast_arrays(*point))
        return -risk_at_start(solution.reduced, points.reshape(3, -1)).reshape(points.shape[1:])

    even = logs[0] - logs[1]  # the logit of λ at which the two choices are level
    found = find_minimum(loss, (even - 30, even, even + 30), args=tuple(logs))
    if not found.success.all():
        raise ConvergenceError("the search for the worst weight did not converge")
    return RiskSurface(alphas, betas, -found.f_x, solution.error)
