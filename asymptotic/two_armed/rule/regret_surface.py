"""A two-armed strategy's regret as a function of both rates."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from asymptotic.core import checks
from asymptotic.core.types import Floats
from asymptotic.minimax import bernstein
from asymptotic.minimax.loop import WorstCase
from asymptotic.two_armed.recursions import passes
from asymptotic.two_armed.rule.peak_search import find_peaks
from asymptotic.two_armed.rule.region import Region


@dataclass(frozen=True, eq=False)
class Surface:
    """`second` holds the Bernstein coefficients of the weight of the rounds that go to the second
    arm, out of a `total`. A further `tail` of weight counts as if it all went to the worse arm."""

    second: Floats = field(repr=False)
    total: float
    tail: float = 0.0

    def __call__(self, p1: ArrayLike, p2: ArrayLike) -> Floats:
        """The regret at rates that broadcast together."""
        p1, p2 = checks.probabilities("p1", p1), checks.probabilities("p2", p2)
        checks.broadcast("`p1` and `p2`", p1, p2)
        bases = (bernstein.basis(p, len(self.second)) for p in (p1, p2))
        return np.maximum(self.from_bases(p1 - p2, *bases), 0)

    def from_bases(self, lead: Floats, first: Floats, second: Floats) -> Floats:
        """The regret, given p₁ − p₂ and the Bernstein basis at each of the two rates."""
        return self._regret(lead, np.vecdot(first @ self.second, second))

    def _regret(self, lead: Floats, second: Floats) -> Floats:
        on_worse_arm = np.where(lead > 0, second, self.total - second)
        return np.abs(lead) * (on_worse_arm + self.tail)

    def _on_grids(self, rates: Floats) -> Floats:
        """For rates by (grid, arm, node), the regret at all pairs of nodes of each grid."""
        first, second = np.moveaxis(bernstein.basis(rates, len(self.second)), 1, 0)
        inner = (first.reshape(-1, len(self.second)) @ self.second).reshape(first.shape)
        return self._regret(rates[:, 0, :, None] - rates[:, 1, None], inner @ second.mT)

    def peaks(
        self, region: Region, folded: bool = False, level: float = math.inf
    ) -> tuple[Floats, Floats]:
        """The highest local maxima that a grid and Newton's method find: a search, not a bound. It
        is rough while they are far above `level`. If `folded`, it keeps to p₁ ≥ p₂."""
        return find_peaks(self._on_grids, len(self.second), region, folded, level)

    def worst(self, region: Region, slack: float, folded: bool = False) -> WorstCase:
        """A bound over the whole region. `folded` says that region and surface are symmetric."""
        points, heights = self.peaks(region, folded, 0)  # a good start prunes more
        found = WorstCase(float(heights.max()), tuple(points[heights.argmax()].tolist()), 0.0)
        largest_lead = 0.0
        for box in region.ends:
            leads = box[0][:, None] - box[1]
            largest_lead = max(largest_lead, np.abs(leads).max())
            if (box[:, 0] == box[:, 1]).all():  # the box is a single point
                height, point = float(self(*box[:, 0])), tuple(box[:, 0].tolist())
                if (height, point) > (found.regret, found.point):
                    found = found._replace(regret=height, point=point)
                found = found._replace(bound=max(found.bound, height))
                continue
            second = bernstein.restrict(self.second, box)
            # Each of the two polynomials is the regret on its own side, and negative on the other.
            sides = [(leads, second)]
            if not folded:
                sides.append((-leads, self.total - second))
            for lead, on_worse_arm in sides:
                patch = bernstein.times_linear(on_worse_arm + self.tail, lead)
                found = bernstein.maximise(patch[None], box, slack, found)
        size = len(self.second)
        error = largest_lead * self.total * (2 * passes.rounding(size) + bernstein.rounding(size))
        return found._replace(bound=float(max(found.bound, found.regret) + error))
