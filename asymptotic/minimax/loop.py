"""The one minimax loop: two best responses around a small linear programme.

The Bayes rule against a prior gives a lower bound on the minimax regret, and the worst case of a
mixture of rules gives an upper bound. The programme only proposes the next prior and mixture from
the rules and points met so far. No bound depends on its accuracy.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from scipy.optimize import linprog
from scipy.spatial import KDTree

from asymptotic.core.errors import ConvergenceError
from asymptotic.core.priors import Prior
from asymptotic.core.text import rounded_down, rounded_up
from asymptotic.core.types import Floats, Progress, silent

Rule = TypeVar("Rule")

_PATIENCE = 150  # rounds in which the gap must shrink by a hundredth
_IDLE_ROUNDS = 25  # after which an unused rule or point leaves the programme
_POINT_ROUNDS = 4  # times that nature may answer within one round
_MARGIN = 0.8  # the share of the tolerance that we aim for; the rest pays for a tidier prior


class WorstCase(NamedTuple):
    """A rule has this regret at this point, and nowhere more than `bound`."""

    regret: float
    point: tuple[float, ...]
    bound: float


class Game(Protocol[Rule]):
    def respond(self, prior: Prior) -> tuple[Rule, float]:
        """A Bayes rule, and a lower bound on the Bayes risk."""

    def regret(self, rule: Rule, points: Floats) -> Floats:
        """The rule's regret at each point."""

    def peaks(self, rules: Sequence[Rule], weights: Floats, level: float) -> tuple[Floats, Floats]:
        """A quick search: points where the mixture does worst, above `level` if it can find any,
        and the regret there."""

    def worst(self, rules: Sequence[Rule], weights: Floats, slack: float) -> WorstCase:
        """The mixture's worst case, with a bound at most about `slack` above it."""

    def locate(self, points: Floats) -> Floats:
        """Coordinates in which points a unit apart are just distinguishable by the trials, and
        points whose average is no allowed point are far apart."""


@dataclass(frozen=True)
class Solution(Generic[Rule]):
    lower: float  # the prior's Bayes risk is at least this
    upper: float  # the mixture's regret is at most this
    prior: Prior
    rules: Sequence[Rule]
    weights: Floats


class Bounded(Protocol):
    @property
    def lower(self) -> float: ...

    @property
    def upper(self) -> float: ...


class GapError(ConvergenceError):
    """The bounds stopped closing before they met the tolerance."""

    def __init__(self, lower: float, upper: float, tol: float) -> None:
        super().__init__(
            f"{_reached(lower, upper)} The gap of {1 - lower / upper:.1e} misses tol = {tol:g}."
        )
        self.lower, self.upper, self.tol = lower, upper, tol

    def __reduce__(self) -> tuple[object, ...]:
        """An exception is unpickled from its message by default, which `__init__` cannot take."""
        return type(self), (self.lower, self.upper, self.tol), vars(self)


def _reached(lower: float, upper: float) -> str:
    if math.isinf(upper):
        return "No bounds were reached."
    return f"The minimax regret is between {rounded_down(lower, 9)} and {rounded_up(upper, 9)}."


@contextmanager
def reporting_bounds(state: Bounded) -> Iterator[None]:
    """Let Ctrl-C carry the bounds reached."""
    try:
        yield
    except KeyboardInterrupt:
        raise KeyboardInterrupt(_reached(state.lower, state.upper)) from None


def solve(
    game: Game[Rule],
    start: Prior,
    tol: float,
    progress: Progress = silent,
    cutoff: float = math.inf,
) -> Solution[Rule]:
    """Close the bounds to upper − lower ≤ tol·upper, or until the lower one passes `cutoff`."""
    loop = _Loop(game, start)
    best_gap, best_round = math.inf, 0
    with reporting_bounds(loop):
        while loop.gap > _MARGIN * tol and loop.lower < cutoff:
            loop.advance(_MARGIN * tol)
            if loop.gap < 0.99 * best_gap:
                best_gap, best_round = loop.gap, loop.rounds
            elif loop.rounds > best_round + _PATIENCE or loop.stuck:
                if loop.gap <= tol:
                    break
                raise GapError(loop.lower, loop.upper, tol)
            done = math.log(max(min(loop.gap, 1), tol)) / math.log(tol)
            progress(done, f"gap {loop.gap:.1e} after {loop.rounds} steps")
        if loop.lower < cutoff:
            loop.tidy(0.99 * tol)
    return Solution(loop.lower, loop.upper, loop.prior, *loop.mixture)


