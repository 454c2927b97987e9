"""Play the limit's rule at other true means: python validation/many_options_limit.py K

If its regret is nowhere above the constant, the constant is also an upper bound. This tries a
sample of means, which can refute that but cannot prove it.

The regret R solves a linear equation on the whole lattice, with the rule's shares s and the true
means μ in units of the prior's gap:

    R_τ = Σ s_k·(max μ − μ_k) + Σ_{k<m} s_k·s_m·L_km R,
    L_km = ½·(∂_k − ∂_m)² + (μ_k − μ_m)·(∂_k − ∂_m) − ½·(∂_k + ∂_m).
"""

import sys
from itertools import combinations, combinations_with_replacement, islice, permutations

import numba
import numpy as np

import asymptotic
from asymptotic.core.text import table
from asymptotic.limit.drifting import chamber, many_options

# How far each of the other options is behind the best, in units of σ/√N, and the grids' sizes.
SCANS = {
    3: ((0, 1, 2, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 10, 14, 20, 30, 45), (32, 64, 128)),
    4: ((0, 2.5, 4, 5, 6, 10, 25), (8, 16, 32)),
    5: ((0, 4, 6, 15), (4, 8)),
}


def regrets(options: int, size: int, gap: float, behind: np.ndarray) -> np.ndarray:
    """The regret over σ√N of the rule for this gap, for each row of `behind`."""
    lattice = chamber.build(options, many_options.spacing(size), many_options.WIDTH)
    orders = list(permutations(range(options)))
    points = np.unique(lattice.nodes[:, orders].reshape(-1, options), axis=0)
    places, _ = chamber.locate(lattice.nodes, points)
    ranks = np.argsort(np.argsort(-points), axis=1)
    pairs = np.array(list(combinations(range(options), 2)))
    neighbours, regret = whole_neighbours(points, pairs), np.zeros((len(points), len(behind)))
    costs, steps = np.ascontiguousarray(behind.T / gap), round(gap**2 * size)
    step = gap**2 / steps
    for _, shares in islice(many_options.march(lattice, step), steps):
        unfolded = shares[ranks, places[:, None]]
        regret = advance(regret, unfolded, costs, pairs, neighbours, lattice.spacing, step)
    return regret[np.flatnonzero(places == 0)[0]] / gap


def whole_neighbours(points: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """By [point, pair, side]. Beyond the edge the last option is lifted, as in the chamber."""
    options, reach = points.shape[1], np.ptp(points, axis=1).max()
    unit = np.eye(options, dtype=int)
    moves = unit[pairs[:, 0]] - unit[pairs[:, 1]]
    moved = points[:, None, None] + np.stack([moves, -moves], axis=1)
    while (outside := np.ptp(moved, axis=-1) > reach).any():
        moved[outside] += options * unit[moved[outside].argmin(axis=1)] - 1
    key = (2 * reach + 1) ** np.arange(options)[::-1]
    return np.searchsorted(points @ key, moved @ key)


@numba.njit
def advance(regret, shares, costs, pairs, neighbours, spacing, step):
    following, options = regret.copy(), len(costs)
    for node, s in enumerate(shares):
        here, new = regret[node], following[node]
        for k in range(options):
            for case in range(len(new)):
                new[case] += step * s[k] * costs[k, case]
        for pair in range(len(pairs) if s.max() < 1 else 0):
            k, m = pairs[pair]
            above, below = regret[neighbours[node, pair, 0]], regret[neighbours[node, pair, 1]]
            rate, common = s[k] * s[m], (s[m] * (1 - s[m]) - s[k] * (1 - s[k])) / (2 * options)
            for case in range(len(new)):
                drift = rate * (costs[m, case] - costs[k, case]) + common
                second = (above[case] - 2 * here[case] + below[case]) / spacing
                change = rate * second + drift * (above[case] - below[case])
                new[case] += step / (2 * spacing) * change
    return following


def main(options: int) -> None:
    worst = asymptotic.minimax_constant(baseline="drifting", options=options)
    distances, sizes = SCANS[options]
    others = [[worst.beta] * (options - 1), *combinations_with_replacement(distances, options - 1)]
    behind = np.column_stack([np.zeros(len(others)), others])
    found = np.array([regrets(options, size, worst.beta, behind) for size in sizes])
    order = [0, *(1 + np.argsort(-found[-1, 1:]))]
    rows = [
        (", ".join(f"{x:.3g}" for x in others[case]), *(f"{x:.4f}" for x in found[:, case]))
        for case in order
    ]
    print(f"The constant is {worst.constant:.5f}. The first row is the prior's own configuration.")
    print(table(rows, ("behind the best", *(f"size {size}" for size in sizes)), "pipe"))


if __name__ == "__main__":
    main(int(sys.argv[1]))
