import itertools

import numpy as np
import pytest

import asymptotic
from asymptotic import InputError, Player


@pytest.fixture(scope="module")
def design():
    return asymptotic.two_arm(9, payoffs=(-2, 6))


@pytest.mark.parametrize(
    "region",
    [
        {},
        {"points": [(0.2, 0.7), (0.7, 0.2)]},
        {"boxes": [((0, 1), (0, 0.3)), ((0, 1), (0.3, 1))]},
        {"within": (1, 1)},
    ],
)
def test_a_symmetric_set_has_a_symmetric_strategy(region):
    strategy = asymptotic.two_arm(8, **region).strategy
    counts = np.transpose([x for x in itertools.product(range(8), repeat=4) if sum(x) < 8])
    swapped = strategy.probabilities(*counts[[2, 3, 0, 1]])
    assert np.array_equal(strategy.probabilities(*counts), swapped[::-1])
    assert strategy.probabilities(0, 0, 0, 0).tolist() == [0.5, 0.5]


def test_simulation_recovers_the_regret(design):
    rng, counts, rates = np.random.default_rng(0), np.zeros((4, 200_000), int), np.array([0.7, 0.3])
    for _ in range(9):
        arm = 1 * (rng.random(200_000) < design.strategy.probabilities(*counts)[1])
        counts[2 * arm + (rng.random(200_000) > rates[arm]), np.arange(200_000)] += 1
    lost = 0.4 * counts[2:].sum(axis=0)
    assert abs(lost.mean() - design.regret(*rates)) < 4 * lost.std() / 200_000**0.5


def test_payoffs_from_an_interval_scale_the_regret(design):
    def lost(seed):
        player, total = design.player(seed), 0
        for _ in range(9):
            total += 3.6 - (payoff := (3.6, 0.4)[player.choose()])  # places 0.7 and 0.3
            player.observe(payoff)
        return total

    runs = np.array([lost(seed) for seed in range(1000)])
    assert [lost(seed) for seed in range(20)] == runs[:20].tolist()
    assert abs(runs.mean() - 8 * design.regret(0.7, 0.3)) < 4 * runs.std() / 1000**0.5
    assert design.guarantee == 8 * design.upper


def test_a_bad_payoff_changes_nothing(design):
    player = Player(design.strategy, (0, 10), seed=1)
    arm = player.choose()
    with pytest.raises(InputError, match="from 0 to 10, not 11"):
        player.observe(11)
    assert (player.choose(), player.state) == (arm, (0, 0, 0, 0))


@pytest.mark.parametrize("dtype", [np.int8, np.float32, int, bool, ">f8"])
def test_a_policy_may_be_any_array_of_the_right_size(dtype):
    always_first = np.broadcast_to(np.ones(1, dtype), 495)
    found = asymptotic.evaluate_strategy(asymptotic.Strategy(9, always_first), 9)
    assert found.regret(0.2, 0.7) == pytest.approx(9 * 0.5)
    with pytest.raises(InputError, match="495"):
        asymptotic.Strategy(9, always_first[1:])
