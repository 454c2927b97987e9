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

odds.py holds θ, c and g, block_plan.py chooses the blocks, and block_steps.py runs them.
"""

import bisect
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from asymptotic.core.types import EPS, Estimate, Floats, Ints, Progress
from asymptotic.one_armed.recursions.block_plan import make_plan
from asymptotic.one_armed.recursions.block_steps import (
    LEAF,
    TAIL,
    odds_term,
    out_of_reach,
    run_block,
)
from asymptotic.one_armed.recursions.odds import Odds

# The relative error of a risk. Tests hold these against extended precision.
_CONVOLUTION_ERROR = 2e-12  # from the cut tails and the sparse taps
_ROUNDING_PER_ROOT_TRIAL = 30 * EPS
_EXP_LOG_ERROR = 1e3 * EPS  # of exp(log x), where |log x| is at most 745


class Boundary(NamedTuple):
    """The least k that goes on: 0 at n = 0, then one bit a trial for whether it rises."""

    rises: NDArray[np.uint64]

    def at(self, trials: Ints) -> Ints:
        word, bit = np.divmod(trials, LEAF)
        by_end_of_word = np.cumsum(np.bitwise_count(self.rises), dtype=np.int64)
        later = np.bitwise_count(self.rises[word] >> bit.astype(np.uint64))
        return by_end_of_word[word] - later


def solve(odds: Odds, horizon: int, progress: Progress) -> tuple[Estimate, Boundary | None]:
    """The Bayes risk, and the boundary or None if the rule stops before the first trial."""
    plan = make_plan(odds, horizon)
    low = _first_gain(odds, horizon)
    rises = np.zeros(horizon // LEAF + 1, np.uint64)
    row: Floats = np.zeros(1)
    memory: Floats = np.zeros((0, 0))
    low_at_end, end, block = low, horizon, int(plan.levels["steps"][-1])
    while end > 0 and low <= end:
        start = (end - 1) // block * block
        ceiling = max(out_of_reach(low_at_end, horizon - start, odds.theta, plan.slope), 1)
        # `work` holds every cell that this block can touch, from k = base up.
        base = max(low - (end - start), 0)
        highest = min(max(ceiling, low + LEAF), low + plan.band) + 2 * (end - start) + 4 * LEAF
        known = low + len(row)
        size = max(highest, known) - base + 2
        if size > memory.shape[1]:  # fresh pages for every block would add a twentieth to the time
            memory = np.empty((1 + len(plan.levels), size + size // 8))
        work, far = memory[0], memory[1:]
        work[low - base : known - base] = row
        low, known = run_block(work, far, base, low, known, start, end, ceiling, odds, plan, rises)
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
    return Estimate(risk, error), Boundary(rises)


def _first_gain(odds: Odds, n: int) -> int:
    """The least k at which the posterior mean after n trials exceeds p, or n + 1."""
    terms = odds.terms.tolist()

    def gain(k: int) -> float:
        return sum(
            odds_term(sign, log_size, success, failure, n, k)
            for sign, log_size, success, failure, _ in terms
        )

    return bisect.bisect(range(n + 1), odds.cost, key=gain)
