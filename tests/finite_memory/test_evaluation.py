from fractions import Fraction

import numpy as np
import pytest

from asymptotic import MemoryRule, memory_rule


def one_round(d, a, b):
    """The payoff at discount d and rates a and b, from Schlag's (2003) proposition 7."""
    return (a + b) / 2 + d * (a - b) ** 2 / (2 * (1 + d * (1 - a - b)))


def two_round(d, a, b):
    """The same from his proposition 8."""
    below = d**2 * ((1 - a) ** 2 + (1 - b) ** 2) + (1 - d) * (1 + d * (2 - a - b))
    return (a + b) / 2 + d * (a - b) ** 2 * (1 + d * (1 - a - b)) / (2 * below)


def random_rule(rng, size, arms=2):
    def chances():
        names = rng.choice(size, rng.integers(1, min(size, 3) + 1), replace=False)
        return dict(zip(map(str, names), rng.dirichlet(np.ones(len(names))), strict=True))

    states = {
        str(i): {"arm": rng.integers(arms), "failure": chances(), "success": chances()}
        for i in range(size)
    }
    return MemoryRule(chances(), states, arms)


@pytest.mark.parametrize("discount", [0, 0.3, 0.999, 1 - 1e-9])
@pytest.mark.parametrize(("name", "closed"), [("one-round", one_round), ("two-round", two_round)])
def test_propositions_7_and_8(name, closed, discount):
    rates = [(0.7, 0.2), (0, 1), (0.3, 0.3), (1, 1 - 1e-5), (1e-7, 0)]
    exact = [float(closed(*map(Fraction, (discount, *pair)))) for pair in rates]
    assert memory_rule(name, discount, at=rates).payoff == pytest.approx(exact, rel=1e-14)


@pytest.mark.parametrize(
    ("name", "payoff", "worst"),
    [
        ("one-round", 0.5095238095, 0.19301948),
        ("action-memory", 0.5158210763, 0.13490545),
        ("two-round", 0.518537859, 0.13805039),
    ],
)
def test_reference_values(ask, name, payoff, worst):
    """The figures were computed by a separate program that shares no code with the package."""
    found = ask(f"memory-rule {name} --discount 0.5 --at 0.7,0.2")
    assert found["payoff"] == pytest.approx(payoff, abs=1e-10)
    assert ask(f"memory-rule {name} --discount 0.8")["worst_regret"] == pytest.approx(
        worst, abs=1e-8
    )


@pytest.mark.parametrize("seed", range(15))
def test_the_worst_case_of_any_rule_is_a_tight_bound(seed):
    rng, side = np.random.default_rng(seed), np.sin(np.linspace(0, np.pi / 2, 60)) ** 2
    rule, discount = random_rule(rng, 1 + seed % 8), (0.5, 0.99, 1 - 1e-8)[seed % 3]
    found = memory_rule(rule, discount, at=np.stack(np.meshgrid(side, side), -1))
    assert found.regret.max() <= found.worst_regret
    reached = memory_rule(rule, discount, at=found.worst_rates).regret
    assert 0 <= found.worst_regret - reached <= found.error + 1e-14 < 1e-11


def test_several_arms_match_the_sum_over_rounds():
    rng = np.random.default_rng(0)
    rule, rates = random_rule(rng, 9, arms=4), rng.random(4)
    rate, state, total = rates[rule.plays], rule.start, 0
    for n in range(200):
        total += 0.2 * 0.8**n * state @ rate
        state = (state * (1 - rate)) @ rule.moves[0] + (state * rate) @ rule.moves[1]
    found = memory_rule(rule, 0.8, at=rates)
    assert (found.payoff, found.regret) == pytest.approx((total, rates.max() - total), abs=1e-14)
    assert found.worst_regret is None


@pytest.mark.parametrize(
    ("name", "means"), [("action-memory", (8, 3)), ("two-round", (9, 2)), ("robbins:3", (2, 5, 8))]
)
def test_simulation_on_payoffs_that_are_not_bernoulli(name, means):
    rng = np.random.default_rng(0)
    result = memory_rule(name, 0.7, at=np.add(means, 1) / 12, payoffs=(-1, 11))
    earned = []
    for seed in range(3000):  # a run that ends with chance 1 − δ a round earns the discounted sum
        player, rounds = result.player(seed), rng.geometric(0.3)
        for _ in range(rounds):
            player.observe(payoff := means[player.choose()] + rng.uniform(-2, 2))
        earned.append(payoff)
    assert abs(np.mean(earned) - (12 * result.payoff - 1)) < 4 * np.std(earned) / 3000**0.5


def test_raw_payoffs_break_the_guarantee_and_bits_keep_it():
    """Multilinear in constant payoffs (x, 0), the two-round rule stays on the good arm with chance
    x when it has just come, and otherwise unless both remembered payoffs count as failures."""
    x, d = 0.79, 0.6
    again = 1 - (1 - x) ** 2
    moves = np.array([[0, x, 1 - x], [0, again, 1 - again], [1, 0, 0]])  # new, old, the bad arm
    raw = x * (1 - d) * np.linalg.solve(np.eye(3) - d * moves.T, [0.5, 0, 0.5])[2]
    assert raw > (1 - d) / 2 + 1e-3  # the guarantee at this discount is (1 − δ)/2 = 0.2
    bits = memory_rule("two-round", d, at=(x, 0))
    assert bits.regret < bits.worst_regret < 0.2 + 1e-12

    # In the long run the two differ by far more than the noise.
    player, on_bad = bits.player(0), 0
    for _ in range(20_000):
        on_bad += (arm := player.choose())
        player.observe((x, 0)[arm])
    assert on_bad / 20_000 == pytest.approx(1 - two_round(1, x, 0) / x, abs=0.004)
    assert on_bad / 20_000 < np.linalg.matrix_power(moves, 999)[0, 2] - 0.004


def test_the_counterexample_to_proposition_8_in_fractions():
    d, w = Fraction(309, 500), Fraction(7, 8)
    assert d**2 + d < 1  # so it lies within the range that the proposition claims
    assert w - two_round(d, w, 0) > (1 - d) / 2
    edge = np.linspace(0, 1, 10**5)
    highest = (edge - two_round(0.618, edge, 0)).max()
    assert memory_rule("two-round", 0.618).worst_regret == pytest.approx(highest, abs=1e-9)


def test_other_bad_input(refused):
    for discount in ("1", "-0.1", "nan"):
        assert "--discount must be" in refused(f"memory-rule one-round --discount {discount}")
        assert "--discount must be" in refused(f"two-arm --discount {discount}")
    assert "the R of robbins:R must be a whole number from 1 to 16" in refused(
        "memory-rule robbins:17 --discount 0.5"
    )
    assert "robbins:R" in refused("memory-rule three-round --discount 0.5")
    assert "--at needs a rate for each of 2 arms" in refused(
        "memory-rule one-round --discount 0.5 --at 0.3"
    )
