"""One jump between two looks, at n and n′ trials, for every rate at once.

Given k′ successes in n′ trials, the chance of k in the first n is hypergeometric. For any rate r,

    H(k | k′) = B(n, k; r) · B(n′ − n, k′ − k; r) / B(n′, k′; r),

where B is the binomial probability. So a jump is a convolution between two scalings. The rate is
chosen afresh for each stretch of k′, which keeps all three factors far from underflow.
"""

import math
from typing import NamedTuple

import numpy as np

from asymptotic.core.compiled import kernel
from asymptotic.core.types import Floats, Ints
from asymptotic.one_armed.recursions.binomial import (
    LOG_NEGLIGIBLE,
    bernstein_reach,
    log_orders,
)

TAIL = 32.0  # paths are followed but for a chance of exp(−TAIL) at each jump
_STRETCH = 24  # standard deviations of k′ that share one rate
_LONGEST_PRODUCT, _SMALLEST = 24, 1e-250  # beyond these a product would leave the range of floats
_CLEAR_GAIN = 1e-16  # going on must gain more than what was dropped could add up to


class Samples(NamedTuple):
    """Values after so many `trials`, at `first` successes and at each `stride` more."""

    trials: int
    first: int
    stride: int
    values: Floats


class NextLook(NamedTuple):
    """What a rule gains from the next look on."""

    going_on: Samples  # from its threshold up, times the weights of their sum
    remaining: int  # the trials that stopping there saves
    least_rise: Ints  # for each term, the fewest successes on the way there that count
    at_most: Floats  # [term, i]: the chance of no more than least_rise + i of them


@kernel
def reach(variance: float) -> float:
    """How far a count can stray from its mean, on either side."""
    return bernstein_reach(variance, 1.0, TAIL)


@kernel
def later_count(n: int, k: int, later: int, side: int) -> int:
    """The count at a later look beyond which, on that side, hardly any order had k after n."""
    if k == 0:
        return 0
    found, variance = k * later / n, 0.0
    for _ in range(4):  # the variance depends on the answer, and settles at once
        rate = min(max(found / later, 0.0), 1.0)
        variance = max(variance, min(n, later - n) * rate * (1 - rate))
        found = (k + side * reach(variance)) * later / n
    return int(found) + side


@kernel
def _binomials(out: Floats, n: int, first: int, stride: int, rate: float) -> None:
    """B(n, k; rate) at `first` and each `stride` on. Most are a multiple of the one before."""
    success, failure = math.log(rate), math.log1p(-rate)
    odds, before = math.exp(stride * (success - failure)), 0.0
    for i in range(len(out)):
        k = first + i * stride
        if not 0 <= k <= n:
            out[i] = 0.0
        elif before < _SMALLEST or abs(stride) > _LONGEST_PRODUCT:
            out[i] = math.exp(log_orders(n, k) + k * success + (n - k) * failure)
        else:
            low, rising, falling = min(k, k - stride), 1.0, 1.0
            for j in range(abs(stride)):
                rising, falling = rising * (n - low - j), falling * (low + j + 1)
            out[i] = before * (odds * (rising / falling if stride > 0 else falling / rising))
        before = out[i]


@kernel
def carry(early: Samples, late: Samples, forward: bool) -> None:
    """Add Σ H(k | k′)·early(k) to late(k′) if `forward`, or Σ H(k | k′)·late(k′) to early(k)."""
    start = 0
    while start < len(late.values):
        k = late.first + start * late.stride
        width = 16 + _STRETCH * math.sqrt(k * (late.trials - k) / late.trials)
        stop = min(start + 1 + int(width / late.stride), len(late.values))
        _carry_stretch(
            early, Samples(late.trials, k, late.stride, late.values[start:stop]), forward
        )
        start = stop


@kernel
def _carry_stretch(early: Samples, late: Samples, forward: bool) -> None:
    gap, part, stride = late.trials - early.trials, early.trials / late.trials, early.stride
    low, high = late.first, late.first + (len(late.values) - 1) * late.stride
    rate = ((low + high) / 2 + 0.5) / (late.trials + 1)
    noisiest = min(max(0.5, low / late.trials), high / late.trials)
    spread = reach(min(early.trials, gap) * noisiest * (1 - noisiest))

    first = max(math.ceil((low * part - spread - early.first) / stride), 0)
    beyond = min(math.floor((high * part + spread - early.first) / stride) + 1, len(early.values))
    if first >= beyond:
        return
    origin, values = early.first + first * stride, early.values[first:beyond]
    early_scale, late_scale = np.empty(len(values)), np.empty(len(late.values))
    _binomials(early_scale, early.trials, origin, stride, rate)
    _binomials(late_scale, late.trials, low, late.stride, rate)
    scaled = early_scale * values if forward else np.zeros(len(values))

    # The chances of the rises k′ − k, falling, with a row for each remainder modulo the stride.
    least = max(int(low * (1 - part) - spread), 0) // stride
    most = min(int(high * (1 - part) + spread), gap) // stride
    rises, filled = np.empty((stride, most - least + 1)), np.zeros(stride, np.bool_)
    for j in range(len(late.values)):
        k = low + j * late.stride
        whole, remainder = divmod(k - origin, stride)
        if not filled[remainder]:
            _binomials(rises[remainder], gap, remainder + most * stride, -stride, rate)
            filled[remainder] = True
        start = max(math.ceil((k * part - spread - origin) / stride), whole - most, 0)
        stop = min(math.floor((k * part + spread - origin) / stride), whole - least) + 1
        stop = min(stop, len(values))
        if start >= stop:
            continue
        chances = rises[remainder, most - whole + start : most - whole + stop]
        window = scaled[start:stop]
        if forward:
            late.values[j] += np.dot(chances, window) / late_scale[j]
        else:
            weight = late.values[j] / late_scale[j]
            for i in range(len(window)):
                window[i] += weight * chances[i]
    if not forward:
        for i in range(len(values)):
            values[i] += early_scale[i] * scaled[i]


