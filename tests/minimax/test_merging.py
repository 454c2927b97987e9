import numpy as np
import pytest

from asymptotic.core.priors import Prior
from asymptotic.minimax.merging import merge

PRIOR = Prior(
    np.array([[0.9, 0.3], [0.1, 0.3], [0.2, 0.3], [0.5, 0.3]]), np.array([3, 1, 4, 0]) / 8
)


def test_neighbours_move_to_their_centre_of_mass():
    merged = merge(PRIOR, lambda points: points, radius=0.15, lightest=0)
    assert merged.points[:, 0] == pytest.approx([(0.1 + 4 * 0.2) / 5, 0.9])
    assert merged.points[:, 1].tolist() == [0.3, 0.3]  # exactly, or it might leave its region
    assert merged.weights.tolist() == [5 / 8, 3 / 8]


def test_light_points_are_dropped_and_the_rest_reweighted():
    merged = merge(PRIOR, lambda points: 10 * points, radius=0.15, lightest=0.2)
    assert merged.points[:, 0].tolist() == [0.2, 0.9]
    assert merged.weights == pytest.approx([4 / 7, 3 / 7])
