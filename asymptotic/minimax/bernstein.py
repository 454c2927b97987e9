"""Polynomials in two rates, in the Bernstein basis, and bounds on their maxima.

On its box a polynomial is an average of its coefficients, so the largest one bounds it. Halving the
box quarters the distance between the coefficients and the values. Likewise a quotient of two is
an average of the quotients of their coefficients, if the denominator's are all positive.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from asymptotic.core.compiled import kernel
from asymptotic.core.errors import ConvergenceError
from asymptotic.core.types import EPS, Floats
from asymptotic.minimax.loop import WorstCase

_BATCH = 2**19  # coefficients split at a time; more take fewer calls and more memory
_NARROWEST = 2.0**-45  # in a narrower box, rounding would outweigh what halving gains
_FEW = 25  # so many coefficients an axis describe a polynomial well on a small enough box
_TINY = 1e-300  # stands in for a rate of 0, whose logarithm is infinite
_LEAST_LOG = -200  # smaller chances count as 0, since their products would be slow subnormals


def basis(rates: Floats, size: int) -> Floats:
    """The binomial chances of 0 to size − 1 successes at each rate, along a new last axis."""
    # The logarithm of C(n, k)·pᵏ·qⁿ⁻ᵏ is (log p, log q, 1) times (k, n − k, log C(n, k)).
    factors = np.stack([rates, 1 - rates, np.full(np.shape(rates), np.e)], axis=-1)
    logs = np.log(np.maximum(factors, _TINY))
    exponents = logs @ _exponents(size)
    return np.exp(exponents, out=np.zeros_like(exponents), where=exponents > _LEAST_LOG)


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
    row_shares, column_shares = (down[::-1], down), (across[::-1], across)  # low end, high end
    for (i, j), corner in np.ndenumerate(corners):
        shares = np.outer(row_shares[i], column_shares[j])
        product[i : i + rows, j : j + columns] += corner * shares * coefficients
    return product


@lru_cache(8)
def _fitting(size: int) -> tuple[Floats, Floats]:
    """The matrices that fit `_FEW` coefficients to so many, and that raise the degree again."""
    raising = np.eye(_FEW)
    for degree in range(_FEW, size):
        share = np.arange(1, degree + 1)[:, None] / degree
        moved, kept = share * raising, share[::-1] * raising
        raising = np.pad(moved, ((1, 0), (0, 0))) + np.pad(kept, ((0, 1), (0, 0)))
    return np.linalg.pinv(raising), raising


class _Boxes(NamedTuple):
    """Boxes of one size, each with its lowest corner, and with the coefficients of a polynomial
    that is within `error` of the true one."""

    patches: Floats
    origins: Floats
    widths: Floats
    error: float = 0.0

    def simplified(self, allowed: float) -> "_Boxes":
        """With few coefficients, which are far quicker to halve, if the error is at most `allowed`.

        Raised to the old degree, the fit differs by no more than its coefficients do.
        """
        if min(self.patches.shape[2:]) < 2 * _FEW:
            return self
        (fit1, raise1), (fit2, raise2) = map(_fitting, self.patches.shape[2:])
        few = fit1 @ self.patches @ fit2.T
        error = np.abs(raise1 @ few @ raise2.T - self.patches).max()
        error += rounding(max(self.patches.shape[2:])) * np.abs(few).max()
        return self._replace(patches=few, error=float(error)) if error <= allowed else self

    def select(self, which: np.ndarray | slice) -> "_Boxes":
        return self._replace(patches=self.patches[which], origins=self.origins[which])

    def halved(self) -> "_Boxes":
        """Cut every box across its longer side."""
        axis = int(self.widths.argmax())
        size = self.patches.shape[2 + axis]
        halves = _restriction(0.0, 0.5, size), _restriction(0.5, 1.0, size)
        if axis == 0:
            patches = [half @ self.patches for half in halves]
        else:
            patches = [self.patches @ half.T for half in halves]
        step = np.zeros(2)
        step[axis] = self.widths[axis] / 2
        origins = np.concatenate([self.origins, self.origins + step])
        return _Boxes(np.concatenate(patches), origins, self.widths - step, self.error)


def maximise(patch: Floats, box: Floats, slack: float, known: WorstCase) -> WorstCase:
    """Extend a `known` worst case to cover the box, with a bound at most `slack` above it.

    `patch` holds the coefficients on the box of a polynomial, or of a numerator and a denominator,
    along its first axis. The bound leaves rounding to the caller: see `rounding`.
    """
    best, point, bound = known
    is_quotient = len(patch) == 2
    stack = [_Boxes(patch[None], box[None, :, 0], box[:, 1] - box[:, 0])]
    while stack:
        boxes = stack.pop()
        heights = boxes.patches[:, 0]
        if is_quotient:
            heights = heights / boxes.patches[:, 1]
        at_corners = heights[:, [0, -1]][:, :, [0, -1]] - boxes.error  # lower bounds on values
        if at_corners.max() > best:
            which, *corner = np.unravel_index(at_corners.argmax(), at_corners.shape)
            place = np.clip(boxes.origins[which] + boxes.widths * corner, box[:, 0], box[:, 1])
            best, point = float(at_corners.max()), tuple(place.tolist())
        tops = heights.max(axis=(1, 2)) + boxes.error
        unsettled = tops > best + slack
        bound = max(bound, float(tops.max(initial=best, where=~unsettled)))
        if not unsettled.any():
            continue
        if boxes.widths.max() < _NARROWEST:
            raise ConvergenceError(f"the worst case is between {best:.12g} and {tops.max():.12g}")
        boxes = boxes.select(unsettled)
        halves = (boxes if is_quotient else boxes.simplified(slack / 100)).halved()
        batch = max(_BATCH // halves.patches[0].size, 1)
        for i in range(0, len(halves.patches), batch):
            stack.append(halves.select(slice(i, i + batch)))
    return WorstCase(best, point, bound)


def rounding(size: int) -> float:
    """The error of restricting and halving, relative to the size of the coefficients that are
    averaged. It adds up as a random walk over at most 90 halvings."""
    return 40 * (size + 4) * EPS
