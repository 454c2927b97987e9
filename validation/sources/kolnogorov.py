"""Kolnogorov's slides on the two-armed bandit with one known probability of income."""

from collections.abc import Iterator

import numpy as np
from scipy.integrate import quad
from scipy.optimize import differential_evolution, minimize_scalar
from scipy.special import ndtr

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
    (bad, bad_weight), (good, good_weight) = asymptotic.design(0.6, 10, tol=1e-8).prior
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


def berry_and_fristedt() -> Iterator[Row]:
    """The slides give no parameter set; all four figures match for this one."""
    design = asymptotic.two_arm(3, boxes=[((0, 1), 0), ((0, 1), 1)], tol=1e-9)
    (low, _, light), (high, _, heavy) = design.prior
    yield figure("example 1, p₂ ∈ {0, 1}: p₁ where p₂ = 0", "0.881", high, 4)
    yield figure("example 1: its weight", "0.591", heavy, 4)
    yield figure("example 1: p₁ where p₂ = 1", "0.218", low, 4)
    yield figure("example 1: its weight", "0.409", light, 4)


def symmetric_pair() -> Iterator[Row]:
    """Either arm tells as much about which is better, so the Bayes rule follows the leader. In the
    limit, with rates g√(D/N) apart, that is the wrong arm at time t with chance Φ(−g√t/2)."""

    def limit_risk(gap: float) -> float:
        return gap * quad(lambda u: 2 * u * ndtr(-gap * u / 2), 0, 1)[0]

    gap = minimize_scalar(lambda g: -limit_risk(g), bracket=(1, 4), tol=1e-10).x
    yield figure("example 2: the worst gap over √(D/N)", "1.25", gap, 5)
    yield figure("example 2: half of it", "1.25", gap / 2, 5)
    yield "example 2: risk over √(DN) in the limit", "", f"{limit_risk(gap):.6f}", ""
    yield "example 2: the same at the printed gap", "", f"{limit_risk(1.25):.6f}", ""
    for horizon in (25, 100, 400):
        low, high = 0.5 + np.array([-1, 1]) * gap / 4 / horizon**0.5
        risk = asymptotic.two_arm_bayes(horizon, [(low, high, 0.5), (high, low, 0.5)]).risk
        yield (
            f"example 2: exact at N = {horizon}, p = 0.5",
            "",
            f"{2 * risk / horizon**0.5:.6f}",
            "",
        )


def small_horizons() -> Iterator[Row]:
    """Least favourable priors are not unique here, so compare their risks with the game's value."""

    def risk(horizon: int, half: list[tuple[float, float, float]]) -> float:
        return asymptotic.two_arm_bayes(horizon, half + [(b, a, w) for a, b, w in half]).risk

    def attains(name: str, horizon: int, found: float, within: float) -> Row:
        game = asymptotic.two_arm(horizon, tol=1e-8)
        computed = f"risk {found:.6f}; value {game.upper:.6f}"
        return claim(name, "least favourable", computed, found >= game.lower - within)

    for example, horizon, rate in ((3, 1, 1), (3, 2, 1), (4, 3, 0.75)):
        name = f"example {example}, N = {horizon}: the prior on (0, {rate})"
        yield attains(name, horizon, risk(horizon, [(0, rate, 0.5)]), 1e-12)

    def fifth(x: np.ndarray) -> float:
        a, first, second, top = x
        return risk(4, [(0, a, first), (1, 1 - a, second), (top, top - a, 0.5 - first - second)])

    printed, half_digit = np.array([0.654, 0.29, 0.16, 0.7]), np.array([5e-4, 5e-3, 5e-3, 0])
    yield attains("example 5, N = 4: as printed, to three places", 4, fifth(printed), 5e-4)
    best = differential_evolution(
        lambda x: -fifth(x) * (abs(x[1] + x[2] - 0.45) <= 5e-3),
        np.c_[printed - half_digit, printed + half_digit],
        tol=1e-8,
        polish=False,
        rng=0,
    )
    yield attains("example 5: the best prior that rounds to it", 4, -best.fun, 1e-6)


def rows() -> Iterator[Row]:
    yield from limit()
    yield from one_arm()
    yield from berry_and_fristedt()
    yield from symmetric_pair()
    yield from small_horizons()
