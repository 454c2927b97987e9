"""A mesh over intervals of rates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asymptotic.core.types import Floats, Interval, Ints

# The widest piece, in standard errors. Wider pieces are fewer, but a polynomial fits them worse.
_WIDTH = 1.8


class Pieces(NamedTuple):
    """Intervals cut evenly in arcsin √θ. Piece i runs from edge i to edge i + 1."""

    edges: Floats
    spans: Ints  # a row for each interval: the indices of its first and last edge

    @classmethod
    def covering(cls, intervals: Sequence[Interval], standard_error: float) -> "Pieces":
        """The standard error is that of arcsin √θ, which is the same at every rate."""
        edges = []
        for low, high in intervals:
            first, last = np.arcsin(np.sqrt([low, high]))
            count = 1 + int((last - first) / (_WIDTH * standard_error))
            inner = np.sin(np.linspace(first, last, count + 1)[1:-1]) ** 2
            edges.append(np.r_[low, inner, high])
        lengths = np.array([len(part) for part in edges])
        ends = np.cumsum(lengths)
        return cls(np.concatenate(edges), np.column_stack([ends - lengths, ends - 1]))

    def at(self, pieces: Ints, unit: Floats) -> Floats:
        """The rates at `unit` in [−1, 1] across each piece, with one row for each piece."""
        low, high = self.edges[pieces, None], self.edges[pieces + 1, None]
        return np.clip(low + (high - low) * (unit + 1) / 2, low, high)
