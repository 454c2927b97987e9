"""The pairs of rates that nature may choose from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.types import Floats, Interval, Ints

MAX_BOXES = 1000

Boxes = Sequence[tuple[Interval | float, Interval | float]] | None
Points = ArrayLike | None


@dataclass(frozen=True)
class Region:
    """A union of boxes, each a range of p₁ by a range of p₂. A range may be a single rate."""

    boxes: tuple[tuple[Interval, Interval], ...]

    @classmethod
    def of(
        cls, within: Interval | None = None, boxes: Boxes = None, points: Points = None
    ) -> "Region":
        """From a range for both rates, or from boxes and points. By default the whole square."""
        if boxes is None and points is None:
            side = checks.interval("within", (0, 1) if within is None else within)
            return cls(((side, side),))
        if within is not None:
            raise InputError("give either `within`, or `boxes` and `points`")
        box_form = "each a (low, high) or a rate, and one of them a range"
        listed = _pairs("boxes", boxes, box_form, dimensions=1)
        listed += _pairs("points", points, "both single rates", dimensions=0)
        checks.count("the number of points and boxes", len(listed), 1, MAX_BOXES)
        return cls(tuple(dict.fromkeys(listed)))

    @cached_property
    def ends(self) -> Floats:
        """The boxes as an array, indexed by box, by arm, and by low or high end."""
        return np.array(self.boxes)

    @property
    def is_square(self) -> bool:
        return ((0, 1), (0, 1)) in self.boxes

    @cached_property
    def symmetric(self) -> bool:
        """Whether swapping the arms leaves the set the same, however it is cut into boxes."""
        edges = np.unique(self.ends)
        # Cut both axes at every edge. Even indices stand for edges, and odd ones for the gaps.
        covered = np.zeros((2 * len(edges), 2 * len(edges)), bool)
        for (a, b), (c, d) in 2 * np.searchsorted(edges, self.ends):
            covered[a : b + 1, c : d + 1] = True
        return bool((covered == covered.T).all())

    @property
    def leads(self) -> Floats:
        """By arm, the most by which it is ever the better one, or 0."""
        own_highs, other_lows = self.ends[:, :, 1], self.ends[:, ::-1, 0]
        return (own_highs - other_lows).max(axis=0, initial=0)

    @property
    def needs_learning(self) -> bool:
        """Whether each arm is somewhere the better one."""
        return bool(self.leads.all())

    def box_of(self, points: Floats) -> Ints:
        """The first box that holds each point."""
        at = points[:, None]
        return ((self.ends[..., 0] <= at) & (at <= self.ends[..., 1])).all(axis=2).argmax(axis=1)


def _pairs(name: str, given: Any, form: str, dimensions: int) -> list[tuple[Interval, Interval]]:
    """Read a list of boxes, whose sides have up to one dimension, or of points, which have none.
    The two are kept apart, since one box outside a list would look like two points."""
    try:
        pairs = [] if given is None else [(first, second) for first, second in given]
        well_formed = all(max(map(np.ndim, pair)) == dimensions for pair in pairs)
    except (TypeError, ValueError):
        well_formed = False
    if not well_formed:
        raise InputError(f"`{name}` must be a list of (p1, p2), {form}")
    return [(_side("the rate p1", first), _side("the rate p2", second)) for first, second in pairs]


def _side(name: str, rates: ArrayLike) -> Interval:
    x = checks.probabilities(name, rates)
    return checks.interval(name, x if x.ndim else [x, x])
