"""Intervals that stay valid however often they are looked at."""

import math
from statistics import NormalDist

MISS = 0.05  # the chance that an interval ever misses the truth


def radius(information: float, tuned_to: float, offset_error: float = 0.0) -> float:
    """Half the width of a confidence sequence for a drift, around score / information.

    The score S is a Brownian motion in the clock I. Mixing its likelihood ratios over a normal
    drift of precision ρ gives a martingale, so by Ville's inequality the chance is at most α that

        (S − drift·I)² ever reaches (I + ρ)·log((I + ρ) / (ρ·α²))        (Robbins, 1970).

    ρ makes it narrowest near the information `tuned_to`, which must be fixed in advance. If every
    observation shares one normal error, of deviation `offset_error`, that takes half of α.
    """
    miss = MISS / 2 if offset_error else MISS
    level = -2 * math.log(miss)
    precision = tuned_to / (level + math.log1p(level))
    both = information + precision
    sequence = math.sqrt(both * (math.log(both / precision) + level)) / information
    return sequence + offset_error * NormalDist().inv_cdf(1 - miss / 2)
