"""What the recursions from look to look take in: the stakes of a prior, and limits on a rule."""

from typing import NamedTuple

import numpy as np

from asymptotic.core.types import Floats, Ints
from asymptotic.one_armed.recursions.stops import LOG_ZERO

# One rate: the sign and log size of its stake, the logs of the rate and of 1 − rate, and whether
# the stake is won once (1) or on each trial that a stop saves (0).
TERM = np.dtype(
    [(name, float) for name in ("sign", "log_size", "log_success", "log_failure", "once")]
)


class Stakes(NamedTuple):
    """Stopping wins `losses[i]` for each trial that it saves, if the true rate is `rates[i]`. That
    is the prior's weight times p − rate. It also wins `prices[i]` once, for not adopting."""

    rates: Floats
    losses: Floats
    prices: Floats

    def terms(self) -> np.ndarray:
        """As `TERM`s, with those that are won once at the end."""
        sizes, rates = np.r_[self.losses, self.prices], np.tile(self.rates, 2)
        once = np.repeat([0, 1], len(self.rates))[sizes != 0]
        sizes, rates = sizes[sizes != 0], rates[sizes != 0]
        terms = np.empty(len(sizes), TERM)
        terms["sign"], terms["log_size"], terms["once"] = np.sign(sizes), np.log(abs(sizes)), once
        terms["log_success"] = np.log(rates, out=np.full_like(rates, LOG_ZERO), where=rates > 0)
        terms["log_failure"] = np.log1p(-rates, out=np.full_like(rates, LOG_ZERO), where=rates < 1)
        return terms


class Limits(NamedTuple):
    """The least and the most successes that a rule may ask for at each look."""

    least: Ints
    most: Ints

    @classmethod
    def none(cls, looks: Ints) -> "Limits":
        return cls(np.zeros_like(looks), looks + 1)

    def last_is_free(self, looks: Ints) -> bool:
        """Whether every cell may stop at the last look, so that a price can wait until then."""
        return bool(self.most[-1] > looks[-1])
