"""Schlag's paper on randomising and limiting memory under minimax regret. Below, a ≥ b are the two
rates and d is δ; slopes are those of the regret at (1, 0)."""

import itertools
from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np
from scipy.special import xlogy

import asymptotic
from asymptotic.finite_memory.named import Move, stay, switch, symmetric
from asymptotic.finite_memory.thresholds import corner_slopes, lock_in_rule
from asymptotic.two_armed.recursions.backward import backward, regret_losses
from asymptotic.two_armed.recursions.states import States
from sources import Row, claim, figure

TITLE = "Schlag (2003)"
GOLDEN = (5**0.5 - 1) / 2
VALUES = (0.15, 0.4, 0.62)
ROUNDS = 60  # at δ = 0.62 the later ones weigh 3e-13, far below what `formula` notices


def formula(name: str, printed: Callable[..., float], ours: Callable[..., float], size: int) -> Row:
    """Compare the two with each of `size` arguments running over a few values."""
    worst = max(abs(printed(*x) - ours(*x)) for x in itertools.product(VALUES, repeat=size))
    return claim(name, "a formula", f"off by up to {worst:.0e}", worst < 1e-10)


def bayes(d: float, a: float, b: float, policy: np.ndarray | None = None) -> float:
    """Against half on (a, b) and half on (b, a), cut off after `ROUNDS`."""
    losses = regret_losses(np.array([[a, b], [b, a]]), np.full(2, 0.5), ROUNDS)
    return backward((1 - d) * d ** np.arange(ROUNDS), losses, policy)


def regret(rule: asymptotic.MemoryRule | str, d: float, a: float, b: float) -> float:
    return asymptotic.memory_rule(rule, d, at=(a, b)).regret


def proposition_3() -> Iterator[Row]:
    policy, states = np.empty(States(ROUNDS).size, np.int8), States(ROUNDS)
    bayes(0.62, 0.7, 0.25, policy)
    counts = np.transpose([x for x in itertools.product(range(9), repeat=4) if sum(x) < 9])
    # The log odds that the first arm is the better: a success on it multiplies the odds by
    # 0.7/0.25 and a failure by 0.3/0.75, and those on the second arm divide them.
    odds = xlogy([1, 1, -1, -1] * counts.T, [2.8, 0.4, 2.8, 0.4]).sum(axis=1)
    same = np.mean(policy[states.index(*counts)] == np.sign(odds.round(9)))
    name = "3: against two points, play the likelier arm"
    yield claim(name, "always", f"at {same:.0%} of {len(odds)} states", same == 1)

    def risk(d: float, w: float) -> float:
        return bayes(d, w, 0)

    def printed(d: float, w: float) -> float:
        return (1 - d) * w / (2 - 2 * d + w * d)

    def corrected(d: float, w: float) -> float:
        return (1 - d) * w * (1 + d * (1 - w)) / (2 * (1 - d**2 * (1 - w)))

    def locking_in(d: float, w: float) -> float:
        return regret(lock_in_rule(), d, w, 0)

    yield formula("3: against (0, w), locking in is Bayes", locking_in, risk, 2)
    yield formula("3: its regret as printed", printed, risk, 2)
    yield formula("3: its regret, corrected", corrected, risk, 2)
    rates = np.linspace(0, 1, 101)
    for d in (0.6, 0.7):
        yield figure(f"3: the worst w at δ = {d}", "1.00", max(rates, key=lambda w: risk(d, w)), 2)
    yield formula(
        "3: the risk against (v, 1)",
        lambda d, v: (1 - d) * (1 - v) / (2 * (1 - d * v)),
        lambda d, v: bayes(d, 1, v),
        2,
    )
    yield figure("3: the worst v at δ = 0.7", "0.00", max(rates, key=lambda v: bayes(0.7, 1, v)), 2)


