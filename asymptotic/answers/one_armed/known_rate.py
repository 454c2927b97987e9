"""What an error in p means for a design."""

from __future__ import annotations

import math

import asymptotic
from asymptotic.core.text import rounded_up
from asymptotic.one_armed.evaluate.evaluation import Scenario, scenario

# The drifting baseline's constant, rounded up. It only decides whether to suggest `split`, and
# solving for it would take longer than most designs.
DRIFTING_CONSTANT = 0.71
_LEAST_NPQ = 20  # with fewer, the limit says too little about a plan


def if_p_is_off(design: asymptotic.Design) -> Scenario | None:
    """The worst case if p is off by the standard error of N trials, in the costlier direction."""
    problem = design.problem
    p = problem.p
    if problem.baseline_trials or design.upper == 0 or p in (0, 1):
        return None
    shift = float(f"{min(math.sqrt(p * (1 - p) / problem.horizon), p / 2, (1 - p) / 2):.1g}")
    others = (round(p + error, 14) for error in (-shift, shift))
    cases = [scenario(problem, design.followed, other, problem.horizon) for other in others]
    return max(cases, key=lambda case: case.worst_regret)


def cost_of_error(case: Scenario) -> str:
    return (
        f"If p is really {case.p:.12g}, it can cost {rounded_up(case.worst_regret, 3)}; "
        "see `baseline_trials`."
    )


def split_estimate(problem: asymptotic.Problem) -> float:
    """About what a plan that measures both options would promise, erring on the high side: the
    drifting limit, and an even split at the largest gap until the first outcomes are known."""
    variance = problem.p * (1 - problem.p) * problem.horizon
    if variance < _LEAST_NPQ or len(problem.look_times) < 2:
        return math.inf
    blind = int(problem.look_times[1]) + problem.delay
    gap = max(abs(end - problem.p) for end in problem.within)
    return DRIFTING_CONSTANT * math.sqrt(variance) + gap * blind / 2


def advice(design: asymptotic.Design) -> list[str]:
    if design.problem.type_1_error is not None:  # a plan keeps no such limit
        return []
    estimate = split_estimate(design.problem)
    if design.problem.baseline_trials is None or estimate >= design.guarantee:
        return []
    return [
        f"Measuring both options should promise less, about {rounded_up(estimate, 2)} or below by "
        "the limit for large N: see `split`."
    ]
