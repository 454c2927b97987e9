"""Backward induction over the states of two unknown arms.

It works with the chance of one particular sequence of outcomes rather than with posteriors, so a
state needs only additions of numbers that are not negative. A loss weighted by that chance is the
sum of those after a success and a failure, so the prior enters in the last round alone:

    R = min(wₙ·L₁ + R(s₁ + 1) + R(f₁ + 1),  wₙ·L₂ + R(s₂ + 1) + R(f₂ + 1)),
    Lₐ = Lₐ(s₂ + 1) + Lₐ(f₂ + 1).

R is the least loss from a state on, Lₐ the loss of one trial of arm a, and wₙ a round's weight.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from asymptotic.core.compiled import kernel
from asymptotic.core.types import Floats, Ints, Progress, silent
from asymptotic.two_armed import passes
from asymptotic.two_armed.losses import SCALE, Losses
from asymptotic.two_armed.states import States, triangle

_FLUSH = 1e-290  # smaller losses count as 0: they add up to nothing, and subnormals are slow
_TIE = 1e-13  # losses that differ by a smaller share are equal but for rounding
# numba wraps negative indices around, which keeps a loop over signed ones from being vectorised.
_unsigned, _ONE = np.uint64, np.uint64(1)


def backward(
    weights: Floats,
    losses: Callable[[int], Losses],
    policy: NDArray[np.int8] | None = None,
    progress: Progress = silent,
) -> float:
    """The least expected loss, with round n counted weights[n] times.

    `policy` is filled with the best choices: 1 for the first arm, −1 for the second, 0 for a tie.
    """
    rounds = len(weights)
    states = States(rounds)
    cells, edges = passes.empty_slots(rounds)

    def sweep_of(n1: int) -> passes.Sweep:
        # A triangle lies longest row first, against the end of its slot, so that the sweep runs
        # up through memory.
        starts = edges[2:] - triangle(rounds - n1)
        layer = None if policy is None else states.layer(policy, n1)
        first, second, split = losses(n1)
        last = first[:, :split] @ second[:split], first[:, split:] @ second[split:]
        return partial(_step_back, *last, weights[n1:], layer, cells, starts)

    passes.sweep_layers(range(rounds)[::-1], sweep_of, progress)
    return float(cells[edges[2] - 1]) / SCALE**2


@kernel
def _step_back(
    last1: Floats,
    last2: Floats,
    weights: Floats,
    policy: NDArray[np.int8] | None,
    cells: Floats,
    starts: Ints,
    low: int,
    high: int,
) -> None:
    """Turn rows `low` to `high` of the layer after this one into those of this one, in place.

    Until a cell is written, `own` holds R(f₁ + 1) there, and `beside` holds R(s₁ + 1). The last
    round's losses, by s₁ and s₂, are used up.
    """
    side = len(weights)
    for s1 in range(max(low, 0), min(high, len(last1))):
        own, beside = cells[starts[s1] :], cells[starts[s1 + 1] :]
        loss1, loss2 = last1[s1], last2[s1]  # L₁ and L₂ at one n₂

        # In the last round only that round's loss counts.
        start = _unsigned(side * (side - 1) // 2)
        for s2 in range(_unsigned(side)):
            loss1[s2] = loss1[s2] if loss1[s2] > _FLUSH else 0.0
            loss2[s2] = loss2[s2] if loss2[s2] > _FLUSH else 0.0
            own[s2] = weights[-1] * min(loss1[s2], loss2[s2])
            if policy is not None:
                policy[s1, start + s2] = _cheaper_arm(loss1[s2], loss2[s2])

        # Earlier rounds follow the recursion; `later` is where the states with n₂ + 1 begin.
        place = _unsigned(0)
        for n2 in range(side - 2, -1, -1):
            start, size, weight = _unsigned(n2 * (n2 + 1) // 2), _unsigned(n2 + 1), weights[n2]
            later, place = place, place + size + _ONE
            for s2 in range(size):
                loss1[s2] += loss1[s2 + _ONE]
            for s2 in range(size):
                loss2[s2] += loss2[s2 + _ONE]
            for s2 in range(size):
                i, j = place + s2, later + s2
                risk1 = weight * loss1[s2] + (own[i] + beside[i])
                risk2 = weight * loss2[s2] + (own[j] + own[j + _ONE])
                own[i] = risk1 if risk1 < risk2 else risk2
                if policy is not None:
                    policy[s1, start + s2] = _cheaper_arm(risk1, risk2)


@kernel
def _cheaper_arm(risk1: float, risk2: float) -> int:
    """1 for the first arm, −1 for the second, 0 for a tie. It has no branch, so as to vectorise."""
    return int(risk1 < risk2 * (1 - _TIE)) - int(risk2 < risk1 * (1 - _TIE))
