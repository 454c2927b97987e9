"""A two-armed strategy's regret as a function of both rates."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import maximum_filter

from asymptotic.core import checks
from asymptotic.core.types import Floats
from asymptotic.minimax import bernstein
from asymptotic.minimax.loop import WorstCase
from asymptotic.two_armed import passes
from asymptotic.two_armed.region import Region

_MOST_PEAKS = 40
_NEWTON_STEPS, _STENCIL = 6, 1e-3 * np.arange(-1, 2)


@dataclass(frozen=True)
class Surface:
    """`second` holds the Bernstein coefficients of the weight of the rounds that go to the second
    arm, out of a `total`. A further `tail` of weight counts as if it all went to the worse arm."""

    second: Floats = field(repr=False)
    total: float
    tail: float = 0.0

    def __call__(self, p1: ArrayLike, p2: ArrayLike) -> Floats:
        """The regret at rates that broadcast together."""
        p1, p2 = checks.probabilities("p1", p1), checks.probabilities("p2", p2)
        checks.broadcast("p1 and p2", p1, p2)
        bases = (bernstein.basis(p, len(self.second)) for p in (p1, p2))
        return np.maximum(self.from_bases(p1 - p2, *bases), 0)

    def from_bases(self, lead: Floats, first: Floats, second: Floats) -> Floats:
        return self._regret(lead, np.vecdot(first @ self.second, second))

    def _regret(self, lead: Floats, second: Floats) -> Floats:
        return np.abs(lead) * (np.where(lead > 0, second, self.total - second) + self.tail)

    def _on_grids(self, rates: Floats) -> Floats:
        """For rates by (grid, arm, node), the regret at all pairs of nodes of each grid."""
        first, second = np.moveaxis(bernstein.basis(rates, len(self.second)), 1, 0)
        inner = (first.reshape(-1, len(self.second)) @ self.second).reshape(first.shape)
        return self._regret(rates[:, 0, :, None] - rates[:, 1, None], inner @ second.mT)

    def peaks(
        self, region: Region, folded: bool = False, level: float = math.inf
    ) -> tuple[Floats, Floats]:
        """The highest local maxima that a grid and Newton's method find: a search, not a bound. It
        is rough while they are far above `level`. If `folded`, it keeps to p₁ ≥ p₂.

        Each rate is low + (high − low)·sin²φ, so a maximum on an edge is a smooth one in φ.
        """
        ends, unit = region.ends, 0.5 / math.sqrt(len(self.second) + 3)  # a standard error in φ

        def rates(boxes: np.ndarray, angles: Floats) -> Floats:
            low, high = ends[boxes, :, :1], ends[boxes, :, 1:]
            return np.clip(low + (high - low) * np.sin(angles * unit) ** 2, low, high)

        boxes, angles = self._grid_peaks(region, folded, unit)
        heights, reach, tried = np.full(len(boxes), -1.0), np.full(len(boxes), 0.5), angles
        slopes, steps = np.zeros((2, *angles.shape))
        for _ in range(_NEWTON_STEPS):
            near = self._on_grids(rates(boxes, tried[:, :, None] + _STENCIL))
            better = near[:, 1, 1] > heights
            angles[better], heights[better] = tried[better], near[better, 1, 1]
            slopes[better], steps[better] = _uphill(near[better])
            length = np.hypot(*steps.T) + 1e-300
            reach = np.where(better, reach, np.minimum(reach, length) / 3)
            steps *= (np.minimum(reach, length) / length)[:, None]
            top, tried = heights.max(), angles + steps
            if np.vecdot(slopes, steps).max() <= max((top - level) / 20, 1e-11 * top):
                break

        points = rates(boxes, angles[:, :, None])[..., 0]
        for side in np.moveaxis(ends[boxes], 2, 0):
            points = np.where(np.abs(points - side) < 1e-10, side, points)
        _, distinct = np.unique(points.round(4), axis=0, return_index=True)
        return points[distinct], heights[distinct]

    def _grid_peaks(self, region: Region, folded: bool, unit: float) -> tuple[np.ndarray, Floats]:
        """The box and the angles of the best nodes that are no lower than their four neighbours."""
        found = []
        for box, (low, high) in enumerate(region.ends.mT):
            span = np.arcsin(np.sqrt(high)) - np.arcsin(np.sqrt(low))
            count = 1 + math.ceil(3 * math.sqrt(span.max() * np.pi / 2) / unit)
            nodes = np.linspace(0, np.pi / 2, count)
            rates = low[:, None] + (high - low)[:, None] * np.sin(nodes) ** 2
            heights = self._on_grids(np.minimum(rates, high[:, None])[None])[0]
            if folded:
                heights = np.where(rates[0][:, None] >= rates[1], heights, -1)
            heights = heights[: count if span[0] else 1, : count if span[1] else 1]
            around = maximum_filter(heights, footprint=[[0, 1, 0], [1, 1, 1], [0, 1, 0]])
            i, j = np.nonzero((heights >= around) & (heights >= 0))
            found.append(np.c_[heights[i, j], np.full(len(i), box), nodes[i], nodes[j]])
        best = np.concatenate(found)
        best = best[np.argsort(-best[:, 0])[:_MOST_PEAKS]]
        return best[:, 1].astype(int), best[:, 2:] / unit

    def worst(self, region: Region, slack: float, folded: bool = False) -> WorstCase:
        """A bound over the whole region. `folded` says that region and surface are symmetric."""
        points, heights = self.peaks(region, folded, 0)  # a good start prunes more
        found = WorstCase(float(heights.max()), tuple(points[heights.argmax()].tolist()), 0.0)
        largest_lead = 0.0
        for box in region.ends:
            leads = box[0][:, None] - box[1]
            largest_lead = max(largest_lead, np.abs(leads).max())
            if (box[:, 0] == box[:, 1]).all():
                height, point = float(self(*box[:, 0])), tuple(box[:, 0].tolist())
                found = max(found, WorstCase(height, point, 0))._replace(
                    bound=max(found.bound, height)
                )
                continue
            second = bernstein.restrict(self.second, box)
            # Each of the two polynomials is the regret on its own side, and negative on the other.
            for lead, wrong in ((leads, second), (-leads, self.total - second))[: 2 - folded]:
                patch = bernstein.times_linear(wrong + self.tail, lead)
                found = bernstein.maximise(patch[None], box, slack, found)
        size = len(self.second)
        error = largest_lead * self.total * (2 * passes.rounding(size) + bernstein.rounding(size))
        return found._replace(bound=float(max(found.bound, found.regret) + error))


def _uphill(near: Floats) -> tuple[Floats, Floats]:
    """From 3 × 3 stencils, the slope and Newton's step, made to climb where there is no cap."""
    h, differences = _STENCIL[-1], np.array([[0, 1, 0], [-0.5, 0, 0.5], [1, -2, 1]])
    derivatives = differences @ near @ differences.T  # by their order in each angle
    slope = derivatives[:, [1, 0], [0, 1]] / h
    sizes, axes = np.linalg.eigh(derivatives[:, [[2, 1], [1, 0]], [[0, 1], [1, 2]]] / h**2)
    along = np.vecdot(axes.mT, slope[:, None]) / (np.abs(sizes) + 1e-7 * near[:, 1, 1:2] + 1e-300)
    return slope, np.vecdot(axes, along[:, None])
