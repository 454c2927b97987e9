"""A stopping table's regret as a function of the rate, and a bound on it over whole intervals.

The expected number of trials on the wrong option, u(θ), is monotone on each side of p, because a
success never brings a stop closer. So the regret |θ − p|·u on an interval is at most the largest
distance times the largest u, which rules out most rates after a few evaluations. What is left is
cut into pieces about two standard errors wide. There a polynomial of degree 19 stands in for the
regret, with an error that the derivative bounds

    |u⁽ᵐ⁾| ≤ (N/2)·min(√(m!)·(N/θ(1 − θ))^(m/2), (2N)^m)

limit to about 1e-15·N, and its maximum is found from the roots of its derivative.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from asymptotic.core.types import Floats, Interval, Ints
from asymptotic.minimax.loop import WorstCase
from asymptotic.one_armed.recursions import bridge
from asymptotic.one_armed.table import StoppingTable

_NODES = 20
_UNIT = chebyshev.chebpts2(_NODES)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_UNIT, _NODES - 1))
_LEBESGUE = 3  # interpolation magnifies rounding by no more than this
_MOST_PEAKS = 6


class Pieces:
    """The allowed rates, as intervals cut at p and then evenly in arcsin √θ."""

    def __init__(self, p: float, horizon: int, intervals: Sequence[Interval]) -> None:
        self.p, self.horizon = p, horizon
        self.sides = [
            side
            for low, high in intervals
            for side in ([(low, p), (p, high)] if low < p < high else [(low, high)])
        ]
        edges = []
        for low, high in self.sides:
            first, last = np.arcsin(np.sqrt([low, high]))
            count = 1 + int((last - first) * math.sqrt(horizon) / 0.9)
            inner = np.sin(np.linspace(first, last, count + 1)[1:-1]) ** 2
            edges.append(np.r_[low, inner, high])
        self.edges = np.concatenate(edges)
        ends = np.cumsum([len(side) for side in edges])
        self.spans = np.c_[np.r_[0, ends[:-1]], ends - 1]  # each side's first and last edge

    def at(self, pieces: Ints, unit: Floats) -> Floats:
        """The rates at `unit` in [−1, 1] across each piece, a row a piece."""
        low, high = self.edges[pieces, None], self.edges[pieces + 1, None]
        return np.clip(low + (high - low) * (unit + 1) / 2, low, high)

    def interpolation_error(self, pieces: Ints) -> Floats:
        low, high, n, m = self.edges[pieces], self.edges[pieces + 1], self.horizon, _NODES
        variance = np.maximum(np.minimum(low * (1 - low), high * (1 - high)), 1e-3 / n)
        quarter = (high - low) / 4

        def derivative(order: int) -> Floats:
            """Of u, times quarter^order. (Where the variance is floored, the second is least.)"""
            by_variance = (
                math.sqrt(math.factorial(order)) * (quarter * np.sqrt(n / variance)) ** order
            )
            return (order < n) * n / 2 * np.minimum(by_variance, (2 * n * quarter) ** order)

        distance = np.maximum(np.abs(low - self.p), np.abs(high - self.p))
        return 4 * (distance * derivative(m) + m * quarter * derivative(m - 1)) / math.factorial(m)


class RateCurve:
    """The regret of a rule that ends at these cells, remembered at the edges and nodes of the
    pieces as they are asked for."""

    def __init__(self, stops: bridge.Stops, pieces: Pieces) -> None:
        self.stops, self.pieces = stops, pieces
        self._edges = np.full(len(pieces.edges), np.nan)
        self._nodes = np.full((len(pieces.edges), _NODES), np.nan)

    @property
    def adapts(self) -> bool:
        return bool(self.stops.trials.any())

    def wrong_trials(self, rates: Floats, good: np.ndarray) -> Floats:
        saved = self.stops.totals(rates, self.pieces.horizon)[1]
        return np.where(good, saved, self.pieces.horizon - saved)

    def regret(self, rates: Floats) -> Floats:
        return np.abs(rates - self.pieces.p) * self.wrong_trials(rates, rates > self.pieces.p)

    def at_edges(self, edges: Ints, good: np.ndarray) -> Floats:
        """The wrong trials. An edge at p belongs to one side only, which `good` names."""
        new = np.isnan(self._edges[edges])
        if new.any():
            self._edges[edges[new]] = self.wrong_trials(self.pieces.edges[edges[new]], good[new])
        return self._edges[edges]

    def at_nodes(self, pieces: Ints) -> Floats:
        new = pieces[np.isnan(self._nodes[pieces, 0])]
        if len(new):
            self._nodes[new] = self.regret(self.pieces.at(new, _UNIT).ravel()).reshape(-1, _NODES)
        return self._nodes[pieces]


class Curve(RateCurve):
    """A table's regret."""

    def __init__(self, table: StoppingTable, pieces: Pieces) -> None:
        early = table.trials < pieces.horizon
        super().__init__(bridge.stops(table.trials[early], table.needed[early]), pieces)
        self.table = table


