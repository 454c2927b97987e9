"""Polynomials in two rates, in the Bernstein basis, and bounds on their maxima.

On its box a polynomial is an average of its coefficients, so the largest one bounds it. Halving the
box brings the coefficients to the values at the square of its width. Likewise a quotient of two is
an average of the quotients of their coefficients, if the denominator's are all positive.
"""

from functools import lru_cache

import numpy as np
from scipy.special import gammaln

from asymptotic.core.compiled import kernel
from asymptotic.core.errors import ConvergenceError
from asymptotic.core.types import EPS, Floats
from asymptotic.minimax.loop import WorstCase

_BATCH = 2**19  # coefficients split at a time
_NARROWEST = 2.0**-45


def basis(rates: Floats, size: int) -> Floats:
    """The binomial chances of 0 to size − 1 successes at each rate, along a new last axis."""
    logs = np.log(np.maximum(np.stack([rates, 1 - rates, np.ones_like(rates) * np.e], -1), 1e-300))
    exponents = logs @ _exponents(size)
    return np.exp(exponents, out=np.zeros_like(exponents), where=exponents > -200)


@lru_cache(8)
def _exponents(size: int) -> Floats:
    k = np.arange(size)
    return np.array([k, k[::-1], gammaln(size) - gammaln(k + 1) - gammaln(size - k)])


@lru_cache(16)
def _restriction(low: float, high: float, size: int) -> Floats:
    """The matrix that takes coefficients on [0, 1] to those on [low, high]."""
    matrix = np.zeros((size, size))
    _convolve_trials(matrix, low, high)
    return matrix


@kernel
def _convolve_trials(matrix: Floats, low: float, high: float) -> None:
    """Row i is the distribution of successes in i trials at `high` and the others at `low`."""
    for i, row in enumerate(matrix):
        row[0] = 1
        for trial in range(1, len(row)):
            rate = high if trial <= i else low
            for k in range(trial, 0, -1):
                row[k] = (1 - rate) * row[k] + rate * row[k - 1]
            row[0] *= 1 - rate


def restrict(coefficients: Floats, box: Floats) -> Floats:
    """From the unit square to a box, given as the (low, high) of each rate."""
    first, second = map(_restriction, box[:, 0], box[:, 1], coefficients.shape[-2:])
    return first @ coefficients @ second.T


def times_linear(coefficients: Floats, corners: Floats) -> Floats:
    """Multiply by the bilinear function with these 2 × 2 values at the corners of the box."""
    rows, columns = coefficients.shape
    down, across = np.arange(1, rows + 1) / rows, np.arange(1, columns + 1) / columns
    product = np.zeros((rows + 1, columns + 1))
    for (i, j), corner in np.ndenumerate(corners):
        shares = np.outer(down if i else down[::-1], across if j else across[::-1])
        product[i : i + rows, j : j + columns] += corner * shares * coefficients
    return product


def maximise(patch: Floats, box: Floats, slack: float, known: WorstCase) -> WorstCase:
    """Extend a `known` worst case to cover the box, with a bound at most `slack` above it.

    `patch` holds the coefficients on the box of a polynomial, or of a numerator and a denominator,
    along its first axis. The bound leaves rounding to the caller: see `rounding`.
    """
    best, point, bound = known
    stack = [(patch[None], box[None, :, 0], box[:, 1] - box[:, 0])]
    while stack:
        patches, corners, widths = stack.pop()
        heights = patches[:, 0] / patches[:, 1] if len(patch) == 2 else patches[:, 0]
        exact = heights[:, [0, -1]][:, :, [0, -1]]  # a corner's coefficient is its value
        if exact.max() > best:
            which, *far = np.unravel_index(exact.argmax(), exact.shape)
            place = np.clip(corners[which] + widths * far, box[:, 0], box[:, 1])
            best, point = float(exact.max()), tuple(place.tolist())
        tops = heights.max(axis=(1, 2))
        open_still = tops > best + slack
        bound = max(bound, float(tops.max(initial=best, where=~open_still)))
        if not open_still.any():
            continue
        if widths.max() < _NARROWEST:
            raise ConvergenceError(f"the worst case is between {best:.12g} and {tops.max():.12g}")

        axis = int(widths.argmax())
        halves = [_restriction(x, x + 0.5, patch.shape[1 + axis]) for x in (0.0, 0.5)]
        patches, corners = patches[open_still], corners[open_still]
        patches = np.concatenate([patches @ m.T if axis else m @ patches for m in halves])
        step = widths * (np.arange(2) == axis) / 2
        corners, count = np.r_[corners, corners + step], max(_BATCH // patch.size, 1)
        for i in range(0, len(patches), count):
            stack.append((patches[i : i + count], corners[i : i + count], widths - step))
    return WorstCase(best, point, bound)


def rounding(size: int) -> float:
    """The error of restricting and halving, relative to the size of the coefficients that are
    averaged. It adds up as a random walk over at most 90 halvings."""
    return 40 * (size + 4) * EPS