class _Loop(Generic[Rule]):
    """The best bounds so far, with the prior and the mixture that prove them."""

    def __init__(self, game: Game[Rule], start: Prior) -> None:
        self.game, self.rounds = game, 0
        self.lower, self.prior = 0.0, start
        self.upper = math.inf
        self.mixture: tuple[list[Rule], Floats] = [], np.zeros(0)
        self._matrix = _Matrix(game, start.points)
        self._proposal, self._value = start, math.inf  # the programme's prior and its value
        self._reach = 0.3  # how far to go from the best prior towards the proposal
        self._misses = 0  # rules in a row that did nothing against the proposal

    @property
    def gap(self) -> float:
        return 1 - self.lower / self.upper if self.upper > 0 else 0.0

    @property
    def stuck(self) -> bool:
        return self._misses > 8

    def advance(self, tol: float) -> None:
        self.rounds += 1
        self._add_rule()
        for _ in range(_POINT_ROUNDS):
            rules, weights, self._proposal, self._value = self._matrix.solve(self.rounds)
            points, regrets = self.game.peaks(rules, weights, self._value)
            seen = max(float(regrets.max()), self._value)
            self._matrix.add_points(points[regrets > self._value], self.rounds)
            if seen - self._value <= (seen - self.lower) / 3:
                break

        # A proven bound can cost more than a round, so ask only when it would be real news.
        room = seen - self.lower
        if room <= max((self.upper - self.lower) / 3, 0.8 * tol * seen):
            worst = self.game.worst(rules, weights, max(room, tol * seen) / 6)
            if worst.regret > seen:
                self._matrix.add_points(np.array([worst.point]), self.rounds)
            if worst.bound < self.upper:
                self.upper, self.mixture = worst.bound, (rules, weights)

    def _add_rule(self) -> None:
        """The proposal swings wildly, so ask about a prior between it and the best one."""
        query = self._proposal
        if self._misses < 2:
            weights = np.r_[(1 - self._reach) * self.prior.weights, self._reach * query.weights]
            query = Prior(np.vstack([self.prior.points, query.points]), weights)
            query = merge(self.game, query, 0.3 * math.sqrt(min(self.gap, 0.1)), 1e-14)
        rule, risk = self.game.respond(query)
        if risk > self.lower:
            self.lower, self.prior = risk, query
        self._matrix.add_rule(rule, self.rounds)

        ahead = self.game.regret(rule, self._proposal.points) @ self._proposal.weights
        uphill = ahead > self.game.regret(rule, query.points) @ query.weights
        self._reach = min(1.3 * self._reach, 0.9) if uphill else max(0.85 * self._reach, 0.05)
        self._misses = 0 if ahead < self._value * (1 - 1e-11) else self._misses + 1

    def tidy(self, tol: float) -> None:
        """Merge near-duplicate points and drop light ones, as far as the tolerance allows."""
        for radius, lightest in (
            (1, 1e-3),
            (1, 0),
            (0.3, 1e-4),
            (0.1, 1e-5),
            (0.03, 1e-6),
            (0.01, 0),
        ):
            prior = merge(self.game, self.prior, radius, lightest)
            risk = self.game.respond(prior)[1]
            if risk >= self.upper * (1 - tol):
                self.lower, self.prior = risk, prior
                return


def merge(game: Game[Rule], prior: Prior, radius: float, lightest: float) -> Prior:
    """Heaviest first, move each point and those within `radius` of it to their centre of mass."""
    order = np.argsort(-prior.weights, kind="stable")[: np.count_nonzero(prior.weights)]
    points, weights = prior.points[order], prior.weights[order]
    places, leaders = game.locate(points), [-1] * len(points)
    for i, near in enumerate(KDTree(places).query_ball_point(places, radius, p=np.inf)):
        if leaders[i] < 0:
            for j in near:
                leaders[j] = i if leaders[j] < 0 else leaders[j]
    # As a shift from the leader, a rate that all members share stays exactly what it is.
    mass, shift = np.bincount(leaders, weights, len(points)), np.zeros_like(points)
    np.add.at(shift, leaders, (weights / mass[leaders])[:, None] * (points - points[leaders]))
    kept = np.flatnonzero((mass > 0) & (mass >= lightest))
    kept = kept[np.lexsort(points[kept].T[::-1])]
    return Prior((points + shift)[kept], mass[kept] / mass[kept].sum())


class _Matrix(Generic[Rule]):
    """The game between the rules and the points that were of use lately."""

    def __init__(self, game: Game[Rule], points: Floats) -> None:
        self._game, self._points = game, points
        self._rules: list[Rule] = []
        self._regrets: Floats = np.zeros((len(points), 0))
        self._point_used, self._rule_used = np.zeros(len(points)), np.zeros(0)

    def add_rule(self, rule: Rule, now: int) -> None:
        points = self._point_used > now - _IDLE_ROUNDS
        rules = self._rule_used > now - _IDLE_ROUNDS - len(self._rules) // 2
        self._points, self._point_used = self._points[points], self._point_used[points]
        self._rules = [old for old, kept in zip(self._rules, rules, strict=True) if kept] + [rule]
        self._rule_used = np.append(self._rule_used[rules], now)
        column = self._game.regret(rule, self._points)
        self._regrets = np.column_stack([self._regrets[points][:, rules], column])

    def add_points(self, points: Floats, now: int) -> None:
        if len(points):
            rows = np.column_stack([self._game.regret(rule, points) for rule in self._rules])
            self._regrets = np.vstack([self._regrets, rows])
            self._points = np.vstack([self._points, points])
            self._point_used = np.append(self._point_used, np.full(len(points), now))

    def solve(self, now: int) -> tuple[list[Rule], Floats, Prior, float]:
        """The best mixture, nature's best prior, and the mixture's largest regret at the points."""
        points, rules = self._regrets.shape
        # HiGHS works to absolute tolerances, so give it differences from a value of about 1.
        scale = self._regrets.max(axis=0).min() or 1.0
        for method in ("highs-ds", "highs-ipm"):
            result = linprog(
                np.r_[np.zeros(rules), 1],
                A_ub=np.c_[100 * (self._regrets / scale - 1), -np.ones(points)],
                b_ub=np.zeros(points),
                A_eq=np.r_[np.ones(rules), 0][None],
                b_eq=[1],
                bounds=[(0, None)] * rules + [(None, None)],
                method=method,
                options={"presolve": False},
            )
            if result.success:
                break
        else:
            raise ConvergenceError(f"the linear programme failed: {result.message}")
        mix, mass = result.x[:-1], -result.ineqlin.marginals
        mixed, held = np.flatnonzero(mix > 0), np.flatnonzero(mass > 0)
        self._rule_used[mixed], self._point_used[held] = now, now
        weights = mix[mixed] / mix[mixed].sum()
        prior = Prior(self._points[held], mass[held] / mass[held].sum())
        value = float((self._regrets[:, mixed] @ weights).max())
        return [self._rules[i] for i in mixed], weights, prior, value
