"""What each option costs per unit of time, given a prior on the gap and the evidence."""

import numpy as np
from scipy.special import erfcx

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.priors import Normal, Prior
from asymptotic.core.types import Floats

GapPrior = Prior | Normal

NEW, OLD = 0, 1  # the order of the options in every array of costs
MAX_GAP = 1000.0
MAX_POINTS = 1000
_LARGEST_EXPONENT = 300.0  # an option that costs exp(300) is never chosen, so more changes nothing


def checked(prior: object) -> GapPrior:
    """A `Normal`, or rows of (gap, weight) without those that have no weight."""
    if isinstance(prior, Normal):
        checks.number("the prior's mean", prior.mean, -MAX_GAP, MAX_GAP)
        checks.number("the prior's sd", prior.sd, 0, MAX_GAP)
        return prior
    rows = checks.array("prior", prior)
    if rows.ndim != 2 or rows.shape[1] != 2 or not 1 <= len(rows) <= MAX_POINTS:
        raise InputError(f"`prior` must be normal, or from 1 to {MAX_POINTS:,} of (gap, weight)")
    for gap in rows[:, 0]:
        checks.number("a prior's gap", gap, -MAX_GAP, MAX_GAP)
    weights = checks.weights("a prior's weights", rows[:, 1])
    return Prior(rows[weights > 0, :1], weights[weights > 0])


def two_points(lam: float, alpha: float, beta: float) -> Prior:
    return Prior(np.array([[-alpha], [beta]]), np.array([1 - lam, lam]))


def largest_gap(prior: GapPrior) -> float:
    """The size of the gaps that the first trials have to tell apart."""
    if isinstance(prior, Normal):
        return abs(prior.mean) + 2 * prior.sd
    return float(np.abs(prior.points).max())


def costs(prior: GapPrior, information: Floats | float, score: Floats) -> Floats:
    """E[d⁻·L] for the new option and E[d⁺·L] for the old, where L = exp(dz − d²I/2)."""
    if isinstance(prior, Normal):
        return _normal_costs(prior, information, score)
    total = np.zeros((2, *np.broadcast_shapes(np.shape(information), score.shape)))
    for gap, weight in zip(prior.points[:, 0], prior.weights, strict=True):
        worse = OLD if gap > 0 else NEW
        total[worse] += weight * abs(gap) * _exp(gap * (score - gap * information / 2))
    return total


def _normal_costs(prior: Normal, information: Floats | float, score: Floats) -> Floats:
    shrink = 1 / (1 + prior.sd**2 * information)
    mean, sd = shrink * (prior.mean + prior.sd**2 * score), prior.sd * np.sqrt(shrink)
    exponent = (prior.sd * score) ** 2 + prior.mean * (2 * score - prior.mean * information)
    evidence = np.sqrt(shrink) * _exp(shrink * exponent / 2)  # E[L]
    # The posterior mean of the gap's part on the side of 0 on which its mean does not lie.
    distance = np.abs(mean) / sd
    tail = 1 / np.sqrt(2 * np.pi) - distance * erfcx(distance / np.sqrt(2)) / 2
    other_side = sd * np.exp(-(distance**2) / 2) * tail
    return evidence * (other_side + np.maximum([-mean, mean], 0))


def _exp(exponent: Floats) -> Floats:
    return np.exp(np.clip(exponent, -_LARGEST_EXPONENT, _LARGEST_EXPONENT))
