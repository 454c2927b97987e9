"""The game of one known and one unknown option. Here a success is always the good outcome."""

import copy
import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from asymptotic.core.priors import Prior
from asymptotic.core.types import Floats, Ints
from asymptotic.limit.constant import MinimaxConstant, minimax_constant
from asymptotic.minimax.loop import WorstCase
from asymptotic.one_armed.recursions import bridge
from asymptotic.one_armed.recursions.bayes import bayes_risk, informative
from asymptotic.one_armed.regret_curve import Curve, Pieces, find_peaks
from asymptotic.one_armed.table import StoppingTable

_REMEMBERED_ROWS = 4 * 10**6


@cache
def limit_prior() -> MinimaxConstant:
    return minimax_constant(method="integral")


class OneArmGame:
    """Nature picks a rate among the pieces; the rule may stop at the `looks`, which include 0."""

    def __init__(self, pieces: Pieces, looks: Ints) -> None:
        self.p, self.horizon, self.pieces, self.looks = pieces.p, pieces.horizon, pieces, looks
        self.curves: dict[StoppingTable, Curve] = {}  # those met lately
        self._least, self._most = np.zeros_like(self.looks), self.looks + 1
        self._free = len(self.looks) == self.horizon

    def forcing(self, trials: int, successes: int, go_on: bool) -> "OneArmGame":
        """The same game among the tables that go on, or that stop, at one cell."""
        game = copy.copy(self)
        game._free = False
        if go_on:
            game._most = np.minimum(
                self._most, np.where(self.looks <= trials, successes, self._most)
            )
        else:
            game._least = np.maximum(self._least, np.where(self.looks >= trials, successes + 1, 0))
        return game

    def start(self) -> Prior:
        """The limit's least favourable prior, moved into the allowed rates where it is outside."""
        rates, weights = np.transpose(limit_prior().prior(self.p, self.horizon))
        (low, below), (above, high) = self.pieces.sides[0], self.pieces.sides[-1]
        return Prior(np.clip(rates, [low, above], [below, high])[:, None], weights)

    def curve(self, table: StoppingTable) -> Curve:
        if table not in self.curves:
            while self.curves and len(self.curves) * len(table) > _REMEMBERED_ROWS:
                del self.curves[next(iter(self.curves))]
            self.curves[table] = Curve(table, self.pieces)
        return self.curves[table]

    def respond(self, prior: Prior) -> tuple[Curve, float]:
        if self._free:
            result = bayes_risk(self.p, self.horizon, np.c_[prior.points, prior.weights])
            needed, risk = result.min_successes(), result.risk - result.error
        else:
            rates, weights = informative(self.p, prior.points[:, 0], prior.weights)
            losses = weights * (self.p - rates)
            limits = self.looks, self._least, self._most
            gain, needed = bridge.bayes(self.horizon, rates, losses, *limits)
            if needed[0]:
                risk = self.horizon * np.maximum(-losses, 0).sum()
            else:
                risk = self.horizon * np.maximum(losses, 0).sum() - gain
            risk *= 1 - bridge.rounding(self.horizon)
        return self.curve(StoppingTable.from_needed(self.looks, needed)), float(risk)

    def regret(self, rule: Curve, points: Floats) -> Floats:
        return rule.regret(points[:, 0])

    def peaks(self, rules: Sequence[Curve], weights: Floats, level: float) -> tuple[Floats, Floats]:
        found = find_peaks(rules, weights, level)
        return found.rates[:, None], found.regrets

    def worst(self, rules: Sequence[Curve], weights: Floats, slack: float) -> WorstCase:
        return find_peaks(rules, weights).worst

    def locate(self, points: Floats) -> Floats:
        return np.c_[
            2 * math.sqrt(self.horizon) * np.arcsin(np.sqrt(points)), 9 * (points > self.p)
        ]
