"""A schedule played in the normal model, on many runs side by side.

With the shares s, the options' scores move by normal steps of covariance f·(diag(s) − ssᵀ), and of
that times the gaps for their mean. This is for searching and tuning, which need far more runs than
the general loop of `simulation` could play. The tests hold the two against each other.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from asymptotic.core.compiled import kernel
from asymptotic.core.types import Floats
from asymptotic.traffic.rule.model import ManyModel

Singles = NDArray[np.float32]
BLOCK = 512  # runs that are played side by side


class ManyRule(NamedTuple):
    """A `Schedule` in the model's units, for all its periods."""

    opening: Floats  # by period and option
    widths: Floats
    head_starts: Floats
    pull: float
    handicap: float


class Ends(NamedTuple):
    """By option and run. The first three are the `Sums` of the whole test."""

    scores: Singles
    weights: Singles
    overlaps: Singles
    times: Singles  # in the periods that cost


def luck(periods: int, draws: int, runs: int, seed: object = 0) -> Singles:
    """Normal numbers by block, period, draw and run."""
    shape = runs // BLOCK, periods, draws, BLOCK
    return np.random.default_rng(seed).standard_normal(shape, np.float32)  # type: ignore[arg-type]


def play(model: ManyModel, rule: ManyRule, gaps: Floats, draws: Singles) -> Ends:
    """`gaps` are by option, the old one's included, and may also be by run."""
    blocks, periods, options, _ = draws.shape
    by_run = np.broadcast_to(gaps.reshape(options, -1), (options, blocks * BLOCK))
    by_period = np.zeros((4, periods), np.float32)
    by_period[:2] = model.fractions, model.costs
    by_period[2:, len(rule.opening) :] = 1 / np.maximum(rule.widths, 1e-7), rule.head_starts
    pulls = rule.pull - rule.handicap * (np.arange(options) == 0)
    opening, by_option = (
        rule.opening.astype(np.float32),
        np.array([model.floors, pulls], np.float32),
    )
    out = np.zeros((4, options, blocks, BLOCK), np.float32)
    true = np.ascontiguousarray(by_run, np.float32).reshape(options, blocks, BLOCK)
    _play(by_period, by_option, opening, model.delay + 1, true, draws, out)
    return Ends(*out.reshape(4, options, -1))


@kernel
def _play(
    by_period: Singles,
    by_option: Singles,
    opening: Singles,
    blind: int,
    gaps: Singles,
    draws: Singles,
    out: Singles,
) -> None:
    options, one = len(gaps), np.float32(1)
    leads, shares = np.empty((blind, options, BLOCK), np.float32), np.empty_like(draws[0, 0])
    steps, work = np.empty_like(shares), np.empty((3, BLOCK), np.float32)
    pooled = work[0]
    for block in range(len(draws)):
        for period in range(by_period.shape[1]):
            fraction, cost = by_period[0, period], by_period[1, period]
            lead = leads[period % blind]  # as it stood when the latest complete period ended
            if period < len(opening):
                for k in range(options):
                    shares[k].fill(opening[period, k])
            else:
                for run in range(BLOCK):
                    lead[0, run] += by_period[3, period]
                _share_out(lead, by_period[2, period], by_option[0], work, shares)
            pooled.fill(0)
            for k in range(options):
                share, step, gap, draw = (
                    shares[k],
                    steps[k],
                    gaps[k, block],
                    draws[block, period, k],
                )
                for run in range(BLOCK):
                    trials = fraction * share[run]
                    step[run] = trials * gap[run] + np.sqrt(trials) * draw[run]
                    pooled[run] += step[run]
            for k in range(options):
                share, step, old, own, pull = (
                    shares[k],
                    steps[k],
                    shares[0],
                    lead[k],
                    by_option[1, k],
                )
                score, weight = out[0, k, block], out[1, k, block]
                overlap, time = out[2, k, block], out[3, k, block]
                for run in range(BLOCK):
                    score[run] += step[run] - share[run] * pooled[run]
                    weight[run] += fraction * share[run] * (one - share[run])
                for run in range(BLOCK):
                    overlap[run] += fraction * share[run] * old[run]
                    time[run] += cost * share[run]
                for run in range(BLOCK):
                    own[run] = score[run] - pull * weight[run]


@kernel
def _share_out(leads: Singles, slope: float, floors: Singles, work: Singles, out: Singles) -> None:
    """Newton's method finds the level, and drops at least one option at each step."""
    level, total, count = work[0], work[1], work[2]
    zero, one = np.float32(0), np.float32(1)
    level.fill(-np.inf)
    for k in range(len(leads)):
        lead = leads[k]
        for run in range(BLOCK):
            level[run] = lead[run] if lead[run] > level[run] else level[run]
    for k in range(len(leads)):
        lead, excess, floor = leads[k], out[k], floors[k]
        for run in range(BLOCK):
            excess[run] = (lead[run] - level[run]) * slope - floor
    level.fill(-1.001)
    for _ in range(len(leads)):
        total.fill(floors.sum() - one)
        count.fill(0)
        for k in range(len(leads)):
            excess = out[k]
            for run in range(BLOCK):
                is_in = one if excess[run] > level[run] else zero
                total[run] += is_in * excess[run]
                count[run] += is_in
        for run in range(BLOCK):
            level[run] = total[run] / count[run]
    for k in range(len(leads)):
        excess, floor = out[k], floors[k]
        for run in range(BLOCK):
            excess[run] = floor + (excess[run] - level[run] if excess[run] > level[run] else zero)
