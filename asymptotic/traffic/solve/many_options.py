"""Plans for three or more options: the smooth rule, tuned against the worst configurations."""

from collections.abc import Iterator

import numpy as np
from scipy.special import rel_entr

from asymptotic.core.types import Floats, Progress
from asymptotic.traffic.rule.experiment import Experiment
from asymptotic.traffic.rule.many_performance import Worst, two_levels, worst_found
from asymptotic.traffic.rule.many_plan import ManyPlan
from asymptotic.traffic.rule.many_runs import ManyRule, luck, play
from asymptotic.traffic.rule.model import ManyModel
from asymptotic.traffic.rule.table import Schedule
from asymptotic.traffic.rule.three_options import guarantee
from asymptotic.traffic.solve.sampling import likelihoods
from asymptotic.traffic.solve.smooth_rule import Family, SmoothRule, for_many
from asymptotic.traffic.solve.tuning import Tuned, tune

_DRAWS, _FEWEST_RUNS, _MOST_RUNS = 10**6, 2048, 8192
_LARGEST_GAP = 1000.0  # that is played as it is; a larger one's weights would lose their digits
_AT_ONCE = 1024  # runs that are weighed together, which keeps their weights in the cache
# Where an even opening is costly, a second search starts with far less on the new options.
_COSTLY, _CAUTIOUS = 0.5, -5.0
_FOR_THE_MEAN = 0.2
_WORTH_RETUNING = 1.02  # times the loss before the opening was rounded
_STEPS: tuple[float, ...] = (1.0, 0.7, 0.5)
_MISSED, _MOST_TUNINGS = 1.06, 4  # a worst case so far above the tuning's is new to it


