"""The exact Bayes risk and strategy for two unknown arms."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import quad
from scipy.special import betainc, betaincc, betaincinv, softmax, xlog1py, xlogy

from asymptotic.core import checks
from asymptotic.core.errors import ConvergenceError, InputError
from asymptotic.core.priors import Beta
from asymptotic.core.types import Estimate, Floats, Progress, silent
from asymptotic.two_armed import passes
from asymptotic.two_armed import states as counts
from asymptotic.two_armed.passes import SCALE, Losses
from asymptotic.two_armed.states import States
from asymptotic.two_armed.strategy import Strategy

MAX_HORIZON, MAX_POINTS = 1400, 10**4  # beyond that horizon 2⁻ᴺ underflows in spite of `SCALE`

Betas = tuple[Beta, Beta]
WeightedPoints = tuple[tuple[float, ...], ...]  # rows of (p1, p2, weight)


@dataclass(frozen=True)
class TwoArmBayes:
    """`risk` is the least expected regret under the prior. It and `expected_successes` are within
    `error` of the truth."""

    horizon: int
    prior: Betas | WeightedPoints
    expected_successes: float
    risk: float
    error: float

    @cached_property
    def strategy(self) -> Strategy:
        """The Bayes strategy, 50/50 at ties. It takes a byte for each of N⁴/24 states."""
        states = States(self.horizon)
        needed = strategy_bytes(self.horizon, len(self.prior))
        checks.fits(f"the strategy for {self.horizon:,} trials", needed)
        leanings = np.empty(states.size, np.int8)
        passes.backward(np.ones(self.horizon), _losses(self.prior, self.horizon), leanings)
        return Strategy(self.horizon, leanings)

    def posterior(self, s1: int, f1: int, s2: int, f2: int) -> Betas | WeightedPoints:
        """The prior after so many successes and failures on each arm, in the same form."""
        seen = [
            checks.count(name, value, 0, self.horizon)
            for name, value in zip(counts.NAMES, (s1, f1, s2, f2), strict=True)
        ]
        checks.count("the sum of the counts", sum(seen), 0, self.horizon)
        first, second = self.prior[0], self.prior[-1]
        if isinstance(first, Beta) and isinstance(second, Beta):
            return Beta(first.a + s1, first.b + f1), Beta(second.a + s2, second.b + f2)
        rows = np.array(self.prior)
        logs = (xlogy(seen[::2], rows[:, :2]) + xlog1py(seen[1::2], -rows[:, :2])).sum(axis=1)
        logs += xlogy(1, rows[:, 2])
        if np.isinf(logs).all():
            raise InputError(f"the counts {seen} are impossible under the prior")
        return tuple(map(tuple, np.c_[rows[:, :2], softmax(logs)].tolist()))


def two_arm_bayes(
    horizon: int, prior: Beta | Betas | ArrayLike | None = None, *, progress: Progress = silent
) -> TwoArmBayes:
    """Solve the Bayes problem for rows of (p1, p2, weight), or for independent Beta priors: one for
    both arms, or a pair. The default is uniform on both."""
    checked = _checked(prior)
    horizon = checks.size("horizon", horizon, MAX_HORIZON, lambda n: risk_bytes(n, len(checked)))
    loss = passes.backward(np.ones(horizon), _losses(checked, horizon), progress=progress)
    error = horizon * passes.rounding(horizon, len(checked))
    first, second = checked[0], checked[-1]
    if isinstance(first, Beta) and isinstance(second, Beta):
        lead, lead_error = _lead(first, second)
        successes = horizon - loss
        risk = max(horizon * (first.mean + lead) - successes, 0.0)
        error += horizon * lead_error
    else:
        rows = np.array(checked)
        successes, risk = float(horizon * rows[:, :2].max(axis=1) @ rows[:, 2]) - loss, loss
    return TwoArmBayes(horizon, checked, successes, risk, error)


def risk_bytes(horizon: int, points: int = 2) -> int:
    """The pass's own memory, and a row for each point: four of powers, and one a layer."""
    rows = points * (4 + passes.layers_in_hand(horizon))
    return passes.working_bytes(horizon) + 8 * horizon * rows


