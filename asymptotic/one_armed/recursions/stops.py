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
    for i in range(len(rates)):
        success = math.log(rates[i]) if rates[i] > 0 else LOG_ZERO
        failure = math.log1p(-rates[i]) if rates[i] < 1 else LOG_ZERO
        stopped = total = 0.0
        for j in range(len(trials)):
            n, k = trials[j], successes[j]
            exponent = log_paths[j] + k * success + (n - k) * failure
            if exponent > _LEAST_EXPONENT:
                mass = math.exp(exponent)
                stopped += mass
                total += (horizon - n) * mass
                if 1 - stopped < EPS * (4 + n):  # what is left is rounding
                    break
        chance[i], saved[i] = stopped, total
