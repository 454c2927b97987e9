"""The one-armed Bayes recursion for a finite prior, in time about linear in the horizon.

Let θ be the largest rate of the prior below p, c its weight times p − θ, and g(n, k) the sum over
the other rates of weight·(rate − p)·(likelihood of k successes in n trials, relative to θ). Then

    Z_n(k) = min((N − n)·g(n, k),  c + θ·Z_{n+1}(k + 1) + (1 − θ)·Z_{n+1}(k)),      Z_N = 0,

and the risk is Z_0(0) plus the regret of never stopping at the rates below θ. Three facts make
this fast; docs/mathematics.md gives the reasons.

1. One step back, the first k that goes on (`low`) stays or falls by one: one test a step.
2. It falls at least as fast as a known slope. Cells so far above that line that they cannot reach
   it in L steps need one convolution with a binomial kernel; the rest recurse on shorter blocks.
3. Far from the boundary Z is smooth, so a kernel of any width needs only about 25 taps.
"""

import bisect
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from asymptotic.core.compiled import kernel
from asymptotic.core.types import EPS, Estimate, Floats, Ints, Progress

LEAF = 64  # steps in the shortest block, whose boundary moves fill one 64-bit word
_LANES = 8
_BRANCHES = 4
_MAX_LEVELS = 8  # so Python regains control, and sees Ctrl-C, every 2²⁰ steps
_TAIL = 29.0  # a kernel leaves out a chance of at most exp(−_TAIL) on each side
_LOG_ZERO = -1e13  # log 0: no run of 10⁹ outcomes outweighs it, and 0 times it is 0


class Boundary(NamedTuple):
    """The least k that goes on: at n = 0, and one bit a trial for whether it then rises."""

    first: int
    rises: NDArray[np.uint64]

    def at(self, trials: Ints) -> Ints:
        word, bit = np.divmod(trials, LEAF)
        before = np.cumsum(np.bitwise_count(self.rises), dtype=np.int64)
        later = np.bitwise_count(self.rises[word] >> bit.astype(np.uint64))
        return self.first + before[word] - later


class Odds(NamedTuple):
    """A prior with rates on both sides of p, as the recursion sees it."""

    theta: float
    cost: float  # c
    never: float  # regret a trial, at the rates below θ, of not stopping
    # A row for each term of g, in rising order of rate: its sign, its log size, the log
    # likelihood ratios of a success and of a failure, and the ratio of a failure itself.
    terms: Floats

    @classmethod
    def of(cls, p: float, rates: Floats, weights: Floats) -> "Odds":
        """The rates must be distinct, rising and other than p, and the weights above 0."""
        stakes = weights * (rates - p)
        reference = np.count_nonzero(rates < p) - 1
        theta, others = float(rates[reference]), np.arange(len(rates)) != reference
        gap, rates = rates[others] - theta, rates[others]
        terms = np.column_stack(
            [
                np.sign(stakes[others]),
                np.log(np.abs(stakes[others])),
                _log_ratio(rates, theta, gap),
                _log_ratio(1 - rates, 1 - theta, -gap),
                (1 - rates) / (1 - theta),
            ]
        )
        return cls(theta, float(-stakes[reference]), float(-stakes[:reference].sum()), terms)


def _log_ratio(new: Floats, old: float, gap: Floats) -> Floats:
    """log(new/old), to full relative accuracy where new = old + gap is close to old."""
    if old == 0:
        return np.full_like(new, -_LOG_ZERO)
    close = np.abs(gap) < old / 2
    far = np.log(new, out=np.full_like(new, _LOG_ZERO), where=new > 0) - math.log(old)
    return np.where(close, np.log1p(np.where(close, gap, 0) / old), far)


class _Plan(NamedTuple):
    horizon: int
    slope: float  # going back, the boundary falls at least this fast
    band: int  # cells this far above the boundary do not matter
    levels: Ints  # rows of block size, then the kernel's first offset, stride and range in `taps`
    taps: Floats


