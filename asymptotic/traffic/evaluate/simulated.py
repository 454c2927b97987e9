"""A plan and its rivals as the simulation plays them."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from asymptotic.core.compiled import kernel
from asymptotic.core.types import Floats, Ints
from asymptotic.simulation import comparison
from asymptotic.simulation.intervals import EffectInterval
from asymptotic.simulation.loop import World, play
from asymptotic.simulation.outcomes import NORMAL, Outcomes
from asymptotic.simulation.policy import Policy, Seen
from asymptotic.simulation.rivals import TestThenChoose, Thompson, roll_size
from asymptotic.traffic.evaluate import rivals
from asymptotic.traffic.rule.experiment import Experiment
from asymptotic.traffic.rule.many_plan import ManyPlan, Sums
from asymptotic.traffic.rule.plan import Plan, rate_spread

_DRAWS, _MOST_RUNS = 400_000, 20_000  # at each effect; more would shrink the error and take longer


def world_of(experiment: Experiment, outcomes: Outcomes) -> World:
    trials = experiment.past_rows[:, ::2]
    return World(
        sizes=np.r_[trials.sum(axis=1), experiment.sizes[len(trials) :]],
        complete=np.maximum(np.arange(experiment.periods) - experiment.delay, 0),
        outcomes=outcomes,
        sign=experiment.sign,
        worthwhile=experiment.worthwhile,
        baseline_trials=experiment.baseline_trials,
        past=trials / np.maximum(trials.sum(axis=1, keepdims=True), 1e-300),
        settled_share=min(
            World.settled_share, 1 - experiment.floors.sum() + experiment.floors.min()
        ),
    )


def truth(experiment: Experiment, level: float, effect: float) -> Floats:
    """The options' means. Among several, a gain is that of one new option over all the others, and
    a loss is that of all the new ones."""
    others = effect if experiment.gaps(np.array(effect)) < 0 else np.clip(0, *experiment.effect)
    return level + np.r_[0, effect, [others] * (experiment.option_count - 2)]


def plan_policy(plan: Plan | ManyPlan, deviation: float = 0.0) -> Policy:
    """Amounts are taken to show their `deviation` at once."""
    experiment = plan.experiment

    def policy(seen: Seen) -> Floats:
        if isinstance(plan, ManyPlan):
            ones = np.ones(experiment.option_count) / 2  # each pair of options counts once
            seen_in_rates = rate_spread(seen.weights @ ones, seen.levels @ ones)
            spread: Any = deviation or (seen_in_rates if experiment.p else 0.0)
            sums = Sums(seen.leads, seen.weights, seen.overlaps)
            return plan.shares_at(seen.period, plan.leads_from(sums, spread))
        weights, gains = seen.weights[:, 1], seen.leads[:, 1]
        spread = deviation if experiment.p is None else rate_spread(weights, seen.levels[:, 1])
        if experiment.baseline is not None:
            weights = seen.trials[:, 1]
            gains = seen.totals[:, 1] - seen.baseline * weights
        shares, bands = np.empty_like(seen.shares), plan.table.bands(seen.period)
        leads = plan.lead_from(weights, gains, spread)
        _look_up(leads, np.array(bands.cuts, float), np.array(bands.shares), shares)
        return shares

    return policy


@kernel
def _look_up(leads: Floats, cuts: Floats, shares: Floats, out: Floats) -> None:
    for run in range(len(leads)):
        band = 0
        for cut in cuts:
            band += cut <= leads[run]
        out[run, 0], out[run, 1] = 1 - shares[band], shares[band]


def setup(
    plan: Plan | ManyPlan, outcomes: Outcomes, level: float, detect: float, prior_sd: float
) -> comparison.Setup:
    """`level` is the old option's mean, and `prior_sd` that of an option's mean in Test & Roll."""
    experiment, model = plan.experiment, plan.experiment.model
    deviation, count = outcomes.deviation or None, experiment.option_count
    variance = outcomes.deviation**2 or level * (1 - level)
    elapsed: Ints = np.cumsum(experiment.sizes).astype(np.int64)
    each = round(roll_size(experiment.trials, variance, prior_sd**2))
    conventional = rivals.conventional_test(
        model, detect / experiment.gap_unit, len(experiment.size)
    )
    merged = len(experiment.past) - model.past  # periods that the model does not count
    tests = {  # in periods, each with its threshold
        comparison.ROLL: (int(abs(elapsed - count * each).argmin()) + 1, 0.0),
        comparison.FIXED: (rivals.best_length(model) + merged, 0.0),
        comparison.CONVENTIONAL: (conventional.length + merged, conventional.threshold),
    }
    thompson = Thompson(experiment.sign, deviation, worthwhile=experiment.worthwhile)
    floor = comparison.FLOOR_SHARE
    policies: dict[str, Policy] = {
        "plan": plan_policy(plan, outcomes.deviation),
        comparison.THOMPSON: thompson,
        comparison.FLOOR: replace(thompson, floor=floor, ceiling=1 - floor),
    }
    for name, (periods, threshold) in tests.items():
        chooses_in = max(periods + experiment.delay + 1, plan.table.first)
        policies[name] = TestThenChoose(
            chooses_in, experiment.sign, deviation, threshold, experiment.worthwhile
        )
    trials = {
        x: int(elapsed[min(n, experiment.periods) - 1]) // count for x, (n, _) in tests.items()
    }
    known = experiment.baseline is not None
    interval = EffectInterval(experiment.usual_weight, deviation, known, experiment.baseline_trials)
    world = replace(world_of(experiment, outcomes), watch=interval)
    return comparison.Setup(world, policies, trials | {comparison.ROLL: each}, count - 1)


def thompson_regret(experiment: Experiment, effects: Floats, seed: int) -> tuple[Floats, Floats]:
    """In the normal model: the mean at each effect, and its standard error."""
    world, runs = world_of(experiment, Outcomes(NORMAL, experiment.deviation)), _runs(experiment)
    least, most = experiment.shares[0], experiment.shares[-1]
    policy = Thompson(
        experiment.sign,
        experiment.deviation,
        least,
        most,
        experiment.worthwhile,
        within_periods=True,
    )
    gaps = experiment.gaps(effects)
    if math.isclose(least + most, 1):  # then it treats the two options alike
        gaps = np.abs(gaps)
    distinct, places = np.unique(gaps.round(9), return_inverse=True)
    truths = [truth(experiment, 0, effect) for effect in experiment.effects(distinct)]
    losses = np.array([one.loss for (one,) in play(world, truths, [policy], runs, seed)])[places]
    return losses.mean(axis=1), losses.std(axis=1, ddof=1) / math.sqrt(runs)


def _runs(experiment: Experiment) -> int:
    return min(_DRAWS // experiment.periods, _MOST_RUNS)
