"""The one-armed Bayes recursion for a finite prior, in time about linear in the horizon.

Let θ be the largest rate of the prior below p, c its weight times p − θ, and g(n, k) the sum over
the other rates of weight·(rate − p)·(likelihood of k successes in n trials, relative to θ). Then

    Z_n(k) = min((N − n)·g(n, k),  c + θ·Z_{n+1}(k + 1) + (1 − θ)·Z_{n+1}(k)),      Z_N = 0,

and the risk is Z_0(0) plus the regret of never stopping at the rates below θ. Three facts make
this fast; docs/mathematics/limit.md gives the reasons.

1. One step back, the first k that goes on (`low`) stays or falls by one: one test a step.
2. It falls at least as fast as a known slope. Cells so far above that line that they cannot reach
   it in L steps need one convolution with a binomial kernel; the rest recurse on shorter blocks.
3. Far from the boundary Z is smooth, so a kernel of any width needs only about 20 taps.

This file chooses the tree of blocks and their convolutions, and block_steps.py runs them.
"""

import bisect
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from asymptotic.core.lanes import WIDTH
from asymptotic.core.types import EPS, Estimate, Floats, Ints, Progress
from asymptotic.one_armed.recursions.block_steps import (
    LEAF,
    LEVEL,
    TAIL,
    Odds,
    Tree,
    most_successes,
    odds_term,
    out_of_reach,
    run_block,
)

# The relative error of a risk. Tests hold these against extended precision.
_CONVOLUTION_ERROR = 2e-12  # from the cut tails and the sparse taps
_ROUNDING_PER_ROOT_TRIAL = 30 * EPS
_EXP_LOG_ERROR = 1e3 * EPS  # of exp(log x), where |log x| is at most 745

_BRANCHES = 4  # blocks in the next larger one, a power of two; more means fewer, wider levels
_MAX_LEVELS = 8  # so Python regains control, and sees Ctrl-C, every 2²⁰ steps
# Sparse taps mistake a wave of their own period for a constant, so the kernel must damp that wave
# by exp(−_DAMPING). What is left of it upsets the kernel's variance far more than its sum, which is
# why this exceeds TAIL.
_DAMPING = TAIL + 11
# A stride of 2 is refused if it is only just safe, as the boundary's own steps make that wave.
_MOST_SINE_SQUARED = 0.88


class PackedBoundary(NamedTuple):
    """The least k that goes on: 0 at n = 0, then one bit a trial for whether it rises."""

    rises: NDArray[np.uint64]

    def at(self, trials: Ints) -> Ints:
        word, bit = np.divmod(trials, LEAF)
        by_end_of_word = np.cumsum(np.bitwise_count(self.rises), dtype=np.int64)
        later = np.bitwise_count(self.rises[word] >> bit.astype(np.uint64))
        return by_end_of_word[word] - later


