"""What a plan follows: a table of shares by period and lead, or for many options a schedule."""

import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from asymptotic.core.notebook import Displayed, NamedRow, arrow_stream
from asymptotic.core.types import Floats

SAME_SPREAD = 0.1  # a smaller relative change costs under 1%, and leaves the lead as it is
_COLUMNS = ("period", "least_lead", "share")


def scale_for(seen: Floats | float, planned: float | None) -> Floats:
    """What the evidence is multiplied by, where the outcomes show the spread `seen` (0: none)."""
    ratio = np.divide(seen, planned or np.inf)
    is_other = (ratio > 0) & (np.abs(ratio - 1) > SAME_SPREAD)
    return 1 / np.where(is_other, ratio, 1.0)


class Bands(NamedTuple):
    """One period. `shares[i]` applies from a lead of `cuts[i − 1]` up to, but not at, `cuts[i]`."""

    shares: tuple[float, ...]
    cuts: tuple[float, ...] = ()

    def share(self, lead: float) -> float:
        return self.shares[bisect.bisect_right(self.cuts, lead)]


@dataclass(frozen=True)
class ShareTable(Displayed):
    """The lead is the sum over complete periods of weight × (the new option's gain − `handicap`).

    The gain is the new option's mean less the old one's, or the reverse if lower is better. The
    weight is n₀n₁/(n₀ + n₁), or n₁ if the baseline is known. Every cut is a multiple of `step`.

    `periods` starts at the test's period `first`. If the table has a `spread`, its cuts are for
    outcomes with that standard deviation, and the lead is scaled when the data show another.
    """

    periods: tuple[Bands, ...]
    step: float
    handicap: float = 0.0
    first: int = 1
    spread: float | None = None

    def bands(self, period: int) -> Bands:
        """Those of a period of the test, counted from 1."""
        return self.periods[period - self.first]

    def scale(self, seen: Floats | float) -> Floats:
        return scale_for(seen, self.spread)

    def tolist(self) -> list[list[float | None]]:
        """Rows of [period, least lead, share]. A period's lowest band has no least lead."""
        return [
            [period, least, share]
            for period, bands in enumerate(self.periods, self.first)
            for least, share in zip((None, *bands.cuts), bands.shares, strict=True)
        ]

    def __iter__(self) -> Iterator[list[float | None]]:
        return (NamedRow(row, _COLUMNS) for row in self.tolist())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        columns = dict(zip(_COLUMNS, zip(*self.tolist(), strict=True), strict=True))
        return arrow_stream(columns, requested_schema)


@dataclass(frozen=True)
class Schedule:
    """From the period `first`: the shares of each `opening` period, and then each period's width
    and the old option's head start, in the units of a lead.

    An option's lead is its total less its trials times the period's mean on all options, summed
    over the complete periods. For each unit of its weight it loses `pull`, which sends traffic to
    the options that have been tried least, and the old option gains `handicap`. If the data show
    another `spread` than this one, the totals are first scaled to it.
    """

    opening: tuple[tuple[float, ...], ...]
    widths: tuple[float, ...] = ()
    head_starts: tuple[float, ...] = ()
    pull: float = 0.0
    handicap: float = 0.0
    first: int = 1
    spread: float | None = None

    @property
    def first_adapting(self) -> int:
        return self.first + len(self.opening)

    def scale(self, seen: Floats | float) -> Floats:
        return scale_for(seen, self.spread)