@kernel
def fill_rises(terms: np.ndarray, gap: int, least_rise: Ints, at_most: Floats) -> None:
    """The two tables of a `NextLook` that is so many trials away."""
    width = at_most.shape[1]
    for t in range(len(terms)):
        rate, chances = math.exp(terms[t]["log_success"]), at_most[t]
        odds = math.exp(terms[t]["log_success"] - terms[t]["log_failure"])
        mode = min(int((gap + 1) * rate), gap)
        least = least_rise[t] = max(mode - width // 2, 0)
        chances[mode - least] = 1.0
        for rise in range(mode, min(gap, least + width - 1)):
            chances[rise + 1 - least] = chances[rise - least] * odds * (gap - rise) / (rise + 1)
        for rise in range(mode, least, -1):
            chances[rise - 1 - least] = chances[rise - least] / odds * rise / (gap - rise + 1)
        for i in range(1, width):
            chances[i] += chances[i - 1]
        for i in range(width):
            chances[i] /= chances[width - 1]


@kernel
def add_going_on(now: Samples, terms: np.ndarray, later: NextLook) -> None:
    """The gain from going on: that of stopping at the next look, and of going on there too."""
    n, width = now.trials, later.at_most.shape[1]
    for i in range(len(now.values)):
        k = now.first + i * now.stride
        room = later.going_on.first - 1 - k  # the most successes that still lead to a stop
        if room < later.least_rise.min():
            break
        orders = log_orders(n, k)
        for t in range(len(terms)):
            term, place = terms[t], room - later.least_rise[t]
            exponent = orders + k * term["log_success"] + (n - k) * term["log_failure"]
            if place >= 0 and exponent > -LOG_NEGLIGIBLE:
                reward = term["sign"] * math.exp(exponent + term["log_size"])
                times = 1 if term["once"] else later.remaining
                now.values[i] += times * reward * later.at_most[t, min(place, width - 1)]
    carry(now, later.going_on, False)


@kernel
def threshold(
    n: int, least: int, most: int, guess: int, remaining: int, terms: np.ndarray, later: NextLook
) -> int:
    """The fewest successes, within the limits, at which going on gains more than stopping. The
    search takes ever longer strides from the guess, and halves the range once it overshoots."""
    is_last, k, stride = later.going_on.trials == n, guess, 1
    while least < most:
        if not least <= k < most:
            k = (least + most) // 2
        gain, stops = _stop_gain(terms, n, k, remaining, is_last)
        if stops and not is_last:
            cell = Samples(n, k, 1, np.zeros(1))
            add_going_on(cell, terms, later)
            stops = cell.values[0] <= max(gain, _CLEAR_GAIN)
        if stops:
            least, k = k + 1, k + stride
        else:
            most, k = k, k - stride
        stride = min(2 * stride, n)
    return least


@kernel
def _stop_gain(
    terms: np.ndarray, n: int, k: int, remaining: int, is_last: bool
) -> tuple[float, bool]:
    """What stopping gains, and whether it is worthwhile, which is judged before any underflow.
    The rewards that are won once can wait for the last look, so only there do they count."""
    exponents = np.empty(len(terms))
    for t in range(len(terms)):
        term = terms[t]
        exponents[t] = term["log_size"] + k * term["log_success"] + (n - k) * term["log_failure"]
        exponents[t] += 0.0 if term["once"] else math.log(remaining)
    counted = len(terms)
    while not is_last and counted and terms[counted - 1]["once"]:
        counted -= 1
    if counted == 0:
        return 0.0, False
    largest, orders, gain, balance = exponents[:counted].max(), log_orders(n, k), 0.0, 0.0
    for t in range(len(terms)):
        gain += terms[t]["sign"] * math.exp(exponents[t] + orders)
        if t < counted:
            balance += terms[t]["sign"] * math.exp(exponents[t] - largest)
    return gain, balance > 0
