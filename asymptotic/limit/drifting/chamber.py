"""The lattice of log-likelihoods for K options, folded by their K! symmetries.

A node is K whole numbers that sum to 0, in units of the spacing. Its neighbours add 1 to one of
them and take 1 from another. The options are alike, so only nodes in falling order are kept.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from asymptotic.core.types import Floats

Points = NDArray[np.int64]  # a row for each point and a column for each option


@dataclass(frozen=True)
class Chamber:
    """Node 0 is the origin. The places after the last node hold ghosts: neighbours beyond the
    edge, each of which has the value of its source times its factor."""

    spacing: float
    nodes: Points
    neighbours: NDArray[np.uint32]  # [pair k < l, towards k or towards l, node]
    sources: NDArray[np.intp]
    factors: Floats


def build(options: int, spacing: float, width: float) -> Chamber:
    """All nodes whose first option leads the last by `width` at most."""
    reach = round(width / spacing)
    nodes, unit = _nodes(options, reach), np.eye(options, dtype=np.int64)
    moves = [unit[k] - unit[m] for k, m in combinations(range(options), 2)]
    neighbours = np.empty((len(moves), 2, len(nodes)), np.uint32)
    sources, factors, used = [], [], len(nodes)
    for pair, move in enumerate(moves):
        for side, sign in enumerate((1, -1)):
            places, lifts = locate(nodes, nodes + sign * move)
            ghosts = np.flatnonzero(lifts)
            sources.append(places[ghosts])
            factors.append(np.exp(spacing * lifts[ghosts]))
            places[ghosts] = used + np.arange(len(ghosts))
            neighbours[pair, side], used = places, used + len(ghosts)
    return Chamber(spacing, nodes, neighbours, np.concatenate(sources), np.concatenate(factors))


def locate(nodes: Points, points: Points) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The node that stands for each point, and how often the point was lifted to reach it.

    An option that is far behind gets no more trials, so its own likelihood no longer matters. A
    lift raises it by K, and then lowers all by 1 to keep the sum at 0.
    """
    reach, options = np.max(nodes[:, 0] - nodes[:, -1]), nodes.shape[1]
    points, lifts = -np.sort(-points), np.zeros(len(points), np.int64)
    while len(outside := np.flatnonzero(points[:, 0] - points[:, -1] > reach)):
        points[outside, -1] += options
        points[outside] = -np.sort(1 - points[outside])
        lifts[outside] += 1
    key = (reach + 1) ** np.arange(options - 1, -1, -1)
    return np.searchsorted((nodes[:, :1] - nodes) @ key, (points[:, :1] - points) @ key), lifts


def _nodes(options: int, reach: int) -> Points:
    """In the dictionary order of how far each option is behind the first."""
    behind = np.zeros((1, 1), np.int64)
    for _ in range(options - 1):
        rows, further = np.nonzero(behind[:, -1:] <= np.arange(reach + 1))
        behind = np.column_stack([behind[rows], further])
    behind = behind[behind.sum(axis=1) % options == 0]
    return behind.sum(axis=1, keepdims=True) // options - behind
