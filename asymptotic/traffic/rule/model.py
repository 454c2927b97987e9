"""An experiment with its units taken out, as every solver here sees it.

The horizon and the outcome's standard deviation are 1, and higher is better. A period that holds
the fraction f of all trials and sends the share s to the new option costs f·(s·d⁻ + (1 − s)·d⁺) at
the gap d. It adds the information f·s(1 − s), or f·s if the baseline is known, and the score moves
by a normal step with that variance and with the apparent gap times that for its mean.

A test that has already run starts with `past` periods that cost nothing. They have the most
informing share, and whatever fractions then give the information that the real ones gave.
"""

import math
from dataclasses import dataclass, field, replace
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
    past: int = 0

    @property
    def options(self) -> int:
        return 2

    @property
    def periods(self) -> int:
        return len(self.fractions)

    @property
    def blind(self) -> int:
        """The first periods, which are planned before any outcome is complete."""
        return min(self.delay + 1, self.periods)

    @cached_property
    def costs(self) -> Floats:
        """The fractions that can still be lost."""
        return self.fractions * (np.arange(self.periods) >= self.past)

    @property
    def remaining(self) -> float:
        return float(self.costs.sum())

    @property
    def most_informing(self) -> float:
        return float(self.shares[self.kinds.argmax()])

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
        return math.sqrt(self.rates[-1] * self.fractions.sum())

    @property
    def step_deviation(self) -> float:
        """That of one such period of average size."""
        return math.sqrt(self.rates[-1] * self.fractions[self.past :].mean())

    @property
    def first_deviation(self) -> float:
        """That of the first period, which is the spread of the score at the first decision."""
        return math.sqrt(self.rates[-1] * self.fractions[0])

    @property
    def starts_small(self) -> bool:
        """Whether the first period has under a quarter of the average one's trials."""
        return self.first_deviation < self.step_deviation / 2

    @property
    def is_uneven(self) -> bool:
        """Whether some period has over four times the trials of another."""
        left = self.fractions[self.past :]
        return self.starts_small or bool(left.max() > 4 * left.min())

    @property
    def is_symmetric(self) -> bool:
        """Whether the two options could change places."""
        mirrored = np.allclose(self.shares, 1 - self.shares[::-1]) and 0.5 in self.shares
        return mirrored and not self.known_baseline and math.isclose(self.low, -self.high)

    def with_shares(self, shares: Floats) -> "NormalModel":
        return replace(self, shares=np.union1d(shares, [self.most_informing] * bool(self.past)))

    def after(self, information: Floats) -> "NormalModel":
        """The same, after periods that gave this information. The complete ones are merged."""
        information = np.trim_zeros(information, "f")
        complete = max(len(information) - self.delay, 0)
        merged = np.r_[[information[:complete].sum()] * bool(complete), information[complete:]]
        fractions = np.r_[merged / self.rates[-1], self.fractions]
        return replace(self, fractions=fractions, past=len(merged))

    def regret(self, gaps: Floats, time_on_new: Floats) -> Floats:
        return np.where(gaps > 0, gaps * (self.remaining - time_on_new), -gaps * time_on_new)


@dataclass(frozen=True, eq=False)
class ManyModel(NormalModel):
    """With three or more options, whose gaps against the old one all lie in the range.

    Any shares above the `floors` are allowed. The past periods keep their real sizes and shares.
    """

    floors: Floats = field(kw_only=True)
    past_shares: Floats = field(kw_only=True)

    @property
    def options(self) -> int:
        return len(self.floors)

    @property
    def hardest_gap(self) -> float:
        """Roughly the lead of one option over the others that costs most: a first guess."""
        return 2.65 * self.options**0.43

    @property
    def starts_small(self) -> bool:
        return not self.past and super().starts_small

    @property
    def is_symmetric(self) -> bool:
        """Whether there is no reason to treat the old option differently from the others."""
        is_even = math.isclose(self.low, -self.high) or min(-self.low, self.high) > self.hardest_gap
        is_even = is_even and bool(np.ptp(self.floors) < 1e-9) and not self.past
        return is_even and self.blind_cost < 0.3 * self.options**0.8

    @property
    def blind_cost(self) -> float:
        """The most that an even split can lose before any outcome is in."""
        return float(self.costs[: self.blind].sum() * self.shortfalls_at_the_ends.mean(1).max())

    @property
    def shortfalls_at_the_ends(self) -> Floats:
        """By option, how far it is behind the best: where all new options are as bad as they may
        be, and where the last is instead as good as it may be."""
        gaps = np.tile(np.r_[0, np.full(self.options - 1, self.low)], (2, 1))
        gaps[1, -1] = self.high
        return gaps.max(axis=1, keepdims=True) - gaps

    @property
    def shares_for_all_new(self) -> Floats:
        """Rising: the least and the most allowed, the even one, and half-percents for each."""
        count = self.options - 1
        shares = count * np.r_[np.arange(201) / 200, 1 / self.options]
        return np.unique(shares.clip(self.floors[1:].sum(), 1 - self.floors[0]).round(14))

    def spread_evenly(self, on_new: Floats) -> Floats:
        """A row of shares for each share on all the new options together."""
        return np.c_[
            1 - on_new, np.outer(on_new, np.full(self.options - 1, 1 / (self.options - 1)))
        ]
