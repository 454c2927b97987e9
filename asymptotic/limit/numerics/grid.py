"""The grid that the finite-difference schemes share, and how threads fill it.

The score is scaled as ξ = z/√(I + I₀), and steps are even in log(I + I₀). The offset I₀ is the
information that tells the prior's largest gap from 0, so the grid resolves the first trials
however wide the prior is. One step, from I to I′, has the variance v = (I′ − I)/(I′ + I₀) in ξ:

    V(I, ξ) = V + ½·v·(V_ξξ − ξ·V_ξ) at I′, plus the step's cost.

With central differences on a spacing h, all weights are positive if v ≤ h² and |ξ|·h ≤ 2.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from asymptotic.core.machine import usable_cores
from asymptotic.core.types import Floats
from asymptotic.limit.numerics.costs import GapPrior, costs

TILE = 64  # a tile's two rows of values stay in the second-level cache
THREADS = min(usable_cores(), 8)
EDGE_ERROR = 1e-8  # what the edges of the usual grid cost the least favourable priors
_STABILITY_MARGIN = 1.1  # h² over the largest variance of a step
_EDGE_RARITY = 5e3  # the density of ξ at the edges is 1/(this × the largest gap) of its peak
_LEVELS_AT_ONCE = 256  # of the table of costs; more would only make larger temporary arrays


class Scales(NamedTuple):
    offset: float  # I₀
    half_width: float  # in ξ

    @classmethod
    def for_gaps_up_to(cls, largest_gap: float) -> "Scales":
        gap = max(largest_gap, 2)
        return cls(1 / (2 * gap**2), math.sqrt(2 * math.log(_EDGE_RARITY * gap)))

    @classmethod
    def for_any_prior(cls, largest_gap: float, edge_error: float) -> "Scales":
        """Wide enough that committing to one option at the edges costs less than `edge_error`.

        The score reaches an edge with a chance of about exp(−ξ²/2), and the better option then
        costs less than the largest gap.
        """
        half_width = math.sqrt(2 * math.log(max(largest_gap, 2) / edge_error))
        return cls(cls.for_gaps_up_to(largest_gap).offset, half_width)


def graded(length: float, offset: float, steps: int) -> Floats:
    """Points from 0 to `length` that are evenly spaced in log(t + offset)."""
    points = offset * np.expm1(np.linspace(0, math.log1p(length / offset), steps + 1))
    points[-1] = length
    return points


def nodes(scales: Scales, most_information: float, steps: int) -> Floats:
    """The finest ξ on which so many graded steps are stable. The middle node is 0."""
    spacing = math.sqrt(_STABILITY_MARGIN * math.log1p(most_information / scales.offset) / steps)
    count = math.ceil(scales.half_width / spacing)
    return spacing * np.arange(-count, count + 1)


def cost_table(prior: GapPrior, information: Floats, xi: Floats, offset: float) -> Floats:
    """The costs, indexed by [option, level of information, node]."""
    table = np.empty((2, len(information), len(xi)))
    for first in range(0, len(information), _LEVELS_AT_ONCE):
        part = slice(first, first + _LEVELS_AT_ONCE)
        column = information[part, None]
        table[:, part] = costs(prior, column, xi * np.sqrt(column + offset))
    return table


def sweep(size: int, fill: Callable[[int, int], None], threads: int = THREADS) -> None:
    """Fill a square lattice from its far corner: `fill` gets each tile's first row and column.

    The tiles of one antidiagonal do not depend on each other, so they run at the same time.
    """
    count = size // TILE
    with ThreadPoolExecutor(threads) as pool:
        each = map if threads == 1 else pool.map
        for diagonal in range(2 * count - 2, -1, -1):
            rows = range(max(diagonal - count + 1, 0), min(diagonal + 1, count))
            columns = [diagonal - row for row in rows]
            list(each(fill, [TILE * row for row in rows], [TILE * column for column in columns]))
