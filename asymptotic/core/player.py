"""Playing a rule on payoffs from any interval."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.types import Floats


@runtime_checkable
class Playable(Protocol):
    """A rule that knows only successes and failures."""

    @property
    def start(self) -> Any:
        """The state before the first round."""

    def chances(self, state: Any) -> Floats:
        """The chance of playing each arm in this state."""

    def after(self, state: Any, arm: int, success: bool) -> Any:
        """The state that follows this outcome on this arm."""


class Player:
    """Ask `choose()` for an arm, numbered from 0, and tell `observe()` what it paid.

    Each payoff becomes a success, once, with a chance equal to its place in the interval, and the
    rule sees only that bit. The bits are Bernoulli trials whatever the payoffs' distribution, so
    the rule's guarantee holds, times the interval's width (Schlag's proposition 1).
    """

    def __init__(
        self, rule: Playable, payoffs: tuple[float, float] = (0.0, 1.0), seed: int | None = None
    ) -> None:
        if not isinstance(rule, Playable):
            raise InputError(f"`rule` must be a Strategy or a MemoryRule, not {rule!r:.40}")
        self.rule, self.state = rule, rule.start
        self.payoffs, self.seed = checks.payoffs(payoffs), checks.seed_or_fresh(seed)
        self._rng = np.random.default_rng(self.seed)
        self._arm: int | None = None

    def choose(self) -> int:
        """The arm for this round. Asking again gives the same one."""
        if self._arm is None:
            edges = np.cumsum(self.rule.chances(self.state))
            self._arm = int(np.searchsorted(edges, edges[-1] * self._rng.random(), side="right"))
        return self._arm

    def observe(self, payoff: float) -> bool:
        """Record the chosen arm's payoff, and return the bit that it became."""
        if self._arm is None:
            raise InputError("choose an arm before observing its payoff")
        low, high = self.payoffs
        given = float(payoff) if isinstance(payoff, bool | np.bool_) else payoff
        share = (checks.number("payoff", given, low, high) - low) / (high - low)
        success = self._rng.random() < share
        self.state, self._arm = self.rule.after(self.state, self._arm, success), None
        return success
