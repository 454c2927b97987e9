"""A design's boundary at counts of trials that it did not plan for."""

import math

import numpy as np

from asymptotic.core.types import Floats, Ints
from asymptotic.one_armed.rule.table import StoppingTable

_NEAR = 0.05  # a look within this share of a planned count stands for that look
# The fraction above which a threshold rounds up. A stop is final, so rounding leans towards going
# on while a later look could put that right.
_ROUND_UP_EARLY, _ROUND_UP_AT_LAST_LOOK = 0.7, 0.5
_BENEFIT_OF_DOUBT = (
    2  # standard deviations; more spends trials, fewer stops options that would pass
)


class Boundary:
    """The good outcomes that a table for the `planned` looks asks for at any count of trials.

    `rate` is the known rate of good outcomes. If the design `closes`, its last look is sure to be
    taken, and no earlier count stands for it.

    A row that stops whatever the outcomes is a deadline rather than a point on the boundary. It
    holds from the first count that stands for its look.
    """

    def __init__(self, table: StoppingTable, planned: Ints, rate: float, closes: bool) -> None:
        needed = table.needed_by(planned)
        deadlines = planned[needed > planned]
        self._deadline = _first_standing_for(deadlines[0], planned) if len(deadlines) else math.inf
        ordinary = planned < self._deadline
        self._planned, self._needed = (
            planned[ordinary].astype(float),
            needed[ordinary].astype(float),
        )
        self._rate, self._closes = rate, closes and not len(deadlines)
        self._can_stop = np.flatnonzero(self._needed)

    def at(self, trials: Ints) -> Ints:
        """It never falls as the trials rise."""
        needed = self._rounded(trials) if len(self._can_stop) else np.zeros_like(trials)
        return np.where(trials >= self._deadline, trials + 1, np.clip(needed, 0, trials + 1))

    def _rounded(self, trials: Ints) -> Ints:
        last = int(self._planned[-1])
        decisive = last if self._closes else _first_standing_for(last, self._planned)
        round_up_above = np.where(trials < decisive, _ROUND_UP_EARLY, _ROUND_UP_AT_LAST_LOOK)
        return np.ceil(self._line(trials) - round_up_above).astype(np.int64)

    def _line(self, trials: Ints) -> Floats:
        """Straight between the planned looks, and rising at the known rate after the last.

        Well before the first that can stop it is steeper by a standard error, and so more lenient
        the further back it goes: a handful of trials should not settle what was planned for many.
        """
        planned, needed, rate = self._planned, self._needed, self._rate
        line = np.interp(trials, planned, needed) + rate * np.maximum(trials - planned[-1], 0)
        if self._closes:
            line = self._sagging_before_last_look(trials, line)

        first_look, first_needed = planned[self._can_stop[0]], needed[self._can_stop[0]]
        standard_error = math.sqrt(rate * (1 - rate) / first_look)
        slope = max(rate, first_needed / first_look)
        steeper = min(standard_error, 1 - slope) * np.maximum((1 - _NEAR) * first_look - trials, 0)
        lead_in = first_needed - slope * (first_look - trials) - steeper
        return np.where(trials < first_look, np.minimum(line, lead_in), line)

    def _sagging_before_last_look(self, trials: Ints, line: Floats) -> Floats:
        """An option that may yet pass the last look is left to it. The line is lowered by the
        spread of a path that is tied to it at both ends."""
        start, end = self._planned[-2:]
        span = np.maximum((trials - start) * (end - trials), 0) / (end - start)
        doubt = _BENEFIT_OF_DOUBT * np.sqrt(span * self._rate * (1 - self._rate))
        return np.where(span > 0, np.maximum(line - doubt, self._needed[-2]), line)


def still_ahead(planned: Ints, latest: int) -> Ints:
    """The planned looks to come after a look at `latest`, less the one that it stands for."""
    ahead = planned[planned > latest]
    return ahead[1:] if len(ahead) and latest >= _first_standing_for(ahead[0], planned) else ahead


def _first_standing_for(look: int, planned: Ints | Floats) -> int:
    """The least count that is near this planned look, and nearer to it than to the one before."""
    if look == 0:
        return 0
    previous = planned[np.searchsorted(planned, look) - 1]
    return int(max(math.ceil((1 - _NEAR) * look), (previous + look) // 2 + 1))
