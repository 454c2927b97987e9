"""A design's boundary at counts of trials that it did not plan for."""

import math

import numpy as np

from asymptotic.core.types import Ints
from asymptotic.one_armed.model import Model
from asymptotic.one_armed.table import StoppingTable

_NEAR = 0.05  # a look within this share of a planned count stands for that look
# The fraction above which a threshold rounds up. A stop is final, so rounding leans towards going
# on while a later look could put that right.
_ROUND_UP_EARLY, _ROUND_UP_AT_LAST_LOOK = 0.7, 0.5


def at_every_count(table: StoppingTable, model: Model) -> StoppingTable:
    """Extend a table made for the model's looks to a table of successes at every count.

    A row that stops whatever the outcomes is a deadline rather than a point on the boundary. It
    holds from the first count that stands for its look.
    """
    if not table.starts:
        return StoppingTable([[0, 1]])
    planned, horizon = model.looks, model.horizon
    trials, needed = np.arange(horizon), table.needed_by(planned)
    deadlines = planned[needed > planned]
    end = _first_standing_for(deadlines[0], planned) if len(deadlines) else horizon
    before, after = trials[:end], trials[end:]

    ordinary = planned < end
    line = _line(before, planned[ordinary], needed[ordinary], model.p)
    rising = StoppingTable.from_needed(before, line)
    always_stop = np.column_stack([after, after + 1])
    return StoppingTable(np.vstack([np.column_stack([rising.trials, rising.needed]), always_stop]))


def still_ahead(planned: Ints, latest: int) -> Ints:
    """The planned looks to come after a look at `latest`, less the one that it stands for."""
    ahead = planned[planned > latest]
    return ahead[1:] if len(ahead) and latest >= _first_standing_for(ahead[0], planned) else ahead


def _first_standing_for(look: int, planned: Ints) -> int:
    """The least count that is near this planned look, and nearer to it than to the one before."""
    previous = planned[planned < look][-1]
    return int(max(math.ceil((1 - _NEAR) * look), (previous + look) // 2 + 1))


def _line(trials: Ints, planned: Ints, needed: Ints, rate: float) -> Ints:
    """The good outcomes needed at each count, on straight lines between the planned looks.

    After the last look the line rises at the known `rate` of good outcomes. Before the first that
    can stop it is steeper by a standard error, and so more lenient the further back it goes: a
    handful of trials should not settle what was planned for many.
    """
    if not needed.any():
        return np.zeros_like(trials)
    line = np.interp(trials, planned, needed) + rate * np.maximum(trials - planned[-1], 0)

    first_look, first_needed = planned[needed > 0][0], needed[needed > 0][0]
    standard_error = math.sqrt(rate * (1 - rate) / first_look)
    slope = min(max(rate, first_needed / first_look) + standard_error, 1)
    lead_in = first_needed - slope * (first_look - trials)
    line = np.where(trials < first_look, np.minimum(line, lead_in), line)

    looks_remain = trials < _first_standing_for(planned[-1], planned)
    round_up_above = np.where(looks_remain, _ROUND_UP_EARLY, _ROUND_UP_AT_LAST_LOOK)
    return np.ceil(line - round_up_above).astype(np.int64)
