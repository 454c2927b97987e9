"""Finds a certificate, in floating point. A mistake here can spoil a proof but not falsify it.

The notation is that of `check.py`.
"""

import math

import numpy as np
from numpy.polynomial import Chebyshev, chebyshev
from scipy.optimize import brentq
from scipy.special import roots_legendre

from asymptotic.core.errors import ConvergenceError
from asymptotic.core.types import Floats
from asymptotic.limit.constant import minimax_constant
from asymptotic.limit.known import integral
from asymptotic.limit.proof.certificate import Certificate, Gap

_TAIL = 4.5  # straight lines bound the regret beyond ±_TAIL
_FRONT_DEGREE, _DENSITY_DEGREE = 26, 32
_Z = Chebyshev.identity(domain=[0, 1])


def _angles(edges: Floats) -> tuple[Floats, Floats, Floats]:
    """sin φ, cos φ and the weights of 2·cos φ·dφ, on panels whose edges are shares of π/2."""
    unit, weight = roots_legendre(20)
    half = np.diff(edges)[:, None] * np.pi / 4
    angle = (edges[:-1, None] * np.pi / 2 + half * (unit + 1)).ravel()
    return np.sin(angle), np.cos(angle), 2 * np.cos(angle) * (half * weight).ravel()


def _normal_density(d: Floats) -> Floats:
    return np.exp(-d * d / 2) / math.sqrt(2 * math.pi)


class Rule:
    """The rule that stops on a boundary, which is a polynomial in z."""

    def __init__(self, boundary: Chebyshev) -> None:
        self._z = (chebyshev.chebpts1(_DENSITY_DEGREE + 1) + 1) / 2
        sin, cos, self._weight = _angles(np.linspace(0, 1, 4))
        z = self._z[:, None]
        self._spread, self._rise = z * sin, boundary(z) - boundary(z * cos)
        self._basis = chebyshev.chebvander(2 * z * cos - 1, _DENSITY_DEGREE)
        self._start = _angles(0.5 ** np.arange(8, -1, -1))
        self._heights = boundary(self._start[1])

    def density(self, gap: float) -> Floats:
        """The g for which V vanishes on the boundary at Chebyshev points."""
        kernel = _normal_density(self._rise / self._spread + gap * self._spread) * self._weight
        return np.linalg.solve((kernel[:, None, :] @ self._basis)[:, 0], self._z)

    def time_saved(self, gap: float) -> float:
        """E[1 − τ]."""
        sin, cos, weight = self._start
        density = chebyshev.chebval(2 * cos - 1, self.density(gap))
        return float(density * _normal_density(gap * sin - self._heights / sin) @ weight)

    def regret(self, gap: float) -> float:
        return gap * (self.time_saved(gap) - (gap < 0))

    def gaps(self, ceiling: float) -> tuple[Gap, ...]:
        """Enough gaps to show that the regret stays below the ceiling."""
        left, right = self._march(-1, ceiling), self._march(1, ceiling)
        points = []
        for gap in [*left[::-1], 0.0, *right]:
            accuracy = float(f"{self._allowance(gap, ceiling) / 15:.0e}")
            points.append(Gap(gap, accuracy, _shortened(self.density(gap), accuracy)))
        return tuple(points)

    def _allowance(self, gap: float, ceiling: float) -> float:
        """The error in E[τ] that takes a tenth of the room under the ceiling."""
        return (ceiling - self.regret(gap)) / (10 * max(abs(gap), 1))

    def _march(self, side: int, ceiling: float) -> list[float]:
        """From 0 out to one tail, by steps about as long as `check.between` allows."""

        def wrong_time(size: float) -> float:
            saved = self.time_saved(side * size)
            return (saved if side > 0 else 1 - saved) + self._allowance(side * size, ceiling)

        sizes, step = [0.0], 1.0
        while (near := sizes[-1]) < _TAIL:
            far = near + step
            middle, half = (near + far) / 2, step / 2
            tilt = math.exp(half / middle)
            bound = middle * max(wrong_time(near) / tilt, wrong_time(far) * tilt)
            if bound * math.exp(half * half / 2) <= ceiling:
                sizes.append(far)
                step = min(1.5 * step, 1.0)
            elif (step := 0.85 * step) < 1e-9:
                raise ConvergenceError(
                    f"the search's rule has a regret above {ceiling} near the gap {side * near:g}"
                )
        return [side * size for size in sizes[1:]]


def _shortened(coefficients: Floats, accuracy: float) -> tuple[float, ...]:
    """The polynomial without the terms and the digits that the accuracy does not need."""
    needed = np.cumsum(np.abs(coefficients[::-1]))[::-1] > accuracy / 2
    places = math.ceil(-math.log10(accuracy)) + 2
    return tuple(round(float(c), places) for c in coefficients[needed])


def front_for(sigma: float, accuracy: float) -> tuple[float, ...]:
    """h as a polynomial in z, when α + β = σ."""
    solution = integral.IntegralEquation(sigma, integral.GRIDS[-1])
    z = (chebyshev.chebpts1(4 * _FRONT_DEGREE) + 1) / 2
    return _shortened(
        chebyshev.chebfit(2 * z - 1, solution.front(sigma * z), _FRONT_DEGREE), accuracy
    )


def search(width: float) -> Certificate:
    """A certificate whose bounds should be less than `width` apart."""
    worst = minimax_constant(method="integral")
    alpha, beta, accuracy = worst.alpha, worst.beta, min(width, 1e-2) / 500
    front = front_for(alpha + beta, accuracy)
    shape = (beta - alpha) / 2 * (1 - _Z**2) - _Z * Chebyshev(front, domain=[0, 1])

    def rule(lam: float) -> Rule:
        return Rule(shape + math.log((1 - lam) * alpha / (lam * beta)) / (alpha + beta))

    def imbalance(lam: float) -> float:
        return rule(lam).regret(beta) - rule(lam).regret(-alpha)

    # Unequal peaks would widen the bounds to first order; errors in α and β do so only to second.
    lam = brentq(imbalance, worst.lam - 0.01, worst.lam + 0.01, xtol=1e-16)
    best = rule(lam)
    return Certificate(lam, alpha, beta, accuracy, front, best.gaps(best.regret(beta) + width / 2))
