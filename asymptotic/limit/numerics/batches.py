"""The Bayes risk when trials come in equal batches: a second, independent method.

A batch moves the score by an exact normal step, applied to the risk's Fourier series on a fixed
grid in z. It shares no stencil, scaling or grading with the finite differences, and assumes nothing
about the shape of the rule. As the batches shrink, the risk falls to that of the limit.
"""

import math

import numpy as np
from scipy import fft

from asymptotic.core.types import Floats
from asymptotic.limit.numerics.costs import NEW, OLD, GapPrior, costs
from asymptotic.limit.numerics.grid import THREADS

STEPS = [2**power for power in range(5, 11)]
ORDERS = [1.0, 1.5]  # of the error's leading terms, in 1/steps
ALIASING = {"steady": 2e-5, "drifting": 5e-6}  # from kinks between nodes, seen by doubling them
_STEADY_NODES, _DRIFTING_NODES = 512, 2048
_DEVIATIONS = 5.5  # of the score at the end, on each side; the grid wraps round beyond them
_SHARES = np.linspace(0, 1, 81)  # tried at each node; a parabola refines the best


def _grid(most_information: float, nodes: int) -> tuple[Floats, Floats]:
    """The scores, and the rate at which information damps each of their frequencies."""
    spacing = 2 * _DEVIATIONS * math.sqrt(most_information) / nodes
    z = spacing * (np.arange(nodes) - nodes // 2)
    return z, (2 * np.pi * fft.rfftfreq(nodes, spacing)) ** 2 / 2


def steady(prior: GapPrior, history: float, steps: int) -> float:
    """Each batch goes to one option. Row i of a layer has had i batches on the new one."""
    z, damping = _grid((1 + history) / (2 + history) if history else 1 / 4, _STEADY_NODES)

    def information(done: int) -> Floats:
        new = np.arange(done + 1)[:, None] / steps
        old = new[::-1] + history
        return new * old / np.where(new > 0, new + old, 1)

    risk = np.zeros((steps + 1, len(z)))
    for done in reversed(range(steps)):
        now, after = information(done), information(done + 1)
        series, cost = fft.rfft(risk, workers=THREADS), costs(prior, now, z) / steps
        new = fft.irfft(series[1:] * np.exp(damping * (now - after[1:])), workers=THREADS)
        old = fft.irfft(series[:-1] * np.exp(damping * (now - after[:-1])), workers=THREADS)
        risk = np.minimum(new + cost[NEW], old + cost[OLD])
    return float(risk[0, len(z) // 2])


def drifting(gap: float, steps: int) -> float:
    """Each batch is split as the rule likes, against the prior on ±gap.

    Both gaps' likelihood ratios hold the factor exp(−gap²·I/2), so it is applied step by step.
    """
    z, damping = _grid(1 / 4, _DRIFTING_NODES)
    shares, every = _SHARES[:, None], np.arange(len(z))
    fading = np.exp(-(damping + gap**2 / 2) * shares * (1 - shares) / steps)
    cost = gap / 2 * (shares * np.exp(-gap * z) + (1 - shares) * np.exp(gap * z)) / steps
    risk = np.zeros(len(z))
    for _ in range(steps):
        options = cost + fft.irfft(fft.rfft(risk) * fading, workers=THREADS)
        middle = np.clip(options.argmin(axis=0), 1, len(shares) - 2)
        below, here, above = (options[middle + shift, every] for shift in (-1, 0, 1))
        slope, curvature = (above - below) / 2, below - 2 * here + above
        inside = np.abs(slope) < curvature
        vertex = here - slope**2 / (2 * np.where(inside, curvature, 1))
        risk = np.where(inside, vertex, options.min(axis=0))
    return float(risk[len(z) // 2])
