"""Where a rule stops, and from that its chance of stopping and the trials saved at any rate."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincc, gammaln

from asymptotic.core.compiled import kernel
from asymptotic.core.types import EPS, Floats, Ints

LOG_ZERO = -1e13  # stands for log 0, so that 0 times it is 0
_LEAST_EXPONENT = -60  # a cell with a smaller log chance is not worth an exponential
_LONGEST_RUN = 48  # of cells summed as one polynomial; a longer one could leave the range of floats
_TERMS_PER_CALL = 10**8  # between returns to Python, which sees Ctrl-C


class Stops(NamedTuple):
    """The cells at which a table stops, in order of time, and the log of their numbers of paths.

    Each row of `blocks` is (trials, low, high): every path to low ≤ k < high stops there too.
    """

    trials: Floats
    successes: Floats
    log_paths: Floats
    blocks: np.ndarray

    @classmethod
    def of(cls, n: Ints, k: Ints, shares: Floats, blocks: ArrayLike = ()) -> "Stops":
        """From the share of all orders of k successes in n trials that end at each cell."""
        log_orders = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
        rows = np.reshape(blocks, (-1, 3))
        return cls(n.astype(float), k.astype(float), np.log(shares) + log_orders, rows)

    @property
    def adapts(self) -> bool:
        """Whether it depends on outcomes."""
        return bool(self.trials.any() or len(self.blocks))

    def totals(self, rates: Floats, horizon: int) -> Floats:
        """At each rate, the chance of stopping before the horizon, and the trials that it saves."""
        count = np.searchsorted(self.trials, horizon)
        cells = self.trials[:count], self.successes[:count], self.log_paths[:count]
        totals = np.empty((2, len(rates)))
        step = 1 + _TERMS_PER_CALL // (count + 1)
        for start in range(0, len(rates), step):
            part = slice(start, start + step)
            _totals(*cells, np.array(rates[part], float), horizon, totals[0, part], totals[1, part])
        if len(self.blocks):
            n, low, high = self.blocks[self.blocks[:, 0] < horizon].T[:, :, None]
            chances = fewer(high, n, rates) - fewer(low, n, rates)
            totals += [chances.sum(axis=0), ((horizon - n) * chances).sum(axis=0)]
        return np.minimum(totals, [[1], [horizon]])


def fewer(successes: ArrayLike, trials: ArrayLike, rates: Floats) -> Floats:
    """The binomial chance of fewer than so many successes."""
    k, n = np.asarray(successes), np.asarray(trials)
    inside = np.clip(k, 1, n)
    return np.where(k <= 0, 0.0, np.where(k > n, 1.0, betaincc(inside, n - inside + 1, rates)))


@kernel
def _totals(
    trials: Floats,
    successes: Floats,
    log_paths: Floats,
    rates: Floats,
    horizon: int,
    chance: Floats,
    saved: Floats,
) -> None:
    """Along a run of evenly spaced cells the chances are the terms of a polynomial in one ratio,
    so each rate costs two exponentials for the whole run."""
    success, failure = np.maximum(np.log(rates), LOG_ZERO), np.maximum(np.log1p(-rates), LOG_ZERO)
    chance[:], saved[:] = 0.0, 0.0
    bulges, sizes = np.empty(_LONGEST_RUN), np.empty(_LONGEST_RUN)
    first, unfinished = 0, True
    while first < len(trials) and unfinished:
        steps = _even_steps(trials, successes, first)
        last, sized, unfinished = first + steps, False, False
        slope, highest = (log_paths[last] - log_paths[first]) / max(steps, 1), 0.0
        for j in range(steps + 1):  # how far the log paths rise above a straight line
            bulges[j] = log_paths[first + j] - log_paths[first] - j * slope
            highest = max(highest, bulges[j])
        k0, k1 = successes[first], successes[last]
        f0, f1 = trials[first] - k0, trials[last] - k1
        for i in range(len(rates)):
            if 1 - chance[i] < EPS * (4 + trials[first]):  # what is left is rounding
                continue
            unfinished = True
            early = log_paths[first] + k0 * success[i] + f0 * failure[i]
            late = log_paths[last] + k1 * success[i] + f1 * failure[i]
            if max(early, late) + highest < _LEAST_EXPONENT:
                continue
            if not sized:
                for j in range(steps + 1):
                    sizes[j] = math.exp(bulges[j] - highest)
                sized = True
            ratio = math.exp(-abs(late - early) / steps) if steps else 0.0
            mass = total = 0.0
            for j in range(steps + 1):  # by Horner's rule, towards the likelier end
                cell = j if late > early else steps - j
                mass = mass * ratio + sizes[cell]
                total = total * ratio + sizes[cell] * (horizon - trials[first + cell])
            scale = math.exp(max(early, late) + highest)
            chance[i] += scale * mass
            saved[i] += scale * total
        first = last + 1


@kernel
def _even_steps(trials: Floats, successes: Floats, first: int) -> int:
    """How many equal steps lead on from this cell, or 0 if too few to gain by."""
    steps, most = 1, min(_LONGEST_RUN, len(trials) - first) - 1
    while (
        steps < most
        and trials[first + steps + 1] - trials[first + steps] == trials[first + 1] - trials[first]
        and successes[first + steps + 1] - successes[first + steps]
        == successes[first + 1] - successes[first]
    ):
        steps += 1
    return steps if steps > 1 else 0
