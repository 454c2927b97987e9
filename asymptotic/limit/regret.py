"""The limiting regret of the switching rule at every gap μ = (θ − p)/√(pq/N).

The scaled excess of successes is X(t) = μt + W(t), and the rule stops at the time τ when X falls
to a curve −a(t). Its regret is μ·E[1 − τ] for μ > 0 and −μ·E[τ] for μ < 0. The density of τ is

    R(t)/t · (normal density of X(t) at −a(t)),

where R does not depend on μ. So one Volterra equation for R (first passages by way of the
tangent) serves all gaps. Nothing here uses the risk r: agreement with it is a check.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.polynomial import Chebyshev, chebyshev
from numpy.typing import ArrayLike
from scipy.special import logit, roots_legendre

from asymptotic.core import checks
from asymptotic.core.errors import ConvergenceError, InputError
from asymptotic.core.types import Floats
from asymptotic.limit.constant import MinimaxConstant, minimax_constant
from asymptotic.limit.known.solution import solve_limit
from asymptotic.limit.numerics import regret_curve
from asymptotic.limit.numerics.regret_curve import Peak

_TAIL = 6.0  # beyond ±_TAIL, straight barriers bound the regret in closed form
_TOLERANCE = 1e-7
_FLAT = 1e9  # below −_FLAT the regret no longer changes in nine digits


class _Barrier:
    """a and its slope as functions of z = √(1 − t), in which a is smooth."""

    def __init__(self, worst: MinimaxConstant) -> None:
        solution = solve_limit(worst.alpha, worst.beta, method="integral")
        sigma, tilt = worst.alpha + worst.beta, (worst.beta - worst.alpha) / 2

        def height(z: Floats) -> Floats:
            t = 1 - z * z
            return (logit(worst.lam) - logit(solution.switching_curve(t))) / sigma - tilt * t

        self.height = Chebyshev.interpolate(height, 36, domain=[0, 1])
        self._by_z = self.height.deriv()

    def slope(self, z: Floats) -> Floats:
        return -self._by_z(z) / (2 * z)

    def range_of_chords(self) -> tuple[float, float]:
        """The least and the greatest slope of a line from the barrier's start to a later point."""
        start = self.height(1.0)
        # That slope is (a − start)/t with t = (1 − z)(1 + z), which is −rise/over.
        rise = (self.height - start) // Chebyshev.fromroots([1], domain=[0, 1])
        over = Chebyshev.fromroots([-1], domain=[0, 1])
        turns = (rise.deriv() * over - rise * over.deriv()).roots()
        z = np.r_[0, 1, np.clip(turns.real, 0, 1)]
        slopes = -rise(z) / over(z)
        return float(slopes.min()), float(slopes.max())


class _Passage:
    """The law of τ. With t = 1 − c⁴, z·R is smooth enough in c for Chebyshev collocation."""

    def __init__(self, barrier: _Barrier, degree: int) -> None:
        self._barrier = barrier
        unit, weight = roots_legendre(4 * degree)
        self._share = np.sin(np.pi * (unit + 1) / 4) ** 2  # Gauss nodes, crowded at both ends
        self._weight = weight * np.pi / 4 * np.sin(np.pi * (unit + 1) / 2)

        points = chebyshev.chebpts1(degree + 1)
        z = ((points[:, None] + 1) / 2) ** 2
        t, a, slope = 1 - z * z, barrier.height(z), barrier.slope(z)
        c_before = np.sqrt(z) + (1 - np.sqrt(z)) * self._share
        z_before = c_before**2
        u, a_before = 1 - z_before**2, barrier.height(z_before)
        lag = (z_before - z) * (z_before + z)
        du = 4 * c_before**3 * (1 - np.sqrt(z)) * self._weight
        bridge = _normal(a_before - a * u / t, u * lag / t)
        kernel = z * t * ((a - a_before) / lag - slope) * bridge * du / (u * z_before)
        memory = kernel[:, None, :] @ chebyshev.chebvander(2 * c_before - 1, degree)
        system = chebyshev.chebvander(points, degree) + memory[:, 0]
        self._z_times_r = Chebyshev(np.linalg.solve(system, z * (a - t * slope))[:, 0], [0, 1])

    def regret(self, gap: Floats) -> Floats:
        mu = np.clip(gap, -_FLAT, _FLAT)[:, None]
        # Integrate in log t, over the times at which the normal density is not negligible.
        start, pace = self._barrier.height(1.0), np.maximum(np.abs(mu), 1)
        spread = np.arccosh(1 + 50 / (start * pace))
        first, last = np.log(start / pace) - spread, np.minimum(np.log(start / pace) + spread, 0)
        log_t = last - (last - first) * self._share
        t, z = np.exp(log_t), np.sqrt(-np.expm1(log_t))
        density = self._z_times_r(np.sqrt(z)) / z * _normal(self._barrier.height(z) + mu * t, t)
        mass = density * (last - first) * self._weight
        saved = np.vecdot(mass, 1 - t)
        # Where τ < 1 is certain, E[τ] is better taken directly than as 1 − saved.
        certain = (mu[:, 0] < 0) & (last[:, 0] < 0)
        used = np.where(certain, np.vecdot(mass, t) / np.where(certain, mass.sum(1), 1), 1 - saved)
        return np.abs(mu[:, 0]) * np.where(gap > 0, saved, used)


