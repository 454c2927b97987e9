"""Recursions for one unknown arm that hold for every rate at once.

Given k successes in n trials, all orders of them are equally likely, whatever the rate. So

    c(n + 1, k) = [k·c(n, k − 1) + (n + 1 − k)·c(n, k)] / (n + 1)

carries forward the share c of orders that a table has not yet stopped, and the chance of stopping
at (n, k) is c(n, k) times a binomial probability. The transpose of that step carries back the gain
from stopping, which gives the Bayes rule when it may stop only at some looks. Across a long gap
between looks, both take one hypergeometric jump instead of single steps.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from asymptotic.core.compiled import kernel
from asymptotic.core.types import EPS, Floats, Ints

_NEGLIGIBLE = 1e-22
_TAIL = 45.0  # paths are followed but for a chance of exp(−_TAIL) at each step
_LONG_GAP = 2048
_TRIALS_PER_CALL = 2**15  # so that Python sees Ctrl-C
_LOG_ZERO = -1e13  # 0 times it is 0


def rounding(horizon: int) -> float:
    """A relative allowance for rounding and dropped tails in a regret or a risk.

    Log binomial coefficients at n trials are good to a few times eps·n·log n, and an error of that
    size in the chance of stopping there moves E[τ] by N times as much.
    """
    return 64 * EPS * horizon * math.log(horizon + 2)


class Stops(NamedTuple):
    """The cells at which a table stops, in order of time, and the log of their numbers of paths."""

    trials: Floats
    successes: Floats
    log_paths: Floats

    @classmethod
    def of(cls, n: Ints, k: Ints, shares: Floats) -> "Stops":
        """From the share of all orders of k successes in n trials that end at each cell."""
        log_orders = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
        return cls(n.astype(float), k.astype(float), np.log(shares) + log_orders)

    def totals(self, rates: Floats, horizon: int) -> tuple[Floats, Floats]:
        """At each rate, the chance of stopping before the horizon, and the trials that it saves."""
        count = np.searchsorted(self.trials, horizon)
        cells = self.trials[:count], self.successes[:count], self.log_paths[:count]
        chance, saved = np.empty((2, len(rates)))
        step = 1 + 10**8 // (count + 1)
        for start in range(0, len(rates), step):
            part = slice(start, start + step)
            _totals(*cells, np.array(rates[part], float), horizon, chance[part], saved[part])
        return chance, saved


def stops(looks: Ints, needed: Ints) -> Stops:
    """Where the rule stops that goes on at each look only with the needed successes."""
    needed = np.minimum(needed, looks + 1)
    binding = needed > np.r_[0, np.maximum.accumulate(needed)[:-1]][: len(needed)]
    looks, needed = looks[binding], needed[binding]
    if len(looks) == 0:
        return Stops(np.zeros(0), np.zeros(0), np.zeros(0))
    # Only paths that lead to a later stop matter; none of those is steeper than this.
    steepest = np.maximum.accumulate(((needed - 1) / np.maximum(looks, 1))[::-1])[::-1].copy()
    share = np.zeros(needed[-1])  # the cell with k successes is a stop at one look at most
    row, state = np.zeros(looks[-1] + 3), np.array([0, 0, 1])
    row[looks[-1] + 1] = 1
    for part in _calls(looks):
        _forward(row, state, looks[part], needed[part], steepest[part], share)
    k = np.flatnonzero(share)
    n = looks[np.searchsorted(needed, k, side="right")]
    return Stops.of(n, k, share[k])


def bayes(
    horizon: int, rates: Floats, losses: Floats, looks: Ints, least: Ints, most: Ints
) -> tuple[float, Ints]:
    """The largest gain from stopping, and the successes that its rule needs at each look.

    `losses` are the prior's weights times p − rate. The looks start with 0, and the rule must need
    from `least` to `most` successes at each.
    """
    logs = np.full((2, len(rates)), _LOG_ZERO)
    np.log(rates, out=logs[0], where=rates > 0)
    np.log1p(-rates, out=logs[1], where=rates < 1)
    prior = np.column_stack([np.sign(losses), np.log(np.abs(losses)), *logs])
    forced = np.flatnonzero((np.diff(least, prepend=0) > 0) | (most <= looks))
    last_forced = looks[forced[-1]] if len(forced) else -1
    row, needed = np.zeros(horizon + 2), np.zeros(len(looks), np.int64)
    state = np.array([-1, 0, 0])
    log_factorial = gammaln(np.arange(1, horizon + 3))
    for part in reversed(_calls(looks)):
        limits = looks[part], least[part], most[part], needed[part]
        _backward(row, state, *limits, last_forced, prior, log_factorial, horizon)
    if needed[0]:
        return horizon * float(losses.sum()), needed
    return float(row[0]), needed


def _calls(looks: Ints) -> list[slice]:
    edges = np.r_[0, np.flatnonzero(np.diff(looks // _TRIALS_PER_CALL)) + 1, len(looks)]
    return [slice(*edges[i : i + 2]) for i in range(len(edges) - 1)]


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
        success = math.log(rates[i]) if rates[i] > 0 else _LOG_ZERO
        failure = math.log1p(-rates[i]) if rates[i] < 1 else _LOG_ZERO
        stopped = total = 0.0
        for j in range(len(trials)):
            n, k = trials[j], successes[j]
            exponent = log_paths[j] + k * success + (n - k) * failure
            if exponent > -60:
                mass = math.exp(exponent)
                stopped += mass
                total += (horizon - n) * mass
                if 1 - stopped < EPS * (4 + n):  # what is left is rounding
                    break
        chance[i], saved[i] = min(stopped, 1.0), min(total, horizon)


@kernel
def _hypergeometric(n: int, k: int, earlier: int, chances: Floats) -> tuple[int, int]:
    """Given k successes in n trials, fill in the chance of each j in the `earlier` ones.

    Return the range of j that was filled in.
    """
    rest = n - k - earlier
    first = last = (earlier + 1) * (k + 1) // (n + 2)
    chances[first] = total = 1.0
    while last < min(k, earlier) and chances[last] > _NEGLIGIBLE:
        ratio = (k - last) * (earlier - last) / ((last + 1) * (rest + last + 1))
        chances[last + 1] = chances[last] * ratio
        last += 1
        total += chances[last]
    while first > max(-rest, 0) and chances[first] > _NEGLIGIBLE:
        ratio = first * (rest + first) / ((k - first + 1) * (earlier - first + 1))
        chances[first - 1] = chances[first] * ratio
        first -= 1
        total += chances[first]
    for j in range(first, last + 1):
        chances[j] /= total
    return first, last + 1


@kernel
def _highest(n: int, slope: float) -> int:
    """One more than the successes at time n of all but a negligible share of the paths that end
    with at most that share of successes (Bernstein's inequality, which holds for draws without
    replacement too)."""
    skew = _TAIL * max(1 - 2 * slope, 0.0) / 3
    reach = skew + math.sqrt(skew * skew + 2 * _TAIL * n * slope * (1 - slope))
    return min(int(n * slope + reach) + 2, n + 1)


@kernel
def _forward(
    row: Floats, state: Ints, looks: Ints, needed: Ints, steepest: Floats, share: Floats
) -> None:
    """Carry c through the looks. `state` is n and the range low ≤ k < top that the row holds.

    c(n, k) is row[origin − n + k], so that a step works in place and upwards.
    """
    n, low, top = state[0], state[1], state[2]
    origin = len(row) - 2
    for look in range(len(looks)):
        target = looks[look]
        if target - n > _LONG_GAP and low < top:
            before, chances = row[origin - n : origin + 1].copy(), np.empty(n + 1)
            end = max(_highest(target, steepest[look]), low)
            for k in range(low, end):
                first, beyond = _hypergeometric(target, k, n, chances)
                total = 0.0
                for j in range(max(first, low), beyond):
                    total += chances[j] * before[min(j, top - 1)]
                row[origin - target + k] = total
            n, top = target, end
        while n < target and low < top:
            n += 1
            cells, part = row[origin - n + low :], 1 / n
            cells[0], cells[top - low + 1] = 0.0, cells[top - low]
            top = min(top + 1, max(_highest(n, steepest[look]), low + 1))
            for i in range(top - low):
                cells[i] += (n - low - i) * part * (cells[i + 1] - cells[i])
            while low < top - 1 and row[origin - n + low] < _NEGLIGIBLE and low < needed[look] - 1:
                low += 1
        for k in range(low, min(needed[look], top)):
            share[k] = row[origin - n + k]
        low = max(low, needed[look])
    state[0], state[1], state[2] = n, low, top


@kernel
def _stop_gain(prior: Floats, log_factorial: Floats, n: int, k: int) -> tuple[float, bool]:
    """What stopping at (n, k) gains for each trial left, and whether that is above 0 before
    any underflow."""
    largest, total = -np.inf, 0.0
    for i in range(len(prior)):
        exponent = prior[i, 1] + k * prior[i, 2] + (n - k) * prior[i, 3]
        if exponent > largest:
            total, largest = total * math.exp(largest - exponent) + prior[i, 0], exponent
        elif exponent > largest - 50:
            total += prior[i, 0] * math.exp(exponent - largest)
    orders = log_factorial[n] - log_factorial[k] - log_factorial[n - k]
    return total * math.exp(largest + orders), total > 0


@kernel
def _backward(
    row: Floats,
    state: Ints,
    looks: Ints,
    least: Ints,
    most: Ints,
    needed: Ints,
    last_forced: int,
    prior: Floats,
    log_factorial: Floats,
    horizon: int,
) -> None:
    """Carry the gain back through the looks. `state` is n (−1 at first) and the range
    low ≤ k < top that the row holds: below it the rule stops, and above it nothing is gained."""
    n, low, top = state[0], state[1], state[2]
    for look in range(len(looks) - 1, -1, -1):
        target = looks[look]
        # A cell that is sure to stop at the next look had better stop now, unless forced.
        bottom = least[look]
        if target > last_forced and n >= 0:
            bottom = max(bottom, low - (n - target))
        if n >= 0:
            for k in range(bottom, low):
                row[k] = (horizon - n) * _stop_gain(prior, log_factorial, n, k)[0]
            top = max(top, low)
        if n - target > _LONG_GAP:
            after, chances = row[:top].copy(), np.empty(target + 1)
            row[:top] = 0
            for k in range(bottom, top):
                if abs(after[k]) > _NEGLIGIBLE:
                    first, beyond = _hypergeometric(n, k, target, chances)
                    for j in range(first, beyond):
                        row[j] += chances[j] * after[k]
            n, top = target, min(top, target + 1)
        while n > target:
            cells, part = row[bottom:], 1 / n
            for i in range(min(top, n) - bottom):
                cells[i] = ((n - bottom - i) * cells[i] + (bottom + i + 1) * cells[i + 1]) * part
            while top > bottom and (top > n or abs(row[top - 1]) < _NEGLIGIBLE):
                top -= 1
                row[top] = 0
            n -= 1

        n, low, settled = target, min(bottom, target + 1), False
        for k in range(low, min(most[look], n + 1)):
            gain, positive = _stop_gain(prior, log_factorial, n, k)
            go_on = not positive or row[k] > max((horizon - n) * gain, 1e6 * _NEGLIGIBLE)
            if go_on and (not positive or n > last_forced):
                break
            settled |= go_on
            if not settled:
                low = k + 1
            elif not go_on:  # forced cells may spoil the threshold form; the gain must not miss it
                row[k], top = (horizon - n) * gain, max(top, k + 1)
        needed[look] = low
    state[0], state[1], state[2] = n, low, top
