"""How good a stopping table is: by true rate, under wrong inputs, and beside other rules."""

import math
import os
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.types import Floats, Progress, silent, stretch
from asymptotic.one_armed.design import Design, solve_design
from asymptotic.one_armed.fixed_size import best_fixed_size
from asymptotic.one_armed.problem import Performance, Problem
from asymptotic.one_armed.recursions import bridge, thompson
from asymptotic.one_armed.regret_curve import RateCurve
from asymptotic.one_armed.table import StoppingTable

_THOMPSON = "Thompson sampling"
_EXACT_THOMPSON = 1000  # trials
_SIMULATED_TRIALS = 2 * 10**8
_DRIFTS = np.array([-6, -4, -2.5, -1, 0, 1, 2, 3, 5])  # of the default rates, in standard errors
_MAX_RATES = 1000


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
class Contender:
    """A rule's regret at the rates of the rows, and along a curve for drawing.

    With a `standard_error` the rule was simulated: `worst_regret` is then no bound but the largest
    mean seen, and that is its standard error.
    """

    name: str
    worst_regret: float
    worst_rate: float
    regrets: tuple[float, ...]
    curve: tuple[Floats, Floats] = field(repr=False)
    standard_error: float | None = None
    standard_errors: tuple[float, ...] | None = None  # of `regrets`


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
    rng = np.random.default_rng(checks.seed(seed))
    rates = _default_rates(problem) if at is None else checks.probabilities("at", at).ravel()
    checks.count("the number of rates", len(rates), 1, _MAX_RATES)
    mixture = rule.followed if isinstance(rule, Design) else [(rule, 1.0)]

    progress(0, "evaluating the rule")
    own = Performance.of(problem, mixture)
    scenarios = []
    for other_p, other_horizon in _alternatives(problem):
        progress(0.1, f"at p = {other_p:g}, N = {other_horizon:,}")
        found = Performance.of(problem, mixture, other_p, other_horizon).worst()
        scenarios.append(Scenario(other_p, other_horizon, found.bound, found.point[0]))

    best = rule if isinstance(rule, Design) and rule.problem == problem else None
    exact = {"this rule": own} | _exact_rivals(problem, best, progress)
    comparison = _compare(problem, exact, rates)
    if _THOMPSON not in exact:
        comparison.append(_simulated_thompson(problem, rates, rng, stretch(progress, 0.7, 1, "")))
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
    return replace(
        old,
        p=new.p,
        horizon=new.horizon,
        within=plausible or old.within,
        batch=old.batch and min(old.batch, new.horizon),
        looks=old.looks and tuple(min(n, new.horizon) for n in old.looks),
    )


def _default_rates(problem: Problem) -> Floats:
    rates = np.unique(np.clip(problem.rates_at(_DRIFTS), *problem.within))
    places = 1 - math.floor(math.log10(np.diff(rates).min(initial=1) / 2))
    return np.unique(
        np.clip(np.where(rates == problem.p, rates, rates.round(places)), *problem.within)
    )


def _alternatives(problem: Problem) -> list[tuple[float, int]]:
    """A baseline that is off by the standard error of N trials, or by a tenth of min(p, q); and
    half and twice the horizon."""
    p, horizon = problem.p, problem.horizon
    shifts = {float(f"{x:.2g}") for x in (math.sqrt(p * (1 - p) / horizon), min(p, 1 - p) / 10)}
    baselines = {round(p + sign * shift, 12) for shift in shifts if shift for sign in (-1, 1)}
    horizons = {max(horizon // 2, 1), 2 * horizon} - {horizon}
    return [(x, horizon) for x in sorted(baselines) if 0 <= x <= 1] + [
        (p, n) for n in sorted(horizons)
    ]


def _exact_rivals(
    problem: Problem, best: Design | None, progress: Progress
) -> dict[str, Performance]:
    pieces = problem.pieces
    best = best or solve_design(problem, 1e-5, None, stretch(progress, 0.3, 0.5, ""))
    progress(0.5, "finding the best fixed-size test")
    fixed = best_fixed_size(pieces, problem.look_times)
    rivals = {
        "minimax": Performance.of(problem, best.mixture),
        f"test {fixed.trials[0]:,}, then commit": Performance.of(problem, [(fixed, 1.0)]),
    }
    if problem.p in (0, 1):  # it is sure of the answer from the start
        rivals[_THOMPSON] = Performance.of(problem, [(StoppingTable([[0, pieces.p]]), 1.0)])
    elif problem.horizon <= _EXACT_THOMPSON:
        curve = RateCurve(thompson.final_counts(pieces.p, problem.horizon), pieces)
        rivals[_THOMPSON] = Performance(problem, [curve], np.ones(1))
    return rivals


def _compare(problem: Problem, rules: dict[str, Performance], rates: Floats) -> list[Contender]:
    worst = {name: rule.worst() for name, rule in rules.items()}
    drawn = problem.telling_rates([case.point[0] for case in worst.values()], 120)
    return [
        Contender(
            name=name,
            worst_regret=worst[name].bound,
            worst_rate=worst[name].point[0],
            regrets=tuple(rule.regret(rates).tolist()),
            curve=(drawn, rule.regret(drawn)),
        )
        for name, rule in rules.items()
    ]


def _simulated_thompson(
    problem: Problem, rates: Floats, rng: np.random.Generator, progress: Progress
) -> Contender:
    pieces, horizon = problem.pieces, problem.horizon
    tried = np.union1d(rates, _default_rates(problem))
    runs = int(np.clip(_SIMULATED_TRIALS / (horizon * len(tried)), 30, 4000))
    regrets, errors = np.zeros((2, len(tried)))
    for i, rate in enumerate(problem.mirror(tried)):
        progress(i / len(tried), "simulating Thompson sampling")
        if edge := rate - pieces.p:
            trials, error = thompson.simulated_trials(pieces.p, horizon, rate, runs, rng)
            regrets[i], errors[i] = max(edge, 0) * horizon - edge * trials, abs(edge) * error
    low, high = problem.within
    top = int(np.where((low <= tried) & (tried <= high), regrets, -1).argmax())
    asked = np.searchsorted(tried, rates)
    return Contender(
        name=_THOMPSON,
        worst_regret=float(regrets[top]),
        worst_rate=float(tried[top]),
        regrets=tuple(regrets[asked].tolist()),
        curve=(tried, regrets),
        standard_error=float(errors[top]),
        standard_errors=tuple(errors[asked].tolist()),
    )
