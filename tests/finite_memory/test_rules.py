import json
from fractions import Fraction

import numpy as np
import pytest

import asymptotic
from asymptotic import InputError, MemoryRule, memory_rule
from asymptotic.finite_memory.thresholds import corner_rule, minimax_up_to

GOLDEN = (5**0.5 - 1) / 2
NAMES = ("one-round", "action-memory", "two-round")


def one_round(d, a, b):
    return (a + b) / 2 + d * (a - b) ** 2 / (2 * (1 + d * (1 - a - b)))


def two_round(d, a, b):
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


def test_robbins_leaves_at_once_or_after_r_failures():
    player, arms = asymptotic.Player(asymptotic.robbins(3), seed=0), []
    for outcome in (0, 1, 0, 0, 1, 0, 0, 0, 0, 1):
        arms.append(player.choose())
        player.observe(outcome)
    assert [int(arm != arms[0]) for arm in arms] == [0, 1, 1, 1, 1, 1, 1, 1, 0, 1]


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
    assert raw == pytest.approx(0.20133, abs=1e-5)
    bits = memory_rule("two-round", d, at=(x, 0))
    assert bits.regret < bits.worst_regret < 0.2 + 1e-12

    # In the long run the two differ by far more than the noise.
    player, on_bad = bits.player(0), 0
    for _ in range(20_000):
        on_bad += (arm := player.choose())
        player.observe((x, 0)[arm])
    assert on_bad / 20_000 == pytest.approx(1 - two_round(1, x, 0) / x, abs=0.004)
    assert on_bad / 20_000 < np.linalg.matrix_power(moves, 999)[0, 2] - 0.004


def test_thresholds():
    found = asymptotic.thresholds()
    cubics = {"action-memory": [1, 1, 1, -1], "two-round": [1, -3, 8, -4]}
    expected = {name: min(np.roots(cubic), key=abs).real for name, cubic in cubics.items()}
    assert found.rules == pytest.approx(expected | {"one-round": 2**0.5 - 1}, abs=found.error)
    assert found.prior == pytest.approx(GOLDEN, abs=found.error)
    for rule, limit in [*found.rules.items(), (corner_rule(), found.prior)]:
        assert all(memory_rule(rule, d).meets_lower_bound for d in np.linspace(0, limit, 8))
        assert not memory_rule(rule, limit + 1e-4).meets_lower_bound
    assert minimax_up_to(asymptotic.robbins(3)) < found.rules["two-round"]


def test_the_counterexample_to_proposition_8_in_fractions():
    d, w = Fraction(309, 500), Fraction(7, 8)
    assert d**2 + d < 1  # so it lies within the range that the proposition claims
    assert w - two_round(d, w, 0) > (1 - d) / 2
    assert memory_rule("two-round", 0.618).worst_regret == pytest.approx(0.191378, abs=1e-6)


def test_more_memory_never_hurts():
    (row,) = asymptotic.memory_price([0.8]).rows
    assert row.upper < row.best_found["two-round"] < row.best_found["action-memory"]
    assert row.best_found["action-memory"] < row.best_found["one-round"]
    assert all(row.best_found[name] <= row.named[name] for name in NAMES)
    assert row.best_found["two-round"] < 0.92 * row.named["two-round"]


def test_a_found_rule_saves_and_opens(ask, run):
    found = ask("memory-rule two-round --discount 0.612 --best --out best.json")
    assert found["meets_lower_bound"]  # although the named rule no longer does
    assert ask("memory-rule best.json --discount 0.612")["worst_regret"] == pytest.approx(0.194)
    assert "not ruled out" in run("memory-rule one-round --discount 0.7 --best")[1]
    assert run("memory-price --discount 0.5,0.7 --plot price.png")[0] == 0


STAY = {"arm": 0, "failure": "a", "success": "a"}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"states": {"a": STAY | {"failure": "b"}}}, "state 'a' after a failure leads to 'b'"),
        (
            {"states": {"a": STAY | {"success": {"a": 0.9}}}},
            "'a' after a success: the chances must",
        ),
        ({"states": {"a": {"arm": 0, "failure": "a"}}}, "state 'a' lacks 'success'"),
        ({"states": {"a": STAY | {"arm": 2}}}, "the arm of state 'a'"),
        ({"states": {"b": STAY | {"failure": "b", "success": "b"}}}, "start leads to 'a'"),
        ({"states": dict.fromkeys("abcdefghijklmnopq", STAY)}, "the limit is 16"),
        ({"states": {"a": STAY}, "arms": 3}, "only for two arms"),
        ({"states": {"a": STAY}, "format_version": 2}, "newer format"),
        ({"state": {}}, "'state' is not one of"),
        ({}, "'states' is missing"),
    ],
)
def test_bad_files(refused, tmp_path, rule, message):
    (tmp_path / "rule.json").write_text(json.dumps({"start": "a"} | rule))
    assert message in refused("memory-rule rule.json --discount 0.5")


def test_other_bad_input(refused, tmp_path):
    for discount in ("1", "-0.1", "nan"):
        assert "discount must be" in refused(f"memory-rule one-round --discount {discount}")
        assert "discount must be" in refused(f"two-arm --discount {discount}")
    assert "from 1 to 16" in refused("memory-rule robbins:17 --discount 0.5")
    assert "robbins:R" in refused("memory-rule three-round --discount 0.5")
    assert "each of 2 arms" in refused("memory-rule one-round --discount 0.5 --at 0.3")
    (tmp_path / "twice.json").write_text('{"start": "a", "states": {"a": {}, "a": {}}}')
    with pytest.raises(InputError, match="'a' is given twice"):
        asymptotic.load_memory_rule(tmp_path / "twice.json")
