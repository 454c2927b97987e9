"""The exact Bayes risk against a known rate, when round n has the weight δⁿ and there is no end.

The new option's rate is one of two. The *odds* are what stopping costs under the good rate over
what going on costs under the bad one. The risk is that of never stopping, times 1 − v, where

    v = max(1 − odds, δ·E[v after one more trial]),

and the mean is under the bad rate. So v lies between 0 and 1.
"""

import math

import numpy as np

from asymptotic.core.compiled import kernel
from asymptotic.core.types import Estimate

_NEGLECTED = 1e-10  # the last round's weight; also the least odds followed, and 1 over the greatest


def bayes_risk(p: float, bad: float, good: float, chance_good: float, discount: float) -> Estimate:
    """The least expected discounted loss, for rates with 0 < bad < p < good < 1."""
    going_on, stopping = (1 - chance_good) * (p - bad), chance_good * (good - p)
    rounds = math.ceil(math.log(_NEGLECTED) / math.log(discount))
    saving = _saving(math.log(stopping / going_on), bad, good, discount, rounds)
    # The last round and the two edges each move v by that little. The odds are a martingale, so
    # the upper edge is reached with a chance of at most their first value over that edge.
    error = _NEGLECTED * (2 * going_on + stopping)
    return Estimate(going_on * (1 - saving) / (1 - discount), error / (1 - discount))


@kernel
def _saving(log_odds: float, bad: float, good: float, discount: float, rounds: int) -> float:
    failure = math.log((1 - good) / (1 - bad))
    success = math.log(good / bad) - failure  # in the place of a failure
    edge, ratio = -math.log(_NEGLECTED), math.exp(success)
    v = np.zeros(rounds + 2)  # by the number of successes
    for n in range(rounds - 1, -1, -1):
        all_failed = log_odds + n * failure
        low = max(math.ceil((-edge - all_failed) / success), 0)
        high = min(math.floor((edge - all_failed) / success), n)
        odds = math.exp(all_failed + low * success)
        for k in range(low, high + 1):
            v[k] = max(1 - odds, discount * (bad * v[k + 1] + (1 - bad) * v[k]))
            odds *= ratio
        v[high + 1] = 0.0
        if low > 0:
            v[low - 1] = 1.0
    return float(v[0])