def _normal(x: Floats, variance: Floats) -> Floats:
    return np.exp(-x * x / (2 * variance)) / np.sqrt(2 * np.pi * variance)


@dataclass(frozen=True)
class LimitRegret:
    """The regret of the minimax rule over √(pqN); call it with an array of gaps.

    `peaks` lists every local maximum within ±`tail`, where the regret is good to `error`. Beyond
    that it tends to `left_limit` and `right_limit`. If the baseline is known it also stays below
    `left_bound` and `right_bound`; otherwise those are None, and the tails are extrapolated.
    """

    peaks: tuple[Peak, ...]
    tail: float
    left_bound: float | None
    right_bound: float | None
    left_limit: float
    right_limit: float
    error: float
    _curve: Callable[[Floats], Floats] = field(repr=False)

    def __call__(self, gap: ArrayLike) -> Floats:
        gap = checks.array("gap", gap)
        chunks = np.array_split(gap.ravel(), 1 + gap.size // 1024)
        return np.concatenate([self._curve(c) for c in chunks]).reshape(gap.shape)[()]


def limit_regret(worst: MinimaxConstant | None = None) -> LimitRegret:
    """The regret, at every gap, of the Bayes rule for the least favourable prior `worst`."""
    worst = worst or minimax_constant(method="integral")
    if worst.options > 2:
        raise InputError(f"the regret by gap needs two `options`, not {worst.options}")
    if (curve := worst._regret) is not None:
        limits = curve.left.limit, curve.right.limit
        return LimitRegret(curve.peaks, regret_curve.TAIL, None, None, *limits, curve.error, curve)
    barrier = _Barrier(worst)
    coarse, fine = _Passage(barrier, 48), _Passage(barrier, 72)
    probes = np.r_[-np.geomspace(_FLAT, _TAIL, 40), np.linspace(-_TAIL, 3 * _TAIL, 97)]
    error = float(np.abs(fine.regret(probes) - coarse.regret(probes)).max())

    # On each side of 0 the regret is an entire function, so its interpolant has all its peaks.
    peaks = []
    for low, high in ((-_TAIL, 0), (0, _TAIL)):
        side = Chebyshev.interpolate(fine.regret, 32, domain=[low, high])
        error = max(error, float(np.abs(side.coef[-2:]).sum()))
        roots = side.deriv().roots()
        for root in roots[np.isreal(roots)].real:
            if low < root < high and side.deriv(2)(root) < 0:
                peaks.append(Peak(float(root), float(side(root))))
    if error > _TOLERANCE:
        raise ConvergenceError(f"the regret curve reached {error:.1e}, not {_TOLERANCE:g}")

    # a lies between the lines start + least·t and start + most·t. Hitting the farther one takes
    # start/(|μ| − most) on average, and the nearer is hit with chance exp(−2·start·(μ + least)).
    start = float(barrier.height(1.0))
    least, most = barrier.range_of_chords()
    left_bound = float(start * _TAIL / (_TAIL - most))
    right_bound = float(_TAIL * np.exp(-2 * start * (_TAIL + least)))
    error += 1 / _FLAT + worst.parameter_error
    return LimitRegret(tuple(peaks), _TAIL, left_bound, right_bound, start, 0.0, error, fine.regret)
