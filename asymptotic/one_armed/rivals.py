"""A rule beside its rivals: the minimax rule, the best fixed-size test and Thompson sampling."""

import math
from dataclasses import dataclass, field

import numpy as np

from asymptotic.core.types import Floats, Progress, stretch
from asymptotic.one_armed.design import Design, solve_design
from asymptotic.one_armed.fixed_size import best_fixed_size
from asymptotic.one_armed.performance import Performance
from asymptotic.one_armed.problem import Problem
from asymptotic.one_armed.recursions import thompson
from asymptotic.one_armed.regret_curve import RateCurve
from asymptotic.one_armed.table import StoppingTable

_THOMPSON = "Thompson sampling"
_EXACT_THOMPSON = 1000  # the longest horizon for its exact recursion, which takes time N³
_SIMULATED_TRIALS = 2 * 10**8  # in all, beyond that; more would shrink the standard errors
_FEWEST_RUNS, _MOST_RUNS = 30, 4000  # at each rate; fewer would make the standard error unreliable
_MINIMAX_TOLERANCE = 1e-5  # enough for the digits that a comparison shows
_CURVE_POINTS = 120  # enough for a smooth line
_DRIFTS = np.array([-6, -4, -2.5, -1, 0, 1, 2, 3, 5])  # of the default rates, in standard errors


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


def compare(
    problem: Problem,
    own: Performance,
    best: Design | None,
    rates: Floats,
    seed: int,
    progress: Progress,
) -> list[Contender]:
    """The rule itself and then its rivals. `best` is the problem's design, if it is at hand."""
    exact = {"this rule": own} | _exact_rivals(problem, best, progress)
    contenders = _exact_contenders(problem, exact, rates)
    if _THOMPSON not in exact:
        rng = np.random.default_rng(seed)
        contenders.append(_simulated_thompson(problem, rates, rng, stretch(progress, 0.7, 1, "")))
    return contenders


def default_rates(problem: Problem) -> Floats:
    """Plausible rates around p, rounded to as few places as keep them apart."""
    rates = np.unique(np.clip(problem.rates_at(_DRIFTS), *problem.within))
    places = 1 - math.floor(math.log10(np.diff(rates).min(initial=1) / 2))
    return np.unique(
        np.clip(np.where(rates == problem.p, rates, rates.round(places)), *problem.within)
    )


def _exact_rivals(
    problem: Problem, best: Design | None, progress: Progress
) -> dict[str, Performance]:
    model = problem.model
    best = best or solve_design(problem, _MINIMAX_TOLERANCE, None, stretch(progress, 0.3, 0.5, ""))
    progress(0.5, "finding the best fixed-size test")
    fixed = best_fixed_size(model)
    rivals = {
        "minimax": Performance.of(problem, best.mixture),
        f"test {fixed.trials[0]:,}, then commit": Performance.of(problem, [(fixed, 1.0)]),
    }
    if problem.p in (0, 1):  # it is sure of the answer from the start
        table = StoppingTable([[0, 1]] if model.p == 1 else [])
        rivals[_THOMPSON] = Performance.of(problem, [(table, 1.0)])
    elif problem.horizon <= _EXACT_THOMPSON:
        curve = RateCurve(thompson.final_counts(model.p, problem.horizon), model)
        rivals[_THOMPSON] = Performance(problem, [curve], np.ones(1))
    return rivals


def _exact_contenders(
    problem: Problem, rules: dict[str, Performance], rates: Floats
) -> list[Contender]:
    worst = {name: rule.worst() for name, rule in rules.items()}
    drawn = problem.telling_rates([case.point[0] for case in worst.values()], _CURVE_POINTS)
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
    model, horizon = problem.model, problem.horizon
    tried = np.union1d(rates, default_rates(problem))
    runs = int(np.clip(_SIMULATED_TRIALS / (horizon * len(tried)), _FEWEST_RUNS, _MOST_RUNS))
    regrets, errors = np.zeros((2, len(tried)))
    for i, rate in enumerate(problem.mirror(tried)):
        progress(i / len(tried), "simulating Thompson sampling")
        edge = rate - model.p
        if edge != 0:
            trials, error = thompson.simulated_trials(model.p, horizon, rate, runs, rng)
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
