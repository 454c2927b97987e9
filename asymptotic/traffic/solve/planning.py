"""Minimax plans for splitting traffic."""

import math
from collections.abc import Sequence

import numpy as np

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.types import Interval, Progress, silent, stretch
from asymptotic.traffic.rule.experiment import TENTHS, Experiment, checked_range
from asymptotic.traffic.rule.performance import Guarantee, PlanPerformance
from asymptotic.traffic.rule.plan import Plan
from asymptotic.traffic.rule.table import Bands, ShareTable
from asymptotic.traffic.solve.lower_bound import lower_bound, simple_bound
from asymptotic.traffic.solve.normality import with_enough_counts
from asymptotic.traffic.solve.search import MeanTable, search

_CLOSE_ENOUGH = 1.001  # a fixed plan within this of the lower bound needs no search
_IMPERCEPTIBLE = 1e-3  # a narrower range of gaps; the evidence could save 0.02% of the loss


def split(
    periods: int,
    size: int | Sequence[int],
    *,
    p: float | None = None,
    sd: float | None = None,
    effect: Interval | None = None,
    lift: Interval | None = None,
    delay: int = 0,
    shares: Sequence[float] | None = None,
    baseline: float | None = None,
    baseline_trials: int | None = None,
    lower_is_better: bool = False,
    progress: Progress = silent,
) -> Plan:
    """The plan with the least worst-case loss for `periods` periods of `size` trials each.

    A list of sizes repeats, as for a week. The outcome is a rate near `p`, or any metric with the
    standard deviation `sd`. New minus old lies in the range `effect`, or `lift` times p. A period's
    outcomes are complete `delay` periods after it ends. `shares` lists the shares of traffic that
    the new option may get, by default the tenths.

    The options are compared only within a period, unless `baseline` declares the old one's mean.
    If that was estimated from `baseline_trials` trials, the guarantee includes its error.
    """
    experiment = Experiment(
        periods=periods,
        size=tuple(checks.several("size", size)),
        effect=_effect(effect, lift, p, sd, baseline),
        p=p,
        sd=sd,
        delay=delay,
        shares=TENTHS if shares is None else tuple(checks.several("shares", shares)),
        baseline=baseline,
        baseline_trials=baseline_trials,
        lower_is_better=lower_is_better,
        relative=lift is not None,
    )
    return best_plan(experiment, progress)


def best_plan(experiment: Experiment, progress: Progress = silent) -> Plan:
    model, fixed = experiment.model, _best_fixed_plan(experiment)
    learns_nothing = model.periods == model.blind or model.high - model.low < _IMPERCEPTIBLE
    if learns_nothing or fixed.guarantee <= _CLOSE_ENOUGH * fixed.lower:
        return fixed
    served = with_enough_counts(experiment)
    if served != experiment:
        return best_plan(served, progress)
    found = search(model, stretch(progress, 0, 0.6, "the table"))
    progress(0.6, "the guarantee")
    tables = [_table(experiment, one) for one in found]
    scored = [(PlanPerformance(experiment, table).guarantee(), table) for table in tables]
    scored.append((Guarantee(fixed.guarantee, fixed.worst_effect), fixed.table))
    (guarantee, effect), table = min(scored, key=lambda pair: pair[0].bound)
    progress(0.8, "the lower bound")
    lower = experiment.loss_unit * lower_bound(model, found[0].prior)
    return Plan(experiment, table, guarantee, lower, effect)


def _effect(
    effect: Interval | None,
    lift: Interval | None,
    p: float | None,
    sd: float | None,
    baseline: float | None,
) -> Interval:
    if effect is not None and lift is None:
        return effect
    if lift is None or effect is not None:
        raise InputError("give the plausible range of the effect as one of `effect` and `lift`")
    if p is None and baseline is None and sd is not None:
        raise InputError(
            "`lift` is relative to `p`; with `sd`, give `effect` in the metric's units"
        )
    low, high = checked_range("lift", lift)
    if p is not None:
        level = checks.probability("p", p)
    else:
        level = 1.0 if baseline is None else abs(checks.number("baseline", baseline))
    return low * level, high * level


def _best_fixed_plan(experiment: Experiment) -> Plan:
    """The best of the plans that ignore the outcomes, and so are exact at any count. They keep one
    share throughout, or step once to the next."""
    model, unit = experiment.model, experiment.loss_unit
    ends, elapsed = np.array([model.low, model.high]), np.r_[0, np.cumsum(model.fractions)[:-1], 1]
    times = np.outer(model.shares[:-1], elapsed) + np.outer(model.shares[1:], 1 - elapsed)
    regrets = model.regret(ends, times[:, :, None])
    place, before = np.unravel_index(regrets.max(axis=2).argmin(), times.shape)
    first, then = (Bands((share,)) for share in experiment.shares[place : place + 2])
    table = ShareTable((first,) * before + (then,) * (model.periods - before), step=1.0)
    effect = experiment.effect[:: experiment.sign][regrets[place, before].argmax()]
    guarantee = unit * abs(float(regrets[place, before].max()))
    return Plan(experiment, table, guarantee, unit * simple_bound(model), effect)


def _table(experiment: Experiment, found: MeanTable) -> ShareTable:
    """In the user's units, with cuts that are multiples of a round number."""
    step = _round_below(0.7 * found.spacing * experiment.loss_unit)
    periods = [Bands((float(found.shares[place]),)) for place in found.opening]
    for cuts in np.rint(found.cuts * experiment.loss_unit / step):
        edges = np.r_[-np.inf, cuts, np.inf]
        used = np.flatnonzero(edges[1:] > edges[:-1])
        rounded = (float(f"{cut * step:.12g}") + 0.0 for cut in edges[used[1:]])
        periods.append(Bands(tuple(found.shares[used].tolist()), tuple(rounded)))
    handicap = float(f"{found.handicap * experiment.gap_unit:.3g}")
    return ShareTable(tuple(periods), step, handicap)


def _round_below(value: float) -> float:
    power = math.floor(math.log10(value))
    round_numbers = (float(f"{digits}e{power}") for digits in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8))
    return max(number for number in round_numbers if number <= value * (1 + 1e-12))