def solve(odds: Odds, horizon: int, progress: Progress) -> tuple[Estimate, Boundary | None]:
    """The Bayes risk, and the boundary or None if the rule stops before the first trial."""
    plan = _plan(odds, horizon)
    low = _first_gain(odds, horizon)
    rises = np.zeros(horizon // LEAF + 1, np.uint64)
    row: Floats = np.zeros(1)
    low_at_end, end, block = low, horizon, int(plan.levels[-1, 0])
    while end > 0 and low <= end:
        start = (end - 1) // block * block
        ceiling = max(_out_of_reach(low_at_end, horizon - start, odds.theta, plan.slope), 1)
        base = max(low - (end - start), 0)
        highest = min(max(ceiling, low + LEAF), low + plan.band) + 2 * (end - start) + 4 * LEAF
        known = low + len(row)
        work = np.empty(max(highest, known) - base + 2)
        work[low - base : known - base] = row
        low, known = _run_block(work, base, low, known, start, end, ceiling, odds, plan, rises)
        row = work[low - base : known - base]
        end = start
        progress(1 - end / horizon, "")
    if low > end:
        risk = horizon * float(np.exp(odds.terms[odds.terms[:, 0] > 0, 1]).sum())
        return Estimate(risk, 1e3 * EPS * risk), None
    cancelled = horizon * odds.never
    risk = float(row[0]) + cancelled
    # Kernel tails and aliasing, then rounding. Tests hold this against extended precision.
    error = (2e-12 + 30 * EPS * math.sqrt(horizon)) * (risk + cancelled)
    return Estimate(risk, error), Boundary(0, rises)


def _plan(odds: Odds, horizon: int) -> _Plan:
    sign, log_size, success, failure, _ = odds.terms.T
    step, good = success - failure, int(np.argmax(sign > 0))
    worst_success, worst_failure = (success[0], failure[0]) if good else (0.0, 0.0)
    lost = worst_failure - failure[good]
    slope = lost / (success[good] - worst_success + lost)

    # The odds of good against bad are a martingale under the bad rates, and at least 1/N on the
    # boundary; each success above it multiplies them by exp(step) or more.
    log_odds = np.logaddexp.reduce(log_size[good:]) - math.log(odds.cost + odds.never)
    band = (_TAIL + 2 * math.log(horizon) + max(log_odds, 0)) / step[good] + 2

    sizes = [LEAF]
    while sizes[-1] < horizon and len(sizes) < _MAX_LEVELS:
        sizes.append(sizes[-1] * _BRANCHES)
    drift = -failure[-1] / step[-1] - odds.theta
    levels = []
    taps: list[Floats] = []
    for size in sizes:
        # Only whole blocks convolve, so a level longer than the horizon needs no kernel.
        first, stride, chance = _kernel(size if size <= horizon else 0, odds.theta, drift)
        used = sum(map(len, taps))
        levels.append((size, first, stride, used, used + len(chance)))
        taps.append(chance)
    band = int(min(band, horizon + 1))
    return _Plan(horizon, float(slope), band, np.array(levels), np.concatenate(taps))


@kernel
def _spread(steps: int, theta: float) -> float:
    """How far a binomial count can exceed its mean, but for a chance exp(−_TAIL) (Bernstein)."""
    skew = _TAIL * max(1 - 2 * theta, 0.0) / 3
    reach = skew + math.sqrt(skew * skew + 2 * _TAIL * steps * theta * (1 - theta))
    return min(reach, steps * (1 - theta))


@kernel
def _most(steps: int, theta: float) -> int:
    return min(steps, math.ceil(steps * theta + _spread(steps, theta)))


@kernel
def _out_of_reach(low: int, steps: int, theta: float, slope: float) -> int:
    """The least k that, `steps` trials earlier, cannot meet a boundary which ends at `low`."""
    return low + 1 + math.ceil(_spread(steps, 1 - theta) - steps * min(theta, slope))


def _kernel(size: int, theta: float, drift: float) -> tuple[int, int, Floats]:
    """The first offset, the stride and the taps of Binomial(size, θ), as sparse as is safe."""
    first, last = size - _most(size, 1 - theta), _most(size, theta)
    k = np.arange(first, last + 1.0)
    chance = np.ones(len(k))
    np.cumprod((size + 1 - k[1:]) / k[1:] * (theta / (1 - theta)), out=chance[1:])
    variance = size * theta * (1 - theta)
    if variance < 1:
        return first, 1, chance / chance.sum()
    decay = math.sqrt(2 * _TAIL / variance)
    frequency = math.sqrt(decay * decay + 2 * decay * drift * size / variance)
    stride = max(1, int(4 / frequency))  # 2π would just do for a normal kernel
    chance, offset = chance[::stride], k[::stride] - size * theta
    # Restore the mean that the cut tails took away; its error would add up over the blocks.
    moment = chance * offset
    chance = chance - moment * (moment.sum() / (moment @ offset))
    return first, stride, chance / chance.sum()


@kernel
def _term(sign: float, log_size: float, success: float, failure: float, n: int, k: int) -> float:
    """One term of g(n, k). It takes scalars: passing arrays would double the cost of a step."""
    return sign * math.exp(log_size + k * success + (n - k) * failure)


def _first_gain(odds: Odds, n: int) -> int:
    """The least k at which the posterior mean after n trials exceeds p, or n + 1."""
    terms = odds.terms.tolist()

    def gain(k: int) -> float:
        return sum(_term(t[0], t[1], t[2], t[3], n, k) for t in terms)

    return bisect.bisect(range(n + 1), odds.cost, key=gain)


@kernel
def _pad(row: Floats, known: int, wanted: int) -> None:
    """Above its known cells a row is flat, or out of everyone's reach."""
    for i in range(known, wanted):
        row[i] = row[known - 1]


@kernel
def _convolve(source: Floats, taps: Floats, stride: int, start: float, out: Floats) -> None:
    # Summing differences from the centre keeps the rounding of the taps from building up.
    centre = source[len(taps) // 2 * stride :]
    for i in range(len(out)):
        out[i] = start
    for j in range(0, len(taps) - 3, 4):
        a, b, c, d = taps[j], taps[j + 1], taps[j + 2], taps[j + 3]
        first, second = source[j * stride :], source[(j + 1) * stride :]
        third, fourth = source[(j + 2) * stride :], source[(j + 3) * stride :]
        for i in range(len(out)):
            z = centre[i]
            pair = a * (first[i] - z) + b * (second[i] - z)
            out[i] += pair + (c * (third[i] - z) + d * (fourth[i] - z))
    for j in range(len(taps) // 4 * 4, len(taps)):
        a, first = taps[j], source[j * stride :]
        for i in range(len(out)):
            out[i] += a * (first[i] - centre[i])
    for i in range(len(out)):
        out[i] += centre[i]


@kernel
def _run_block(
    row: Floats,
    base: int,
    low: int,
    known: int,
    start: int,
    end: int,
    ceiling: int,
    odds: Odds,
    plan: _Plan,
    rises: NDArray[np.uint64],
) -> tuple[int, int]:
    """Take Z from time `end` back to `start`; row[k − base] holds it for low ≤ k < known.

    This walks the tree of blocks depth first without recursion, which numba cannot cache. A block
    convolves its far cells on entry, keeps them in `far`, and writes them to the row on exit.
    """
    theta, depth = odds.theta, len(plan.levels)
    far = np.empty((depth, len(row)))
    starts, cuts, counts = np.empty((3, depth + 1), np.int64)
    starts[depth], cuts[depth] = start, ceiling
    most = np.empty(LEAF + 1, np.int64)
    for j in range(LEAF + 1):
        most[j] = _most(j, theta)

    n = end
    while n > start and low <= n:
        for level in range(depth - 1, -1, -1):
            size = plan.levels[level, 0]
            if n != end and n & (size - 1):
                continue
            starts[level] = (n - 1) & -size
            steps = n - starts[level]
            needed = cuts[level + 1] + _most(starts[level] - starts[level + 1], theta)
            top = min(needed, low - int(plan.slope * steps) + plan.band, starts[level] + 1)
            cuts[level] = _out_of_reach(low, steps, theta, plan.slope)
            cut = max(cuts[level], 0)
            counts[level] = max(top - cut, 0) if steps == size else 0
            if counts[level]:
                first, stride = plan.levels[level, 1], plan.levels[level, 2]
                taps = plan.taps[plan.levels[level, 3] : plan.levels[level, 4]]
                _pad(row, known - base, top + first + stride * (len(taps) - 1) - base)
                out = far[level, : counts[level]]
                _convolve(row[cut + first - base :], taps, stride, steps * odds.cost, out)
            elif steps < size:
                cuts[level] = max(cuts[level], top)

        low, known, rises[starts[0] // LEAF] = _leaf(
            row, base, low, known, starts[0], n, cuts[0], most, odds, plan
        )
        n = starts[0]

        for level in range(depth):
            if starts[level] == n and counts[level]:
                cut = max(cuts[level], 0)
                _pad(row, known - base, cut - base)
                for i in range(counts[level]):  # slice assignment takes seconds to compile
                    row[cut - base + i] = far[level, i]
                known = cut + counts[level]
    return low if low <= n else end + 1, known


@kernel
def _leaf(
    row: Floats,
    base: int,
    low: int,
    known: int,
    start: int,
    end: int,
    cut: int,
    most: Ints,
    odds: Odds,
    plan: _Plan,
) -> tuple[int, int, np.uint64]:
    """Step back the cells that those below `cut` at time `start` depend on, two steps a pass.

    A pass must wait for the stores of the last one, which costs more than its arithmetic.
    """
    theta, cost, terms = odds.theta, odds.cost, odds.terms
    _pad(row, known - base, min(cut + most[end - start], low + plan.band) + 2 * _LANES - base)
    rises, n = np.uint64(0), end
    while n > start:
        steps = 2 - (n - start) % 2
        lowest = row[low - base]
        next_lowest = cost + lowest + theta * (row[low + 1 - base] - lowest)

        # The cells from `low` up go on at both steps. Whole vectors only, by unsigned indices,
        # which numba need not test for wrap-around.
        one, two = (2 * theta * (1 - theta), theta * theta) if steps == 2 else (theta, 0.0)
        known = max(min(cut + most[n - steps - start], low + plan.band), low + 2)
        first, width = np.uint64(low - base), np.uint64((known - low + _LANES - 1) & -_LANES)
        for i in range(first, first + width):
            z = row[i]
            rise = one * (row[i + np.uint64(1)] - z) + two * (row[i + np.uint64(2)] - z)
            row[i] = z + (steps * cost + rise)

        for step in range(steps):
            n -= 1
            after_success, lowest = lowest, next_lowest
            if low == 0:
                continue
            left, now, after_failure = plan.horizon - n, 0.0, 0.0
            for j in range(len(terms)):
                term = _term(terms[j, 0], terms[j, 1], terms[j, 2], terms[j, 3], n, low - 1)
                now += term
                after_failure += term * terms[j, 4] if terms[j, 4] else 0.0
            go_on = cost + theta * after_success + (1 - theta) * (left - 1) * after_failure
            if go_on < left * now:
                low -= 1
                rises |= np.uint64(1) << np.uint64(n - start)
                last = step == steps - 1
                row[low - base] = go_on if last else cost + go_on + theta * (lowest - go_on)
                lowest = go_on
    return low, known, rises
