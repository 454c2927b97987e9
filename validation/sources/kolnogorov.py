"""Kolnogorov's slides on the two-armed bandit with one known probability of income."""

from collections.abc import Iterator

import asymptotic
from sources import Row, figure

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


def rows() -> Iterator[Row]:
    yield from limit()
