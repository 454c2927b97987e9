"""Thompson sampling against a known option, from a uniform prior.

After k successes in n trials it takes the new option with the posterior chance that this is the
better one, which is P(Binomial(n + 1, p) ≤ k).
"""

import math
from itertools import pairwise

import numpy as np
from scipy.special import bdtr, betainc, ndtr

from asymptotic.core.compiled import kernel
from asymptotic.core.types import Estimate, Floats, Ints
from asymptotic.one_armed.recursions.stops import Stops
from asymptotic.one_armed.rule.model import OneArmModel

_NEGLIGIBLE = 1e-22  # final cells with a smaller share are dropped, to shorten later sums
_FLUSHED = 1e-40  # smaller shares become 0, because subnormal numbers are slow
_SURE = 1e-100  # a run ends early once the chance of ever leaving the new option is negligible
_MOST_UPDATES = 1000  # of more looks, it uses those at which the trials have grown by a like share
_NORMAL = 10**4  # with so many of each outcome, a normal posterior's chance is off by under 0.002


def final_counts(p: float, horizon: int) -> Stops:
    """Exactly where it ends up, as if it had stopped there. Time is O(N³) and memory O(N²)."""
    n, k = np.tril_indices(horizon + 1)
    pull, share = np.zeros((2, horizon + 1, horizon + 2))
    pull[n, k] = bdtr(k, n + 1, p)
    share[0, 0] = 1
    _spread(share, pull)
    n, k = np.nonzero(share > _NEGLIGIBLE)
    return Stops.of(n, k, share[n, k])


@kernel
def _spread(share: Floats, pull: Floats) -> None:
    """Round by round, the chance of standing at (n, k) over the binomial chance of k in n."""
    moving = np.zeros(len(share) + 2)
    for time in range(len(share) - 1):
        for n in range(time, -1, -1):
            here, chance, there, part = share[n], pull[n], share[n + 1], 1 / (n + 1)
            moving[n + 2] = 0
            for k in range(n + 1):
                moving[k + 1] = here[k] * chance[k]
                left = here[k] - moving[k + 1]
                here[k] = left if left > _FLUSHED else 0.0
            for k in range(n + 2):
                there[k] += (k * moving[k] + (n + 1 - k) * moving[k + 1]) * part


def simulated_trials(
    p: float, horizon: int, rate: float, runs: int, rng: np.random.Generator
) -> Estimate:
    """The mean number of trials on the new option, and its standard error, for 0 < p < 1."""
    trials = [_play(p, horizon, rate, rng) for _ in range(runs)]
    return Estimate(float(np.mean(trials)), float(np.std(trials, ddof=1)) / math.sqrt(runs))


@kernel
def _play(p: float, horizon: int, rate: float, rng: np.random.Generator) -> int:
    n = k = 0
    chance = mass = 1 - p  # P(Binomial(n + 1, p) ≤ k) and P(… = k), updated a trial at a time
    for time in range(horizon):
        if rng.random() < chance:
            n += 1
            if rng.random() < rate:
                k += 1
                chance += mass * p * (n + 1 - k) / k
                mass *= p * (n + 1) / k
            else:
                chance -= mass * p
                mass *= (1 - p) * (n + 1) / (n + 1 - k)
            if mass < _SURE and chance > 0.5:  # it keeps the new option to the end
                return n + horizon - 1 - time
    return n


def updates(looks: Ints) -> Ints:
    if len(looks) <= _MOST_UPDATES + 1:
        return looks
    places = np.geomspace(1, len(looks), _MOST_UPDATES).round().astype(int) - 1
    return np.unique(looks[places])


def trials_at_looks(
    model: OneArmModel, commits: bool, rates: Floats, runs: int, rng: np.random.Generator
) -> Floats:
    """Two rows: at each rate the mean trials on the new option, and its standard error.

    It learns only at the model's looks, and after its delay. At a look it sees the outcomes of so
    many trials in all, on either option, and it keeps the chance that they give until the next.
    If it `commits`, it takes the likelier option for good at the last look.
    """
    seen = np.repeat(rates[:, None], runs, axis=1)
    if model.baseline_trials:
        errors = rng.normal(0, 0.5 / math.sqrt(model.baseline_trials), seen.shape)
        seen = np.sin(np.arcsin(np.sqrt(seen)) + errors) ** 2
    looks = set(updates(model.looks)[1:].tolist())
    times = sorted({0, model.horizon, *looks, *(look + model.delay for look in looks)})
    trials, successes = np.zeros((2, *seen.shape), np.int64)
    share, under_way = np.full(seen.shape, 1 - model.p), {}
    for start, end in pairwise(times):
        if start in looks:
            under_way[start] = _chance_better(model.p, trials, successes)
        if start - model.delay in looks:
            share = under_way.pop(start - model.delay)
            if commits and start - model.delay == model.looks[-1]:
                share = share.round()
        more = rng.binomial(end - start, share)
        trials, successes = trials + more, successes + rng.binomial(more, seen)
    return np.array([trials.mean(axis=1), trials.std(axis=1, ddof=1) / math.sqrt(runs)])


def _chance_better(p: float, trials: Ints, successes: Ints) -> Floats:
    """From a uniform prior."""
    a, b = successes + 1.0, trials - successes + 1.0
    mean = a / (a + b)
    chance: Floats = ndtr((mean - p) / np.sqrt(mean * (1 - mean) / (a + b + 1)))
    few = np.minimum(a, b) < _NORMAL
    chance[few] = 1 - betainc(a[few], b[few], p)
    return chance
