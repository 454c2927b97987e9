"""The switching curve of any prior, from the integral equation that `integral.py` has for two gaps.

The gain from going on is the expected gap, summed over the time to come in which the score is above
the curve. On the curve that gain leaves 0 at a tangent, which is an equation for the curve alone.

Each problem has a coordinate p, which falls to 0 as nothing is left to learn, and a depth p·h(p) of
its curve. As h is smooth, we collocate it at Chebyshev points. See docs/mathematics/any-prior.md.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.polynomial import Chebyshev, chebyshev
from scipy.optimize import brentq
from scipy.special import logsumexp, ndtr, roots_legendre, softmax

from asymptotic.core.errors import ConvergenceError
from asymptotic.core.priors import Prior
from asymptotic.core.types import Floats
from asymptotic.limit.known.equation import NEWTON_TOLERANCE, Front, front_guess

DEGREES = (12, 18, 27, 40, 60, 90, 135, 200)
_NEWTON_STEPS = 40
_ROUNDING = 1e-13  # relative to the largest value
_FORGOTTEN = 36.0  # after so long, the discount exp(−t) is below rounding


class Tangency(NamedTuple):
    """How far each point is from tangency, and the derivatives of that by the curve's depth."""

    residual: Floats
    by_here: Floats
    by_ahead: Floats


class Problem(Protocol):
    """Arrays have a row for each point p, and a column for each angle by which it looks ahead."""

    span: float  # the largest p

    def guess(self, p: Floats) -> Floats:
        """A start for h."""

    def ahead(self, p: Floats, angle: Floats) -> Floats:
        """The later p, as the angle runs from 0, which is now, to π/2, which is the end."""

    def tangency(self, p: Floats, angle: Floats, here: Floats, ahead: Floats) -> Tangency:
        """The integrands over the angle, given the depths now and later."""


class NormalPrior:
    """The depth is the index: how many posterior sds the posterior mean may fall below 0.

    With s the posterior variance times the time left, or over the rate of discount,
    p² = log(1 + s). The posterior mean is a Brownian motion, and no parameter remains.
    """

    def __init__(self, largest_s: float, discounted: bool) -> None:
        self.span, self._discounted = math.sqrt(math.log1p(largest_s)), discounted

    def guess(self, p: Floats) -> Floats:
        return np.sqrt(0.45 + 0.08 * p * p)

    def _total_growth(self, p: Floats) -> Floats:
        """The log of the factor by which the information grows until the end."""
        return np.log1p(_FORGOTTEN * np.expm1(p * p)) if self._discounted else p * p

    def ahead(self, p: Floats, angle: Floats) -> Floats:
        if not self._discounted:
            return p * np.cos(angle)
        growth = self._total_growth(p) * np.sin(angle) ** 2
        return np.sqrt(np.log1p(np.expm1(p * p) * np.exp(-growth)))

    def tangency(self, p: Floats, angle: Floats, here: Floats, ahead: Floats) -> Tangency:
        growth = self._total_growth(p) * np.sin(angle) ** 2
        time = np.exp(growth) * np.sin(2 * angle)
        if self._discounted:
            time *= np.exp(-np.expm1(growth) / np.expm1(p * p))
        # The later sd, and the spread of the later mean, are in units of the present sd.
        sd, spread = np.exp(-growth / 2), np.sqrt(-np.expm1(-growth))
        level = ahead * sd / spread
        distance = level - here / spread
        density = time * _density(distance)
        return Tangency(
            time * ndtr(distance) - density * level,
            -density * (1 + level * distance) / spread,
            density * level * distance * sd / spread,
        )


