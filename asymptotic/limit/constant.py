"""The minimax constant: the maximum of r(1, λ, α, β), and the prior that attains it."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from asymptotic.core import checks
from asymptotic.core.errors import ConvergenceError, InputError
from asymptotic.core.types import Floats
from asymptotic.limit import methods
from asymptotic.limit.reduced import Reduced, saving_at
from asymptotic.limit.solution import LimitSolution, solve_limit

_STEP = 2e-3  # of the difference quotients in (logit λ, log α, log β)
_MAX_MOVE = 0.5  # of one Newton step; longer ones overshoot far from the maximum
_RISK_PER_MOVE = 1e-3  # the error in the risk that a moved maximum is taken to show
_MAX_ITERATIONS = 40
_FIRST_REACH = 4.5  # doubled if the search wants a larger α + β

_AXES = np.eye(3)
_PAIRS = list(itertools.combinations(range(3), 2))
_STENCIL = _STEP * np.vstack(
    [np.zeros(3), _AXES, -_AXES, 2 * _AXES, -2 * _AXES, [_AXES[i] + _AXES[j] for i, j in _PAIRS]]
)


@dataclass(frozen=True)
class MinimaxConstant:
    """For large N the minimax regret is `constant`·√(pqN), to within `error`·√(pqN).

    The least favourable prior has weight `lam` on p + `beta`·√(pq/N) and the rest on
    p − `alpha`·√(pq/N). Each of the three is good to `parameter_error`.
    """

    constant: float
    lam: float
    alpha: float
    beta: float
    error: float
    parameter_error: float
    method: str

    def prior(self, p: float, horizon: int) -> list[tuple[float, float]]:
        """That prior as (rate, weight) pairs. At short horizons the rates leave [0, 1]."""
        p, horizon = checks.probability("p", p), checks.count("horizon", horizon, 1, 10**18)
        unit = (p * (1 - p) / horizon) ** 0.5
        return [(p - self.alpha * unit, 1 - self.lam), (p + self.beta * unit, self.lam)]

    def why_no_prior(self, p: float, horizon: int) -> str:
        """Empty if both of that prior's rates are strictly between 0 and 1."""
        if p in (0, 1):
            return "pq = 0, so there is nothing to scale by"
        outside = [rate for rate, _ in self.prior(p, horizon) if not 0 < rate < 1]
        return f"the prior's rate {outside[0]:.4g} leaves [0, 1]" if outside else ""


class SwitchingCurve(NamedTuple):
    t: Floats
    lam_hat: Floats
    error: float
    solution: LimitSolution


class _Maximum(NamedTuple):
    point: Floats  # (logit λ, log α, log β)
    value: float


class _OutOfReach(Exception):
    """The search wants a larger α + β than the solution covers."""


def minimax_constant(*, method: str = "fd", tol: float | None = None) -> MinimaxConstant:
    """Maximise r(1, λ, α, β), starting from λ = ½ and α = β = 1.

    `method` and `tol` are as in `solve_limit`. The parameters are good to 1e-6, or to 100·`tol`
    if that is larger.
    """
    chosen = methods.choose(method, tol)
    reach = _FIRST_REACH
    while True:
        try:
            return _maximise(chosen, reach)
        except _OutOfReach:
            reach *= 2


def _maximise(method: methods.Method, reach: float) -> MinimaxConstant:
    before = None
    for coarse, fine in method.refinements(reach):
        if before is None:
            before = _climb(coarse, np.zeros(3), reach)
        after = _climb(fine, before.point, reach)
        point, value = after
        # The values alone could agree by accident, so the moved maximum counts as well.
        moved = float(np.abs(_parameters(point) - _parameters(before.point)).max())
        error = max(abs(value - before.value), _RISK_PER_MOVE * moved) + method.rounding
        parameter_error = moved + 20 * _STEP**4 + 100 * method.rounding
        if error <= method.tol and parameter_error <= max(1e-6, 100 * method.tol):
            lam, alpha, beta = _parameters(point).tolist()
            return MinimaxConstant(value, lam, alpha, beta, error, parameter_error, method.name)
        before = after
    raise method.missed(error)


def _parameters(points: Floats) -> Floats:
    return np.array([expit(points[0]), np.exp(points[1]), np.exp(points[2])])


def risk_at_start(reduced: Reduced, points: Floats) -> Floats:
    """r(1, λ, α, β) for each column (logit λ, log α, log β)."""
    lam, alpha, beta = _parameters(points)
    v, _, go_on = saving_at(reduced, alpha + beta, points[0] + points[2] - points[1])
    return np.where(go_on, (1 - lam) * alpha * (1 - v), lam * beta)


def _climb(reduced: Reduced, point: Floats, reach: float) -> _Maximum:
    """Newton's method with a bounded step, on derivatives from one batch of evaluations."""
    for _ in range(_MAX_ITERATIONS):
        if _parameters(point)[1:].sum() * (1 + 3 * _STEP) > reach:
            raise _OutOfReach
        values = risk_at_start(reduced, (point + _STENCIL).T)
        centre, (up, down, far_up, far_down, mixed) = values[0], values[1:].reshape(5, 3)
        gradient = (8 * (up - down) - (far_up - far_down)) / (12 * _STEP)
        hessian = np.diag(up - 2 * centre + down)
        for (i, j), corner in zip(_PAIRS, mixed, strict=True):
            hessian[i, j] = hessian[j, i] = corner - up[i] - up[j] + centre
        curvatures, directions = np.linalg.eigh(hessian / _STEP**2)
        move = directions @ (gradient @ directions / np.abs(curvatures))
        size = np.abs(move).max()
        if size < 1e-7 and curvatures.max() < 0:
            return _Maximum(point + move, float(centre + gradient @ move / 2))
        point = point + move * min(1, _MAX_MOVE / size)
    raise ConvergenceError(f"the search for the maximum still moved by {size:.1e}")


def switching_curve(
    t: ArrayLike,
    alpha: float | None = None,
    beta: float | None = None,
    *,
    method: str = "fd",
    tol: float | None = None,
) -> SwitchingCurve:
    """λ̂ at the shares t of the horizon elapsed; by default for the least favourable α and β."""
    t = checks.probabilities("t", t)
    inherited = 0.0
    if alpha is None and beta is None:
        worst = minimax_constant(method=method, tol=tol)
        alpha, beta, inherited = worst.alpha, worst.beta, worst.parameter_error
    if alpha is None or beta is None:
        raise InputError("give both `alpha` and `beta`, or neither for the least favourable pair")
    solution = solve_limit(alpha, beta, method=method, tol=tol)
    error = solution.curve_error + inherited / 2  # |∂λ̂/∂α| + |∂λ̂/∂β| < ½ there
    return SwitchingCurve(t, solution.switching_curve(t), error, solution)