def strategy_bytes(horizon: int, points: int = 2) -> int:
    return risk_bytes(horizon, points) + States(horizon).size


def _checked(prior: object) -> Betas | WeightedPoints:
    if prior is None or isinstance(prior, Beta):
        return prior or Beta(), prior or Beta()
    if isinstance(prior, tuple | list) and [type(part) for part in prior] == [Beta, Beta]:
        return prior[0], prior[1]
    points, weights = checks.finite_prior(prior, 2)
    checks.count("the number of points in the prior", len(weights), 1, MAX_POINTS)
    return tuple(map(tuple, np.c_[points, weights].tolist()))


def _losses(prior: Betas | WeightedPoints, rounds: int) -> Callable[[int], Losses]:
    first, second = prior[0], prior[-1]
    if isinstance(first, Beta) and isinstance(second, Beta):
        return _failures(first, second, rounds)
    rows = np.array(prior)
    return regrets(rows[:, :2], rows[:, 2], rounds)


def regrets(points: Floats, weights: Floats, rounds: int) -> Callable[[int], Losses]:
    """The loss of an arm is how far its rate falls short of the other's."""
    order = np.argsort(points[:, 0] >= points[:, 1], kind="stable")
    (p1, p2), weights = points[order].T, weights[order]
    k, root = np.arange(rounds)[:, None], SCALE**0.5
    wins1, misses1 = root * p1**k * (weights * np.abs(p1 - p2)), root * (1 - p1) ** k
    wins2, misses2 = (np.ascontiguousarray((root * x**k).T) for x in (p2, 1 - p2))
    split = int(np.count_nonzero(p1 < p2))

    def losses(n1: int) -> Losses:
        n2 = rounds - 1 - n1
        first = wins1[: n1 + 1] * misses1[n1::-1]
        return Losses(first, wins2[:, : n2 + 1] * misses2[:, n2::-1], split)

    return losses


def _failures(first: Beta, second: Beta, rounds: int) -> Callable[[int], Losses]:
    """The loss of an arm is its chance of a failure."""
    one, two = _sequence_chances(first, rounds), _sequence_chances(second, rounds)

    def losses(n1: int) -> Losses:
        n2 = rounds - 1 - n1
        return Losses(np.c_[one[n1 + 1][:-1], one[n1]], np.array([two[n2], two[n2 + 1][:-1]]), 1)

    return losses


def _sequence_chances(prior: Beta, rounds: int) -> list[Floats]:
    """By n and s, the chance of one particular sequence of n outcomes with s successes."""
    rows = [np.array([SCALE])]
    for n in range(rounds):
        failure, success = prior.b + np.arange(n, -1, -1), prior.a + n
        rows.append(np.r_[rows[-1] * failure, rows[-1][-1] * success] / (prior.a + prior.b + n))
    return rows


def _lead(first: Beta, second: Beta) -> Estimate:
    """E[(p₂ − p₁)⁺], the integral of P(p₁ < x < p₂), cut where either distribution changes."""
    tails = 10.0 ** -np.arange(1, 16, 2)
    levels = np.r_[tails, 0.5, 1 - tails]
    cuts = np.r_[*(betaincinv(x.a, x.b, levels) for x in (first, second)), tails, 1 - tails]
    value, error, *_ = quad(
        lambda x: betainc(first.a, first.b, x) * betaincc(second.a, second.b, x),
        0,
        1,
        points=np.unique(cuts.round(13)),
        epsabs=1e-14,
        epsrel=0,
        limit=500,
        full_output=True,
    )
    if not error < 1e-10:
        raise ConvergenceError(f"the prior's mean of max(p1, p2) is known only to {error:.0e}")
    return Estimate(value, error)