def propositions_4_and_6(found: asymptotic.Thresholds) -> Iterator[Row]:
    def slopes(d: float, x: float) -> list[float]:
        """Of the proofs' rule, which leaves with chance x after c1 c0 and locks in otherwise."""
        keep, search = stay("sure"), switch("searching")
        memory_states = {
            "first": (search, stay("hopeful")),
            "hopeful": (Move(1 - x, "searching", "searching"), keep),
            "searching": (search, keep),
            "sure": (keep, keep),
        }
        return corner_slopes(symmetric(memory_states), d)

    yield formula(
        "4: the slope along b = 0",
        lambda d, x: -(1 - d) * (1 - d - d**2 - x * d**2) / 2,
        lambda d, x: slopes(d, x)[0],
        2,
    )
    yield figure("4, 9: the corners are least favourable up to", f"{GOLDEN:.9f}", found.prior, 10)
    above = asymptotic.two_arm(discount=0.63).lower
    yield claim("4: the value at δ = 0.63", "> 0.185", f"≥ {above:.6f}", above > 0.185)
    yield formula(
        "6: the slope along a = 1",
        lambda d, x: -(1 - d) * (1 - d - (1 - x) * d**2) / 2,
        lambda d, x: slopes(d, x)[1],
        2,
    )
    strategy = asymptotic.two_arm(discount=GOLDEN, tol=1e-9).strategy
    # A history lists the arms played, c or d, each with its outcome.
    leaves_after = ("c0", "c1 c0 c0", "c0 d0 c0", "c0 d0 d0")
    for history in (
        *("c0", "c1 c0", "c0 d1", "c1 c1 c0", "c1 c0 c0", "c0 d1 d0", "c0 d0 c0", "c0 d0 d0"),
        *("c1", "c1 c1", "c1 c1 c1", "c1 c0 c1", "c0 d1 d1", "c0 d0 c1"),
    ):
        stays = 0 if history in leaves_after else 1
        last_arm = "cd".index(history[-2])
        chances = strategy.probabilities(*map(history.count, ("c1", "c0", "d1", "d0")))
        name = f"6: the minimax strategy stays after {history}"
        yield figure(name, f"{stays:.2f}", chances[last_arm], 3)
    for memory in (3, 4):
        worst = asymptotic.memory_rule(asymptotic.robbins(memory), GOLDEN)
        name, computed = f"6: Robbins's rule with r = {memory}", f"{worst.worst_regret:.6f}"
        yield claim(name, f"> {(1 - GOLDEN) / 2:.6f}", computed, not worst.meets_lower_bound)


def one_round_payoff(d, a, b):
    return (a + b) / 2 + d * (a - b) ** 2 / (2 * (1 + d * (1 - a - b)))


def two_round_payoff(d, a, b):
    below = d**2 * ((1 - a) ** 2 + (1 - b) ** 2) + (1 - d) * (1 + d * (2 - a - b))
    return (a + b) / 2 + d * (a - b) ** 2 * (1 + d * (1 - a - b)) / (2 * below)


def propositions_7_and_8(found: asymptotic.Thresholds) -> Iterator[Row]:
    for number, name, payoff, printed in (
        (7, "one-round", one_round_payoff, 2**0.5 - 1),
        (8, "two-round", two_round_payoff, GOLDEN),
    ):
        yield formula(
            f"{number}: the {name} rule's payoff",
            payoff,
            lambda d, a, b, name=name: asymptotic.memory_rule(name, d, at=(a, b)).payoff,
            3,
        )
        yield figure(f"{number}: it is minimax up to", f"{printed:.9f}", found.rules[name], 10)
    d, a = Fraction(309, 500), Fraction(7, 8)
    excess = a - two_round_payoff(d, a, Fraction(0)) - (1 - d) / 2
    yield claim(f"8: regret − (1 − δ)/2 at δ = {d}, ({a}, 0)", "≤ 0", str(excess), excess <= 0)


def proposition_10(found: asymptotic.Thresholds) -> Iterator[Row]:
    def slopes(d: float, lam: float, mu: float) -> list[float]:
        """λ and μ are the chances of leaving after a failure on an old and on a new arm."""
        won = stay("old")
        leaving = {"first": 1, "old": lam, "new": mu}
        rule = symmetric({x: (Move(1 - leave, "old", "new"), won) for x, leave in leaving.items()})
        return corner_slopes(rule, d)

    def first(d: float, lam: float, mu: float) -> float:
        above = 1 - 3 * d + d * lam + 2 * d**2 - 3 * d**2 * lam - (d**3 + d**4) * lam**2
        return (above + 2 * d**4 * lam * mu + (d**3 - d**4) * mu**2) / (2 * (1 - d + d * lam))

    yield formula("10: ∂L/∂a", first, lambda *x: -slopes(*x)[0], 3)
    yield formula(
        "10: ∂L/∂a for μ = 1",
        lambda d, lam: (1 - 2 * d + d**3 - (d**2 + d**3) * lam) / 2,
        lambda d, lam: -slopes(d, lam, 1)[0],
        2,
    )
    yield formula(
        "10: ∂L/∂b",
        lambda d, lam, mu: -(1 - d) * (1 - 2 * d + d * lam) / (2 * (1 - d + d * lam)),
        lambda *x: slopes(*x)[1],
        3,
    )
    limit = found.rules["action-memory"]
    yield figure("10: the action-memory rule is minimax up to", "0.54369", limit, 10)
    yield figure("10: it stays after a failure with chance", "0.84", 1 / limit - 1)
    for d in (0.55, 0.6):
        best = asymptotic.best_memory_rule("action-memory", d)
        name, computed = f"10: the best such rule found at δ = {d}", f"{best.worst_regret:.6f}"
        yield claim(name, f"> {(1 - d) / 2:g}", computed, not best.meets_lower_bound)


def rows() -> Iterator[Row]:
    found = asymptotic.thresholds()
    yield from proposition_3()
    yield from propositions_4_and_6(found)
    yield from propositions_7_and_8(found)
    yield from proposition_10(found)
