"""The sentences that several answers share, so that they say the same thing the same way."""

from __future__ import annotations

import math
from collections.abc import Sequence

import asymptotic
from asymptotic.core.text import counted as counted
from asymptotic.core.text import listed as listed
from asymptotic.core.text import rounded_down, rounded_up


def rate(value: float, p: float) -> str:
    """A rate, with three digits of its distance from p."""
    gap = min(abs(value - p), value or 1)
    places = 3 - math.ceil(math.log10(gap)) if gap else 12
    return f"{value:.{places}f}".rstrip("0").rstrip(".")


def loss(lower_is_better: bool) -> str:
    return "expected extra events" if lower_is_better else "expected successes"


def plausible(within: tuple[float, float]) -> str:
    return "any true rate" + ("" if within == (0, 1) else " from {:g} to {:g}".format(*within))


def payoff(payoffs: tuple[float, float], discounted: bool) -> str:
    if discounted:
        return "in discounted payoff per round"
    return loss(False) if payoffs == (0, 1) else "in expected payoff"


def promise(rates: str, regret: float, unit: str, significant: int = 5) -> str:
    return (
        f"Guarantee: at {rates}, this costs at most {rounded_up(regret, significant)} {unit} "
        "compared with knowing the better option from the start."
    )


def guarantee(problem: asymptotic.Problem, regret: float) -> str:
    return promise(plausible(problem.within), regret, loss(problem.lower_is_better))


def minimax(design: asymptotic.Design | asymptotic.TwoArmDesign) -> str:
    digits = max(7, 1 - round(math.log10(design.tol)))
    if design.upper == 0:
        return "There is nothing to learn: one option is never worse than the other."
    return (
        f"Minimax: the best that any rule can promise is between "
        f"{rounded_down(design.lower, digits)} and {rounded_up(design.upper, digits)}."
    )


def horizon(trials: int) -> str:
    return f"N = {trials:,} counts all trials, including those after giving up."


def conditions(problem: asymptotic.Problem) -> tuple[str, ...]:
    """What a guarantee allows for, beyond the plain problem."""
    lines = []
    if problem.delay:
        lines.append(
            f"Outcomes arrive {counted(problem.delay, 'trial')} late. The table counts the "
            "outcomes known, and the guarantee includes the trials under way."
        )
    if problem.baseline_trials:
        lines.append(
            "The guarantee includes the error of estimating p from "
            f"{counted(problem.baseline_trials, 'trial')}."
        )
    return tuple(lines)


def draw(design: asymptotic.Design | None) -> list[str]:
    """It follows the guarantee of a randomised design."""
    if design is None or design.draw is None:
        return []
    return [
        f"That is an average over the draw: this is table {design.draw.choice + 1} of "
        f"{len(design.mixture)}, from seed {design.draw.seed}. Drawing again until you like "
        "the table voids it."
    ]


def two_arm_guarantee(design: asymptotic.TwoArmDesign) -> str:
    rates = "any true rates" + ("" if design.region.is_square else " of those given")
    return promise(rates, design.guarantee, payoff(design.payoffs, design.horizon is None))


def choice(chances: Sequence[float]) -> str:
    first, second = chances
    return f"Choose the first arm with probability {first:.6g} and the second with {second:.6g}."
