"""How good a stopping table is: by true rate, under wrong inputs, and beside other rules."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.notebook import Displayed
from asymptotic.core.types import Floats, Progress, Rival, stretch
from asymptotic.one_armed.evaluate.rivals import compare, default_rates, trial_rates
from asymptotic.one_armed.recursions import bridge
from asymptotic.one_armed.rule.design import Design, as_rule
from asymptotic.one_armed.rule.performance import Mixture, RulePerformance, Trial, as_trial
from asymptotic.one_armed.rule.problem import MAX_HORIZON_FEW_LOOKS, Problem
from asymptotic.one_armed.rule.table import StoppingTable

_MAX_RATES = 1000  # each may need its own simulation of Thompson sampling
_FEW_STAGES = 3  # a table with no more rows is a trial, however late it ends
_SHARED = ("p", "horizon", "within", "delay", "baseline_trials")  # facts, whatever the rule


@dataclass(frozen=True)
class RateRow:
    rate: float
    regret: float
    stop_probability: float
    expected_trials: float  # on the new option


@dataclass(frozen=True)
class Scenario:
    """The same rule's worst case if p or the horizon is not what it was thought to be."""

    p: float
    horizon: int
    worst_regret: float
    worst_rate: float


@dataclass(frozen=True)
class Evaluation(Displayed):
    """`worst_regret` bounds the regret over the problem's range of rates, and `worst_anywhere`
    over all of [0, 1]. The exact figures have a relative error of at most `relative_error`."""

    problem: Problem
    worst_regret: float
    worst_rate: float
    worst_anywhere: float
    rows: tuple[RateRow, ...]
    scenarios: tuple[Scenario, ...]
    comparison: tuple[Rival, ...]  # the first is the rule itself
    relative_error: float
    trial: Trial | None = None  # at the rates of the rows, if the rule has a last look
    rule: Design | StoppingTable = field(kw_only=True, repr=False)


def evaluate(
    rule: Design | StoppingTable,
    given: Mapping[str, Any],
    at: ArrayLike | None,
    seed: int,
    progress: Progress,
) -> Evaluation:
    """`given` holds the arguments of `problem_of`, and `at` the true rates."""
    problem = problem_of(rule, **given)
    is_trial = _is_trial(rule, problem)
    seed = checks.seed(seed)
    if at is None:
        rates = trial_rates(problem) if is_trial else default_rates(problem)
    else:
        rates = checks.probabilities("at", at).ravel()
    checks.count("the number of rates in `at`", len(rates), 1, _MAX_RATES)
    mixture = rule.followed if isinstance(rule, Design) else [(rule, 1.0)]

    progress(0, "evaluating the rule")
    own = RulePerformance.of(problem, mixture)
    scenarios = []
    for other_p, other_horizon in _alternatives(problem):
        progress(0.1, f"at p = {other_p:g}, N = {other_horizon:,}")
        scenarios.append(scenario(problem, mixture, other_p, other_horizon))

    best = rule if isinstance(rule, Design) and rule.problem == problem else None
    comparison = compare(problem, own, best, rates, seed, progress)
    itself = comparison[0]
    anywhere = itself.worst_regret
    if problem.within != (0, 1):
        anywhere = RulePerformance.of(replace(problem, within=(0, 1)), mixture).worst().bound
    return Evaluation(
        problem=problem,
        worst_regret=itself.worst_regret,
        worst_rate=itself.worst_rate,
        worst_anywhere=anywhere,
        rows=rows_at(own, rates, np.array(itself.regrets)),
        scenarios=tuple(scenarios),
        comparison=tuple(comparison),
        relative_error=bridge.rounding(problem.horizon),
        trial=as_trial(problem, mixture, rates) if is_trial else None,
        rule=rule,
    )


