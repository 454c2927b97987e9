"""What the two solvers of the parameter-free problem have in common.

With s = σ²t, x = √s and y = log(λβ / ((1 − λ)α)), the risk is r = (1 − λ)·α·t·(1 − v), where
v(x, ξ) is the share of the remaining trials that stopping saves when the unknown arm is bad, net
of what it costs when the arm is good. The free boundary is y = −x·h(x), and ξ = y/x + h is the
distance above it. Neither v nor h depends on α or β. See docs/mathematics.md.
"""

from collections.abc import Callable
from functools import cache
from typing import Protocol

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import exprel

from asymptotic.core.types import Floats

NEWTON_STEPS = 20
NEWTON_TOLERANCE = 1e-8  # on the last step; Newton's method leaves about its square

Front = Callable[[Floats], Floats]


class Reduced(Protocol):
    """A discrete solution for 0 ≤ x ≤ reach. Arguments are flat arrays of one length."""

    def front(self, x: Floats) -> Floats:
        """h(x)."""

    def saving(self, x: Floats, xi: Floats) -> tuple[Floats, Floats]:
        """v and ∂v/∂y at ξ ≥ 0."""


def depth(x: float) -> float:
    """The ξ beyond which v is below rounding: a drift of x/2 and eight standard deviations."""
    return 8 + x / 2


def front_guess(x: Floats) -> Floats:
    """A start for Newton's method, good to 25%: exp(x·h) ≈ 1 + x²/2 + (x/2)·exp(−x/2)."""
    rise = (x + np.exp(-x / 2)) / 2
    return rise / exprel(np.log1p(x * rise))


@cache
def lobatto(degree: int) -> tuple[Floats, Floats, Floats]:
    """Chebyshev points of [−1, 1]; the maps from values there to coefficients and to slopes."""
    points = chebyshev.chebpts2(degree + 1)
    to_coefficients = np.linalg.inv(chebyshev.chebvander(points, degree))
    to_slopes = chebyshev.chebvander(points, degree - 1) @ chebyshev.chebder(to_coefficients)
    return points, to_coefficients, to_slopes


def saving_at(reduced: Reduced, x: Floats, y: Floats) -> tuple[Floats, Floats, np.ndarray]:
    """v and ∂v/∂y at log-odds y (0 below the boundary), and which points are above it."""
    h = reduced.front(x)
    above = y > -x * h
    near = above & (y < x * (depth(x.max(initial=0)) - h))
    v, v_y = np.zeros_like(x), np.zeros_like(x)
    v[near], v_y[near] = reduced.saving(x[near], np.maximum(y[near] / x[near] + h[near], 0))
    return v, v_y, above
