"""The steady baseline's kernel against plain compiled loops, and the time each constant takes."""

import math
from collections.abc import Callable, Iterator

import numba
import numpy as np

import asymptotic
from asymptotic.limit import steady
from asymptotic.limit.numerics import costs, grid
from asymptotic.limit.numerics.costs import NEW, OLD
from asymptotic.limit.numerics.richardson import extrapolated
from benchmarks import Row, row, timed

STEPS, ACCURACY = 2048, 1e-6


@numba.njit
def information(new, old):
    return new * old / (new + old) if new > 0 else 0.0


@numba.njit
def plain_loops(t1, t2, history, offset, xi, levels, table):
    """The same grid and costs, with both options at every node and their minimum."""
    steps, nodes, h = len(t1) - 1, len(xi), xi[1] - xi[0]
    later, risk = np.zeros((steps + 1, nodes)), np.zeros((steps + 1, nodes))
    levels_per_log = 1 / math.log1p(levels[1] / offset)
    for i in range(steps - 1, -1, -1):
        for j in range(steps - 1, -1, -1):
            remaining = 1 - t1[i] - t2[j]
            if remaining <= 0:
                continue
            now = information(t1[i], t2[j] + history)
            place = math.log1p(now / offset) * levels_per_log
            level, along = int(place), place - int(place)
            after_new = information(t1[i + 1], t2[j] + history)
            after_old = information(t1[i], t2[j + 1] + history)
            v_new = (after_new - now) / (after_new + offset) / (2 * h * h)
            v_old = (after_old - now) / (after_old + offset) / (2 * h * h)
            dt_new, dt_old = min(t1[i + 1] - t1[i], remaining), min(t2[j + 1] - t2[j], remaining)
            for k in range(1, nodes - 1):
                pull = xi[k] * h / 2
                below, here, above = later[j, k - 1], later[j, k], later[j, k + 1]
                new = here + v_new * (below - 2 * here + above - pull * (above - below))
                below, here, above = risk[j + 1, k - 1], risk[j + 1, k], risk[j + 1, k + 1]
                old = here + v_old * (below - 2 * here + above - pull * (above - below))
                cost_new = (1 - along) * table[NEW, level, k] + along * table[NEW, level + 1, k]
                cost_old = (1 - along) * table[OLD, level, k] + along * table[OLD, level + 1, k]
                risk[j, k] = min(new + dt_new * cost_new, old + dt_old * cost_old)
            for k in (0, nodes - 1):
                risk[j, k] = remaining * min(table[NEW, level, k], table[OLD, level, k])
        later, risk = risk, later
    return later[0, nodes // 2]


def to_accuracy(solve: Callable[[int], float], exact: float) -> tuple[float, float, int]:
    """The time, error and finest steps of the coarsest three grids that extrapolate to ACCURACY."""
    for steps in steady.STEPS[2:]:
        seconds, values = timed(lambda n=steps: [solve(n // 4), solve(n // 2), solve(n)])
        error = extrapolated(values, 2, steady.ORDERS)[-1] - exact
        if abs(error) <= ACCURACY:
            return seconds, error, steps
    raise RuntimeError(f"the finest grid was still {error:.1e} off")


def run() -> Iterator[Row]:
    fine_time, fine = timed(lambda: asymptotic.minimax_constant(baseline="steady", tol=1e-6))
    prior = costs.two_points(fine.lam, fine.alpha, fine.beta)
    scales = grid.Scales.for_gaps_up_to(3)

    def plain(steps: int) -> float:
        lattice = steady.Lattice.of(0, scales, steps)
        return plain_loops(*lattice[:6], lattice.costs(prior))  # the rest is for discounting

    def tuned(steps: int, threads: int = grid.THREADS) -> float:
        return steady.bayes_risk(prior, 0, scales, steps, threads)

    exact = extrapolated([tuned(steps) for steps in (2048, 4096, 8192)], 2, steady.ORDERS)[-1]
    plain(128)
    peer, error, steps = to_accuracy(plain, exact)
    yield row(f"steady to 1e-6: plain compiled loops, {steps:,} steps", peer, error)
    ours, error, steps = to_accuracy(tuned, exact)
    name = f"steady to 1e-6: tuned kernel, {steps:,} steps"
    yield row(name, ours, error, peer / ours, at_least=10)

    peer, risk = timed(lambda: plain(STEPS))
    yield row(f"one grid of {STEPS:,} steps: plain compiled loops", peer, risk - exact)
    for name, threads in (("one thread", 1), ("all threads", grid.THREADS)):
        ours, risk = timed(lambda n=threads: tuned(STEPS, n))
        yield row(f"the same grid: tuned kernel, {name}", ours, risk - exact, peer / ours)

    seconds, found = timed(lambda: asymptotic.minimax_constant(baseline="steady"))
    yield row("steady constant to 1e-5, search and regret included", seconds, found.error)
    yield row("steady constant to 1e-6", fine_time, fine.error)
    seconds, found = timed(lambda: asymptotic.minimax_constant(baseline="drifting"))
    yield row("drifting constant to 1e-7", seconds, found.error)
