"""Choosing the blocks of the blocked recursion, and the convolution for each size of block."""

import math

import numpy as np

from asymptotic.core.lanes import WIDTH
from asymptotic.core.types import Floats, Ints
from asymptotic.one_armed.recursions.block_steps import (
    LEAF,
    LEVEL,
    TAIL,
    Plan,
    most_successes,
)
from asymptotic.one_armed.recursions.odds import Odds

_BRANCHES = 4  # blocks in the next larger one, a power of two; more means fewer, wider levels
_MAX_LEVELS = 8  # so Python regains control, and sees Ctrl-C, every 2²⁰ steps
# Sparse taps mistake a wave of their own period for a constant, so the kernel must damp that wave
# by exp(−_DAMPING). What is left of it upsets the kernel's variance far more than its sum, which is
# why this exceeds TAIL.
_DAMPING = TAIL + 11
# A stride of 2 is refused if it is only just safe, as the boundary's own steps make that wave.
_MOST_SINE_SQUARED = 0.88


def make_plan(odds: Odds, horizon: int) -> Plan:
    log_size = odds.terms["log_size"]
    success, failure = odds.terms["log_success_ratio"], odds.terms["log_failure_ratio"]
    step = success - failure
    good = int(np.argmax(odds.terms["sign"] > 0))  # the first term whose rate is above p
    if good > 0:
        worst_success, worst_failure = success[0], failure[0]
    else:  # θ itself is the lowest rate
        worst_success, worst_failure = 0.0, 0.0
    lost = worst_failure - failure[good]
    slope = lost / (success[good] - worst_success + lost)

    # The odds of good against bad are a martingale under the bad rates, and at least 1/N on the
    # boundary; each success above it multiplies them by exp(step) or more.
    log_odds = np.logaddexp.reduce(log_size[good:]) - math.log(odds.cost + odds.cost_below)
    band = (TAIL + 2 * math.log(horizon) + max(log_odds, 0)) / step[good] + 2

    sizes = [LEAF]
    while sizes[-1] < horizon and len(sizes) < _MAX_LEVELS:
        sizes.append(sizes[-1] * _BRANCHES)
    drift = -failure[-1] / step[-1] - odds.theta
    levels = []
    taps: list[Floats] = []
    for size in sizes:
        # Only whole blocks convolve, so a level longer than the horizon needs no kernel.
        first, stride, chance = _binomial_taps(size if size <= horizon else 0, odds.theta, drift)
        used = sum(map(len, taps))
        levels.append((size, first, stride, chance.argmax(), used, used + len(chance)))
        taps.append(chance)
    band = int(min(band, horizon + 1))
    blocks = np.array(levels, LEVEL)
    return Plan(
        horizon, float(slope), band, blocks, np.concatenate(taps), *_short_steps(odds.theta)
    )


def _short_steps(theta: float) -> tuple[Ints, Floats]:
    """The plan's `modes` and `tails`. Each tail is summed from its small end."""
    chances = np.zeros((WIDTH + 1, WIDTH + 1))  # by steps and successes
    chances[0, 0] = 1
    for steps in range(WIDTH):
        chances[steps + 1] = (1 - theta) * chances[steps]
        chances[steps + 1, 1:] += theta * chances[steps, :-1]
    modes = chances.argmax(axis=1)
    at_most, more = chances.cumsum(axis=1)[:, :-1], chances[:, :0:-1].cumsum(axis=1)[:, ::-1]
    return modes, np.where(np.arange(WIDTH) < modes[:, None], -at_most, more)


def _binomial_taps(size: int, theta: float, drift: float) -> tuple[int, int, Floats]:
    """The first offset, the stride and the taps of Binomial(size, θ), as sparse as is safe."""
    first, last = size - most_successes(size, 1 - theta), most_successes(size, theta)
    k = np.arange(first, last + 1.0)
    chance = np.ones(len(k))
    np.cumprod((size + 1 - k[1:]) / k[1:] * (theta / (1 - theta)), out=chance[1:])
    if size * theta * (1 - theta) < 1:
        return first, 1, chance / chance.sum()
    stride = _stride(size, theta, drift)
    chance, offset = chance[::stride], k[::stride] - size * theta
    # Restore the mean that the cut tails took away; its error would add up over the blocks.
    moment = chance * offset
    chance = chance - moment * (moment.sum() / (moment @ offset))
    return first, stride, chance / chance.sum()


def _stride(size: int, theta: float, drift: float) -> int:
    """The longest period that Binomial(size, θ) damps enough. Its damping of a wave of frequency ω
    is (1 − 4·θ·(1 − θ)·sin²(ω/2))^(size/2). If the boundary drifts, more is needed."""
    variance = theta * (1 - theta)
    damping = _DAMPING + drift * math.sqrt(2 * _DAMPING * size / variance)
    sine_squared = -math.expm1(-2 * damping / size) / (4 * variance)
    if sine_squared > _MOST_SINE_SQUARED:
        return 1
    return int(math.pi / math.asin(math.sqrt(sine_squared)))
