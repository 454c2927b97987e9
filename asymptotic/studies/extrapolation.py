"""The order of convergence and the limit, fitted to exact risks at growing horizons."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import linregress

from asymptotic.core.types import Estimate, Floats

_FITTED_ROWS = 7  # the longest horizons, to which the expansion is fitted; shorter ones bias it
_ORDER_ROWS = 4  # the longest horizons, whose slope gives the order; also the fewest for any fit


@dataclass(frozen=True)
class Fit:
    """What the rows of one p say without being told the constant (`order` apart).

    The scaled risk is fitted by limit + κ(q − p)/√(pqN) + …, and its error by N^−order.
    A figure is None where the rows are too few, and κ also at p = ½.
    """

    p: float
    order: Estimate | None
    limit: Estimate | None
    kappa: Estimate | None


def fit(p: float, horizons: Floats, scaled: Floats, errors: Floats) -> Fit:
    """Fit the scaled risks at rising horizons. `errors` are their distances from the constant."""
    if len(horizons) < _ORDER_ROWS:
        return Fit(p, None, None, None)
    order = _order(horizons[-_ORDER_ROWS:], errors[-_ORDER_ROWS:])
    limit, slope = _expansion(p, horizons[-_FITTED_ROWS:], scaled[-_FITTED_ROWS:])
    if p == 0.5:
        return Fit(p, order, limit, None)
    skew = 1 - 2 * p
    return Fit(p, order, limit, Estimate(slope.value / skew, slope.error / abs(skew)))


def _order(horizons: Floats, errors: Floats) -> Estimate:
    """The slope of the log error. Its own error allows for the last step having another slope."""
    line = linregress(np.log(horizons), np.log(np.abs(errors)))
    last = math.log(abs(errors[-1] / errors[-2])) / math.log(horizons[-1] / horizons[-2])
    return Estimate(-float(line.slope), float(abs(last - line.slope) + 2 * line.stderr))


def _expansion(p: float, horizons: Floats, scaled: Floats) -> list[Estimate]:
    """The first two coefficients of the scaled risk in powers of 1/√(pqN).

    The lattice adds an irregular term of about 1/N^1.5, so the rows are weighted by its inverse.
    The error is twice how far the answer moves with one term more or the longest horizon left out.
    """
    small = 1 / np.sqrt(p * (1 - p) * horizons)
    powers = [0, 2, 3] if p == 0.5 else [0, 1, 2, 3]  # the first order vanishes at p = ½

    def coefficients(terms: int, rows: int) -> Floats:
        relative = small[:rows] / small[-1]
        weight = relative**-3
        basis = relative[:, None] ** powers[:terms]
        fitted = np.linalg.lstsq(basis * weight[:, None], scaled[:rows] * weight)[0]
        return fitted[:2] / small[-1] ** np.array(powers[:2])

    terms, rows = len(powers) - 1, len(horizons)
    best = coefficients(terms, rows)
    others = [coefficients(terms + 1, rows), coefficients(terms, rows - 1)]
    spread = 2 * np.abs(np.subtract(others, best)).max(axis=0)
    return [Estimate(float(value), float(error)) for value, error in zip(best, spread, strict=True)]
