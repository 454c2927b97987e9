"""The one-armed game against one linear programme over the whole lattice, and with batches."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from scipy.stats import binom

import asymptotic
from benchmarks import Row, peak_memory, row, timed

P, HORIZON, RATES = 0.6, 200, 200
WITHIN = 0.25, 0.35  # for the designs in batches


def lattice_programme() -> dict:
    """Minimise v over c(n, k), the share of the orders of k successes in n trials that go on."""
    n, k = np.tril_indices(HORIZON)
    cell = np.arange(len(n))
    failure, success = k < n, k > 0
    arrivals = sparse.coo_matrix(
        (
            np.r_[((n - k) / np.maximum(n, 1))[failure], (k / np.maximum(n, 1))[success]],
            (
                np.r_[cell[failure], cell[success]],
                np.r_[(cell - n)[failure], (cell - n - 1)[success]],
            ),
        ),
        shape=(len(n), len(n)),
    )
    rates = np.linspace(0, 1, RATES)
    regret = (P - rates)[:, None] * binom.pmf(k, n, rates[:, None])
    regret[np.abs(regret) < 1e-9] = 0  # as HiGHS would
    matrix = sparse.block_array(
        [[sparse.eye(len(n)) - arrivals, None], [regret, -np.ones((RATES, 1))]]
    )
    starting = np.where(cell == 0, 1.0, 0.0)
    limits = np.r_[starting, -HORIZON * np.maximum(rates - P, 0)]
    return {"c": np.r_[np.zeros(len(n)), 1], "A_ub": matrix, "b_ub": limits}


def run() -> Iterator[Row]:
    truth = asymptotic.design(P, HORIZON, tol=1e-9).upper
    programme = lattice_programme()
    # Interior point, since HiGHS's simplex had not finished after nine minutes.
    peer, result = timed(lambda: linprog(**programme, method="highs-ipm"))
    if not result.success:
        raise RuntimeError(result.message)
    ours, found = timed(lambda: asymptotic.design(P, HORIZON))
    yield row(f"N = {HORIZON}: one HiGHS LP, {RATES} rates", peer, result.fun / truth - 1)
    gap = 1 - found.lower / found.upper
    yield row(f"N = {HORIZON}: design", ours, gap, peer / ours, at_least=100)
    for horizon, p in ((10**4, 0.6), (10**4, 0.99), (10**6, 0.6), (10**6, 0.9999)):
        ours, found = timed(lambda n=horizon, p=p: asymptotic.design(p, n))
        memory = peak_memory("design", f"--p={p}", f"--horizon={horizon}")
        yield row(
            f"N = {horizon:,}, p = {p}: design ({memory})", ours, 1 - found.lower / found.upper
        )
    yield from batches()


def batches() -> Iterator[Row]:
    """The ratios are times with a hundred looks over times with a look after every trial."""
    for horizon, batch in ((200_000, 2000), (2_000_000, 20_000)):
        # A look after every trial is allowed only up to a million trials.
        every_trial = min(horizon, 10**6)
        plain, found = timed(lambda n=every_trial: asymptotic.design(0.3, n, within=WITHIN))
        yield row(f"N = {every_trial:,}, p = 0.3: design", plain, 1 - found.lower / found.upper)
        ours, found = timed(
            lambda n=horizon, k=batch: asymptotic.design(0.3, n, batch=k, within=WITHIN)
        )
        name = f"N = {horizon:,}, p = 0.3: design in batches of {batch:,}"
        yield row(name, ours, 1 - found.lower / found.upper, ours / plain, at_most=1)
    ours, found = timed(lambda: asymptotic.design(0.3, 10**8, batch=10**5, within=(0.29, 0.31)))
    options = "--p=0.3", "--horizon=100000000", "--batch=100000", "--within=0.29,0.31"
    name = f"N = 100,000,000, p = 0.3: design with 1,000 looks ({peak_memory('design', *options)})"
    yield row(name, ours, 1 - found.lower / found.upper)
