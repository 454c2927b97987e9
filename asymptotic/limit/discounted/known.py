"""The discounted limit when the baseline is known.

In the variables of `known/equation.py`, with x = α + β, the risk is (1 − λ)·α·(1 − v), and

    v_ξξ − x·v_ξ = 2v                                  for ξ > 0,
    v = 1 − exp(−xh)  and  v_ξ = −x·exp(−xh)           at ξ = 0 (contact and tangency).

So v is a multiple of the solution u that starts at 1 and dies away, and u's first slope gives h.
Finite differences find u, and the closed form u = exp(−kξ), with k² + xk = 2, checks them.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import pairwise

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.optimize import minimize_scalar
from scipy.special import logit

from asymptotic.core import checks
from asymptotic.core.errors import ConvergenceError
from asymptotic.core.types import Floats
from asymptotic.limit.known.equation import Reduced, depth
from asymptotic.limit.known.finite_difference import GRIDS, ROUNDING, Grid, difference_matrix
from asymptotic.limit.numerics.regret_curve import GAPS, HalfCurve, Peak, RegretCurve

_TOLERANCES = {"fd": 1e-9, "closed-form": 1e-12}
_CLOSED_FORM_ROUNDING = 1e-14

Decay = Callable[[float], Callable[[float, int], float]]
"""For each x, the function u of ξ and of the order of its derivative."""


def decay_rate(drift: Floats | float) -> Floats:
    """The k for which E[exp(−τ)] = exp(−k·distance), if τ is the time that a Brownian motion takes
    to reach a level, and `drift` is its drift away from that level."""
    larger = np.abs(drift) + np.hypot(drift, np.sqrt(2))
    return np.where(np.less(drift, 0), 2 / larger, larger)  # k = drift + √(drift² + 2)


def closed_form(x: float) -> Callable[[float, int], float]:
    rate = float(decay_rate(-x / 2))
    return lambda xi, order: (-rate) ** order * np.exp(-rate * xi)


def finite_differences(grid: Grid, reach: float) -> Decay:
    xi = grid.spacing * np.arange(np.ceil(depth(reach) / grid.spacing) + 1)
    d1, d2 = (difference_matrix(derivative, len(xi), grid) for derivative in (1, 2))

    @cache
    def solve(x: float) -> Callable[[float, int], float]:
        rows = (d2 - x * d1 - 2 * np.eye(len(xi)))[1:-1]
        u = np.r_[1, np.linalg.solve(rows[:, 1:-1], -rows[:, 0]), 0]
        spline = make_interp_spline(xi, u, k=grid.order + 1)
        return lambda at, order: float(spline(at, nu=order))

    return solve


class Stationary:
    """The front and the saving that follow from u."""

    def __init__(self, decay: Decay) -> None:
        self._decay = decay

    def front(self, x: Floats) -> Floats:
        slope = np.array([self._decay(each)(0, 1) for each in x])
        return np.log1p(-x / slope) / x

    def saving(self, x: Floats, xi: Floats) -> tuple[Floats, Floats]:
        contact, points = -np.expm1(-x * self.front(x)), list(zip(x, xi, strict=True))
        u, u_xi = (np.array([self._decay(a)(b, order) for a, b in points]) for order in (0, 1))
        return contact * u, contact * u_xi / x


class StationaryMethod:
    """A way to solve the equation, and the error that it has to reach."""

    def __init__(self, name: str, tol: float | None) -> None:
        self.name = checks.choice("method", name, _TOLERANCES)
        self.tol = _TOLERANCES[name] if tol is None else checks.tolerance(tol)
        self.rounding = ROUNDING if name == "fd" else _CLOSED_FORM_ROUNDING

    def refinements(self, reach: float) -> Iterator[tuple[Reduced, Reduced]]:
        """Pairs of a coarser and a finer solution. The closed form is both."""
        if self.name == "fd":
            return pairwise(Stationary(finite_differences(grid, reach)) for grid in GRIDS)
        return pairwise([Stationary(closed_form)] * 3)

    def missed(self, error: float) -> ConvergenceError:
        return ConvergenceError(
            f"the error reached {error:.1e}, not the tolerance {self.tol:g}; use a larger `tol`"
        )


def stopping_line(lam: float, alpha: float, beta: float) -> tuple[float, float]:
    """The a and b for which the Bayes rule stops when the excess of successes falls to −a − bt."""
    x = alpha + beta
    (front,) = Stationary(closed_form).front(np.array([x]))
    return float((logit(lam) + np.log(beta / alpha)) / x + front), (alpha - beta) / 2


def regret(lam: float, alpha: float, beta: float, error: float) -> RegretCurve:
    """That rule's regret at every gap, in closed form. `error` is that of the prior."""
    start, slope = stopping_line(lam, alpha, beta)
    left, right = (partial(_regret_of_line, start, slope, sign) for sign in (-1, 1))
    return RegretCurve(_ExactHalf(left, start, error), _ExactHalf(right, 0.0, error))


def _regret_of_line(start: float, slope: float, sign: int, size: Floats) -> Floats:
    """A better option loses the time after stopping, and a worse one the time before."""
    exponent = -start * decay_rate(sign * size + slope)
    return size * (np.exp(exponent) if sign > 0 else -np.expm1(exponent))


class _ExactHalf(HalfCurve):
    """One side of the regret, from a formula. The spline serves only to find its peaks."""

    def __init__(self, formula: Callable[[Floats], Floats], limit: float, error: float) -> None:
        super().__init__(formula(GAPS), np.zeros(1))
        self._formula, self._near = formula, [peak.gap for peak in super().peaks(1)]
        self.limit, self.error = limit, error

    def __call__(self, size: Floats) -> Floats:
        return self._formula(size)

    def peaks(self, sign: int) -> list[Peak]:
        brackets = [(0.9 * size, size, 1.1 * size) for size in self._near]
        tops = [minimize_scalar(lambda size: -self(size), bracket) for bracket in brackets]
        return [Peak(sign * float(top.x), -float(top.fun)) for top in tops]
