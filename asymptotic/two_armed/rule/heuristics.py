"""Well-known rules for two arms, each as the chance of the first arm given the four counts."""

import math

import numpy as np

from asymptotic.core.compiled import kernel
from asymptotic.core.types import Floats, Ints

_NEGLIGIBLE = 1e-18  # a term that is a smaller share of its sum changes no digit


def _higher(first: np.ndarray, second: np.ndarray) -> Floats:
    """1 where the first is higher, 0 where the second is, and a half at a tie."""
    return (1 + np.sign(first - second)) / 2


def _each_once(n1: Ints, n2: Ints, later: Floats) -> Floats:
    """Take an arm that has not been tried if there is one, and otherwise follow `later`."""
    return np.where((n1 == 0) | (n2 == 0), _higher(n2, n1), later)


def greedy(s1: Ints, f1: Ints, s2: Ints, f2: Ints) -> Floats:
    """Each arm once, then the one with the higher share of successes."""
    return _each_once(s1 + f1, s2 + f2, _higher(s1 * f2, s2 * f1))


def ucb1(s1: Ints, f1: Ints, s2: Ints, f2: Ints) -> Floats:
    """Each arm once, then the one with the higher share of successes plus √(2 ln n / nₐ)."""
    n1, n2 = np.maximum(s1 + f1, 1), np.maximum(s2 + f2, 1)
    bonus = 2 * np.log(n1 + n2)
    indices = s1 / n1 + np.sqrt(bonus / n1), s2 / n2 + np.sqrt(bonus / n2)
    return _each_once(s1 + f1, s2 + f2, _higher(*indices))


def commit_after(size: int, s1: Ints, f1: Ints, s2: Ints, f2: Ints) -> Floats:
    """Each arm `size` times in turn, then the one with more successes for good."""
    n1, n2 = s1 + f1, s2 + f2
    testing = np.where((n1 == size) & (n2 == size), _higher(s1, s2), _higher(n2, n1))
    return np.where(np.maximum(n1, n2) > size, _higher(n1, n2), testing)


def thompson(s1: Ints, f1: Ints, s2: Ints, f2: Ints) -> Floats:
    """The posterior chance that the first arm is the better one, from uniform priors."""
    given = np.array(np.broadcast_arrays(s1, f1, s2, f2), float)
    chances = np.empty(given.shape[1:])
    _first_is_better(given.reshape(4, -1), chances.reshape(-1))
    return chances


@kernel
def _first_is_better(counts: Floats, chances: Floats) -> None:
    """Each posterior is that of an order statistic of nₐ + 1 uniform draws. The first is larger if
    at most s₁ of its draws are among the s₁ + s₂ + 1 smallest of all: a hypergeometric tail."""
    for i in range(len(chances)):
        s1, f1, s2, f2 = counts[:, i]
        # Sum the tail that lies away from the mode, outwards, so that its terms fall.
        flipped = (s1 + 1) * (f2 + 1) > (s2 + 1) * (f1 + 1)
        if flipped:
            s1, f1, s2, f2 = s2, f2, s1, f1
        term = math.exp(
            _log_orders(s1, f1 + 1)
            + _log_orders(s2 + 1, f2)
            - _log_orders(s1 + s2 + 1, f1 + f2 + 1)
        )
        tail, k = 0.0, 0
        while term > _NEGLIGIBLE * tail:
            tail += term
            term *= (s1 - k) * (f2 - k) / ((f1 + 2 + k) * (s2 + 2 + k))
            k += 1
        chances[i] = 1 - tail if flipped else tail


@kernel
def _log_orders(a: float, b: float) -> float:
    """The logarithm of C(a + b, a), the number of ways to interleave a things with b others."""
    return math.lgamma(a + b + 1) - math.lgamma(a + 1) - math.lgamma(b + 1)
