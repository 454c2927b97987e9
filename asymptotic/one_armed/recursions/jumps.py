"""The recursions of `bridge` from look to look, when the looks are far apart.

After a long jump the share of orders that are still going on, and the gain from stopping later,
are smooth in the count of successes. So they are kept at only some counts, from the threshold up,
and summed by `sampled_sums`. The work for a look then does not grow with the trials in it.
"""

import math

import numpy as np

from asymptotic.core.types import Floats, Ints
from asymptotic.one_armed.recursions import sampled_sums
from asymptotic.one_armed.recursions.binomial import (
    fewer,
)
from asymptotic.one_armed.recursions.jump_steps import (
    NextLook,
    Samples,
    add_going_on,
    carry,
    fill_rises,
    later_count,
    reach,
    threshold,
)
from asymptotic.one_armed.recursions.stops import Limits, Rewards, Stops, steepest_ahead

# Samples to a standard deviation of one jump. The sums' error falls as the ninth power of this, and
# is about 1e-10 here, well within `bridge.rounding` wherever there are trials enough to skip any.
_DENSITY = 8


def stops(looks: Ints, needed: Ints) -> Stops:
    """Where a rule stops whose every look asks for more successes than the one before."""
    steepest = steepest_ahead(looks, needed)
    spans, last = _spans(looks), int(looks[-1])
    share = Samples(0, 0, 1, np.zeros(0))  # it is 0 below its first count, and 1 beyond its last
    clear = 0  # from this count up, no order has been stopped
    nothing = np.zeros(0, np.int64)
    cells, ranges = [(nothing, nothing, np.zeros(0))], []
    for n, need, slope, span in zip(looks.tolist(), needed.tolist(), steepest, spans, strict=True):
        alive = max(later_count(share.trials, share.first, n, -1), share.first)
        clear = min(later_count(share.trials, clear, n, 1), clear + n - share.trials, n + 1)
        edge = min(need, clear)
        if alive < edge:
            stride = _stride(n, alive, edge - 1, span)
            count = (edge - 1 - alive) // stride + 1
            stopped = _jump(share, n, edge - 1 - (count - 1) * stride, stride, count)
            weights = sampled_sums.weights(stride, count)[::-1]
            cells.append((np.full(count, n), _counts(stopped), stopped.values * weights))
        if edge < need:
            ranges.append((n, edge, need))
        if need > n:
            break
        first, top = max(need, alive), min(clear, _highest(n, last, slope))
        stride = _stride(n, first, max(top, first), span)
        share = _jump(share, n, first, stride, _count(first, top, stride, n))
        clear = max(clear, need)
    n, k, shares = map(np.concatenate, zip(*cells, strict=True))
    return Stops.of(n[shares > 0], k[shares > 0], shares[shares > 0], ranges)


def _jump(share: Samples, trials: int, first: int, stride: int, count: int) -> Samples:
    """The share of orders that reach these counts at a later look."""
    later = Samples(trials, first, stride, np.zeros(count))
    if count:
        mean = (first + count * stride) * share.trials / trials
        highest = mean + reach(min(share.trials, trials - share.trials) / 4)
        needed = _count(share.first, int(highest), share.stride, share.trials)
        weighted = sampled_sums.weights(share.stride, needed)
        weighted[: len(share.values)] *= share.values[:needed]
        carry(share._replace(values=weighted), later, True)
    return later


def gain(rewards: Rewards, horizon: int, looks: Ints, limits: Limits) -> tuple[float, Ints]:
    """The most that a rule which starts can gain by stopping, and the successes that it needs at
    each look. The looks start with 0, and there is at least one more. Any price must be free to
    wait for the last look."""
    terms, needed = rewards.terms(), np.zeros(len(looks), np.int64)
    spans, steepest = _spans(looks[1:]), 0.0
    going_on = Samples(int(looks[-1]), 0, 1, np.zeros(0))
    for look in range(len(looks) - 1, 0, -1):
        n = int(looks[look])
        later = _next_look(terms, n, going_on, horizon)
        least, most = int(limits.least[look]), min(int(limits.most[look]), n + 1)
        guess = _extrapolated(n, looks[look + 1 : look + 3], needed[look + 1 : look + 3])
        need = needed[look] = threshold(n, least, most, guess, horizon - n, terms, later)

        top = _highest(n, int(looks[-1]), steepest) if look < len(looks) - 1 else 0
        stride = _stride(n, need, max(top, need), spans[look - 1])
        going_on = Samples(n, need, stride, np.zeros(_count(need, top, stride, n)))
        add_going_on(going_on, terms, later)
        going_on.values[:] *= sampled_sums.weights(stride, len(going_on.values))
        steepest = max(steepest, (need - 1) / n)

    n, need = going_on.trials, going_on.first
    stopping = ((horizon - n) * rewards.losses + rewards.prices) @ fewer(need, n, rewards.rates)
    return float(stopping + going_on.values.sum()), needed


def _extrapolated(n: int, looks: Ints, needed: Ints) -> int:
    """The threshold at n, on the straight line through those of the next two looks."""
    if len(looks) < 2:
        return -1
    return round(needed[0] - (looks[0] - n) * (needed[1] - needed[0]) / (looks[1] - looks[0]))


def _next_look(terms: np.ndarray, n: int, going_on: Samples, horizon: int) -> NextLook:
    gap = going_on.trials - n
    variance = gap * np.exp(terms["log_success"] + terms["log_failure"]).max(initial=0)
    width = 2 * math.ceil(reach(variance)) + 3
    least_rise, at_most = np.zeros(len(terms), np.int64), np.zeros((len(terms), width))
    fill_rises(terms, gap, least_rise, at_most)
    return NextLook(going_on, horizon - going_on.trials, least_rise, at_most)


def _spans(looks: Ints) -> Floats:
    """At each look, the trials over which the jump before it, or else the one after, smooths."""
    gaps = np.diff(looks, prepend=0)
    return np.minimum(gaps, np.r_[gaps[1:] * (looks[:-1] / looks[1:]), np.inf])


def _stride(n: int, low: int, high: int, span: float) -> int:
    variance = min(k * (n - k) for k in (low, high)) / max(n, 1) ** 2
    return max(int(math.sqrt(max(span * variance, 0)) / _DENSITY), 1)


def _highest(n: int, last: int, slope: float) -> int:
    """Paths that end by the last look with at most that share of successes hardly ever have more
    after n. A path is pinned at both ends, so the nearer one limits how far it strays."""
    return min(int(n * slope + reach(min(n, last - n) * slope * (1 - slope))) + 1, n)


def _count(first: int, last: int, stride: int, trials: int) -> int:
    """Of the samples from the first count to the last, which cannot exceed the trials."""
    return max((min(last, trials) - first) // stride + 1, 0)


def _counts(samples: Samples) -> Ints:
    return samples.first + samples.stride * np.arange(len(samples.values))