class FinitePrior:
    """The depth is in the score, below `end`, where the curve ends; and p = √(1 − t)."""

    span = 1.0

    def __init__(self, prior: Prior) -> None:
        matters = prior.points[:, 0] != 0
        self._gaps = prior.points[matters, 0]
        self._log_stakes = np.log(prior.weights[matters]) + np.log(np.abs(self._gaps))
        self._good = self._gaps > 0
        self.end = self._break_even(1.0)

    def _stakes(self, t: Floats | float, score: Floats | float) -> Floats:
        """The log of each gap's size times its posterior weight, but for a common term."""
        return self._log_stakes + self._gaps * (score - self._gaps * t / 2)

    def _break_even(self, t: float) -> float:
        """The score at which the posterior mean is 0."""

        def log_odds(score: float) -> float:
            stakes = self._stakes(t, score)
            return float(logsumexp(stakes[self._good]) - logsumexp(stakes[~self._good]))

        least_slope = self._gaps[self._good].min() - self._gaps[~self._good].max()
        reach = 1 + 2 * abs(log_odds(0)) / least_slope
        return float(brentq(log_odds, -reach, reach, xtol=1e-15, maxiter=500))

    def guess(self, p: Floats) -> Floats:
        """At each time, the curve of two gaps that stand for the good ones and the bad ones."""
        h = np.empty(len(p))
        for i, t in enumerate(1 - p * p):
            even = self._break_even(t)
            stakes, good = self._stakes(t, even), self._good
            apart = softmax(stakes[good]) @ self._gaps[good]
            apart -= softmax(stakes[~good]) @ self._gaps[~good]
            h[i] = (self.end - even) / p[i] + front_guess(apart * p[i])
        return h

    def ahead(self, p: Floats, angle: Floats) -> Floats:
        return p * np.cos(angle)

    def tangency(self, p: Floats, angle: Floats, here: Floats, ahead: Floats) -> Tangency:
        spread, time = p * np.sin(angle), np.sin(2 * angle)
        lead = (ahead - here) / spread
        stakes = softmax(self._stakes(1 - p * p, self.end - here), axis=1)
        residual, by_score, crossing = np.zeros((3, *lead.shape))
        for gap, stake in zip(self._gaps, (np.sign(self._gaps) * stakes).T, strict=True):
            distance = lead + gap * spread
            density = stake[:, None] * _density(distance) / spread
            term = stake[:, None] * gap * ndtr(distance) + density
            residual += term
            by_score += gap * term
            crossing += density
        by_ahead = -crossing * lead / spread
        return Tangency(time * residual, -time * (by_score + by_ahead), time * by_ahead)


def _density(x: Floats) -> Floats:
    return np.exp(-x * x / 2) / math.sqrt(2 * math.pi)


def collocate(problem: Problem, degree: int, guess: Front) -> Chebyshev:
    """h as a polynomial of that degree, by Newton's method."""
    unit, weight = roots_legendre(2 * degree + 16)
    angle = np.pi * (unit + 1) / 4
    points = problem.span * (chebyshev.chebpts1(degree + 1) + 1) / 2
    p = points[:, None]
    to_here, to_ahead = (
        where[..., None] * chebyshev.chebvander(2 * where / problem.span - 1, degree)
        for where in (points, problem.ahead(p, angle))
    )
    h = np.linalg.solve(to_here, points * guess(points))
    for _ in range(_NEWTON_STEPS):
        with np.errstate(all="ignore"):  # a step that overflows ends in the error below
            found = problem.tangency(p, angle, (to_here @ h)[:, None], to_ahead @ h)
            jacobian = ((found.by_ahead * weight)[:, None, :] @ to_ahead)[:, 0]
            jacobian += (found.by_here @ weight)[:, None] * to_here
            scale = np.abs(jacobian).max(axis=1)
            step = np.linalg.solve(jacobian / scale[:, None], found.residual @ weight / scale)
            h -= step
        if not np.isfinite(h).all():
            break
        if np.abs(step).max() < NEWTON_TOLERANCE:
            return Chebyshev(h, [0, problem.span])
    raise ConvergenceError("Newton's method did not find the switching curve")


def solve(
    problem: Problem, shown: Callable[[Chebyshev], Floats], tol: float
) -> tuple[Chebyshev, float]:
    """Raise the degree until the values `shown` for h change by less than `tol`."""
    coarse, least = None, math.inf
    for degree in DEGREES:
        try:
            fine = collocate(problem, degree, problem.guess if coarse is None else coarse)
        except (ConvergenceError, np.linalg.LinAlgError):  # too few points for a sharp curve
            coarse = None
            continue
        if coarse is not None:
            values = shown(fine)
            error = np.abs(values - shown(coarse)).max() + _ROUNDING * np.abs(values).max()
            if error <= tol:
                return fine, float(error)
            least = min(least, error)
        coarse = fine
    if least == math.inf:
        raise ConvergenceError("the curve bends too sharply to be found; use smaller gaps")
    raise ConvergenceError(
        f"the curve reached an error of {least:.1e}, not the tolerance {tol:g}; use a larger `tol`"
    )
