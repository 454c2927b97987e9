"""Kolnogorov's slides on the two-armed bandit with one known probability of income."""

from collections.abc import Iterator

import asymptotic
from sources import Row, claim, figure

TITLE = "Kolnogorov (2010)"


def limit() -> Iterator[Row]:
    worst = asymptotic.minimax_constant()
    yield figure("limit: constant, by finite differences", "0.38", worst.constant, 9)
    check = asymptotic.minimax_constant(method="integral")
    yield figure("limit: constant, by the integral equation", "0.38", check.constant, 12)
    extrapolated = asymptotic.validate(0.5).fits[0].limit.value
    yield figure("limit: constant, from the exact recursion", "0.38", extrapolated, 8)
    at_printed = asymptotic.limit_risk(1, 0.4, 2.51, 1.65).value
    yield figure("limit: risk at the printed λ, α, β", "0.38", at_printed, 9)
    yield figure("limit: λ", "0.4", worst.lam)
    yield figure("limit: α", "2.51", worst.alpha)
    yield figure("limit: β", "1.65", worst.beta)


def one_arm() -> Iterator[Row]:
    (bad, bad_weight), (good, good_weight) = asymptotic.design(0.6, 10, tol=1e-9).prior
    yield figure("N = 10, p = 0.6: a", "0.451", 0.6 - bad, 4)
    yield figure("N = 10, p = 0.6: b", "0.209", good - 0.6, 4)
    yield figure("N = 10, p = 0.6: weight of p − a", "0.724", bad_weight, 4)
    yield figure("N = 10, p = 0.6: weight of p + b", "0.276", good_weight, 4)
    yield figure(
        "N = 20, p = 0.5: regret/√(pqN)", "0.38", asymptotic.design(0.5, 20).upper / 5**0.5, 5
    )
    exact, pair = (
        asymptotic.design(0.6, 100, tol=1e-8),
        asymptotic.best_two_point(0.6, 100, tol=1e-8),
    )
    found = f"{len(exact.prior)}: {exact.lower:.7f}; with 2: {pair.upper:.7f}"
    yield claim(
        "N = 100, p = 0.6: points in the worst prior", "2", found, pair.upper >= exact.lower
    )


def rows() -> Iterator[Row]:
    yield from limit()
    yield from one_arm()
