"""How good a plan is: by true effect, and beside what people do now."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.notebook import Displayed
from asymptotic.core.types import Floats, Progress, Rival, silent, stretch
from asymptotic.traffic.evaluate import many_options, rivals
from asymptotic.traffic.evaluate.simulated import plan_policy, thompson_regret
from asymptotic.traffic.rule.experiment import MAX_GAP, Experiment, as_effects
from asymptotic.traffic.rule.many_plan import ManyPlan
from asymptotic.traffic.rule.performance import PlanPerformance
from asymptotic.traffic.rule.plan import Plan

PLAN, FIXED, CONVENTIONAL = "this plan", "best fixed test", "conventional test"
THOMPSON = "Thompson sampling"
_MAX_EFFECTS = 100  # each needs two passes of the plan and a simulation
_SHOWN_GAPS = (1, 3.5, 10)  # too small to matter, about the hardest, and soon found
# Thompson sampling's worst case is looked for at these gaps, of each sign, and at the range's ends.
_SCANNED_GAPS = (1, 2, 3, 4, 5, 6.5, 8, 11, 15, 22, 35, 60, 100, 300, 1e3, 1e4, 1e6)
_SMALLEST_GAP = 1e-6  # that a conventional test is sized for, so that its length stays a number


@dataclass(frozen=True)
class EffectRow:
    """`ends_on_better` is the chance that the last period favours the better option, with an even
    split counted as half. `periods_split` is the expected number of periods in which the share is
    neither the least nor the greatest allowed."""

    effect: float
    regret: float
    ends_on_better: float | None  # None if neither is better
    periods_split: float


@dataclass(frozen=True)
class PlanEvaluation(Displayed):
    """`detect` is the size of effect that the conventional test is made for. It is None, and there
    are no rivals, if the range leaves no doubt which option is better."""

    plan: Plan | ManyPlan
    rows: tuple[EffectRow, ...]
    comparison: tuple[Rival, ...]  # the first is the plan itself
    detect: float | None


def evaluate_plan(
    plan: Plan | ManyPlan,
    at: ArrayLike | None = None,
    detect: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> PlanEvaluation:
    experiment, seed = plan.experiment, checks.seed(seed)
    effects = _default_effects(experiment) if at is None else checked_effects(experiment, at)
    detect = checked_detect(experiment, detect)
    progress(0, "the plan by true effect")
    if isinstance(plan, ManyPlan):
        return _of_many(plan, effects, detect, seed, progress)
    rows = _rows(plan, effects)
    comparison = [Rival(PLAN, plan.guarantee, plan.worst_effect, tuple(row.regret for row in rows))]
    # The rivals use no baseline, so they could not use a past that was read against one.
    if experiment.past and experiment.baseline is not None:
        detect = None
    if detect is not None:
        progress(0.5, "its rivals")
        model, gap = experiment.model, max(detect / experiment.gap_unit, _SMALLEST_GAP)
        conventional = rivals.conventional_test(model, gap, len(experiment.size))
        comparison += [
            _test(FIXED, rivals.best_fixed_test(model), experiment, effects),
            _test(CONVENTIONAL, conventional, experiment, effects),
            _thompson(experiment, effects, seed),
        ]
    return PlanEvaluation(plan, rows, tuple(comparison), detect)


def _of_many(
    plan: ManyPlan, effects: Floats, detect: float | None, seed: int, progress: Progress
) -> PlanEvaluation:
    experiment = plan.experiment
    own = many_options.by_effect(experiment, plan_policy(plan, experiment.spread), effects, seed)
    is_tie = experiment.gaps(effects).round(9) == 0
    rows = tuple(
        EffectRow(
            effect, x.loss.mean(), None if tie else x.ends_on_best.mean(), x.periods_testing.mean()
        )
        for effect, x, tie in zip(effects.tolist(), own, is_tie, strict=True)
    )
    best = max(plan.worst_effects, key=lambda effect: experiment.sign * effect)
    comparison = [many_options.as_rival(PLAN, own, (plan.worst_regret, plan.standard_error), best)]
    model, gap = experiment.model, max((detect or 0) / experiment.gap_unit, _SMALLEST_GAP)
    lengths = {
        FIXED: rivals.best_length(model) if detect else 0,
        CONVENTIONAL: rivals.conventional_test(model, gap, len(experiment.size)).length,
    }
    policies = many_options.rivals_of(plan, detect).values() if detect else ()
    for name, policy in zip((FIXED, CONVENTIONAL, THOMPSON), policies, strict=False):
        worst = many_options.worst_of(experiment, policy, seed, stretch(progress, 0.5, 1, name))
        rival = many_options.as_rival(
            name, many_options.by_effect(experiment, policy, effects, seed), *worst
        )
        comparison.append(replace(rival, test_periods=lengths.get(name)))
    return PlanEvaluation(plan, rows, tuple(comparison), detect)


def scanned_effects(experiment: Experiment) -> Floats:
    """Rising, over the whole range, and closest together where the regret bends."""
    gaps = np.r_[-np.inf, np.negative(_SCANNED_GAPS), 0, _SCANNED_GAPS, np.inf]
    return np.unique(experiment.effects(gaps).clip(*experiment.effect))


def _default_effects(experiment: Experiment) -> Floats:
    """The range's ends, and round effects within it. For a rate it is the lift that is round."""
    level, (low, high) = experiment.p or 1.0, experiment.effect
    tie = experiment.sign * experiment.worthwhile
    sizes = [level * float(f"{gap * experiment.gap_unit / level:.1g}") for gap in _SHOWN_GAPS]
    inside = [
        tie + x
        for size in sizes
        for x in (-size, size)
        if low < tie + 1.01 * x < high and low < tie + x < high
    ]
    return np.unique([low, *inside, high])


