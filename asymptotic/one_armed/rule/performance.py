"""How a rule, or a mixture of rules, does in a problem, in the user's units."""

import math
from collections.abc import Sequence

import numpy as np

from asymptotic.core.errors import InputError
from asymptotic.core.types import Floats
from asymptotic.minimax.loop import WorstCase
from asymptotic.one_armed.rule.model import Model
from asymptotic.one_armed.rule.peaks import find_peaks
from asymptotic.one_armed.rule.problem import Problem
from asymptotic.one_armed.rule.regret_curve import Curve, RateCurve
from asymptotic.one_armed.rule.table import Mixture


class Performance:
    """How a rule, or a mixture of rules, does in a problem. Rates are in the user's units."""

    def __init__(self, problem: Problem, curves: Sequence[RateCurve], weights: Floats) -> None:
        self._problem, self._curves, self._weights = problem, curves, weights

    @classmethod
    def of(cls, problem: Problem, mixture: Mixture, model: Model | None = None) -> "Performance":
        """Of tables, in the problem's own model or in one of its `model_if`."""
        curves = [Curve(table, model or problem.model) for table, _ in mixture]
        return cls(problem, curves, np.array([weight for _, weight in mixture]))

    def usage(self, rates: Floats) -> tuple[Floats, Floats]:
        """The chance of giving up, and the expected trials on the new option."""
        good_rates, horizon = self._problem.mirror(rates), self._curves[0].model.horizon
        totals = [curve.model.totals(curve.stops, good_rates) for curve in self._curves]
        chance, saved = np.tensordot(self._weights, totals, 1)
        return np.minimum(chance, 1), np.maximum(horizon - saved, 0)

    def type_1_error(self) -> float:
        """The chance of never giving up on an option that is only as good as the known one."""
        return float(self._weights @ [curve.type_1_error for curve in self._curves])

    def regret(self, rates: Floats) -> Floats:
        good_rates = self._problem.mirror(rates)
        return self._weights @ np.array([curve.regret(good_rates) for curve in self._curves])

    def worst(self) -> WorstCase:
        found = find_peaks(self._curves, self._weights)
        error = self._problem.mirror_error(found.bound, self._curves[0].model.horizon)
        return found._replace(
            rates=self._problem.to_user(found.rates), bound=found.bound + error
        ).worst


def checked_worst(problem: Problem, mixture: Mixture, name: str) -> WorstCase:
    """The worst case. It refuses a rule that the problem does not allow."""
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
