"""Newton's method for the least favourable prior on two gaps, in (logit λ, log α, log β)."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from asymptotic.core.errors import ConvergenceError
from asymptotic.core.types import Floats

Risks = Callable[[Floats], Floats]
"""The Bayes risk at each column of an array of points."""

_MAX_MOVE = 0.5  # of one step; longer ones overshoot far from the maximum
_MAX_ITERATIONS = 40

_AXES = np.eye(3)
_PAIRS = list(itertools.combinations(range(3), 2))
_STENCIL = np.vstack(
    [np.zeros(3), _AXES, -_AXES, 2 * _AXES, -2 * _AXES, [_AXES[i] + _AXES[j] for i, j in _PAIRS]]
)


def _differences() -> tuple[Floats, Floats]:
    """The weights of each point of the stencil but the centre, in the gradient and the Hessian."""
    up, down, far_up, far_down, corners = np.eye(len(_STENCIL) - 1).reshape(5, 3, -1)
    hessian = _AXES[:, :, None] * (up + down)
    for (i, j), corner in zip(_PAIRS, corners, strict=True):
        hessian[i, j] = hessian[j, i] = corner - up[i] - up[j]
    return (8 * (up - down) - (far_up - far_down)) / 12, hessian


_GRADIENT, _HESSIAN = _differences()


class Maximum(NamedTuple):
    point: Floats
    value: float


def parameters(points: Floats) -> Floats:
    """λ, α and β."""
    return np.array([expit(points[0]), np.exp(points[1]), np.exp(points[2])])


def climb(risks: Risks, point: Floats, step: float, settled: float) -> Maximum:
    """Climb until a move is shorter than `settled`, on difference quotients over `step`."""
    for _ in range(_MAX_ITERATIONS):
        values = risks((point + step * _STENCIL).T)
        centre, changes = values[0], values[1:] - values[0]
        gradient, hessian = _GRADIENT @ changes / step, _HESSIAN @ changes / step**2
        curvatures, directions = np.linalg.eigh(hessian)
        move = directions @ (gradient @ directions / np.abs(curvatures))
        size = np.abs(move).max()
        if size < settled and curvatures.max() < 0:
            return Maximum(point + move, float(centre + gradient @ move / 2))
        point = point + move * min(1, _MAX_MOVE / size)
    raise ConvergenceError(f"the search for the maximum still moved by {size:.1e}")
