"""When to give up under any prior, and its discounted twin, the Gittins index."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.polynomial import Chebyshev
from numpy.typing import ArrayLike

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.priors import Normal, Prior
from asymptotic.core.types import Floats
from asymptotic.limit.known.tangency import FinitePrior, NormalPrior, solve
from asymptotic.limit.numerics import costs

MAX_S = 1e6
_TOLERANCE = 1e-6
_LEAST_SPREAD = 1e-6  # of a prior; the score grows as it shrinks, and rounding with the score
_PROBES = np.sin(np.linspace(0, np.pi / 2, 400)) ** 2  # from 0 to 1, crowded at both ends


@dataclass(frozen=True)
class PriorCurve:
    """The Bayes rule gives up once the score falls to `score`, at the share `t` elapsed.

    Call it for the curve at other times. `error` estimates the largest error at any time.
    """

    t: Floats
    score: Floats
    error: float
    _curve: Callable[[Floats], Floats] = field(repr=False)

    def __call__(self, t: ArrayLike) -> Floats:
        return self._curve(checks.probabilities("t", t))


@dataclass(frozen=True)
class GittinsIndex:
    """The Gittins index of a normal arm, less its posterior mean and over its posterior sd.

    Call it for the index at other s, up to 1 or the largest of `s`. `error` covers all those.
    """

    s: Floats
    index: Floats
    error: float
    _h: Chebyshev = field(repr=False)

    def __call__(self, s: ArrayLike) -> Floats:
        return _index(self._h, _checked_s(s, max(self.s.max(), 1)))


def prior_curve(prior: ArrayLike | Normal, t: ArrayLike, *, tol: float | None = None) -> PriorCurve:
    """The switching curve of any prior, at the shares t of the horizon elapsed.

    The baseline is known. The prior is on the gap new − old, in units of σ/√N: a list of
    (gap, weight), or a `Normal`. The score is the sum of the new option's outcomes less the
    baseline, in units of σ√N. The error is at most `tol`, by default 1e-6.
    """
    gaps, t = costs.checked(prior), checks.probabilities("t", t)
    tol = _TOLERANCE if tol is None else checks.tolerance(tol)
    _check_that_there_is_a_curve(gaps)
    problem: NormalPrior | FinitePrior
    if isinstance(gaps, Normal):
        problem, score = NormalPrior(gaps.sd**2, discounted=False), partial(_normal_score, gaps)
    else:
        problem = FinitePrior(gaps)
        score = partial(_finite_score, problem.end)
    h, error = solve(problem, lambda h: score(h, _PROBES), tol)
    return PriorCurve(t, score(h, t), error, partial(score, h))


def gittins_index(s: ArrayLike, *, tol: float | None = None) -> GittinsIndex:
    """The Gittins index of a normal arm in the limit, as the discount δ tends to 1.

    Here s is the posterior variance over (one outcome's variance × −log δ). The arm is worth as
    much as a sure payoff of its posterior mean plus `index` posterior sds. The error is at most
    `tol`, by default 1e-6.
    """
    s = _checked_s(s, MAX_S)
    tol = _TOLERANCE if tol is None else checks.tolerance(tol)
    problem = NormalPrior(max(s.max(), 1), discounted=True)
    probes = np.expm1((problem.span * _PROBES) ** 2)
    h, error = solve(problem, lambda h: _index(h, probes), tol)
    return GittinsIndex(s, _index(h, s), error, h)


def _checked_s(values: ArrayLike, largest: float) -> Floats:
    s = checks.array("s", values)
    for value in checks.several("s", s):
        checks.number("s", value, 0, largest)
    return s


def _check_that_there_is_a_curve(prior: costs.GapPrior) -> None:
    if isinstance(prior, Prior) and prior.points.min() >= 0:
        raise InputError(
            "`prior` has no gap below 0, so the new option is never worse and there is no curve: "
            "never give it up"
        )
    if isinstance(prior, Prior) and prior.points.max() <= 0:
        raise InputError(
            "`prior` has no gap above 0, so the new option is never better and there is no curve: "
            "give it up at once"
        )
    spread = prior.sd if isinstance(prior, Normal) else np.ptp(prior.points)
    if spread < _LEAST_SPREAD:
        raise InputError(
            f"`prior` must have a spread of at least {_LEAST_SPREAD:g}, not {spread:g}; with less, "
            "the trials teach nothing, so follow the sign of its mean"
        )


def _index(h: Chebyshev, s: Floats) -> Floats:
    p = np.sqrt(np.log1p(s))
    return p * h(p)


def _normal_score(prior: Normal, h: Chebyshev, t: Floats) -> Floats:
    precision = t + prior.sd**-2
    return 0.0 - prior.mean / prior.sd**2 - np.sqrt(precision) * _index(h, (1 - t) / precision)


def _finite_score(end: float, h: Chebyshev, t: Floats) -> Floats:
    p = np.sqrt(1 - t)
    return end - p * h(p)
