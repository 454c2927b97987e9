"""Sums of a smooth function over the integers from an edge on, from every so many of its values.

Far from the edge the samples' plain sum is exact but for exp(−2π²(width/stride)²). Near it,
Gregory's corrections to the first weights make it exact for polynomials of degree 7.
"""

import math
from fractions import Fraction
from functools import cache

import numpy as np

from asymptotic.core.types import Floats, Ints
from asymptotic.one_armed.recursions import sampled_sums

_CORRECTED = 8  # weights; with more, some would be negative
# Samples to the shortest mean wait for a failure that can lead to a run. The error falls as the
# ninth power of this, and is about that of rounding here.
_DENSITY = 32
_SPARE_FAILURES = 30  # a rate with so many more failures than a run's hardly ever reaches it
_FEWEST_STEPS, _MOST_STEPS = 16, 256  # of one stride: room for both ends' weights, and for growth
_SHORTEST_RUN = 200  # thinning a shorter one takes longer than it saves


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


def thin(trials: Ints, shares: Floats) -> None:
    """Replace most `shares` by 0 and raise the rest, in place. Both arrays are by the number of
    successes k: a share of the paths to k successes stops after `trials[k]` trials.

    A table for rare failures stops at one count of failures for thousands of trials on end. Along
    such a run the chance of stopping is smooth in the trials at every rate that reaches it, so a
    few cells can stand in for the rest.

    The totals stay the same for any horizon from the last cell on. An earlier horizon may cut a
    stretch, and so misplace the chance of half a stride.
    """
    breaks = np.flatnonzero(np.diff(trials) != 1) + 1
    starts, ends = np.r_[0, breaks], np.r_[breaks, len(trials) - 1]
    long = ends - starts >= _SHORTEST_RUN
    for start, end in zip(starts[long].tolist(), ends[long].tolist(), strict=True):
        _thin_run(shares[start:end], int(trials[start]), int(trials[start]) - start)


def _thin_run(shares: Floats, trials: int, failures: int) -> None:
    """Weigh a run that starts after so many trials, one stretch at a time."""
    while len(shares) > 2 * _FEWEST_STEPS:
        smooth = max(trials // (_DENSITY * (failures + _SPARE_FAILURES)), 1)
        stride = min(smooth, (len(shares) - 1) // _FEWEST_STEPS)
        steps = min((len(shares) - 1) // stride, _MOST_STEPS)
        from_edge, length = sampled_sums.weights(stride, steps + 1), steps * stride + 1
        samples = shares[:length:stride] * (from_edge + from_edge[::-1] - stride)
        shares[:length] = 0
        shares[:length:stride] = samples
        shares, trials = shares[length:], trials + length
