"""The exact one-armed Bayes risk against QuantEcon and against a compiled banded recursion."""

import math
import warnings
from collections.abc import Iterator

import numba
import numpy as np
from quantecon.markov import DiscreteDP
from scipy import sparse
from scipy.special import expit, logit

import asymptotic
from benchmarks import Row, peak_memory, row, timed

P, LAM = 0.5, 0.4


def rates(horizon: int) -> tuple[float, float]:
    unit = math.sqrt(P * (1 - P) / horizon)
    return P - 2.5 * unit, P + 1.66 * unit


def ours(horizon: int) -> asymptotic.BayesResult:
    bad, good = rates(horizon)
    return asymptotic.bayes_risk(P, horizon, [(bad, 1 - LAM), (good, LAM)])


def decision_problem(horizon: int) -> DiscreteDP:
    """States (n, k) for n < N and one absorbing state; actions stop and go on."""
    bad, good = rates(horizon)
    n, k = np.tril_indices(horizon)
    state, done = np.arange(len(n)), len(n)
    lam = expit(logit(LAM) + k * math.log(good / bad) + (n - k) * math.log((1 - good) / (1 - bad)))
    mean = bad + lam * (good - bad)
    costs = np.r_[np.c_[(horizon - n) * lam * (good - P), (1 - lam) * (P - bad)].ravel(), 0]
    pairs = np.r_[2 * state, 2 * state + 1, 2 * state + 1, 2 * done]
    targets = np.minimum(np.r_[np.full(done, done), state + n + 1, state + n + 2, done], done)
    moves = sparse.csr_matrix((np.r_[np.ones(done), 1 - mean, mean, 1], (pairs, targets)))
    pair = np.arange(len(costs))
    with warnings.catch_warnings(action="ignore"):  # that β = 1 rules out infinite horizons
        return DiscreteDP(-costs, moves, 1, pair // 2, pair % 2)


def induct(problem: DiscreteDP, horizon: int) -> float:
    """QuantEcon's backward induction, less its storing of every period."""
    value = np.zeros(problem.num_states)
    for _ in range(horizon):
        problem.bellman_operator(value, Tv=value)
    return -value[0]


@numba.njit(fastmath=True)
def banded(horizon: int, bad: float, good: float) -> float:
    """In place and vectorised, on nine standard deviations above the boundary, one exp a step."""
    success, failure = math.log(good / bad), math.log((1 - good) / (1 - bad))
    start = math.log(LAM * (good - P) / ((1 - LAM) * (P - bad)))
    low = math.ceil(-(start + horizon * failure) / (success - failure))
    u = np.zeros(horizon + 2)
    for n in range(horizon - 1, -1, -1):
        left, after_success = horizon - n, u[low]
        cells = u[low : min(low + int(9 * math.sqrt(left * bad * (1 - bad))) + 2, n + 1) + 1]
        for i in range(len(cells) - 1):
            cells[i] += bad * (cells[i + 1] - cells[i])
        if low > 0:
            odds = math.exp(start + (low - 1) * success + (n - low + 1) * failure)
            go_on = bad * after_success + (left - 1) * (odds * (1 - good) - (1 - bad))
            if go_on < left * (odds - 1):
                low -= 1
                u[low] = go_on
    return (1 - LAM) * (P - bad) * (horizon + u[0])


def run() -> Iterator[Row]:
    # Compile all three before timing them.
    induct(decision_problem(20), 20)
    banded(100, *rates(100))
    ours(100)

    problem = decision_problem(1000)
    peer, risk = timed(lambda: induct(problem, 1000))
    fast, result = timed(lambda: ours(1000))
    yield row("N = 1,000: QuantEcon's sparse DiscreteDP", peer, risk / result.risk - 1)
    yield row("N = 1,000: blocked", fast, result.error / risk, peer / fast, at_least=1000)

    peer, risk = timed(lambda: banded(10**7, *rates(10**7)))
    fast, result = timed(lambda: ours(10**7))
    yield row("N = 10⁷: compiled banded recursion", peer, risk / result.risk - 1)
    yield row("N = 10⁷: blocked", fast, result.error / risk, peer / fast, at_least=40)

    slow, result = timed(lambda: ours(10**8))
    bad, good = rates(10**8)
    memory = peak_memory("bayes", f"--p={P}", "--horizon=1e8", f"--prior={bad}:0.6,{good}:0.4")
    name = f"N = 10⁸: blocked ({memory}), over N = 10⁷"
    yield row(name, slow, result.error / result.risk, slow / fast, at_most=12)
