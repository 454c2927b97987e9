"""How good a stopping table is: by true rate, under wrong inputs, and beside other rules."""

import math
import os
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.types import Progress, silent
from asymptotic.one_armed.design import Design
from asymptotic.one_armed.performance import Performance
from asymptotic.one_armed.problem import Problem
from asymptotic.one_armed.recursions import bridge
from asymptotic.one_armed.rivals import Contender, compare, default_rates
from asymptotic.one_armed.table import StoppingTable

_MAX_RATES = 1000  # each may need its own simulation of Thompson sampling


@dataclass(frozen=True)
class Row:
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
class Evaluation:
    """`worst_regret` bounds the regret over the problem's range of rates, and `worst_anywhere`
    over all of [0, 1]. The exact figures have a relative error of at most `relative_error`."""

    problem: Problem
    worst_regret: float
    worst_rate: float
    worst_anywhere: float
    rows: tuple[Row, ...]
    scenarios: tuple[Scenario, ...]
    comparison: tuple[Contender, ...]  # the first is the rule itself
    relative_error: float


def evaluate(
    rule: Design | StoppingTable | ArrayLike,
    p: float | None = None,
    horizon: int | None = None,
    *,
    at: ArrayLike | None = None,
    within: tuple[float, float] | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Evaluation:
    """Evaluate a design, or a table with its `p` and `horizon`, at the true rates `at`.

    Arguments that are given override a design's own. A randomised design is evaluated over its
    draw. `seed` is for Thompson sampling, which is simulated above 1,000 trials.
    """
    if isinstance(rule, str | os.PathLike):
        raise InputError(f"{rule} is a file's name; open it with read_rule first")
    rule = rule if isinstance(rule, Design | StoppingTable) else StoppingTable(rule)
    problem = _problem(
        rule, p, horizon, None if within is None else checks.interval("within", within)
    )
    seed = checks.seed(seed)
    rates = default_rates(problem) if at is None else checks.probabilities("at", at).ravel()
    checks.count("the number of rates in `at`", len(rates), 1, _MAX_RATES)
    mixture = rule.followed if isinstance(rule, Design) else [(rule, 1.0)]

    progress(0, "evaluating the rule")
    own = Performance.of(problem, mixture)
    scenarios = []
    for other_p, other_horizon in _alternatives(problem):
        progress(0.1, f"at p = {other_p:g}, N = {other_horizon:,}")
        found = Performance.of(problem, mixture, problem.model_if(other_p, other_horizon)).worst()
        scenarios.append(Scenario(other_p, other_horizon, found.bound, found.point[0]))

    best = rule if isinstance(rule, Design) and rule.problem == problem else None
    comparison = compare(problem, own, best, rates, seed, progress)
    itself = comparison[0]
    columns = rates, np.array(itself.regrets), *own.usage(rates)
    anywhere = itself.worst_regret
    if problem.within != (0, 1):
        anywhere = Performance.of(replace(problem, within=(0, 1)), mixture).worst().bound
    return Evaluation(
        problem=problem,
        worst_regret=itself.worst_regret,
        worst_rate=itself.worst_rate,
        worst_anywhere=anywhere,
        rows=tuple(Row(*values) for values in np.transpose(columns).tolist()),
        scenarios=tuple(scenarios),
        comparison=tuple(comparison),
        relative_error=bridge.rounding(problem.horizon),
    )


def _problem(
    rule: Design | StoppingTable,
    p: float | None,
    horizon: int | None,
    plausible: tuple[float, float] | None,
) -> Problem:
    if not isinstance(rule, Design):
        if p is None or horizon is None:
            raise InputError("a table does not say what it is for: give `p` and `horizon` as well")
        return Problem(p, horizon, plausible or (0, 1), lower_is_better=rule.lower_is_better)
    old = rule.problem
    new = Problem(old.p if p is None else p, old.horizon if horizon is None else horizon)
    batch = None if old.batch is None else min(old.batch, new.horizon)
    looks = None if old.looks is None else tuple(min(n, new.horizon) for n in old.looks)
    within = plausible or old.within
    return replace(old, p=new.p, horizon=new.horizon, within=within, batch=batch, looks=looks)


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
