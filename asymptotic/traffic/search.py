"""The search for one table that is close to minimax.

The game's solution mixes several tables. Their cuts lie close together and the regret is smooth in
them, so the table of their mean cuts does as well. The shares of the blind periods cannot be
averaged: they are rounded each way, and the game is played again with them fixed.
"""

import math
from typing import NamedTuple

import numpy as np

from asymptotic.core.priors import Prior
from asymptotic.core.types import Floats, Ints, Progress, stretch
from asymptotic.minimax import loop
from asymptotic.traffic.game import Candidate, TableGame
from asymptotic.traffic.model import Model
from asymptotic.traffic.passes import Cells, Choices

_TOLERANCE = 2e-3
_CELLS_TO_A_STEP = 2.5  # in one period's deviation; a small problem gets more
_FINEST_SPACING = 0.02  # of the score's deviation
_WIDTH, _DEVIATIONS = 3.2, 4.5  # of the grid in deviations of the score, and of a step in its own
# Multiplications in one pass back. Beyond the first figure fewer shares are used, which costs some
# tenths of a percent; below the second the grid is refined.
_MOST_WORK, _AMPLE_WORK = 1e8, 3e6
_WORTH_A_HANDICAP = 0.998  # the simpler table is kept unless this much of its regret is beaten
_LIGHT = 0.03  # a point of the prior that weighs less does not place the handicap


class Found(NamedTuple):
    shares: Floats
    opening: Ints  # places in `shares`
    cuts: Floats  # [period after the opening, share after the first]: its least score, or ±∞
    spacing: float
    handicap: float
    regret: float  # an estimate of the worst
    prior: Prior  # close to least favourable


def search(model: Model, progress: Progress) -> Found:
    model = _affordable(model)
    cells = _cells(model)
    game = TableGame(model, cells, 0.0, _first_guess(model, cells), keep_opening=False)
    free = loop.solve(game, game.start(), _TOLERANCE, stretch(progress, 0, 0.5, ""))
    start = free.rules[free.weights.argmax()].choices

    def with_opening(opening: Ints, handicap: float) -> Found:
        solution = free
        if handicap or any((rule.choices.opening != opening).any() for rule in free.rules):
            fixed = TableGame(model, cells, handicap, Choices(opening, start.later), True)
            solution = loop.solve(fixed, free.prior, _TOLERANCE)
        return _mean_table(model, cells, handicap, solution, free.prior)

    progress(0.5, "the first shares")
    best = min((with_opening(x, 0.0) for x in _openings(model, free)), key=lambda x: x.regret)
    if handicap := _handicap(model, free.prior):
        progress(0.8, "a handicap")
        other = with_opening(best.opening, handicap)
        if other.regret < _WORTH_A_HANDICAP * best.regret:
            return other
    return best


def _work(model: Model, spacing: float) -> float:
    cells = 2 * _WIDTH * model.score_deviation / spacing
    weights = 2 * _DEVIATIONS * model.step_deviation / spacing
    return len(model.rates) ** model.blind * model.periods * cells * weights


def _affordable(model: Model) -> Model:
    """The model with as many kinds of share as the work allows, which is at least the least and
    the most informative, and those of the smallest and the largest share."""
    needed = {0, len(model.rates) - 1, model.kinds[0], model.kinds[-1]}
    for count in range(len(model.rates), 1, -1):
        # Even steps in the root of the rate keep a small share, with which a cautious plan starts.
        wanted = np.linspace(*np.sqrt(model.rates[[0, -1]]), count)
        kinds = np.abs(np.sqrt(model.rates) - wanted[:, None]).argmin(axis=1)
        if count == len(model.rates):
            kinds = model.kinds
        fewer = model.with_shares(model.shares[np.isin(model.kinds, [*kinds, *needed])])
        if _work(fewer, model.step_deviation / _CELLS_TO_A_STEP) <= _MOST_WORK:
            break
    return fewer


def _cells(model: Model) -> Cells:
    spacing = model.step_deviation / _CELLS_TO_A_STEP
    ample = spacing * math.sqrt(_work(model, spacing) / _AMPLE_WORK)
    spacing = min(spacing, max(ample, _FINEST_SPACING * model.score_deviation))
    return Cells(spacing, math.ceil(_WIDTH * model.score_deviation / spacing), _DEVIATIONS)


def _first_guess(model: Model, cells: Cells) -> Choices:
    """A share that rises evenly with the score, across a band that narrows with time."""
    remaining = 1 - np.cumsum(model.fractions)[model.blind :, None]
    width = model.score_deviation * np.sqrt(np.maximum(remaining, 0.01))
    between = (model.shares[1:] + model.shares[:-1]) / 2
    later = np.searchsorted(between, 0.5 + cells.centres / (2 * width) + model.known_baseline / 2)
    return Choices(np.full(model.blind, model.kinds.argmax()), later)


def _openings(model: Model, solution: loop.Solution[Candidate]) -> list[Ints]:
    """The two even openings whose time on the new option is nearest the mixture's, either side.

    They rise from one share to the next, so that a cautious start is a ramp.
    """
    fractions, informing = model.fractions[: model.blind], model.rates[model.kinds] > 0
    mixed = [model.shares[rule.choices.opening] @ fractions for rule in solution.rules]
    aim = solution.weights @ mixed
    ramps = np.array(
        [
            np.minimum(share + (np.arange(model.blind) >= rise), len(model.shares) - 1)
            for share in np.flatnonzero(informing)
            for rise in range(model.blind, 0, -1)
        ]
    )
    excess = model.shares[ramps] @ fractions - aim
    if _is_symmetric(model) and 0.5 in model.shares:
        return [np.full(model.blind, np.searchsorted(model.shares, 0.5))]
    nearest = [*np.flatnonzero(excess <= 1e-9)[-1:], *np.flatnonzero(excess >= -1e-9)[:1]]
    heaviest = solution.rules[solution.weights.argmax()].choices.opening
    found = [*ramps[nearest], *([heaviest] if solution.weights.max() > 0.8 else [])]
    return list(np.unique(found, axis=0))


def _is_symmetric(model: Model) -> bool:
    mirrored = np.allclose(model.shares, 1 - model.shares[::-1])
    return mirrored and not model.known_baseline and math.isclose(model.low, -model.high)


def _handicap(model: Model, prior: Prior) -> float:
    """Against two gaps, the score less their midpoint times the information is all that matters."""
    gaps = prior.points[prior.weights > _LIGHT, 0]
    if _is_symmetric(model) or not gaps.min() < 0 < gaps.max():
        return 0.0
    midpoint = (gaps[gaps < 0].max() + gaps[gaps > 0].min()) / 2
    return float(np.clip(midpoint, -1 / model.score_deviation, 1 / model.score_deviation))


def _mean_table(
    model: Model, cells: Cells, handicap: float, solution: loop.Solution[Candidate], prior: Prior
) -> Found:
    shares = np.arange(1, len(model.shares))
    below = [(rule.choices.later[:, :, None] < shares).sum(axis=1) for rule in solution.rules]
    cuts = np.tensordot(solution.weights, below, 1) - cells.half
    if _is_symmetric(model):
        cuts = (cuts - cuts[:, ::-1]) / 2
    cuts = np.where(np.abs(cuts) > cells.half - 1, np.copysign(np.inf, cuts), cuts * cells.spacing)
    opening = solution.rules[0].choices.opening
    return Found(model.shares, opening, cuts, cells.spacing, handicap, solution.upper, prior)
