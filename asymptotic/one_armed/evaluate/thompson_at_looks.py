"""Thompson sampling that learns only at a model's looks, and after its delay.

At a look it sees the outcomes of so many trials in all, on either option. Until the next it gives
each trial to the new option with the posterior chance that this is the better one.
"""

import math
from itertools import pairwise

import numpy as np
from scipy.special import betainc, ndtr

from asymptotic.core.types import Floats, Ints
from asymptotic.one_armed.rule.model import Model

_MOST_UPDATES = 1000  # of more looks, it uses those at which the trials have grown by a like share
_NORMAL = 10**4  # with so many of each outcome, a normal posterior's chance is off by under 0.002


def updates(looks: Ints) -> Ints:
    if len(looks) <= _MOST_UPDATES + 1:
        return looks
    places = np.geomspace(1, len(looks), _MOST_UPDATES).round().astype(int) - 1
    return np.unique(looks[places])


def simulated_trials(
    model: Model, commits: bool, rates: Floats, runs: int, rng: np.random.Generator
) -> Floats:
    """Two rows: at each rate the mean trials on the new option, and its standard error.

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
