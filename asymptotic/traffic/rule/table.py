"""The table that a plan follows: the share for the new option, by period and by its lead."""

import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from asymptotic.core.notebook import Displayed, NamedRow, arrow_stream

_COLUMNS = ("period", "least_lead", "share")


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
    """

    periods: tuple[Bands, ...]
    step: float
    handicap: float = 0.0

    def tolist(self) -> list[list[float | None]]:
        """Rows of [period, least lead, share]. A period's lowest band has no least lead."""
        return [
            [period, least, share]
            for period, bands in enumerate(self.periods, 1)
            for least, share in zip((None, *bands.cuts), bands.shares, strict=True)
        ]

    def __iter__(self) -> Iterator[list[float | None]]:
        return (NamedRow(row, _COLUMNS) for row in self.tolist())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        columns = dict(zip(_COLUMNS, zip(*self.tolist(), strict=True), strict=True))
        return arrow_stream(columns, requested_schema)
