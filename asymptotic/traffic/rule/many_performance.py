"""What a schedule loses, by simulation, and the search for the options' worst true means."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from asymptotic.core.types import Floats
from asymptotic.traffic.rule.experiment import Experiment
from asymptotic.traffic.rule.many_runs import BLOCK, ManyRule, luck, play
from asymptotic.traffic.rule.model import ManyModel
from asymptotic.traffic.rule.table import Schedule

# The normal numbers drawn for each configuration: in a search's two rounds, and for its result.
_FIRST_DRAWS, _SECOND_DRAWS, _FRESH_DRAWS = 3 * 10**5, 25 * 10**5, 12 * 10**6
_MOST_RUNS, _CHUNK = 200_000, 2 * 10**6
_FINALISTS, _RANDOM = 5, 24
_LEADS = np.array([0.6, 0.8, 1, 1.25, 1.6, 2.3, 3.5, 6, 12, 30, 1e10])  # times the hardest gap


class Worst(NamedTuple):
    worst_regret: float
    standard_error: float
    worst_effects: tuple[float, ...]


def two_levels(model: ManyModel) -> Floats:
    """Rows of one new option's gap, and the one that all the other new options share.

    They are the configurations in which one option is ahead of all the others by the same, as far
    as the range allows, and close contests of two while the others are as bad as they may be.
    """
    leads, low, high = model.hardest_gap * _LEADS, model.low, model.high
    level = float(np.clip(0, low, high))
    ahead = np.minimum(level + leads, high)
    contests = model.hardest_gap * np.array([-0.8, 0.8, 2])
    pairs = [
        np.c_[-leads, -leads],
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


def search(model: ManyModel, mean_losses: Callable[[Floats, bool], Floats], more: int) -> Floats:
    """The new options' gaps at which a rule seems worst. `mean_losses` takes rows of gaps, and
    whether to be thorough. It also tries `more` without a pattern, and some near the worst."""
    rng, count, pairs = np.random.default_rng(0), model.options - 1, two_levels(model)
    at_random = rng.choice(np.unique(pairs), (more, count))
    tried = np.unique(np.vstack([spelled_out(model, pairs), at_random]), axis=0)
    finalists = tried[np.argsort(-mean_losses(tried, False))[:_FINALISTS]]
    moves = rng.normal(0, 0.15 * model.hardest_gap, (more // 4, count))
    finalists = np.vstack([finalists, (finalists[0] + moves).clip(model.low, model.high)])
    return finalists[mean_losses(finalists, True).argmax()]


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
        model, sums = self.model, np.zeros((2, len(gaps)))
        each = model.periods * model.options * BLOCK
        blocks = int(np.clip(draws // each, 1, _MOST_RUNS // BLOCK))
        at_once = max(_CHUNK // each, 1)
        for first in range(0, blocks, at_once):
            runs = min(at_once, blocks - first) * BLOCK
            drawn = luck(model.periods, model.options, runs, [seed, draws, first])
            for place, row in enumerate(np.c_[np.zeros(len(gaps)), gaps]):
                loss = (row.max() - row) @ play(model, self.rule, row, drawn).times
                sums[:, place] += loss.sum(), loss @ loss
        means, squares = sums / (blocks * BLOCK)
        return means, np.sqrt(np.maximum(squares - means**2, 0)) / math.sqrt(blocks * BLOCK - 1)


def worst_found(experiment: Experiment, table: Schedule) -> Worst:
    """The estimate has fresh random numbers, so that the search cannot bias it."""
    performance, unit = ManyPerformance(experiment, table), experiment.loss_unit

    def mean_losses(gaps: Floats, thorough: bool) -> Floats:
        return performance.losses(gaps, _SECOND_DRAWS if thorough else _FIRST_DRAWS, 1)[0]

    gaps = search(performance.model, mean_losses, _RANDOM)
    (mean,), (error,) = performance.losses(gaps[None], _FRESH_DRAWS, 2)
    effects = experiment.effects(gaps).clip(*experiment.effect) + 0.0
    return Worst(float(unit * mean), float(unit * error), tuple(effects.tolist()))
