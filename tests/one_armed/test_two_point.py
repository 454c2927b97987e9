"""The hardest prior on two rates."""

from asymptotic import (
    best_two_point,
    design,
)


def test_two_points_are_not_always_enough():
    """The best risk on two rates, 1.8175685, was computed independently of this package."""
    pair = best_two_point(0.6, 100, tol=1e-7)
    assert pair.lower - 1e-7 <= 1.8175685 <= pair.upper + 1e-7 < design(0.6, 100).lower
