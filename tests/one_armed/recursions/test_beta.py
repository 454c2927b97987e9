"""The recursion for a Beta prior."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import roots_jacobi

from asymptotic import Beta, bayes_risk


@pytest.mark.parametrize(
    ("p", "a", "b"), [(0.5, 1, 1), (0.3, 2, 7.5), (0.9, 0.5, 0.5), (0.9, 1, 30)]
)
def test_beta_prior_against_a_quadrature_prior(p, a, b):
    """Gauss–Jacobi nodes have the Beta prior's moments, so the expected successes agree."""
    horizon, (nodes, weights) = 120, roots_jacobi(61, b - 1, a - 1)
    rates, weights = (nodes + 1) / 2, weights / weights.sum()
    finite = bayes_risk(p, horizon, np.c_[rates, weights])
    found = bayes_risk(p, horizon, Beta(a, b))
    oracle_gap = horizon * (Beta(a, b).shortfall(p) - weights @ np.maximum(p - rates, 0))
    assert found.risk - oracle_gap == approx(finite.risk, abs=1e-10)
    assert (found.min_successes() == finite.min_successes()).all() or found.min_successes(0) == 1


def test_uniform_prior_by_hand():
    # One trial at p = ½ loses 1/8. With two, try once and stay only after a success.
    assert bayes_risk(0.5, 1, Beta()).risk == approx(1 / 8)
    assert bayes_risk(0.5, 2, Beta()).risk == approx(2 * 5 / 8 - (1 / 2 + (2 / 3 + 1 / 2) / 2))
