"""The game of one known and one unknown option. Here a success is always the good outcome."""

import copy
import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from asymptotic.core.priors import Prior
from asymptotic.core.types import Floats, Progress
from asymptotic.limit.constant import MinimaxConstant, minimax_constant
from asymptotic.minimax import loop
from asymptotic.minimax.loop import WorstCase
from asymptotic.one_armed.rule.model import Model
from asymptotic.one_armed.rule.peaks import find_peaks
from asymptotic.one_armed.rule.regret_curve import Curve
from asymptotic.one_armed.rule.table import StoppingTable
from asymptotic.one_armed.rule.table_runs import Runs
from asymptotic.one_armed.solve.families import Family, all_tables, going_on_at, stopping_at

_REMEMBERED_ROWS = 4 * 10**6  # of the tables whose curves are kept; trades memory for time
_TRACE = 0.2  # of the tolerance; the lower bound loses this much to a prior's trace
_SIDES_APART = 9  # further than the loop merges points, so it never averages rates across p


@cache
def limit_prior() -> MinimaxConstant:
    return minimax_constant(method="integral")


class OneArmGame:
    """Nature picks one of the model's rates, and the player a table of the family."""

    def __init__(self, model: Model, family: Family | None = None) -> None:
        self.model = model
        self.family = family or all_tables(model)
        self.curves: dict[bytes, Curve] = {}  # those met lately, by a digest of their tables

    def going_on_at(self, trials: int, successes: int) -> "OneArmGame":
        """The same game among the tables that go on at one cell."""
        return self._among(going_on_at(self.model, self.family, trials, successes))

    def stopping_at(self, trials: int, successes: int) -> "OneArmGame":
        """The same game among the tables that stop at one cell."""
        return self._among(stopping_at(self.model, self.family, trials, successes))

    def _among(self, family: Family) -> "OneArmGame":
        game = copy.copy(self)  # it shares the curves, as a table's regret is the same in both
        game.family = family
        return game

    def solve(self, tol: float, progress: Progress) -> loop.Solution[Curve]:
        start = self._start_at_ends(tol) or self.start()
        return loop.solve(self, start, tol, progress, unit=1.0)

    def solve_branch(self, start: Prior, tol: float, cutoff: float) -> loop.Solution[Curve]:
        """For a lower bound and for tables to try. A bound beyond the cutoff is high enough."""
        return loop.solve(self, start, tol, cutoff=cutoff)

    def lower_bound(self, found: loop.Solution[Curve]) -> float:
        """What the loop's solution proves for every rule that the player may use."""
        return found.lower

    def points(self, rates: Floats) -> Floats:
        """Nature's points at these rates."""
        return rates[:, None]

    def admissible(self, curve: Curve) -> Curve:
        """That table, or the nearest one that the player may use."""
        return curve

    def curtailed(self, curve: Curve) -> Curve:
        """That table, or one that the player may use because it gives up sooner."""
        return curve

    def start(self) -> Prior:
        """The limit's least favourable prior, moved into the allowed rates where it is outside."""
        rates, weights = np.transpose(limit_prior().prior(self.model.p, self.model.horizon))
        (low, below), (above, high) = self.model.sides[0], self.model.sides[-1]
        return Prior(self.points(np.clip(rates, [low, above], [below, high])), weights)

    def _start_at_ends(self, tol: float) -> Prior | None:
        """If the first look comes so late that it costs more than all the learning, nature plays
        the ends of the range. A trace of the usual prior keeps the Bayes rule careful between."""
        model = self.model
        starting, not_starting = model.cost_of_starting, model.cost_of_not_starting
        learning = limit_prior().constant * math.sqrt(model.horizon * model.p * (1 - model.p))
        if starting * not_starting <= learning * (starting + not_starting):
            return None
        usual, trace = self.start(), _TRACE * tol
        ends = self.points(np.array([model.sides[0][0], model.sides[-1][1]]))
        weights = np.array([not_starting, starting * (1 + trace)])  # so that it just starts
        return Prior(
            np.vstack([ends, usual.points]),
            np.r_[(1 - trace) * weights / weights.sum(), trace * usual.weights],
        )

    def curve(self, table: StoppingTable) -> Curve:
        runs = Runs.of(table)
        key = runs.digest()
        if key not in self.curves:
            while self.curves and len(self.curves) * len(table) > _REMEMBERED_ROWS:
                del self.curves[next(iter(self.curves))]
            self.curves[key] = Curve(table, self.model, runs)
        return self.curves[key]

    def respond(self, prior: Prior) -> tuple[Curve, float]:
        needed, risk = self.family.respond(self.model, prior)
        return self.curve(StoppingTable.from_needed(self.model.looks, needed)), risk

    def regret(self, rule: Curve, points: Floats) -> Floats:
        return rule.regret(points[:, 0])

    def peaks(self, rules: Sequence[Curve], weights: Floats, level: float) -> tuple[Floats, Floats]:
        found = find_peaks(rules, weights, level)
        return found.rates[:, None], found.regrets

    def worst(self, rules: Sequence[Curve], weights: Floats, slack: float) -> WorstCase:
        return find_peaks(rules, weights).worst

    def locate(self, points: Floats) -> Floats:
        standard_errors = 2 * math.sqrt(self.model.horizon) * np.arcsin(np.sqrt(points[:, 0]))
        side = np.where(points[:, 0] > self.model.p, _SIDES_APART, 0)
        return np.column_stack([standard_errors, side])
