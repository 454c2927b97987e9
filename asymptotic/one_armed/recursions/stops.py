"""What the recursions from look to look take in and give back.

In go the rewards for stopping, and limits on a rule. Out come the cells where a rule stops, and
from those its chance of stopping and the trials saved at any rate.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from asymptotic.core.compiled import kernel
from asymptotic.core.types import EPS, Floats, Ints
from asymptotic.one_armed.recursions.binomial import (
    LOG_ZERO,
    fewer,
)

_LEAST_EXPONENT = -60  # a cell with a smaller log chance is not worth an exponential
_LONGEST_RUN = 48  # of cells summed as one polynomial; a longer one could leave the range of floats
_TERMS_PER_CALL = 10**8  # between returns to Python, which sees Ctrl-C
# One rate: the sign and log size of its reward, the logs of the rate and of 1 − rate, and whether
# the reward is won once (1) or on each trial that a stop saves (0).
TERM = np.dtype(
    [(name, float) for name in ("sign", "log_size", "log_success", "log_failure", "once")]
)


class Rewards(NamedTuple):
    """Stopping wins `losses[i]` for each trial that it saves, if the true rate is `rates[i]`. That
    is the prior's weight times p − rate. It also wins `prices[i]` once, for not adopting."""

    rates: Floats
    losses: Floats
    prices: Floats

    def terms(self) -> np.ndarray:
        """As `TERM`s, with those that are won once at the end."""
        sizes, rates = np.r_[self.losses, self.prices], np.tile(self.rates, 2)
        once = np.repeat([0, 1], len(self.rates))[sizes != 0]
        sizes, rates = sizes[sizes != 0], rates[sizes != 0]
        terms = np.empty(len(sizes), TERM)
        terms["sign"], terms["log_size"], terms["once"] = np.sign(sizes), np.log(abs(sizes)), once
        terms["log_success"] = np.log(rates, out=np.full_like(rates, LOG_ZERO), where=rates > 0)
        terms["log_failure"] = np.log1p(-rates, out=np.full_like(rates, LOG_ZERO), where=rates < 1)
        return terms


class Limits(NamedTuple):
    """The least and the most successes that a rule may ask for at each look."""

    least: Ints
    most: Ints

    @classmethod
    def none(cls, looks: Ints) -> "Limits":
        return cls(np.zeros_like(looks), looks + 1)

    def last_is_free(self, looks: Ints) -> bool:
        """Whether every cell may stop at the last look, so that a price can wait until then."""
        return bool(self.most[-1] > looks[-1])


class Stops(NamedTuple):
    """The cells at which a table stops, in order of time, and the log of their numbers of paths.

    Each row of `ranges` is (trials, low, high): every path to low ≤ k < high stops there too.
    """

    trials: Floats
    successes: Floats
    log_paths: Floats
    ranges: np.ndarray

    @classmethod
    def of(cls, n: Ints, k: Ints, shares: Floats, ranges: ArrayLike = ()) -> "Stops":
        """From the share of all orders of k successes in n trials that end at each cell."""
        log_orders = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
        rows = np.reshape(ranges, (-1, 3))
        return cls(n.astype(float), k.astype(float), np.log(shares) + log_orders, rows)

    @property
    def adapts(self) -> bool:
        """Whether it depends on outcomes."""
        return bool(self.trials.any() or len(self.ranges))

    def totals(self, rates: Floats, horizon: int) -> Floats:
        """At each rate, the chance of stopping before the horizon, and the trials that it saves."""
        count = np.searchsorted(self.trials, horizon)
        cells = self.trials[:count], self.successes[:count], self.log_paths[:count]
        totals = np.empty((2, len(rates)))
        step = 1 + _TERMS_PER_CALL // (count + 1)
        for start in range(0, len(rates), step):
            part = slice(start, start + step)
            _totals(*cells, np.array(rates[part], float), horizon, totals[0, part], totals[1, part])
        if len(self.ranges):
            n, low, high = self.ranges[self.ranges[:, 0] < horizon].T[:, :, None]
            chances = fewer(high, n, rates) - fewer(low, n, rates)
            totals += [chances.sum(axis=0), ((horizon - n) * chances).sum(axis=0)]
        return np.minimum(totals, [[1], [horizon]])


def steepest_ahead(looks: Ints, needed: Ints) -> Floats:
    """At each look, the largest share of successes with which a path stops there or later."""
    slopes = ((needed - 1) / np.maximum(looks, 1))[::-1]
    return np.maximum.accumulate(slopes)[::-1].copy()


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