def checked_effects(experiment: Experiment, at: object) -> Floats:
    effects = as_effects(experiment, "at", at)
    checks.count("the number of effects in `at`", len(effects), 1, _MAX_EFFECTS)
    most = MAX_GAP * experiment.gap_unit
    low, high = (-most, most) if experiment.p is None else (-experiment.p, 1 - experiment.p)
    for effect in effects:
        checks.number("an effect in `at`, which is new minus old,", effect, low, high)
    return effects


def checked_detect(experiment: Experiment, detect: float | None) -> float | None:
    model, (low, high) = experiment.model, experiment.effect
    if detect is not None:
        checks.positive("detect", detect)
        detect = as_effects(experiment, "detect", detect).item()
    if not model.low < 0 < model.high:
        return None
    best = -low if experiment.lower_is_better else high
    if detect is not None and detect > best * (1 + 1e-9):
        raise InputError(
            f"`detect` can be at most the range's favourable end, an effect of {best:g} in the "
            f"metric's units; it is an effect of {detect:g}"
        )
    return detect or (best - experiment.worthwhile) / 2


def _rows(plan: Plan, effects: Floats) -> tuple[EffectRow, ...]:
    experiment = plan.experiment
    performance = PlanPerformance(experiment, plan.table)
    chances, shares = performance.chances(effects), performance.model.shares
    least, greatest = experiment.shares[0], experiment.shares[-1]
    favours_new = (1 + np.sign((shares - (least + greatest) / 2).round(12))) / 2
    ends_on_new = (chances[:, -1] @ favours_new).clip(0, 1)
    split = chances[:, experiment.model.past :].sum(axis=1) @ (
        (least < shares) & (shares < greatest)
    )
    gaps = experiment.gaps(effects)
    on_better = np.where(gaps > 0, ends_on_new, 1 - ends_on_new)
    columns = gaps.round(9), effects, performance.regret(effects, chances), on_better, split
    return tuple(
        EffectRow(effect, regret, better if gap else None, periods)
        for gap, effect, regret, better, periods in np.transpose(columns).tolist()
    )


def _test(name: str, test: rivals.FixedTest, experiment: Experiment, effects: Floats) -> Rival:
    def regret(effects: Floats) -> Floats:
        return experiment.loss_unit * test.regret(experiment.gaps(effects))

    worst, scanned = test.worst(), scanned_effects(experiment)
    between = np.unique(np.linspace(scanned[:-1], scanned[1:], 9))
    return Rival(
        name,
        worst_regret=experiment.loss_unit * worst.bound,
        worst_at=float(experiment.effects(np.array(worst.gap))),
        regrets=tuple(regret(effects).tolist()),
        test_periods=test.length + len(experiment.past) - experiment.model.past,
        curve=(between, regret(between)),
    )


def _thompson(experiment: Experiment, effects: Floats, seed: int) -> Rival:
    tried = np.union1d(effects, scanned_effects(experiment))
    means, errors = thompson_regret(experiment, tried, seed)
    inside = np.flatnonzero(tried == tried.clip(*experiment.effect))
    worst = max(inside, key=lambda place: (means[place], experiment.sign * tried[place]))
    rows = np.searchsorted(tried, effects)
    return Rival(
        THOMPSON,
        worst_regret=float(means[worst]),
        worst_at=float(tried[worst]),
        regrets=tuple(means[rows].tolist()),
        standard_error=float(errors[worst]),
        standard_errors=tuple(errors[rows].tolist()),
        curve=(tried[inside], means[inside]),
    )
