"""The search for one table that is close to minimax.

The game's solution mixes several tables. Their cuts lie close together and the regret is smooth in
them, so the table of their mean cuts does as well. The shares of the blind periods cannot be
averaged: they are rounded each way, and the game is played again with them fixed.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from asymptotic.core.priors import Prior
from asymptotic.core.types import Floats, Ints, Progress, stretch
from asymptotic.minimax import loop
from asymptotic.traffic.rule.model import NormalModel
from asymptotic.traffic.rule.passes import Cells, Choices
from asymptotic.traffic.solve.game import Candidate, TableGame
from asymptotic.traffic.solve.lower_bound import blind_bound, early_pair, hardest_pair


class _Effort(NamedTuple):
    tol: float  # of the game
    sweeps: int  # of policy iteration in each of its rounds


_THOROUGH, _THRIFTY = _Effort(4e-4, 3), _Effort(2e-3, 1)  # the first where a sweep costs little
_CELLS_TO_A_STEP = 2.5  # in one period's deviation; a small problem gets more
_FINEST_SPACING = 0.02  # of the score's deviation
_WIDTH, _DEVIATIONS = 3.2, 4.5  # of the grid in deviations of the score, and of a step in its own
# Multiplications in one pass back. Beyond the first figure fewer shares are used, which costs some
# tenths of a percent; below the second the grid is refined.
_MOST_WORK, _AMPLE_WORK = 1e8, 3e6
# The grid is also refined, up to so much work, to read the lead after a small first period.
_CELLS_TO_A_FIRST_STEP, _RESOLVING_WORK = 2, 2e7
_COSTLY_OPENING = 0.3  # blind periods that cost more may well set the worst case
_CLOSE = 1.03  # times the least regret
_HOPELESS = 1.2  # times the mixture's regret
_WIDE_HANDICAP = -1.0  # better with a known baseline if the range's low end is among the hardest


class MeanTable(NamedTuple):
    shares: Floats
    opening: Ints  # places in `shares`
    cuts: Floats  # [period after the opening, share after the first]: its least score, or ±∞
    spacing: float
    handicap: float
    regret: float  # an estimate of the worst
    prior: Prior  # close to least favourable


def search(model: NormalModel, progress: Progress) -> list[MeanTable]:
    """One table or a few, which are too close for the coarse grid to say which is best."""
    model = _affordable(model)
    cells = _cells(model)
    effort = _THOROUGH if _work(model, cells.spacing) < 2 * _AMPLE_WORK else _THRIFTY
    # A known baseline makes bad gaps harder than good ones. Against the two hardest, all that
    # matters is the score less their midpoint times the information.
    handicap = float(hardest_pair(model).points.mean()) if model.known_baseline else 0.0
    starts_even = _is_symmetric(model) and 0.5 in model.shares
    game = TableGame(model, cells, handicap, _first_guess(model, cells), effort.sweeps, starts_even)
    free = loop.explore(game, _first_prior(model), effort.tol, stretch(progress, 0, 0.5, ""))
    start = free.rules[int(free.weights.argmax())].choices.later

    def with_opening(opening: Ints, handicap: float) -> MeanTable:
        fixed = TableGame(model, cells, handicap, Choices(opening, start), effort.sweeps, True)
        solution = loop.explore(fixed, free.prior, effort.tol)
        return _mean_table(model, cells, handicap, solution, free.prior)

    progress(0.5, "the first shares")
    if len({rule.choices.opening.tobytes() for rule in free.rules}) == 1:
        tables = [_mean_table(model, cells, handicap, free, free.prior)]
    else:
        tables = [with_opening(opening, handicap) for opening in _openings(model, free)]
    # A table that suits a bold opening cannot read the faint evidence from a cautious one, so
    # policy iteration never moves from the one to the other.
    cautious, best = _cautious_opening(model), min(tables, key=_regret)
    cost, cautious_cost = _blind_cost(model, np.array([best.opening, cautious]))
    if _CLOSE * cost > best.regret > _HOPELESS * cautious_cost:
        tables.append(with_opening(cautious, handicap))
    if model.known_baseline and effort is _THOROUGH:
        tables.append(with_opening(min(tables, key=_regret).opening, _WIDE_HANDICAP))
    if model.starts_small:  # the cuts may then lie too far apart for their mean to do as well
        alone = [min(free.rules, key=lambda rule: rule.regrets.max())]
        single = replace(free, rules=alone, weights=np.ones(1))
        tables.append(_mean_table(model, cells, handicap, single, free.prior))
    least = min(map(_regret, tables))
    return [found for found in tables if found.regret <= _CLOSE * least]


def _regret(found: MeanTable) -> float:
    return found.regret


def _work(model: NormalModel, spacing: float) -> float:
    cells = 2 * _WIDTH * model.score_deviation / spacing
    weights = 2 * _DEVIATIONS * model.step_deviation / spacing
    return len(model.rates) ** model.blind * model.periods * cells * weights


def _affordable(model: NormalModel) -> NormalModel:
    """The model with as many kinds of share as the work allows, and at least those that a
    good plan cannot do without."""
    needed = {0, len(model.rates) - 1, model.kinds[0], model.kinds[-1]}
    if blind_bound(model) > _COSTLY_OPENING:
        balanced = model.high / (model.high - model.low)  # it loses alike at both ends
        needed.add(model.kinds[np.abs(model.shares - balanced).argmin()])
    for count in range(len(model.rates), 0, -1):
        # Even steps in the root of the rate keep a small share, with which a cautious plan starts.
        wanted = np.linspace(math.sqrt(model.rates[0]), model.score_deviation, count)
        kinds = np.abs(np.sqrt(model.rates) - wanted[:, None]).argmin(axis=1)
        if count == len(model.rates):
            kinds = model.kinds
        fewer = model.with_shares(model.shares[np.isin(model.kinds, [*kinds, *needed])])
        if _work(fewer, model.step_deviation / _CELLS_TO_A_STEP) <= _MOST_WORK:
            break
    return fewer


def _cells(model: NormalModel) -> Cells:
    spacing = model.step_deviation / _CELLS_TO_A_STEP
    ample = spacing * math.sqrt(_work(model, spacing) / _AMPLE_WORK)
    affordable = ample * math.sqrt(_AMPLE_WORK / _RESOLVING_WORK)
    spacing = min(
        spacing,
        max(ample, _FINEST_SPACING * model.score_deviation),
        max(affordable, model.first_deviation / _CELLS_TO_A_FIRST_STEP),
    )
    return Cells(spacing, math.ceil(_WIDTH * model.score_deviation / spacing), _DEVIATIONS)


def _first_prior(model: NormalModel) -> Prior:
    if not model.starts_small:
        return hardest_pair(model)
    points, weights = zip(hardest_pair(model), early_pair(model), strict=True)
    return Prior(np.vstack(points), np.concatenate(weights) / 2)


def _first_guess(model: NormalModel, cells: Cells) -> Choices:
    """A share that rises evenly with the score, across a band that narrows with time."""
    remaining = 1 - np.cumsum(model.fractions)[model.blind :, None]
    width = model.score_deviation * np.sqrt(np.maximum(remaining, 0.01))
    between = (model.shares[1:] + model.shares[:-1]) / 2
    later = np.searchsorted(between, 0.5 + cells.centres / (2 * width) + model.known_baseline / 2)
    return Choices(np.full(model.blind, model.kinds.argmax()), later)


def _openings(model: NormalModel, solution: loop.GameSolution[Candidate]) -> list[Ints]:
    """The mixture's likeliest opening, and the two even ones whose time on the new option is
    nearest the mixture's, on either side. The more informative share of each comes first."""
    rates, fractions = model.rates[model.kinds], model.fractions[: model.blind]
    even = []
    for share in range(len(model.shares) - 1):
        for raised in range(model.blind + 1):
            places = [share] * (model.blind - raised) + [share + 1] * raised
            even.append(sorted(places, key=lambda place: -rates[place]))
    informing = np.array([opening for opening in even if rates[opening[0]] > 0])
    mixed = [model.shares[rule.choices.opening] @ fractions for rule in solution.rules]
    excess = model.shares[informing] @ fractions - solution.weights @ mixed
    nearest = [*np.flatnonzero(excess <= 1e-9)[-1:], *np.flatnonzero(excess >= -1e-9)[:1]]
    likeliest = solution.rules[int(solution.weights.argmax())].choices.opening
    openings = np.unique([*informing[nearest], likeliest], axis=0)

    # An opening is not worth a game if the ends of the range already make it worse than another.
    at_ends = _blind_cost(model, openings)
    return list(openings[at_ends <= max(at_ends.min(), _HOPELESS * solution.upper)])


