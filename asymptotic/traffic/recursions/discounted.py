"""The Bayes risk of splitting endless periods of normal outcomes, when period n has the weight δⁿ.

The gap is ±g, in standard deviations of a period's mean, and only simultaneous trials compare. A
share s moves the log-odds y by a normal step of variance v = 4g²·s(1 − s). With each gap weighted
by exp(±y/2), the risk is the fixed point of

    V(y) = min over s of  ½g·(s·exp(−y/2) + (1 − s)·exp(y/2)) + δ·exp(−v/8)·E[V(y + √v·Z)].

The mean is taken exactly on V's Fourier series, so nothing here supposes that steps are small.
"""

import numpy as np
from scipy import fft

from asymptotic.core.types import Estimate

_WIDTH = 20.0  # in y; V is next to 0 there, so the grid may wrap round
_NODES, _SHARES = 2048, 32
_SETTLED = 1e-7  # the distance from the fixed point, relative to the risk


def bayes_risk(gap: float, discount: float) -> Estimate:
    """Its error is the change from a grid with half the nodes and half the shares."""
    coarse, fine = (_iterate(gap, discount, _NODES // by, _SHARES // by) for by in (2, 1))
    return Estimate(fine, abs(fine - coarse) + _SETTLED * fine)


def _iterate(gap: float, discount: float, nodes: int, parts: int) -> float:
    y, spacing = np.linspace(-_WIDTH, _WIDTH, nodes, endpoint=False, retstep=True)
    shares, every = np.linspace(0, 1, parts + 1)[:, None], np.arange(nodes)
    damping = (2 * np.pi * fft.rfftfreq(nodes, spacing)) ** 2 / 2 + 1 / 8
    fading = discount * np.exp(-damping * 4 * gap**2 * shares * (1 - shares))
    cost = gap / 2 * (shares * np.exp(-y / 2) + (1 - shares) * np.exp(y / 2))
    risk, change = cost.min(axis=0) / (1 - discount), np.inf
    while change > _SETTLED * (1 - discount) * risk[nodes // 2]:
        tried = cost + fft.irfft(fft.rfft(risk) * fading)
        # A parabola through the best three shares finds the least between them.
        middle = np.clip(tried.argmin(axis=0), 1, parts - 1)
        below, here, above = (tried[middle + shift, every] for shift in (-1, 0, 1))
        slope, curvature = (above - below) / 2, below - 2 * here + above
        inside = np.abs(slope) < curvature
        vertex = here - slope**2 / (2 * np.where(inside, curvature, 1))
        # From the risk of never testing the values only fall, which also ensures an end.
        after = np.minimum(np.where(inside, vertex, tried.min(axis=0)), risk)
        risk, change = after, (risk - after).max()
    return float(risk[nodes // 2])
