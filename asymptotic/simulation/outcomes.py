"""The total of many outcomes, as a function of one normal number.

Rules that give an option different numbers of trials then still share their luck.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from asymptotic.core.compiled import inlined
from asymptotic.core.types import Floats

CONVERSIONS, NORMAL, RESAMPLED = range(3)
_NEARLY_NORMAL = 12.0  # the variance of a count from which its quantile is found by expansion
_SUM_BITS = 17  # each table of resampled sums has 2 to this power of them


class Outcomes(NamedTuple):
    """Conversions, or amounts with a `deviation`. Row j of `sums` holds sums of 2ʲ amounts, each
    drawn from a log, less their mean."""

    kind: int = CONVERSIONS
    deviation: float = 0.0
    sums: NDArray[np.float32] = np.zeros((0, 0), np.float32)

    @classmethod
    def like(cls, amounts: Floats, most_trials: int, rng: np.random.Generator) -> "Outcomes":
        """Each table adds random pairs from the last, and gets the exact mean and variance."""
        deviation, size = float(amounts.std()), 2**_SUM_BITS
        sums, level = [], np.resize(rng.permutation(amounts), max(size, len(amounts)))
        for power in range(most_trials.bit_length()):
            table = level[:size] - level[:size].mean()
            sums.append(table * (deviation * 2 ** (power / 2) / (table.std() or 1)))
            level = rng.permutation(level) + rng.permutation(level)
            level = level[: max(size, len(level) // 2)]
        return cls(RESAMPLED, deviation, np.array(sums, np.float32))


@inlined
def total(outcomes: Outcomes, trials: float, mean: float, scale: float, luck: float) -> float:
    """The total of so many trials. A period's level moves amounts by its `scale`."""
    if outcomes.kind == CONVERSIONS:
        return binomial(trials, min(max(mean, 0.0), 1.0), luck)
    if outcomes.kind == NORMAL:
        return trials * mean + scale * outcomes.deviation * math.sqrt(trials) * luck
    # One sum for each binary digit of the trials, at a place that the luck's own digits choose.
    noise, count, state = 0.0, int(trials), np.uint64(abs(luck) * 2.0**50 + (luck > 0))
    for power in range(len(outcomes.sums)):
        state = (state ^ (state >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
        if count >> power & 1:
            noise += outcomes.sums[power, state >> np.uint64(64 - _SUM_BITS)]
    return trials * mean + scale * noise


@inlined
def binomial(trials: float, chance: float, luck: float) -> float:
    """The binomial count whose quantile is that of the normal number `luck`.

    For a large variance this is the Cornish–Fisher expansion to second order, rounded down.
    """
    variance = trials * chance * (1 - chance)
    if variance >= _NEARLY_NORMAL:
        deviation, pq = math.sqrt(variance), chance * (1 - chance)
        skew = (2 + 2 * chance + (1 - 2 * chance) * luck**2) / 6
        tails = ((14 * pq - 2) * luck - (1 + 2 * pq) * luck**3) / (72 * deviation)
        return min(max(np.floor(trials * chance + deviation * luck + skew + tails), 0.0), trials)
    if variance == 0:
        return trials * chance
    rare, own_luck = (chance, luck) if chance <= 0.5 else (1 - chance, -luck)
    mass = 1 - rare if trials == 1 else math.exp(trials * math.log1p(-rare))
    left, count = math.erfc(-own_luck / math.sqrt(2)) / 2 - mass, 0.0
    while left > 0 and count < trials and mass > 1e-300:
        count += 1
        mass *= (trials + 1 - count) / count * rare / (1 - rare)
        left -= mass
    return count if chance <= 0.5 else trials - count
