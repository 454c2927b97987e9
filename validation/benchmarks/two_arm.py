"""Two unknown arms: Bayes against four plain loops, and minimax against cutting planes."""

import itertools
from collections.abc import Iterator

import numba
import numpy as np
from scipy import ndimage, optimize, sparse

import asymptotic
from benchmarks import Row, peak_memory, row, timed


@numba.njit
def four_loops(horizon: int) -> float:
    """The expected successes under uniform priors, by the textbook recursion on posteriors."""
    later, now = np.zeros((2, horizon + 1, horizon + 1, horizon + 1))
    for n in range(horizon - 1, -1, -1):
        for s1 in range(n + 1):
            for f1 in range(n - s1 + 1):
                one, n2 = (s1 + 1) / (s1 + f1 + 2), n - s1 - f1
                for s2 in range(n2 + 1):
                    two = (s2 + 1) / (n2 + 2)
                    now[s1, f1, s2] = max(
                        one * (1 + later[s1 + 1, f1, s2]) + (1 - one) * later[s1, f1 + 1, s2],
                        two * (1 + later[s1, f1, s2 + 1]) + (1 - two) * later[s1, f1, s2],
                    )
        later, now = now, later
    return later[0, 0, 0]


def cutting_planes(horizon: int, tol: float) -> float:
    """One variable for each state and arm: the ways of reaching that state and choosing that arm.
    After each solve, every local maximum of the regret becomes a constraint."""
    states = [x for x in itertools.product(range(horizon), repeat=4) if sum(x) < horizon]
    place, counts = {x: i for i, x in enumerate(states)}, np.array(states)
    flow = sparse.lil_array((len(states), 2 * len(states) + 1))
    for state, i in place.items():
        flow[i, [i, len(states) + i]] = 1
        # The ways out of a state equal the ways in, from each state with one count less.
        for step in np.flatnonzero(state):
            before = tuple(count - (j == step) for j, count in enumerate(state))
            arm = step // 2
            flow[i, arm * len(states) + place[before]] = -1

    def regrets(p1: float, p2: float) -> np.ndarray:
        chances = np.prod(np.array([p1, 1 - p1, p2, 1 - p2]) ** counts, axis=1)
        return np.r_[max(p2 - p1, 0) * chances, max(p1 - p2, 0) * chances]

    grid = np.linspace(0, 1, 61)[:, None]
    one, two = (grid ** counts[:, i] * (1 - grid) ** counts[:, i + 1] for i in (0, 2))
    cuts = [regrets(0.3, 0.7), regrets(0.7, 0.3)]
    while True:
        result = optimize.linprog(
            np.r_[np.zeros(2 * len(states)), 1],
            A_ub=np.c_[np.array(cuts), -np.ones(len(cuts))],
            b_ub=np.zeros(len(cuts)),
            A_eq=flow,
            b_eq=np.arange(len(states)) == 0,
        )
        if not result.success:
            raise RuntimeError(result.message)
        ways, lead = result.x[:-1], grid - grid.T
        first, second = ((one * part) @ two.T for part in ways.reshape(2, -1))
        surface = np.maximum(lead * second, -lead * first)
        peaks = [
            optimize.minimize(lambda p, w=ways: -regrets(*p) @ w, start, bounds=[(0, 1)] * 2)
            for start in grid[np.argwhere(surface == ndimage.maximum_filter(surface, 3)), 0]
        ]
        if -min(peak.fun for peak in peaks) * (1 - tol) <= result.fun:
            return result.fun
        cuts += [regrets(*peak.x) for peak in peaks if -peak.fun > result.fun]


def run() -> Iterator[Row]:
    four_loops(400)  # an untimed run pays for compiling and for the first use of its memory
    asymptotic.two_arm(3)
    asymptotic.two_arm_bayes(3)
    peer, value = timed(lambda: four_loops(400))
    ours, found = timed(lambda: asymptotic.two_arm_bayes(400))
    yield row("Bayes, N = 400: four compiled loops", peer, value / found.expected_successes - 1)
    yield row("Bayes, N = 400", ours, found.error / value, peer / ours, at_least=5)
    ours, found = timed(lambda: asymptotic.two_arm_bayes(1000))
    memory = peak_memory("two-arm", "--horizon=1000", "--prior=uniform")
    yield row(f"Bayes, N = 1,000 ({memory})", ours, found.error / found.expected_successes)

    peer, value = timed(lambda: cutting_planes(12, 1e-5))
    truth = asymptotic.two_arm(12, tol=1e-8).upper
    yield row("minimax, N = 12: cutting planes on HiGHS", peer, value / truth - 1)
    ours, design = timed(lambda: asymptotic.two_arm(12))
    yield row("minimax, N = 12", ours, 1 - design.lower / design.upper, peer / ours, at_least=20)
    for horizon in (20, 100, 200):
        ours, design = timed(lambda n=horizon: asymptotic.two_arm(n))
        memory = peak_memory("two-arm", f"--horizon={horizon}")
        yield row(f"minimax, N = {horizon} ({memory})", ours, 1 - design.lower / design.upper)
