"""The bounds of a design whose problem, table or mixture has been replaced."""

import math
from typing import Any

import numpy as np

from asymptotic.core.errors import InputError
from asymptotic.core.types import silent
from asymptotic.minimax.loop import WorstCase
from asymptotic.one_armed.design import solve_design
from asymptotic.one_armed.performance import Performance
from asymptotic.one_armed.problem import Problem
from asymptotic.one_armed.result import Design
from asymptotic.one_armed.table import Mixture


def own_figures(design: Design, changed: set[str]) -> dict[str, Any]:
    """The lower bounds belong to the problem, so only a new one has to be solved. Its own mixture
    takes the place of the old one's, unless that is being followed."""
    plain = _worst(design.problem, [(design.table, 1.0)], "table")
    best = design
    if "problem" in changed:
        best = solve_design(design.problem, design.tol, None, silent)
    mixture, upper = best.mixture, best.upper
    if design.draw or "mixture" in changed:
        mixture, upper = design.mixture, _worst(design.problem, design.mixture, "mixture").bound
    return {
        "lower": best.lower,
        "upper": upper,
        "mixture": mixture,
        "prior": best.prior,
        "table_regret": plain.bound,
        "table_lower": best.table_lower,
        "worst_rate": plain.point[0],
    }


def _worst(problem: Problem, mixture: Mixture, name: str) -> WorstCase:
    """Refuses a rule that the problem does not allow."""
    weights = [weight for _, weight in mixture]
    if not math.isclose(sum(weights), 1) or min(weights) < 0:
        raise InputError(f"the weights of `{name}` must be chances that add up to 1")
    for table, _ in mixture:
        if table.lower_is_better != problem.lower_is_better:
            raise InputError(f"`{name}` and `problem` disagree on whether lower is better")
        in_time = table.trials[table.trials < problem.horizon - problem.delay]
        if len(stray := np.setdiff1d(in_time, problem.look_times)):
            raise InputError(f"`{name}` looks after {stray[0]:,} trials, and `problem` does not")
    performance = Performance.of(problem, mixture)
    if problem.type_1_error and (error := performance.type_1_error()) > problem.type_1_error:
        raise InputError(
            f"`{name}` has a type I error of {error:.3g}, above the limit of "
            f"{problem.type_1_error:g} in `problem`"
        )
    return performance.worst()