class ManySampler:
    """As `Sampler`, at the configurations of `two_levels`, with any new option as the odd one."""

    def __init__(self, model: ManyModel) -> None:
        self.pairs = two_levels(model)
        self.mean_weights = np.full(len(self.pairs), 1 / len(self.pairs))
        self._others: list[Floats] = []
        runs = int(np.clip(_DRAWS // model.periods // model.options, _FEWEST_RUNS, _MOST_RUNS))
        self._luck = luck(model.periods, model.options, runs)
        runs = self._luck[:, 0, 0].size

        # Even a plain gap's size matters, as a bad option adds to the leads of the others.
        certain = 10 * (model.options / model.fractions[model.fractions > 0][0]) ** 0.5
        certain = max(certain, _LARGEST_GAP)
        odd, rest = self.pairs.clip(-certain, certain).T
        rest = np.where(
            np.abs(rest) < certain, rest, odd - (self.pairs @ [1, -1]).clip(0, 2 * certain)
        )
        turn, row = np.divmod(np.arange(runs), len(odd))
        is_odd = np.arange(1, model.options)[:, None] == 1 + turn % (model.options - 1)
        self._gaps = np.vstack([np.zeros(runs), np.where(is_odd, odd[row], rest[row])])
        ahead = odd - rest
        factors = ahead, -rest, -(ahead**2) / 2, -(rest**2) / 2, -ahead * rest
        self._factors = np.array(factors, np.float32).T

    def add(self, gaps: Floats) -> None:
        """A configuration of any pattern. It has runs of its own, and no part in the mean."""
        self._others.append(np.r_[0, gaps])
        self.mean_weights = np.r_[self.mean_weights, 0]

    def regrets(self, model: ManyModel, rule: SmoothRule) -> Floats:
        played, few = for_many(model, rule), self._luck[: len(self._luck) // 4]
        others = [
            (x.max() - x) @ play(model, played, x, few).times.mean(axis=1) for x in self._others
        ]
        return np.r_[self._at_pairs(model, played), others]

    def _at_pairs(self, model: ManyModel, rule: ManyRule) -> Floats:
        scores, weights, overlaps, times = play(model, rule, self._gaps, self._luck)
        sums = np.array(
            np.broadcast_arrays(scores[1:], scores[0], weights[1:], weights[0], overlaps[1:])
        )
        spent = np.stack(np.broadcast_arrays(times[1:], times[0], np.float32(1)), axis=2)
        by_place = np.zeros((model.options - 1, len(self.pairs), 3))
        for first in range(0, len(times[0]), _AT_ONCE):
            runs = slice(first, first + _AT_ONCE)
            exponents = self._factors @ sums[:, :, runs].swapaxes(0, 1)  # by place, pair and run
            chances = likelihoods(exponents.reshape(-1, exponents.shape[2]))
            by_place += chances.reshape(exponents.shape) @ spent[:, runs]
        if not model.past:  # the new options are then alike
            by_place = by_place.sum(axis=0, keepdims=True)
        on_odd, on_old = np.moveaxis(by_place[..., :2] / by_place[..., 2:], 2, 0)
        (odd, rest), on_rest = self.pairs.T, model.remaining - on_odd - on_old
        best = np.maximum(np.maximum(odd, rest), 0)
        return (best * model.remaining - odd * on_odd - rest * on_rest).max(axis=0)


def best_many_plan(experiment: Experiment, progress: Progress) -> ManyPlan:
    model, fixed = experiment.many_model, _best_fixed(experiment)
    found: list[tuple[Worst, Schedule]] = []
    if model.periods > model.blind and model.high > max(model.low, 0):
        found += _tuned_schedules(experiment, progress)
    fixed_regret = experiment.loss_unit * _fixed_regrets(model, np.array(fixed.opening[:1]))[0]
    if all(fixed_regret <= worst.worst_regret for worst, _ in found):
        found = [(worst_found(experiment, fixed), fixed)]
    worst, table = min(found, key=lambda pair: pair[0].worst_regret)
    progress(0.8, "its guarantee")
    lower = experiment.loss_unit * lower_bound(model)
    return ManyPlan(experiment, table, *worst, lower, guarantee(experiment, table))


def _tuned_schedules(
    experiment: Experiment, progress: Progress
) -> Iterator[tuple[Worst, Schedule]]:
    """A rule is tuned and searched for its worst case. If that is a configuration which the tuning
    missed, the rule is tuned again with it."""
    model = experiment.many_model
    family, sampler = Family(model), ManySampler(model)

    def tuned_from(start: Floats, steps: tuple[float, ...], opening: Floats | None = None) -> Tuned:
        bonus = _FOR_THE_MEAN * sampler.mean_weights
        return tune(lambda x: sampler.regrets(model, family.rule(x, opening)), start, bonus, steps)

    starts: list[Floats] = [np.zeros(family.size)]
    steps = _STEPS
    if family.opens_freely and model.blind_cost > _COSTLY * model.options**0.8:
        starts.append(np.r_[starts[0][1:], _CAUTIOUS])
    for done in range(_MOST_TUNINGS):
        progress(0.8 * (1 - 0.5**done), "the rule")
        free = min((tuned_from(start, steps) for start in starts), key=lambda found: found.loss)
        # The opening must be one that is allowed. If that costs much, the rest is tuned to it.
        openings = family.nearest_openings(free.parameters)
        opening = min(openings, key=lambda x: tuned_from(free.parameters, (), x).loss)
        tuned = tuned_from(free.parameters, (), opening)
        if tuned.loss > _WORTH_RETUNING * free.loss:
            tuned = tuned_from(free.parameters, _STEPS[-1:], opening)
        table = _schedule(experiment, family.rule(tuned.parameters, opening))
        worst = worst_found(experiment, table)
        yield worst, table
        if worst.worst_regret <= _MISSED * experiment.loss_unit * tuned.regrets.max():
            return
        sampler.add(experiment.gaps(np.array(worst.worst_effects)))
        starts, steps = [tuned.parameters], _STEPS[1:2]
    # The tuning never caught up with the search, so the untuned rule may well do better.
    table = _schedule(experiment, family.rule(np.zeros(family.size)))
    yield worst_found(experiment, table), table


def _schedule(experiment: Experiment, rule: SmoothRule) -> Schedule:
    """In the user's units, to four digits."""
    model = experiment.many_model
    opening, widths, head_starts, pull, handicap = for_many(model, rule)
    pull, handicap = _rounded(np.array([pull, handicap]) * experiment.gap_unit)
    return Schedule(
        opening=tuple(map(tuple, opening[model.past :].round(12).tolist())),
        widths=_rounded(widths * experiment.loss_unit),
        head_starts=_rounded(head_starts * experiment.loss_unit),
        pull=pull,
        handicap=handicap,
        first=model.past + 1,
        spread=experiment.spread,
    )


def _rounded(values: Floats) -> tuple[float, ...]:
    return tuple(float(f"{value:.4g}") + 0.0 for value in values)


def _best_fixed(experiment: Experiment) -> Schedule:
    """The best of the plans that ignore the outcomes, and treat all new options alike."""
    model = experiment.many_model
    shares = model.spread_evenly(model.shares_for_all_new)
    best = tuple(shares[_fixed_regrets(model, shares).argmin()].round(12).tolist())
    return Schedule((best,) * (model.periods - model.past), first=model.past + 1)


def _fixed_regrets(model: ManyModel, shares: Floats) -> Floats:
    """The worst case of each row of shares, if it is kept throughout."""
    return model.remaining * (shares @ model.shortfalls_at_the_ends.T).max(axis=1)


def lower_bound(model: ManyModel) -> float:
    """The larger of two simple bounds. Both are well below the minimax regret where neither the
    blind periods nor the floors decide it."""
    return max(_blind_bound(model), _information_bound(model))


def _blind_bound(model: ManyModel) -> float:
    """At the ends of the range, for one who learns the truth as soon as any outcome is complete.
    The new options are alike, so it is best to treat them so, and the loss is then linear."""
    blind, shortfalls = model.costs[: model.blind].sum(), model.shortfalls_at_the_ends
    floors = (model.remaining - blind) * shortfalls @ model.floors
    ends = blind * model.spread_evenly(model.shares_for_all_new[[0, -1]]) @ shortfalls.T + floors
    (first, second), (rise, other_rise) = ends[0], ends[1] - ends[0]
    crossing = (second - first) / (rise - other_rise) if rise != other_rise else 0
    parts = np.clip([0, crossing, 1], 0, 1)[:, None]
    return float((ends[0] + parts * (ends[1] - ends[0])).max(axis=1).min())


def _information_bound(model: ManyModel) -> float:
    """One option, equally likely any, is ahead by d. If all were equal, a rule would give that one
    1/K of a period. The two cases differ by a relative entropy of at most d²·known·(K − 1)/2K²,
    which limits how much more it can give."""
    widest, count = min(model.high, -model.low), model.options
    if widest <= 0:
        return 0.0
    gaps = np.minimum(model.hardest_gap * np.geomspace(0.5, 8, 30), widest)[:, None]
    known = np.r_[np.zeros(model.blind), np.cumsum(model.fractions)][: model.periods]
    shares = np.linspace(1 / count, 1, 2001)
    entropies = rel_entr(1 / count, shares) + rel_entr(1 - 1 / count, 1 - shares)
    most = shares[np.searchsorted(entropies, gaps**2 * known * (count - 1) / (2 * count**2))]
    return float((gaps * (1 - most) @ model.costs).max())
