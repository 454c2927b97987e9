"""The share of discounted time that a finite-memory rule spends on each arm."""

import math

import numpy as np
from numpy.typing import NDArray

from asymptotic.core.types import EPS, Floats, Progress
from asymptotic.finite_memory.rule import MemoryRule

_GRAIN = 2**96  # chances are whole multiples of its inverse; none above 1e-13 is changed by that

Exact = NDArray[np.object_]


def shares(rule: MemoryRule, discount: float, rates: Floats) -> Floats:
    """By arm, for one rate an arm along the last axis.

    They solve xᵀ(I − δP) = (1 − δ)·startᵀ. That is the stationary law of a chain which restarts
    with chance 1 − δ, and eliminating its states in turn never subtracts (Grassmann, Taksar and
    Heyman's method), so no digits are lost as δ nears 1.
    """
    size, rate = len(rule.names), rates[..., rule.plays, None]
    flow = np.zeros((*rates.shape[:-1], size + 1, size + 1))  # state 0 is the restart
    flow[..., 0, 1:], flow[..., 1:, 0] = rule.start, 1 - discount
    flow[..., 1:, 1:] = discount * ((1 - rate) * rule.moves[0] + rate * rule.moves[1])
    for n in range(size, 0, -1):
        flow[..., :n, n] /= flow[..., n, :n].sum(axis=-1, keepdims=True)
        flow[..., :n, :n] += flow[..., :n, n, None] * flow[..., n, None, :n]
    visits = np.ones(flow.shape[:-1])
    for n in range(1, size + 1):
        visits[..., n] = np.vecdot(visits[..., :n], flow[..., :n, n])
    return (1 - discount) * visits[..., 1:] @ np.eye(rule.arms)[rule.plays]


def rounding(rule: MemoryRule) -> float:
    """The relative error of a share."""
    return (10 + 4 * len(rule.names)) * EPS


def share_polynomials(rule: MemoryRule, discount: float, progress: Progress) -> Floats:
    """For two arms, the Bernstein coefficients of three polynomials: each arm's share is its own
    over the last. All are sums over the chain's spanning trees, so no coefficient is negative.

    By Cramer's rule they are determinants. Those are found in whole numbers, at whole odds p/q on
    each arm, and interpolated exactly; each coefficient is rounded once, at the end.
    """
    size, degrees = len(rule.names), np.bincount(rule.plays, minlength=2).tolist()
    moving = _whole(rule.moves) * _whole(np.array(discount))
    ending = _GRAIN * (_GRAIN - _whole(np.array(discount)))
    rows = np.zeros((2, size, size + 1), object)  # I − δP by outcome, bordered by the second arm
    rows[:, :, :size] = -moving
    rows[:, range(size), range(size)] += moving.sum(axis=2) + ending
    rows[:, rule.plays == 1, size] = ending
    rows //= math.gcd(*rows.flat)
    start = _whole(rule.start)

    odds = np.moveaxis(np.indices(np.add(degrees, 1)), 0, -1).astype(object)[..., rule.plays, None]
    matrices = np.zeros((*odds.shape[:2], size + 1, size + 1), object)
    matrices[..., :size, :], matrices[..., size, :size] = rows[0] + odds * rows[1], -start
    pivot = np.ones((1, 1, 1, 1), object)
    for step in range(size):  # Bareiss's elimination, in which every division is exact
        progress(step / size, "expanding the determinants")
        previous, pivot = pivot, matrices[..., :1, :1]
        cross = matrices[..., 1:, :1] * matrices[..., :1, 1:]
        matrices = (pivot * matrices[..., 1:, 1:] - cross) // previous

    second, whole = matrices[..., 0, 0], pivot[..., 0, 0] * start.sum()
    first_arm, second_arm = map(_from_odds, degrees)
    exact = first_arm @ np.array([whole - second, second, whole]) @ second_arm.T
    return (exact / exact.max()).astype(float)


def _whole(chances: Floats) -> Exact:
    return np.frompyfunc(round, 1, 1)(chances * float(_GRAIN))


def _from_odds(degree: int) -> Exact:
    """From a polynomial's values at the odds 0 … degree (with q = 1) to its Bernstein coefficients,
    up to a positive factor."""
    columns = []
    for node in range(degree + 1):
        lagrange = np.array([(-1) ** (degree - node) * math.comb(degree, node)], object)
        for other in set(range(degree + 1)) - {node}:
            lagrange = np.convolve(lagrange, np.array([-other, 1], object))
        columns.append(lagrange)
    scales = [math.factorial(k) * math.factorial(degree - k) for k in range(degree + 1)]
    return np.transpose(columns) * np.array(scales, object)[:, None]
