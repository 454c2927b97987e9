"""The loop on games that are small enough to solve by hand."""

import numpy as np
import pytest

from asymptotic.core.errors import ConvergenceError
from asymptotic.core.priors import Prior
from asymptotic.minimax.loop import GapError, WorstCase, solve


class Table:
    """A point is the number of a row of regrets, and a rule is the number of a column."""

    def __init__(self, regrets):
        self.regrets = np.array(regrets, float)
        self.points = np.arange(len(self.regrets), dtype=float)[:, None]
        self.responses = 0

    def risks(self, prior):
        return prior.weights @ self.regrets[prior.points[:, 0].astype(int)]

    def respond(self, prior):
        self.responses += 1
        risks = self.risks(prior)
        return risks.argmin(), risks.min()

    def regret(self, rule, points):
        return self.regrets[points[:, 0].astype(int), rule]

    def peaks(self, rules, weights, level):
        return self.points, self.regrets[:, rules] @ weights

    def worst(self, rules, weights, slack):
        regrets = self.regrets[:, rules] @ weights
        return WorstCase(regrets.max(), (float(regrets.argmax()),), regrets.max())

    def locate(self, points):
        return 10 * points  # no two rows may be merged


class LooseBounds(Table):
    """Its proofs are a tenth too high, so the gap can never close."""

    def worst(self, rules, weights, slack):
        found = super().worst(rules, weights, slack)
        return found._replace(bound=1.1 * found.bound)


class FalseBounds(Table):
    """Its proofs are a tenth too low."""

    def worst(self, rules, weights, slack):
        found = super().worst(rules, weights, slack)
        return found._replace(bound=0.9 * found.bound)


class BlindSearch(Table):
    """Its quick search sees only the first row, so every other row must come from a proof."""

    def peaks(self, rules, weights, level):
        points, regrets = super().peaks(rules, weights, level)
        return points[:1], regrets[:1]


FIRST_ROW = Prior(np.zeros((1, 1)), np.ones(1))
# Each side equalises the other's choices with weights in proportion to 1, 1/2 and 1/3. The value is
# therefore 1/(1 + 1/2 + 1/3).
DIAGONAL, WEIGHTS, VALUE = np.diag([1, 2, 3]), np.array([6, 3, 2]) / 11, 6 / 11


@pytest.mark.parametrize("kind", [Table, BlindSearch])
def test_a_game_with_a_known_solution(kind):
    found = solve(kind(DIAGONAL), FIRST_ROW, 1e-9)
    assert found.lower - 1e-15 <= VALUE <= found.upper + 1e-15
    assert found.upper - found.lower <= 1e-9 * found.upper
    assert found.prior.weights == pytest.approx(WEIGHTS, abs=1e-8)
    assert np.bincount(found.rules, found.weights) == pytest.approx(WEIGHTS, abs=1e-8)


@pytest.mark.parametrize("seed", range(5))
def test_the_prior_and_the_mixture_prove_the_bounds(seed):
    game = Table(np.random.default_rng(seed).random((15, 20)))
    found = solve(game, FIRST_ROW, 1e-6)
    assert game.risks(found.prior).min() == found.lower
    assert (game.regrets[:, found.rules] @ found.weights).max() == found.upper
    assert found.upper - found.lower <= 1e-6 * found.upper


def test_a_game_without_regret():
    found = solve(Table([[1, 0], [2, 0]]), FIRST_ROW, 1e-6)
    assert (found.lower, found.upper, found.rules) == (0, 0, [1])


def test_the_cutoff_stops_the_loop_once_the_lower_bound_passes_it():
    whole, cut = Table(DIAGONAL), Table(DIAGONAL)
    solve(whole, FIRST_ROW, 1e-9)
    found = solve(cut, FIRST_ROW, 1e-9, cutoff=0.2)
    assert 0.2 <= found.lower == cut.risks(found.prior).min() < 0.99 * VALUE
    assert cut.responses < whole.responses


def test_a_cutoff_above_the_value_changes_nothing():
    found = solve(Table(DIAGONAL), FIRST_ROW, 1e-9, cutoff=0.6)
    assert (found.lower, found.upper) == pytest.approx((VALUE, VALUE), rel=1e-9)


def test_a_stalled_game_raises_with_the_bounds_that_it_reached():
    game = LooseBounds(DIAGONAL)
    with pytest.raises(GapError, match=r"between 0\.5454.* gap of 9\.1e-02 misses") as stop:
        solve(game, FIRST_ROW, 1e-3)
    assert (stop.value.lower, stop.value.upper) == pytest.approx((VALUE, 1.1 * VALUE))
    assert game.responses < 50  # it sees that no rule helps, long before its patience ends


def test_a_stall_just_within_the_tolerance_is_a_success():
    found = solve(LooseBounds(DIAGONAL), FIRST_ROW, 0.1)  # the gap stays at 1/11
    assert 0.9 * found.upper <= found.lower <= VALUE + 1e-15


def test_crossed_bounds_raise():
    with pytest.raises(ConvergenceError, match="lies above the upper bound"):
        solve(FalseBounds(DIAGONAL), FIRST_ROW, 1e-6)
