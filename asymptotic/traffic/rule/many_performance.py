"""What a schedule loses, by simulation, and the search for the options' worst true means."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from asymptotic.core.machine import usable_cores
from asymptotic.core.types import Floats
from asymptotic.traffic.rule.experiment import Experiment
from asymptotic.traffic.rule.many_runs import BLOCK, ManyRule, luck, play
from asymptotic.traffic.rule.model import ManyModel
from asymptotic.traffic.rule.table import Schedule

# The normal numbers drawn for each configuration: in a search's three rounds, and for its result.
_QUICK_DRAWS, _FIRST_DRAWS, _SECOND_DRAWS = 5 * 10**4, 3 * 10**5, 25 * 10**5
_FRESH_DRAWS = 12 * 10**6
_EXPLORING_DRAWS = 12 * 10**6  # for all the configurations of one generation
_MOST_RUNS, _CHUNK = 200_000, 10**6
_GENERATIONS, _PARENTS, _FINALISTS = 4, 10, 5
_BEYOND_LUCK = 1.015
_LEADS = np.array([0.6, 0.8, 1, 1.25, 1.6, 2.3, 3.5, 6, 12, 30, 1e10])  # times the hardest gap


class Worst(NamedTuple):
    worst_regret: float
    standard_error: float
    worst_effects: tuple[float, ...]


def two_levels(model: ManyModel) -> Floats:
    """Rows of one new option's gap, and the one that all the other new options share.

    They are the configurations in which one option is ahead of all the others by the same, as far
    as the range allows, and contests of one new option with the old while the others are as bad as
    they may be.
    """
    leads, low, high = model.hardest_gap * _LEADS, model.low, model.high
    level = float(np.clip(0, low, high))
    ahead = np.minimum(level + leads, high)
    contests = model.hardest_gap * np.array([-30, -12, -5, -0.8, 0.8, 2, 5, 12])
    far = low * np.array([0.25, 0.4, 0.6, 0.8])
    far = far[far < -8 * model.hardest_gap]  # where the leads lie too far apart
    pairs = [
        np.c_[-leads, -leads],
        np.c_[far, far],
        np.c_[ahead, ahead - leads],
        np.c_[ahead, 0 * ahead + level],
        np.c_[contests, 0 * contests + low],
    ]
    return np.unique(np.vstack(pairs).clip(low, high), axis=0)


def spelled_out(model: ManyModel, pairs: Floats) -> Floats:
    """Those rows with a gap for each new option. Only a past can have treated the new options
    differently, so then the one that differs is in turn the least and the most tried."""
    tried = (model.fractions[: model.past] @ model.past_shares)[1:]
    places = sorted({tried.argmin(), tried.argmax()})
    return np.vstack([np.where(np.arange(len(tried)) == x, *np.hsplit(pairs, 2)) for x in places])


def _explored(model: ManyModel, mean_losses: Callable[[Floats], Floats]) -> Floats:
    """Costly configurations without a pattern. Many are tried, and the worst are moved about."""
    rng, options, unit = np.random.default_rng(0), model.options - 1, model.hardest_gap
    count = int(np.clip(_EXPLORING_DRAWS // (model.periods * model.options * BLOCK), 24, 120))
    low, high = np.arcsinh(np.array([model.low, model.high]) / unit)

    def gaps_at(places: Floats) -> Floats:
        return (unit * np.sinh(places.clip(low, high))).clip(model.low, model.high)

    # Each has three levels, often at an end of the range, and its options are dealt among them.
    levels = gaps_at(rng.uniform(1.2 * low - 0.2 * high, 1.2 * high - 0.2 * low, (2 * count, 3)))
    levels[count:] = rng.uniform(model.low, model.high, (count, 3))  # these spread over far gaps
    levels[::4] = np.maximum(-np.abs(levels[::4]), model.low).clip(max=model.high)  # all are bad
    tried = np.take_along_axis(levels, rng.integers(3, size=(2 * count, options)), 1)
    tried = np.vstack([spelled_out(model, two_levels(model)), tried])
    losses = mean_losses(tried)
    # The climb may gather on a peak that only luck made the highest, so these stay in the running.
    first_found = tried[np.argsort(-losses)[: 2 * _PARENTS]]
    for _ in range(_GENERATIONS):
        parents = np.resize(tried[np.argsort(-losses)[:_PARENTS]], (count, options))
        # A move is in proportion to a gap's size, or else as small as decides a close contest.
        moves = rng.normal(size=parents.shape) * (rng.random(parents.shape) < 0.6)
        far = gaps_at(np.arcsinh(parents / unit) + 0.4 * moves)
        near = (parents + unit * moves).clip(model.low, model.high)
        children = np.where(rng.random((count, 1)) < 0.6, far, near)
        tried, losses = np.vstack([tried, children]), np.r_[losses, mean_losses(children)]
    return np.vstack([first_found, tried[np.argsort(-losses)[:_PARENTS]]])


class ManyPerformance:
    """The experiment need not be the one that the schedule was made for."""

    def __init__(self, experiment: Experiment, table: Schedule) -> None:
        self.experiment, self.model = experiment, experiment.many_model
        scale = float(table.scale(experiment.spread))
        lead_unit, gap_unit = scale * experiment.loss_unit, scale * experiment.gap_unit
        self.rule = ManyRule(
            np.reshape([*self.model.past_shares, *table.opening], (-1, self.model.options)),
            np.array(table.widths) / lead_unit,
            np.array(table.head_starts) / lead_unit,
            table.pull / gap_unit,
            table.handicap / gap_unit,
        )

    def regret(self, effects: Floats, seed: int) -> tuple[Floats, Floats]:
        """In the outcome's units, for each row of effects: the mean and its standard error."""
        means, errors = self.losses(self.experiment.gaps(effects), _SECOND_DRAWS, seed)
        return self.experiment.loss_unit * means, self.experiment.loss_unit * errors

    def losses(self, gaps: Floats, draws: int, seed: int) -> tuple[Floats, Floats]:
        """The same in the model's units, with so many normal numbers for each row."""
        model = self.model
        each = model.periods * model.options * BLOCK
        blocks = int(np.clip(draws // each, 1, _MOST_RUNS // BLOCK))
        at_once = max(_CHUNK // each, 1)

        def sums_from(first: int) -> Floats:
            runs, sums = min(at_once, blocks - first) * BLOCK, np.zeros((2, len(gaps)))
            drawn = luck(model.periods, model.options, runs, [seed, draws, first])
            for place, row in enumerate(np.c_[np.zeros(len(gaps)), gaps]):
                loss = (row.max() - row) @ play(model, self.rule, row, drawn).times
                sums[:, place] = loss.sum(), loss @ loss
            return sums

        with ThreadPoolExecutor(usable_cores()) as pool:
            parts = list(pool.map(sums_from, range(0, blocks, at_once)))
        means, squares = np.sum(parts, axis=0) / (blocks * BLOCK)
        return means, np.sqrt(np.maximum(squares - means**2, 0)) / math.sqrt(blocks * BLOCK - 1)


def worst_found(experiment: Experiment, table: Schedule) -> Worst:
    """Each round of the search keeps the worst configurations for a round with more runs. The
    estimate has fresh random numbers, so that the search cannot bias it."""
    performance, unit = ManyPerformance(experiment, table), experiment.loss_unit
    model = performance.model
    explored = _explored(model, lambda gaps: performance.losses(gaps, _QUICK_DRAWS, 1)[0])

    def worst_of(tried: Floats) -> tuple[float, Floats]:
        finalists = tried[np.argsort(-performance.losses(tried, _FIRST_DRAWS, 1)[0])[:_FINALISTS]]
        losses = performance.losses(finalists, _SECOND_DRAWS, 1)[0]
        return float(losses.max()), finalists[losses.argmax()]

    # The worst usually has a pattern, and the best of many others can pass it by luck alone.
    loss, gaps = worst_of(spelled_out(model, two_levels(model)))
    other_loss, other_gaps = worst_of(np.unique(explored, axis=0))
    gaps = other_gaps if other_loss > _BEYOND_LUCK * loss else gaps
    (mean,), (error,) = performance.losses(gaps[None], _FRESH_DRAWS, 2)
    effects = experiment.effects(gaps).clip(*experiment.effect) + 0.0
    return Worst(float(unit * mean), float(unit * error), tuple(effects.tolist()))
