"""The two arms' shares of discounted time, as quotients of polynomials in the two rates."""

import math

import numpy as np
from numpy.typing import NDArray

from asymptotic.core.types import Floats, Progress
from asymptotic.finite_memory.rule import MemoryRule

# Chances become whole multiples of 1/_GRAIN, which changes none above 1e-13. A finer grain would
# make the whole numbers longer and slower.
_GRAIN = 2**96

Exact = NDArray[np.object_]  # of Python's whole numbers, which never overflow


def share_polynomials(rule: MemoryRule, discount: float, progress: Progress) -> Floats:
    """For two arms, the Bernstein coefficients of three polynomials: each arm's share is its own
    over the last. All are sums over the chain's spanning trees, so no coefficient is negative.

    By Cramer's rule they are determinants. Those are found in whole numbers, at whole odds p/q on
    each arm, and interpolated exactly; each coefficient is rounded once, at the end.
    """
    degrees = np.bincount(rule.plays, minlength=2).tolist()
    bordered, inner = _determinants(_bordered_matrices(rule, discount, degrees), progress)
    second, whole = bordered, inner * _whole(rule.start).sum()
    first_arm, second_arm = map(_from_odds, degrees)
    exact = first_arm @ np.array([whole - second, second, whole]) @ second_arm.T
    return (exact / exact.max()).astype(float)


def _bordered_matrices(rule: MemoryRule, discount: float, degrees: list[int]) -> Exact:
    """I − δP in whole numbers, at every pair of odds from 0 to each arm's degree. A last column
    marks the states that play the second arm, and a last row holds minus the start."""
    size, whole_discount = len(rule.names), _whole(np.array(discount))
    moving = _whole(rule.moves) * whole_discount
    ending = _GRAIN * (_GRAIN - whole_discount)
    rows = np.zeros((2, size, size + 1), object)  # by outcome, state and next state
    rows[:, :, :size] = -moving
    rows[:, range(size), range(size)] += moving.sum(axis=2) + ending
    rows[:, rule.plays == 1, size] = ending
    rows //= math.gcd(*rows.flat)
    after_failure, after_success = rows

    odds_by_arm = np.moveaxis(np.indices([n + 1 for n in degrees]), 0, -1).astype(object)
    odds_by_state = odds_by_arm[..., rule.plays, None]
    matrices = np.zeros((*odds_by_arm.shape[:2], size + 1, size + 1), object)
    matrices[..., :size, :] = after_failure + odds_by_state * after_success
    matrices[..., size, :size] = -_whole(rule.start)
    return matrices


def _determinants(matrices: Exact, progress: Progress) -> tuple[Exact, Exact]:
    """Each matrix's determinant, and that without its last row and column. They come from Bareiss's
    elimination, in which every division is exact."""
    steps = matrices.shape[-1] - 1
    pivot = np.ones((1, 1, 1, 1), object)
    for step in range(steps):
        progress(step / steps, "expanding the determinants")
        previous, pivot = pivot, matrices[..., :1, :1]
        cross = matrices[..., 1:, :1] * matrices[..., :1, 1:]
        matrices = (pivot * matrices[..., 1:, 1:] - cross) // previous
    return matrices[..., 0, 0], pivot[..., 0, 0]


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
