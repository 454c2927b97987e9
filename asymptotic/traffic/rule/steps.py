"""A normal step of the score, as weights on a grid."""

from typing import NamedTuple

import numpy as np

from asymptotic.core.types import Floats, Ints

NARROW = 0.8  # in cells; a normal density that is narrower is not resolved by its samples


class Steps(NamedTuple):
    """`weights[..., t]` is the chance of moving `first[...] + t` cells, for t below `length`."""

    first: Ints
    length: Ints
    weights: Floats


def normal_steps(means: Floats, variances: Floats, deviations: float) -> Steps:
    """For means and variances in cells, each cut off at so many deviations.

    A step of less than a cell goes on three cells, with its mean and as nearly its variance as
    they allow. A step without variance stays where it is.
    """
    centres = np.rint(means)
    shifts, sd = (means - centres)[..., None], np.sqrt(variances)
    reach = np.where(sd < NARROW, np.sign(sd + np.abs(shifts[..., 0])), np.ceil(deviations * sd))
    reach = reach.astype(np.int64)
    moves = np.arange(2 * reach.max() + 1) - reach[..., None]

    sampled = np.exp(-((moves - shifts) ** 2) / (2 * np.maximum(sd, NARROW)[..., None] ** 2))
    spread = np.maximum(variances[..., None] + shifts**2, np.abs(shifts))
    three_cells = np.where(moves == 0, 1 - spread, (spread + moves * shifts) / 2)
    weights = np.where(sd[..., None] < NARROW, three_cells, sampled) * (moves <= reach[..., None])
    weights /= weights.sum(axis=-1, keepdims=True)
    return Steps(centres.astype(np.int64) - reach, 2 * reach + 1, weights)
