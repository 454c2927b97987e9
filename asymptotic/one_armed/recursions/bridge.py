"""Recursions for one unknown arm that hold for every rate at once.

Given k successes in n trials, all orders of them are equally likely, whatever the rate. So

    c(n + 1, k) = [k·c(n, k − 1) + (n + 1 − k)·c(n, k)] / (n + 1)

carries forward the share c of orders that a table has not yet stopped, and the chance of stopping
at (n, k) is c(n, k) times a binomial probability. The transpose of that step carries back the gain
from stopping, which gives the Bayes rule when it may stop only at some looks. Across a long gap
between looks, both take one hypergeometric jump instead of single steps. They share this file
because both kernels call the one that makes the jump.
"""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from asymptotic.core.compiled import kernel
from asymptotic.core.priors import Prior
from asymptotic.core.types import EPS, Floats, Ints
from asymptotic.one_armed.recursions.stops import LOG_ZERO, Stops

_NEGLIGIBLE = 1e-22  # smaller shares and gains are dropped, which keeps the rows short
_CLEAR_GAIN = 1e6 * _NEGLIGIBLE  # going on must gain more than what was dropped could add up to
_LOG_NEGLIGIBLE = 50  # a term this far below the largest, in logs, is not worth an exponential
_TAIL = 45.0  # paths are followed but for a chance of exp(−_TAIL) at each step
_LONG_GAP = 2048  # trials between looks beyond which one jump is quicker than single steps
_TRIALS_PER_CALL = 2**15  # so that Python sees Ctrl-C

# One rate of a prior: the sign and log size of weight·(p − rate), log rate and log(1 − rate).
_LOSS = np.dtype([(name, float) for name in ("sign", "log_size", "log_success", "log_failure")])


class Limits(NamedTuple):
    """The least and the most successes that a rule may ask for at each look."""

    least: Ints
    most: Ints

    @classmethod
    def none(cls, looks: Ints) -> "Limits":
        return cls(np.zeros_like(looks), looks + 1)


def rounding(horizon: int) -> float:
    """A relative allowance for rounding and dropped tails in a regret or a risk.

    Log binomial coefficients at n trials are good to a few times eps·n·log n, and an error of that
    size in the chance of stopping there moves E[τ] by N times as much.
    """
    return 64 * EPS * horizon * math.log(horizon + 2)


def stops(looks: Ints, needed: Ints) -> Stops:
    """Where the rule stops that goes on at each look only with the needed successes."""
    needed = np.minimum(needed, looks + 1)
    # A row can stop someone only if it asks for more than every row before it.
    binding = np.diff(np.maximum.accumulate(np.r_[0, needed])) > 0
    looks, needed = looks[binding], needed[binding]
    if len(looks) == 0:
        return Stops(np.zeros(0), np.zeros(0), np.zeros(0))
    # Only paths that lead to a later stop matter; none of those is steeper than this.
    slopes = (needed - 1) / np.maximum(looks, 1)
    steepest = np.flip(np.maximum.accumulate(np.flip(slopes))).copy()
    share = np.zeros(needed[-1])  # the cell with k successes is a stop at one look at most
    row, state = np.zeros(looks[-1] + 3), np.array([0, 0, 1])
    row[looks[-1] + 1] = 1
    for part in _calls(looks):
        _forward(row, state, looks[part], needed[part], steepest[part], share)
    k = np.flatnonzero(share)
    n = looks[np.searchsorted(needed, k, side="right")]
    return Stops.of(n, k, share[k])


def bayes(p: float, horizon: int, prior: Prior, looks: Ints, limits: Limits) -> tuple[float, Ints]:
    """The least risk of a rule within the limits, and the successes that it needs at each look.

    The looks start with 0, and the prior has no rate equal to p.
    """
    rates, (least, most) = prior.rates, limits
    losses = prior.weights * (p - rates)
    terms = np.empty(len(rates), _LOSS)
    terms["sign"] = np.sign(losses)
    terms["log_size"] = np.log(np.abs(losses))
    terms["log_success"] = np.log(rates, out=np.full_like(rates, LOG_ZERO), where=rates > 0)
    terms["log_failure"] = np.log1p(-rates, out=np.full_like(rates, LOG_ZERO), where=rates < 1)
    forced = np.flatnonzero((np.diff(least, prepend=0) > 0) | (most <= looks))
    last_forced = looks[forced[-1]] if len(forced) else -1
    row, needed = np.zeros(horizon + 2), np.zeros(len(looks), np.int64)
    state = np.array([-1, 0, 0])
    log_factorial = gammaln(np.arange(1, horizon + 3))
    for part in reversed(_calls(looks)):
        at_looks = looks[part], least[part], most[part], needed[part]
        _backward(row, state, *at_looks, last_forced, terms, log_factorial, horizon)
    if needed[0] > 0:  # the rule never tries the new option
        return float(horizon * np.maximum(-losses, 0).sum()), needed
    never_stopping = horizon * np.maximum(losses, 0).sum()
    return float(never_stopping - row[0]), needed


def _calls(looks: Ints) -> list[slice]:
    """Cut the looks into runs that span about `_TRIALS_PER_CALL` trials each."""
    edges = np.r_[0, np.flatnonzero(np.diff(looks // _TRIALS_PER_CALL)) + 1, len(looks)]
    return [slice(start, end) for start, end in itertools.pairwise(edges)]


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
def _stop_gain(terms: NDArray[Any], log_factorial: Floats, n: int, k: int) -> tuple[float, bool]:
    """What stopping at (n, k) gains for each trial left, and whether that is above 0 before
    any underflow."""
    largest, total = -np.inf, 0.0
    for i in range(len(terms)):
        term = terms[i]
        exponent = term["log_size"] + k * term["log_success"] + (n - k) * term["log_failure"]
        if exponent > largest:
            total, largest = total * math.exp(largest - exponent) + term["sign"], exponent
        elif exponent > largest - _LOG_NEGLIGIBLE:
            total += term["sign"] * math.exp(exponent - largest)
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
    terms: NDArray[Any],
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
                row[k] = (horizon - n) * _stop_gain(terms, log_factorial, n, k)[0]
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
            gain, positive = _stop_gain(terms, log_factorial, n, k)
            go_on = not positive or row[k] > max((horizon - n) * gain, _CLEAR_GAIN)
            if go_on and (not positive or n > last_forced):
                break
            settled = settled or go_on  # the threshold is the first cell that goes on
            if not settled:
                low = k + 1
            elif not go_on:  # forced cells may spoil the threshold form; the gain must not miss it
                row[k], top = (horizon - n) * gain, max(top, k + 1)
        needed[look] = low
    state[0], state[1], state[2] = n, low, top