def evaluate_several(
    rules: Mapping[str, Any], given: Mapping[str, Any], at: Any, seed: int, progress: Progress
) -> dict[str, Evaluation]:
    """Each rule's evaluation at the same rates. What is not `given` comes from the designs."""
    if not rules:
        raise InputError("there is no rule to evaluate")
    rules = {name: as_rule(rule) for name, rule in rules.items()}
    given = dict(given)
    problems = [rule.problem for rule in rules.values() if isinstance(rule, Design)]
    for name in _SHARED:
        values = {getattr(problem, name) for problem in problems}
        if given[name] is None and values:
            if len(values) > 1:
                raise InputError(f"the designs differ in `{name}`; give the one to compare them at")
            given[name] = values.pop()
    own = {  # a design has its own last look
        name: given | {"until": None} if isinstance(rule, Design) else given
        for name, rule in rules.items()
    }
    if len({problem_of(rule, **own[name]).lower_is_better for name, rule in rules.items()}) > 1:
        raise InputError("lower is better for only some of these rules, so they do not compare")

    found: dict[str, Evaluation] = {}
    for i, (name, rule) in enumerate(rules.items()):
        part = stretch(progress, i / len(rules), (i + 1) / len(rules), "")
        found[name] = evaluate(rule, own[name], at, seed, part)
        at = [row.rate for row in found[name].rows]
    return found


def rows_at(performance: RulePerformance, rates: Floats, regrets: Floats) -> tuple[RateRow, ...]:
    columns = rates, regrets, *performance.usage(rates)
    return tuple(RateRow(*values) for values in np.transpose(columns).tolist())


def scenario(problem: Problem, mixture: Mixture, p: float, horizon: int) -> Scenario:
    found = RulePerformance.of(problem, mixture, problem.model_if(p, horizon)).worst()
    return Scenario(p, horizon, found.bound, found.point[0])


def problem_of(rule: Design | StoppingTable, **given: Any) -> Problem:
    """The rule's problem, with those arguments of `Problem` that are given and not None."""
    given = {name: value for name, value in given.items() if value is not None}
    if "horizon" in given:
        given["horizon"] = checks.count("horizon", given["horizon"], 1, MAX_HORIZON_FEW_LOOKS)
    if isinstance(rule, Design):
        return _design_problem(rule.problem, given)
    if not {"p", "horizon"} <= given.keys():
        raise InputError("a table does not say what it is for: give `p` and `horizon` as well")
    looks = rule.trials[rule.trials < given["horizon"]].tolist() or [0]
    if "until" in given:
        checks.count("until", given["until"], max(looks[-1], 1), given["horizon"])
    problem = Problem(looks=tuple(looks), lower_is_better=rule.lower_is_better, **given)
    if problem.until:
        problem.refuse_late_last_look()
    return problem


def _design_problem(old: Problem, given: dict[str, Any]) -> Problem:
    if given.get("until", old.until) != old.until:
        raise InputError("`until` goes with a table; a design has its own looks")
    horizon = given.get("horizon", old.horizon)
    fitted: dict[str, Any] = {
        "batch": old.batch and min(old.batch, horizon),
        "looks": old.looks and tuple(min(n, horizon) for n in old.looks),
        "until": old.until and min(old.until, horizon),
        "type_1_error": None,
    }
    new = replace(old, **fitted | given)
    if new.last_look and not new.type_1_error:
        return replace(new, type_1_error=old.type_1_error)
    return new


def _is_trial(rule: Design | StoppingTable, problem: Problem) -> bool:
    """Whether the rule ends in a last look that comes in time, and not just where the horizon
    draws near."""
    if problem.last_look is None:
        return False
    if isinstance(rule, Design):
        return problem.last_look == rule.problem.last_look
    last = problem.until or int(rule.trials[-1])
    is_declared = bool(problem.until or problem.type_1_error)
    is_short = len(rule) <= _FEW_STAGES or 2 * last <= problem.horizon
    return last == problem.last_look and (is_declared or is_short)


def _alternatives(problem: Problem) -> list[tuple[float, int]]:
    """A baseline that is off by the standard error of N trials, or by a tenth of min(p, q); and
    half and twice the horizon."""
    p, horizon = problem.p, problem.horizon
    shifts = {float(f"{x:.2g}") for x in (math.sqrt(p * (1 - p) / horizon), min(p, 1 - p) / 10)}
    baselines = {round(p + sign * shift, 12) for shift in shifts if shift for sign in (-1, 1)}
    horizons = {max(horizon // 2, 1), 2 * horizon} - {horizon}
    wrong_p = [(x, horizon) for x in sorted(baselines) if 0 <= x <= 1]
    wrong_horizon = [(p, n) for n in sorted(horizons)]
    return wrong_p + wrong_horizon
