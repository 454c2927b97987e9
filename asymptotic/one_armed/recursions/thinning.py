"""Fewer cells for a table that stops at one count of failures for thousands of trials on end.

That is how a table for rare failures looks. Along such a run the chance of stopping is smooth in
the trials at every rate that reaches it, so `sampled_sums` can stand a few cells in for the rest.
"""

import numpy as np

from asymptotic.core.types import Floats, Ints
from asymptotic.one_armed.recursions import sampled_sums

# Samples to the shortest mean wait for a failure that can lead to a run. The error falls as the
# ninth power of this, and is about that of rounding here.
_DENSITY = 32
_SPARE_FAILURES = 30  # a rate with so many more failures than a run's hardly ever reaches it
_FEWEST_STEPS, _MOST_STEPS = 16, 256  # of one stride: room for both ends' weights, and for growth
_SHORTEST_RUN = 200  # thinning a shorter one takes longer than it saves


def thin(trials: Ints, shares: Floats) -> None:
    """Replace most `shares` by 0 and raise the rest, in place. Both arrays are by the number of
    successes k: a share of the paths to k successes stops after `trials[k]` trials.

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
