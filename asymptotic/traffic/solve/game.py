"""The game between tables and gaps, on a coarse grid.

It only searches. Policy iteration finds a good table and not surely the best, so the loop's two
figures are not bounds here; `performance` and `lower_bound` supply those.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asymptotic.core.priors import Prior
from asymptotic.core.types import Floats, Ints
from asymptotic.minimax.loop import WorstCase
from asymptotic.traffic.rule.apparent_gaps import ApparentGaps
from asymptotic.traffic.rule.model import NormalModel
from asymptotic.traffic.rule.passes import Cells, Choices, Walk
from asymptotic.traffic.solve.improvement import improved
from asymptotic.traffic.solve.lower_bound import hardest_pair

_APPARENT_SPACING, _GAP_SPACING = 0.25, 0.03  # in asinh
# Where an end of the range sets the worst case, tables tie. So much of the regret at moderate gaps
# is added everywhere, which breaks the tie towards tables that are good there too.
_TIE_BREAK = 0.02
_SMALLEST_PAYOFF = 1e-4  # of the largest; smaller ones would cost a pass and change nothing
_WARM_UP = 3  # more sweeps in the first round, which starts from a poor table


class Candidate(NamedTuple):
    choices: Choices
    regrets: Floats  # at the game's gaps
    penalty: float  # for breaking ties


class TableGame:
    """The tables' score rises at the apparent gap less the `handicap`. Each response
    is so many `sweeps` of policy iteration from the one before.
    """

    def __init__(
        self,
        model: NormalModel,
        cells: Cells,
        handicap: float,
        start: Choices,
        sweeps: int,
        keep_opening: bool,
    ) -> None:
        self.model, self._latest, self._keep_opening = model, start, keep_opening
        least_information = model.fractions[0] * model.rates[model.rates > 0][0]
        edge = cells.spacing * cells.half
        certain = (edge + 5 * least_information**0.5) / least_information
        self._apparent = apparent = ApparentGaps(model, _APPARENT_SPACING, certain)
        self._walks = [Walk(model, cells, gap - handicap) for gap in apparent.values]
        self.gaps = apparent.at(apparent.places_between(model.low, model.high, _GAP_SPACING))
        self._smooth = apparent.smooth_weights(self.gaps)
        self._payoffs = self.gaps[:, None] * apparent.positive_weights(self.gaps)
        self._sweeps, self._later_sweeps = sweeps + _WARM_UP, sweeps

        left, right = hardest_pair(model).points[:, 0]
        moderate = np.clip([3 * left, left, right, 3 * right], model.low, model.high)
        self._moderate = self._nearest(moderate)
        moderate_gaps = np.clip(apparent.values, 2 * left, 2 * right)
        self._traces = np.exp(np.outer(moderate_gaps - handicap, cells.centres))

    def _nearest(self, gaps: Floats) -> Ints:
        return np.abs(self.gaps - gaps[:, None]).argmin(axis=1)

    def respond(self, prior: Prior) -> tuple[Candidate, float]:
        payoffs = prior.weights @ self._payoffs[self._nearest(prior.points[:, 0])]
        payoffs += _TIE_BREAK * self._payoffs[self._moderate].mean(axis=0)
        held = np.flatnonzero(
            np.abs(payoffs) > _SMALLEST_PAYOFF * _TIE_BREAK * np.abs(payoffs).max()
        )
        walks = [self._walks[i] for i in held]
        for _ in range(self._sweeps):
            self._latest = improved(
                self._latest, walks, payoffs[held], self._traces[held], self._keep_opening
            )
        self._sweeps = self._later_sweeps
        rule = self.candidate(self._latest)
        return rule, float(self.regret(rule, prior.points) @ prior.weights)

    def candidate(self, choices: Choices) -> Candidate:
        model = self.model
        times = [model.fractions @ walk.chances(choices) @ model.shares for walk in self._walks]
        regrets = model.regret(self.gaps, self._smooth @ times)
        return Candidate(choices, regrets, _TIE_BREAK * float(regrets[self._moderate].mean()))

    def regret(self, rule: Candidate, points: Floats) -> Floats:
        return np.interp(points[:, 0], self.gaps, rule.regrets) + rule.penalty

    def peaks(
        self, rules: Sequence[Candidate], weights: Floats, level: float
    ) -> tuple[Floats, Floats]:
        regrets = weights @ np.array([rule.regrets + rule.penalty for rule in rules])
        padded = np.pad(regrets, 1)
        is_peak = (regrets >= padded[:-2]) & (regrets >= padded[2:])
        return self.gaps[is_peak, None], regrets[is_peak]

    def worst(self, rules: Sequence[Candidate], weights: Floats, slack: float) -> WorstCase:
        gaps, regrets = self.peaks(rules, weights, 0)
        highest = float(regrets.max())
        return WorstCase(highest, tuple(gaps[regrets.argmax()]), highest)

    def locate(self, points: Floats) -> Floats:
        """The second coordinate keeps gaps of opposite signs apart."""
        return np.c_[3 * self._apparent.place(points), 10 * np.sign(points)]
