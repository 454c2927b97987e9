"""The game of two unknown arms."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asymptotic.core.priors import Prior
from asymptotic.core.types import Floats, Progress
from asymptotic.minimax import bernstein
from asymptotic.minimax.loop import WorstCase
from asymptotic.two_armed import passes
from asymptotic.two_armed.bayes import regrets
from asymptotic.two_armed.region import Region
from asymptotic.two_armed.regret_surface import Surface
from asymptotic.two_armed.states import States

_UNREACHED = 1e-200  # as a number of ways


class Response(NamedTuple):
    """The Bayes rule against a prior. Its choices are too many to keep, and quick to find again."""

    prior: Prior
    surface: Surface


class TwoArmGame:
    """Round n counts weights[n] times, and the `tail` after them is given up as lost.

    On a symmetric region the game is folded: a point with p₁ ≥ p₂ stands for itself and its mirror
    image, and a rule is a coin toss between itself and its own.
    """

    def __init__(self, region: Region, weights: Floats, tail: float) -> None:
        self.region, self.weights, self.tail = region, weights, tail
        self.states, self.folded = States(len(weights)), region.symmetric
        self._total = math.fsum(weights)
        self._scale = math.sqrt(2 * self._total / weights[0])  # standard errors in a radian
        self._leanings = np.empty(self.states.size, np.int8)
        self._bases: tuple[bytes, Floats] = b"", np.zeros(0)  # at the points last asked about

    def start(self) -> Prior:
        """Rates two standard errors apart all along the diagonal, moved into each box, and with
        less weight the corners at which one arm leads most."""
        low, high = self.region.ends[..., 0], self.region.ends[..., 1]
        count = max(round(self._scale), 3) if len(low) < 10 else 1
        middles = (np.arange(count) + 0.5) / count * np.pi / 2
        ridge = np.sin(np.clip(middles[:, None] + np.array([1, -1]) / self._scale, 0, np.pi / 2))
        aims, weights = np.r_[ridge**2, [[1, 0]]], np.r_[np.sin(2 * middles) ** 2, 0.01]
        points = np.clip(np.r_[aims, aims[:, ::-1]][:, None], low, high).reshape(-1, 2)
        weights = np.repeat(np.tile(weights, 2), len(low))
        lead = points[:, 0] - points[:, 1]
        kept = lead > 0 if self.folded else lead != 0
        return Prior(points[kept], weights[kept] / weights[kept].sum())

    def unfold(self, prior: Prior) -> Prior:
        if not self.folded:
            return prior
        return Prior(np.r_[prior.points, prior.points[:, ::-1]], np.tile(prior.weights / 2, 2))

    def _induct(self, prior: Prior) -> float:
        points, weights = self.unfold(prior)
        losses = regrets(points, weights, self.states.rounds)
        risk = passes.backward(self.weights, losses, self._leanings)
        return risk * (1 - passes.rounding(self.states.rounds, len(weights)))

    def surface(self, leanings: np.ndarray, tally: passes.Tally | None = None) -> Surface:
        second = passes.forward(self.weights, lambda n1: self.states.layer(leanings, n1), tally)
        if self.folded:
            second = (second + self._total - second.T) / 2
        return Surface(second, self._total, self.tail)

    def respond(self, prior: Prior) -> tuple[Response, float]:
        risk = self._induct(prior)
        return Response(prior, self.surface(self._leanings)), risk

    def regret(self, rule: Response, points: Floats) -> Floats:
        if self._bases[0] != points.tobytes():
            self._bases = points.tobytes(), bernstein.basis(points.T, self.states.rounds)
        return rule.surface.from_bases(points[:, 0] - points[:, 1], *self._bases[1])

    def mixed(self, rules: Sequence[Response], weights: Floats) -> Surface:
        second = np.tensordot(weights, [rule.surface.second for rule in rules], 1)
        return Surface(second, self._total, self.tail)

    def peaks(
        self, rules: Sequence[Response], weights: Floats, level: float
    ) -> tuple[Floats, Floats]:
        points, heights = self.mixed(rules, weights).peaks(self.region, self.folded, level)
        return self._fold(points), heights

    def worst(self, rules: Sequence[Response], weights: Floats, slack: float) -> WorstCase:
        found = self.mixed(rules, weights).worst(self.region, slack, self.folded)
        return found._replace(point=tuple(self._fold(np.array([found.point]))[0]))

    def _fold(self, points: Floats) -> Floats:
        return -np.sort(-points) if self.folded else points

    def locate(self, points: Floats) -> Floats:
        angles = np.arcsin(np.sqrt(points)) * self._scale
        return np.c_[angles, 9 * self.region.box_of(points), 9 * (points[:, 0] > points[:, 1])]

    def combine(self, rules: Sequence[Response], weights: Floats, progress: Progress) -> Floats:
        """The leanings of one strategy that does as the mixture does at all rates. At a state each
        rule has a say in proportion to its weight times its number of ways to get there."""
        self._induct(rules[int(weights.argmax())].prior)  # to be followed where no rule ever comes
        ways, leanings = np.full(self.states.size, _UNREACHED), _UNREACHED * self._leanings
        for i, (rule, weight) in enumerate(zip(rules, weights, strict=True)):
            progress(i / len(rules), "combining the rules into one strategy")
            self._induct(rule.prior)
            self.surface(self._leanings, passes.Tally(float(weight), ways, leanings))
        if self.folded:
            self.states.add_swapped(ways, 1)
            self.states.add_swapped(leanings, -1)
        leanings /= ways
        return np.clip(leanings, -1, 1, out=leanings)
