"""Sums of a smooth function over the integers from an edge on, from every so many of its values.

Far from the edge the samples' plain sum is exact but for exp(−2π²(width/stride)²). Near it,
Gregory's corrections to the first weights make it exact for polynomials of degree 7.
"""

import math
from fractions import Fraction
from functools import cache

import numpy as np

from asymptotic.core.types import Floats

_CORRECTED = 8  # weights; with more, some would be negative


def weights(stride: int, count: int) -> Floats:
    """For the values at the edge and at each `stride` beyond it."""
    found = np.full(count, float(stride))
    found[:_CORRECTED] += _corrections(stride)[:count]
    return found


@cache
def _corrections(stride: int) -> Floats:
    """Summing f(k) = (1 + u)^(k/stride) both ways leaves stride/u − 1/((1 + u)^(1/stride) − 1).
    The m-th term of its series in u is the coefficient of the m-th difference of the samples."""
    root = [Fraction(1)]  # the series of ((1 + u)^(1/stride) − 1)·stride/u
    for m in range(1, _CORRECTED + 1):
        root.append(root[-1] * (Fraction(1, stride) - m) / (m + 1))
    inverse = [Fraction(1)]
    for m in range(1, _CORRECTED + 1):
        inverse.append(-sum((root[i] * inverse[m - i] for i in range(1, m + 1)), Fraction(0)))
    corrections = np.zeros(_CORRECTED)
    for m in range(_CORRECTED):
        for i in range(m + 1):
            corrections[i] -= float(stride * inverse[m + 1] * math.comb(m, i) * (-1) ** (m - i))
    return corrections