def solve(odds: Odds, horizon: int, progress: Progress) -> tuple[Estimate, PackedBoundary | None]:
    """The Bayes risk, and the boundary or None if the rule stops before the first trial."""
    tree = _make_tree(odds, horizon)
    low = _first_gain(odds, horizon)
    rises = np.zeros(horizon // LEAF + 1, np.uint64)
    row: Floats = np.zeros(1)
    memory: Floats = np.zeros((0, 0))
    low_at_end, end, block = low, horizon, int(tree.levels["steps"][-1])
    while end > 0 and low <= end:
        start = (end - 1) // block * block
        ceiling = max(out_of_reach(low_at_end, horizon - start, odds.theta, tree.slope), 1)
        # `work` holds every cell that this block can touch, from k = base up.
        base = max(low - (end - start), 0)
        highest = min(max(ceiling, low + LEAF), low + tree.band) + 2 * (end - start) + 4 * LEAF
        known = low + len(row)
        size = max(highest, known) - base + 2
        if size > memory.shape[1]:  # fresh pages for every block would add a tenth to the time
            memory = np.empty((1 + len(tree.levels), size + size // 8))
        work, far = memory[0], memory[1:]
        work[low - base : known - base] = row
        low, known = run_block(work, far, base, low, known, start, end, ceiling, odds, tree, rises)
        row = work[low - base : known - base]
        end = start
        progress(1 - end / horizon, "")
    never_starting = horizon * float(np.exp(odds.terms["log_size"][odds.terms["sign"] > 0]).sum())
    if low > end:
        return Estimate(never_starting, _EXP_LOG_ERROR * never_starting), None
    cancelled = horizon * odds.cost_below
    risk = float(row[0]) + cancelled
    relative = _CONVOLUTION_ERROR + _ROUNDING_PER_ROOT_TRIAL * math.sqrt(horizon)
    error = relative * (risk + cancelled)
    # The rates below θ may stop in a cut tail, where their terms are as large as the good rates'.
    if odds.cost_below > 0:
        error += math.exp(-TAIL) * never_starting
    return Estimate(risk, error), PackedBoundary(rises)


def _first_gain(odds: Odds, n: int) -> int:
    """The least k at which the posterior mean after n trials exceeds p, or n + 1."""
    terms = odds.terms.tolist()

    def gain(k: int) -> float:
        return sum(
            odds_term(sign, log_size, success, failure, n, k)
            for sign, log_size, success, failure, _ in terms
        )

    return bisect.bisect(range(n + 1), odds.cost, key=gain)


def _make_tree(odds: Odds, horizon: int) -> Tree:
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
    tilt = -failure[-1] / step[-1] - odds.theta
    levels = []
    taps: list[Floats] = []
    for size in sizes:
        # Only whole blocks convolve, so a level longer than the horizon needs no kernel.
        first, stride, chance = _binomial_taps(size if size <= horizon else 0, odds.theta, tilt)
        used = sum(map(len, taps))
        levels.append((size, first, stride, chance.argmax(), used, used + len(chance)))
        taps.append(chance)
    band = int(min(band, horizon + 1))
    blocks = np.array(levels, LEVEL)
    return Tree(
        horizon, float(slope), band, blocks, np.concatenate(taps), *_short_steps(odds.theta)
    )


def _short_steps(theta: float) -> tuple[Ints, Floats]:
    """The tree's `modes` and `tails`. Each tail is summed from its small end."""
    chances = np.zeros((WIDTH + 1, WIDTH + 1))  # by steps and successes
    chances[0, 0] = 1
    for steps in range(WIDTH):
        chances[steps + 1] = (1 - theta) * chances[steps]
        chances[steps + 1, 1:] += theta * chances[steps, :-1]
    modes = chances.argmax(axis=1)
    at_most, more = chances.cumsum(axis=1)[:, :-1], chances[:, :0:-1].cumsum(axis=1)[:, ::-1]
    return modes, np.where(np.arange(WIDTH) < modes[:, None], -at_most, more)


def _binomial_taps(size: int, theta: float, tilt: float) -> tuple[int, int, Floats]:
    """The first offset, the stride and the taps of Binomial(size, θ), as sparse as is safe."""
    first, last = size - most_successes(size, 1 - theta), most_successes(size, theta)
    k = np.arange(first, last + 1.0)
    chance = np.ones(len(k))
    np.cumprod((size + 1 - k[1:]) / k[1:] * (theta / (1 - theta)), out=chance[1:])
    if size * theta * (1 - theta) < 1:
        return first, 1, chance / chance.sum()
    stride = _stride(size, theta, tilt)
    chance, offset = chance[::stride], k[::stride] - size * theta
    # Restore the mean that the cut tails took away; its error would add up over the blocks.
    moment = chance * offset
    chance = chance - moment * (moment.sum() / (moment @ offset))
    return first, stride, chance / chance.sum()


def _stride(size: int, theta: float, tilt: float) -> int:
    """The longest period that Binomial(size, θ) damps enough. Its damping of a wave of frequency ω
    is (1 − 4·θ·(1 − θ)·sin²(ω/2))^(size/2). A boundary whose slope is `tilt` above θ
    needs more."""
    variance = theta * (1 - theta)
    damping = _DAMPING + tilt * math.sqrt(2 * _DAMPING * size / variance)
    sine_squared = -math.expm1(-2 * damping / size) / (4 * variance)
    if sine_squared > _MOST_SINE_SQUARED:
        return 1
    return int(math.pi / math.asin(math.sqrt(sine_squared)))
