import numpy as np
import pytest

from asymptotic.minimax.matrix_game import MatrixGame


def squared_error(guess, points):
    return (points[:, 0] - guess) ** 2


def test_both_sides_equalise():
    """Guessing 0 or 1 against the points 0 and 2 has the regrets [[0, 1], [4, 1]]. A weight x on
    guessing 0 gives 1 − x and 1 + 3x, so x = 0. With the guess 2 in place of 1, x = 1/2."""
    for other, weights, value in [(1, [1], 1), (2, [0.5, 0.5], 2)]:
        game = MatrixGame(squared_error, np.array([[0.0]]))
        game.add_rule(0, now=1)
        game.add_rule(other, now=1)
        game.add_points(np.array([[2.0]]), now=1)
        best = game.solve(now=1)
        assert (best.weights, best.value) == (pytest.approx(weights), pytest.approx(value))
        assert squared_error(other, best.prior.points) @ best.prior.weights == pytest.approx(value)


def test_idle_rules_and_points_leave():
    game = MatrixGame(squared_error, np.array([[5.0]]))
    game.add_rule(1, now=1)
    game.add_points(np.array([[1.0]]), now=100)
    game.add_rule(3, now=100)
    best = game.solve(now=100)
    assert (best.rules, best.prior.points.tolist(), best.value) == ([3], [[1]], 4)
