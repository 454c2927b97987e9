"""An experiment with its units taken out, as every solver here sees it.

The horizon and the outcome's standard deviation are 1, and higher is better. A period that holds
the fraction f of all trials and sends the share s to the new option costs f·(s·d⁻ + (1 − s)·d⁺) at
the gap d. It adds the information f·s(1 − s), or f·s if the baseline is known, and the score moves
by a normal step with that variance and with the apparent gap times that for its mean.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from asymptotic.core.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class NormalModel:
    fractions: Floats  # of all trials, in each period
    shares: Floats  # that a plan may use, rising
    delay: int
    low: float  # the range of the gap
    high: float
    known_baseline: bool
    baseline_error: float  # the deviation of the apparent gap around the true one

    @property
    def periods(self) -> int:
        return len(self.fractions)

    @property
    def blind(self) -> int:
        """The first periods, which are planned before any outcome is complete."""
        return self.delay + 1

    @cached_property
    def rates(self) -> Floats:
        """The distinct rates at which shares inform, rising. Shares of one rate are of one kind."""
        return np.unique(self._rate_of_each_share)

    @cached_property
    def kinds(self) -> Ints:
        """The place of each share's rate in `rates`."""
        return np.searchsorted(self.rates, self._rate_of_each_share)

    @property
    def _rate_of_each_share(self) -> Floats:
        rates = self.shares if self.known_baseline else self.shares * (1 - self.shares)
        return rates.round(12)  # 0.3 and 0.7 are of one kind, whatever rounding says

    @property
    def score_deviation(self) -> float:
        """That of the score at the end, if every period informs as much as it can."""
        return math.sqrt(self.rates[-1])

    @property
    def step_deviation(self) -> float:
        """That of one such period of average size."""
        return self.score_deviation / math.sqrt(self.periods)

    @property
    def first_deviation(self) -> float:
        """That of the first period, which is the spread of the score at the first decision."""
        return self.score_deviation * math.sqrt(self.fractions[0])

    @property
    def starts_small(self) -> bool:
        """Whether the first period has under a quarter of the average one's trials."""
        return bool(self.fractions[0] * self.periods < 1 / 4)

    def with_shares(self, shares: Floats) -> "NormalModel":
        return replace(self, shares=shares)

    def regret(self, gaps: Floats, time_on_new: Floats) -> Floats:
        return np.where(gaps > 0, gaps * (1 - time_on_new), -gaps * time_on_new)