class Peaks(NamedTuple):
    rates: Floats  # local maxima, highest first
    regrets: Floats
    bound: float

    @property
    def worst(self) -> WorstCase:
        return WorstCase(float(self.regrets[0]), (float(self.rates[0]),), self.bound)


def find_peaks(curves: Sequence[RateCurve], weights: Floats, level: float = math.inf) -> Peaks:
    """Bound a mixture's regret, and find the peaks that rise well above `level` or are highest."""
    pieces = curves[0].pieces
    live, floor, best = _prune(curves, weights, level)
    rates, regrets, bound = [best[1]], [best[0]], floor

    values = np.tensordot(weights, [curve.at_nodes(live) for curve in curves], 1)
    coefficients = values @ _TO_COEFFICIENTS.T
    adapting = sum(w for w, curve in zip(weights, curves, strict=True) if curve.adapts)
    errors = adapting * pieces.interpolation_error(live)
    ceilings = coefficients[:, 0] + np.abs(coefficients[:, 1:]).sum(axis=1)
    for i in np.argsort(-ceilings):
        top = ceilings[i]
        if top > max(floor, _threshold(level, max(regrets))) * (1 + 1e-13):
            slope = chebyshev.chebder(coefficients[i])
            slope = chebyshev.chebtrim(slope, 1e-15 * np.abs(slope).max())
            unit = np.r_[-1, 1, np.clip(chebyshev.chebroots(slope).real, -1, 1)]
            heights = chebyshev.chebval(unit, coefficients[i])
            top, where = heights.max(), heights.argmax()
            at_end = live[i] + where in pieces.spans[:, where] if where < 2 else True
            if at_end or top > max(regrets):
                rates.append(pieces.at(live[i : i + 1], unit[where : where + 1])[0, 0])
                regrets.append(top)
        bound = max(bound, top + errors[i])

    _, distinct = np.unique(rates, return_index=True)
    order = distinct[np.argsort(-np.array(regrets)[distinct])][:_MOST_PEAKS]
    bound *= 1 + _LEBESGUE * bridge.rounding(pieces.horizon)
    return Peaks(np.array(rates)[order], np.array(regrets)[order], float(bound))


def _threshold(level: float, best: float) -> float:
    return min(best, (level + best) / 2)


def _prune(
    curves: Sequence[RateCurve], weights: Floats, level: float
) -> tuple[Ints, float, tuple[float, float]]:
    """The pieces that monotonicity cannot rule out, a bound on all others, and the best edge."""
    pieces = curves[0].pieces
    spans, best = pieces.spans, (-1.0, 0.0)
    while True:
        offsets = pieces.edges[spans] - pieces.p
        good = np.repeat(offsets[:, 1] > 0, 2)
        wrong = weights @ np.array([curve.at_edges(spans.ravel(), good) for curve in curves])
        regrets = np.abs(offsets).ravel() * wrong
        best = max(best, (regrets.max(), pieces.edges[spans.flat[regrets.argmax()]]))
        floor = _threshold(level, best[0])
        spans = spans[np.abs(offsets).max(axis=1) * wrong.reshape(-1, 2).max(axis=1) > floor]
        widths = spans[:, 1] - spans[:, 0]
        if (widths == 1).all():
            return spans[:, 0], floor, best
        cuts = spans[:, :1] + widths[:, None] * np.arange(5) // 4
        spans = np.c_[cuts[:, :-1].ravel(), cuts[:, 1:].ravel()]
        spans = spans[spans[:, 0] < spans[:, 1]]
