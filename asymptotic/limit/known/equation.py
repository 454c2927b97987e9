"""The equation of Kolnogorov's slides, and the variables in which it is solved.

The new option's rate is p + β√(pq/N) with the chance λ, and otherwise p − α√(pq/N). When the share
t of the horizon remains, the Bayes risk over √(pqN) tends to r(t, λ). With σ = α + β,

    r_t = α·(1 − λ) + ½·σ²·λ²·(1 − λ)²·r_λλ        where the rule goes on,
    r   = t·β·λ                                    where it stops,

and r(0, λ) = r(t, 1) = 0. On the free boundary between the two, r = tβλ and r_λ = tβ.

With s = σ²t, x = √s and y = log(λβ / ((1 − λ)α)), the risk is r = (1 − λ)·α·t·(1 − v), where
v(x, ξ) is the share of the remaining trials that stopping saves when the unknown arm is bad, net
of what it costs when the arm is good. The free boundary is y = −x·h(x), and ξ = y/x + h is the
distance above it. Neither v nor h depends on α or β. See docs/mathematics/limit.md.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np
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
    """The ξ beyond which v is below rounding: a mean move of x/2 and eight standard deviations."""
    return 8 + x / 2


def front_guess(x: Floats) -> Floats:
    """A start for Newton's method, good to 25%: exp(x·h) ≈ 1 + x²/2 + (x/2)·exp(−x/2)."""
    rise = (x + np.exp(-x / 2)) / 2
    return rise / exprel(np.log1p(x * rise))


def saving_at(reduced: Reduced, x: Floats, y: Floats) -> tuple[Floats, Floats, np.ndarray]:
    """v and ∂v/∂y at log-odds y (0 below the boundary), and which points are above it."""
    h = reduced.front(x)
    above = y > -x * h
    near = above & (y < x * (depth(x.max(initial=0)) - h))
    v, v_y = np.zeros_like(x), np.zeros_like(x)
    v[near], v_y[near] = reduced.saving(x[near], np.maximum(y[near] / x[near] + h[near], 0))
    return v, v_y, above