def _cautious_opening(model: NormalModel) -> Ints:
    """Of those that keep to one informing share, the one whose blind periods cost least."""
    informing = np.flatnonzero(model.rates[model.kinds] > 0)
    openings = np.repeat(informing[:, None], model.blind, axis=1)
    return openings[_blind_cost(model, openings).argmin()]


def _blind_cost(model: NormalModel, openings: Ints) -> Floats:
    """What each opening loses at the end of the range that is worse for it."""
    fractions = model.fractions[: model.blind]
    on_new = model.shares[openings] @ fractions
    return np.maximum(-model.low * on_new, model.high * (fractions.sum() - on_new))


def _is_symmetric(model: NormalModel) -> bool:
    mirrored = np.allclose(model.shares, 1 - model.shares[::-1])
    return mirrored and not model.known_baseline and math.isclose(model.low, -model.high)


def _mean_table(
    model: NormalModel,
    cells: Cells,
    handicap: float,
    solution: loop.GameSolution[Candidate],
    prior: Prior,
) -> MeanTable:
    shares = np.arange(1, len(model.shares))
    below = [(rule.choices.later[:, :, None] < shares).sum(axis=1) for rule in solution.rules]
    cuts = np.tensordot(solution.weights, below, 1) - cells.half
    if _is_symmetric(model):
        cuts = (cuts - cuts[:, ::-1]) / 2
    cuts = np.where(np.abs(cuts) > cells.half - 1, np.copysign(np.inf, cuts), cuts * cells.spacing)
    opening = solution.rules[0].choices.opening
    if _is_symmetric(model):
        prior = Prior(np.vstack([prior.points, -prior.points]), np.tile(prior.weights, 2) / 2)
    return MeanTable(model.shares, opening, cuts, cells.spacing, handicap, solution.upper, prior)
