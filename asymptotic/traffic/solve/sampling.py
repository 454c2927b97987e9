"""A quick estimate of a rule's regret at every gap, for tuning it. It bounds nothing.

Every rule is played on the same random numbers, whatever its delay costs an exact pass. Each run
has a gap of its own, and counts at all the others too, by how likely its evidence is under them.
"""

import numpy as np

from asymptotic.core.compiled import kernel
from asymptotic.core.types import Floats
from asymptotic.traffic.rule.apparent_gaps import ApparentGaps
from asymptotic.traffic.rule.many_runs import BLOCK, Singles, luck
from asymptotic.traffic.rule.model import NormalModel
from asymptotic.traffic.solve.smooth_rule import SmoothRule

_STEPS, _FEWEST_RUNS, _MOST_RUNS = 10**6, 4096, 16384
_APPARENT_SPACING, _GAP_SPACING = 0.3, 0.075  # in asinh
_MOST_SHARES = 21  # more are played as so many of them


def likelihoods(exponents: Singles) -> Singles:
    """[truth, run]: each run's weight at each truth, when the runs are spread evenly over them.
    It overwrites the `exponents`."""
    exponents -= exponents.max(axis=0)
    weights = np.exp(exponents.clip(-60, 0, out=exponents), out=exponents)
    weights *= 1 / weights.sum(axis=0)
    return weights


class Sampler:
    def __init__(self, model: NormalModel) -> None:
        least = model.fractions[0] * model.rates[model.rates > 0][0]
        certain = (2 * model.score_deviation + 5 * least**0.5) / least
        self.apparent = apparent = ApparentGaps(model, _APPARENT_SPACING, certain)
        self.gaps = apparent.at(apparent.places_between(model.low, model.high, _GAP_SPACING))
        self.smooth = apparent.smooth_weights(self.gaps)
        self.mean_weights = np.gradient(self.gaps) / np.gradient(self.gaps).sum()
        runs = int(np.clip(_STEPS // model.periods, _FEWEST_RUNS, _MOST_RUNS))
        self._luck = luck(model.periods, 1, runs)
        self._own = np.resize(apparent.values, (len(self._luck), BLOCK))
        self._offsets = (self._own.ravel() - apparent.values[:, None]).astype(np.float32)

    def regrets(self, model: NormalModel, rule: SmoothRule, error: Floats | float = 0) -> Floats:
        """At `gaps`, less a known `error` of `times`. The model's sizes may have been changed."""
        return model.regret(self.gaps, self.smooth @ (self.times(model, rule) - error))

    def times(self, model: NormalModel, rule: SmoothRule) -> Floats:
        """The time on the new option at each apparent gap."""
        places = np.linspace(0, len(model.shares) - 1, min(len(model.shares), _MOST_SHARES))
        shares = model.shares[places.round().astype(int)]
        inputs = model.fractions, model.costs, rule.opening, rule.cuts(shares), shares
        out = np.empty((3, *self._own.shape), np.float32)
        drifts = (self._own - rule.handicap).astype(np.float32)
        singles = [np.asarray(array, np.float32) for array in inputs]
        fractions, costs, opening, cuts, allowed = singles
        _play(
            fractions, costs, opening, cuts, allowed, model.known_baseline, drifts, self._luck, out
        )
        noise, information, time = out.reshape(3, -1)
        weights = likelihoods((noise + self._offsets * information) ** 2 / (-2 * information))
        return (weights @ time / weights.sum(axis=1)).astype(float)


@kernel
def _play(
    fractions: Singles,
    costs: Singles,
    opening: Singles,
    cuts: Singles,
    shares: Singles,
    known_baseline: bool,
    drifts: Singles,
    luck: Singles,
    out: Singles,
) -> None:
    """out[:, block, run]: the score's noise, the information, and the time on the new option."""
    blind, one, zero = len(opening), np.float32(1), np.float32(0)
    crowding = zero if known_baseline else one
    leads, share = np.empty((blind, BLOCK), np.float32), np.empty(BLOCK, np.float32)
    out[:] = 0
    for block in range(len(luck)):
        noise, information, time, drift = out[0, block], out[1, block], out[2, block], drifts[block]
        for period in range(len(fractions)):
            lead = leads[period % blind]  # as it stood when the latest complete period ended
            share[:] = opening[period] if period < blind else shares[0]
            for place in range(len(shares) - 1 if period >= blind else 0):
                cut, rise = cuts[period - blind, place], shares[place + 1] - shares[place]
                for run in range(BLOCK):
                    share[run] += rise if lead[run] >= cut else zero
            fraction, cost, draws = fractions[period], costs[period], luck[block, period, 0]
            for run in range(BLOCK):
                gained = max(fraction * share[run] * (one - crowding * share[run]), zero)
                noise[run] += np.sqrt(gained) * draws[run]
                information[run] += gained
            for run in range(BLOCK):
                lead[run] = noise[run] + drift[run] * information[run]
                time[run] += cost * share[run]
