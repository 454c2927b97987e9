"""How good a plan for three or more options is, beside its rivals. Every figure is simulated."""

import math

import numpy as np

from asymptotic.core.types import Floats, Progress, Rival
from asymptotic.simulation import comparison
from asymptotic.simulation.loop import Runs, World, play
from asymptotic.simulation.outcomes import NORMAL, Outcomes
from asymptotic.simulation.policy import Policy, Seen
from asymptotic.simulation.rivals import with_floors
from asymptotic.traffic.evaluate.simulated import setup, truth, world_of
from asymptotic.traffic.rule.experiment import Experiment
from asymptotic.traffic.rule.many_performance import spelled_out, two_levels
from asymptotic.traffic.rule.many_plan import ManyPlan

# Periods times options times runs: at each effect, at each configuration tried, and at the worst.
_ROW_STEPS, _SEARCH_STEPS, _FRESH_STEPS = 150_000, 50_000, 1_200_000
_FEWEST_RUNS, _MOST_RUNS = 200, 20_000


def rivals_of(plan: ManyPlan, detect: float) -> dict[str, Policy]:
    """By their names in `simulate`. They keep to the plan's floors."""
    experiment = plan.experiment
    policies = setup(plan, Outcomes(NORMAL, experiment.deviation), 0.0, detect, 1.0).policies

    def floored(policy: Policy) -> Policy:
        def shares(seen: Seen) -> Floats:
            return with_floors(np.atleast_2d(policy(seen)), experiment.floors)

        return shares if experiment.floors.any() else policy

    names = comparison.FIXED, comparison.CONVENTIONAL, comparison.THOMPSON
    return {name: floored(policies[name]) for name in names}


def _world(experiment: Experiment) -> World:
    return world_of(experiment, Outcomes(NORMAL, experiment.deviation))


def _runs(experiment: Experiment, steps: int) -> int:
    runs = steps // experiment.periods // experiment.option_count
    return int(np.clip(runs, _FEWEST_RUNS, _MOST_RUNS))


def _mean_and_error(runs: Runs) -> tuple[float, float]:
    return float(runs.loss.mean()), float(runs.loss.std(ddof=1)) / math.sqrt(len(runs.loss))


def by_effect(experiment: Experiment, policy: Policy, effects: Floats, seed: int) -> list[Runs]:
    truths = [truth(experiment, 0, effect) for effect in effects]
    played = play(_world(experiment), truths, [policy], _runs(experiment, _ROW_STEPS), seed)
    return [runs for (runs,) in played]


def as_rival(name: str, rows: list[Runs], worst: tuple[float, float], effect: float) -> Rival:
    means, errors = zip(*map(_mean_and_error, rows), strict=True)
    return Rival(name, worst[0], effect, means, standard_error=worst[1], standard_errors=errors)


def worst_of(
    experiment: Experiment, policy: Policy, seed: int, progress: Progress
) -> tuple[tuple[float, float], float]:
    """Its mean loss at the worst configuration found, from fresh runs, with the standard error; and
    the effect of the best new option there."""
    model, world = experiment.many_model, _world(experiment)
    pairs = two_levels(model)
    if model.is_symmetric and math.isclose(model.low, -model.high):
        pairs = pairs[pairs[:, 0] > 0]  # the others only let the options change places
    gaps = spelled_out(model, pairs)
    truths = np.c_[np.zeros(len(gaps)), experiment.effects(gaps)]
    played = play(world, list(truths), [policy], _runs(experiment, _SEARCH_STEPS), seed)
    worst = truths[np.argmax([runs.loss.mean() for (runs,) in played])]
    ((runs,),) = play(world, [worst], [policy], _runs(experiment, _FRESH_STEPS), seed + 1, progress)
    return _mean_and_error(runs), float(max(worst[1:], key=lambda x: experiment.sign * x))
