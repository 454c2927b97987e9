"""The pairs of rates that nature may choose from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from asymptotic import checks
from asymptotic.base import Floats, Ints
from asymptotic.errors import InputError

MAX_BOXES = 1000

Side = tuple[float, float]


@dataclass(frozen=True)
class Region:
    """A union of boxes, each a range of p₁ by a range of p₂. A range may be a single rate."""

    boxes: tuple[tuple[Side, Side], ...]

    @classmethod
    def of(cls, region: Any) -> "Region":
        """From a list of (p₁, p₂), each a rate or a (low, high). None is the whole square."""
        if isinstance(region, Region):
            return region
        try:
            parts = [((0, 1), (0, 1))] if region is None else [(a, b) for a, b in region]
        except (TypeError, ValueError):
            raise InputError(
                "a region must be a list of (p1, p2), each of which is a rate or a (low, high)"
            ) from None
        checks.count("the number of points and boxes", len(parts), 1, MAX_BOXES)
        return cls(tuple(dict.fromkeys((_side("p1", a), _side("p2", b)) for a, b in parts)))

    @cached_property
    def ends(self) -> Floats:
        """By box, arm, and low or high."""
        return np.array(self.boxes)

    @property
    def is_square(self) -> bool:
        return ((0, 1), (0, 1)) in self.boxes

    @cached_property
    def symmetric(self) -> bool:
        """Whether swapping the arms leaves the set the same, however it is cut into boxes."""
        edges = np.unique(self.ends)
        covered = np.zeros((2 * len(edges),) * 2, bool)  # even places are edges, odd ones between
        for (a, b), (c, d) in 2 * np.searchsorted(edges, self.ends):
            covered[a : b + 1, c : d + 1] = True
        return bool((covered == covered.T).all())

    def can_lead(self, arm: int) -> bool:
        """Whether that arm is the better one anywhere."""
        return bool((self.ends[:, arm, 1] > self.ends[:, 1 - arm, 0]).any())

    def box_of(self, points: Floats) -> Ints:
        """The first box that holds each point."""
        at = points[:, None]
        return ((self.ends[..., 0] <= at) & (at <= self.ends[..., 1])).all(axis=2).argmax(axis=1)


def _side(name: str, rates: ArrayLike) -> Side:
    x = checks.probabilities(name, rates)
    return checks.interval(name, x if x.ndim else [x, x])
