"""Minimax plans for splitting traffic."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from asymptotic.core import checks
from asymptotic.core.types import Floats, Progress, silent, stretch
from asymptotic.traffic.rule.experiment import Experiment
from asymptotic.traffic.rule.many_plan import ManyPlan
from asymptotic.traffic.rule.performance import PlanPerformance
from asymptotic.traffic.rule.plan import Plan
from asymptotic.traffic.rule.table import Bands, ShareTable
from asymptotic.traffic.solve.lower_bound import lower_bound, simple_bound
from asymptotic.traffic.solve.many_options import best_many_plan
from asymptotic.traffic.solve.normality import least_wave, with_enough_counts
from asymptotic.traffic.solve.search import Found, search, spacing, wave_fractions

MAX_WAVES = 12
_CLOSE_ENOUGH = 1.001  # a fixed plan within this of the lower bound needs no search
_MOST_SMOOTHINGS = 1000  # a zigzag left after so many is harmless, as the guarantee comes later
_IMPERCEPTIBLE = 1e-3  # a narrower range of gaps; the evidence could save 0.02% of the loss


def best_waves(experiment: Experiment, progress: Progress = silent) -> Plan | ManyPlan:
    """The best plan, with the experiment's trials shared out among its periods as suits it."""
    model, total = experiment.model, int(experiment.trials)
    checks.count("with `total`, `periods`", experiment.periods, 1, MAX_WAVES)
    # Several new options are worth comparing even if each is sure to beat the old one.
    is_in_doubt = model.high > 0 and (model.low < 0 or model.options > 2)
    if model.periods > model.blind and is_in_doubt:
        model = with_enough_counts(experiment).model
        least = min(least_wave(experiment) / total, 1 / model.periods)
        ends = np.rint(np.cumsum(wave_fractions(model, least)) * total).astype(int)
        experiment = replace(experiment, size=tuple(np.diff(ends, prepend=0).tolist()))
    return best_plan(experiment, progress)


def best_plan(experiment: Experiment, progress: Progress = silent) -> Plan | ManyPlan:
    if experiment.option_count == 2:
        return best_for_two(experiment, progress)
    if experiment.model.high > 0:
        with_enough_counts(experiment)
    return best_many_plan(experiment, progress)


def best_for_two(experiment: Experiment, progress: Progress = silent) -> Plan:
    model, fixed = experiment.model, _best_fixed_plan(experiment)
    learns_nothing = model.periods == model.blind or model.high - model.low < _IMPERCEPTIBLE
    if learns_nothing or fixed.guarantee <= _CLOSE_ENOUGH * fixed.lower:
        return fixed
    served = with_enough_counts(experiment)
    if served != experiment:
        return best_for_two(served, progress)
    found = search(model, stretch(progress, 0, 0.6, "the table"))
    progress(0.6, "the guarantee")
    table = _table(experiment, found)
    with ThreadPoolExecutor(1) as beside:
        bounding = beside.submit(lower_bound, model, found.prior)
        guarantee, effect = PlanPerformance(experiment, table).guarantee()
        progress(0.8, "the lower bound")
        lower = experiment.loss_unit * bounding.result()
    if fixed.guarantee <= guarantee:
        table, guarantee, effect = fixed.table, fixed.guarantee, fixed.worst_effect
    return Plan(experiment, table, guarantee, lower, effect)


def _best_fixed_plan(experiment: Experiment) -> Plan:
    """The best of the plans that ignore the outcomes, and so are exact at any count. They keep one
    share throughout, or step once to the next."""
    model, unit = experiment.model, experiment.loss_unit
    ends, left = np.array([model.low, model.high]), model.costs[model.past :]
    elapsed = np.r_[0, np.cumsum(left)[:-1], model.remaining]
    times = np.outer(model.shares[:-1], elapsed) + np.outer(model.shares[1:], elapsed[-1] - elapsed)
    regrets = model.regret(ends, times[:, :, None])
    place, before = np.unravel_index(regrets.max(axis=2).argmin(), times.shape)
    first, then = (Bands((share,)) for share in experiment.shares[place : place + 2])
    periods = (first,) * before + (then,) * (len(left) - before)
    table = ShareTable(periods, 1.0, first=len(experiment.past) + 1)
    effect = experiment.effect[:: experiment.sign][regrets[place, before].argmax()]
    guarantee = unit * abs(float(regrets[place, before].max()))
    return Plan(experiment, table, guarantee, unit * simple_bound(model), effect)


def _table(experiment: Experiment, found: Found) -> ShareTable:
    """In the user's units, with cuts that are multiples of a round number."""
    step = _round_below(0.7 * spacing(experiment.model) * experiment.loss_unit)
    periods = [Bands((share,)) for share in found.rule.opening.tolist()]
    exact = found.rule.cuts(found.shares) * experiment.loss_unit / step
    for cuts in np.rint(exact) if experiment.model.is_uneven else _rounded(exact):
        edges = np.r_[-np.inf, cuts, np.inf]
        used = np.flatnonzero(edges[1:] > edges[:-1])
        rounded = (float(f"{cut * step:.12g}") + 0.0 for cut in edges[used[1:]])
        periods.append(Bands(tuple(found.shares[used].tolist()), tuple(rounded)))
    handicap = float(f"{found.rule.handicap * experiment.gap_unit:.3g}") + experiment.worthwhile
    # A rate with a baseline has no spread to find out.
    spread = None if experiment.p and experiment.baseline is not None else experiment.spread
    periods, first = periods[experiment.model.past :], len(experiment.past) + 1
    return ShareTable(tuple(periods), step, float(f"{handicap:.12g}"), first, spread)


def _rounded(cuts: Floats) -> Floats:
    """To whole numbers. Width and centre each turn at most once, but in a short table their
    sum can zigzag, and is then smoothed."""
    for _ in range(_MOST_SMOOTHINGS):
        if not zigzags(np.rint(cuts)):
            break
        cuts[1:-1] = (cuts[:-2] + 6 * cuts[1:-1] + cuts[2:]) / 8
    return np.rint(cuts)


def zigzags(cuts: Floats) -> int:
    """How many of the thresholds, which are columns, turn in two periods running."""
    moves = np.diff(cuts, axis=0)
    turns = moves[1:] * moves[:-1] < 0
    return int((turns[1:] & turns[:-1]).any(axis=0).sum())


def _round_below(value: float) -> float:
    power = math.floor(math.log10(value))
    round_numbers = (float(f"{digits}e{power}") for digits in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8))
    return max(number for number in round_numbers if number <= value * (1 + 1e-12))
