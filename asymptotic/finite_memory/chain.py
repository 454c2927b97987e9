"""The share of discounted time that a finite-memory rule spends on each arm."""

import numpy as np

from asymptotic.core.types import EPS, Floats
from asymptotic.finite_memory.rule import MemoryRule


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
    for n in range(size, 0, -1):  # remove state n, and pass its inflow on to where it leads
        flow[..., :n, n] /= flow[..., n, :n].sum(axis=-1, keepdims=True)
        flow[..., :n, :n] += flow[..., :n, n, None] * flow[..., n, None, :n]
    visits = np.ones(flow.shape[:-1])
    for n in range(1, size + 1):  # put the states back, counting visits between restarts
        visits[..., n] = np.vecdot(visits[..., :n], flow[..., :n, n])
    return (1 - discount) * visits[..., 1:] @ np.eye(rule.arms)[rule.plays]


def rounding(rule: MemoryRule) -> float:
    """The relative error of a share."""
    return (10 + 4 * len(rule.names)) * EPS
