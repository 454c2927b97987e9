"""A finite prior as the blocked recursion sees it. blocked.py defines θ, c and g."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from asymptotic.core.priors import Prior
from asymptotic.core.types import Floats

_LOG_ZERO = -1e13  # stands for log 0: no run of 10⁹ outcomes outweighs it, and 0 times it is 0

# One term of g. The ratios compare the likelihood at the term's rate with that at θ.
_TERM = np.dtype(
    [
        (name, float)
        for name in ("sign", "log_size", "log_success_ratio", "log_failure_ratio", "failure_ratio")
    ]
)


class Odds(NamedTuple):
    """A prior with rates on both sides of p, as the recursion sees it."""

    theta: float
    cost: float  # c
    cost_below: float  # the regret of one trial at the rates below θ
    terms: NDArray[Any]  # a `_TERM` for each rate but θ, in rising order of rate

    @classmethod
    def of(cls, p: float, prior: Prior) -> "Odds":
        """The rates must be distinct, rising and other than p, and the weights above 0."""
        stakes = prior.weights * (prior.rates - p)
        reference = np.count_nonzero(prior.rates < p) - 1
        theta = float(prior.rates[reference])
        rates, other_stakes = np.delete(prior.rates, reference), np.delete(stakes, reference)
        gap = rates - theta
        terms = np.empty(len(rates), _TERM)
        terms["sign"] = np.sign(other_stakes)
        terms["log_size"] = np.log(np.abs(other_stakes))
        terms["log_success_ratio"] = _log_ratio(rates, theta, gap)
        terms["log_failure_ratio"] = _log_ratio(1 - rates, 1 - theta, -gap)
        terms["failure_ratio"] = (1 - rates) / (1 - theta)
        return cls(theta, float(-stakes[reference]), float(-stakes[:reference].sum()), terms)


def _log_ratio(new: Floats, old: float, gap: Floats) -> Floats:
    """log(new/old), to full relative accuracy where new = old + gap is close to old."""
    if old == 0:
        return np.full_like(new, -_LOG_ZERO)
    close = np.abs(gap) < old / 2
    far = np.log(new, out=np.full_like(new, _LOG_ZERO), where=new > 0) - math.log(old)
    return np.where(close, np.log1p(np.where(close, gap, 0) / old), far)
