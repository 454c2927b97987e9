import pytest
from pytest import approx

from asymptotic.studies.steady_convergence import SteadyRow, fit

# The bounds in the docs, and the constant from the Bellman equation at a tolerance of 1e-6.
ROWS = [
    SteadyRow.between(20, 1.2710016, 1.2710018),
    SteadyRow.between(30, 1.5666814, 1.5666950),
    SteadyRow.between(50, 2.0508107, 2.0508243),
    SteadyRow.between(70, 2.4508384, 2.4508532),
    SteadyRow.between(100, 2.9601508, 2.9601792),
    SteadyRow.between(150, 3.6659828, 3.6660072),
    SteadyRow.between(200, 4.2635966, 4.2636282),
]
CONSTANT = 0.637327


@pytest.mark.parametrize(("first", "last"), [(i, j) for i in range(4) for j in range(i + 4, 8)])
def test_the_fitted_limit_covers_the_constant(first, last):
    limit = fit(ROWS[first:last]).limit
    assert abs(limit.value - CONSTANT) <= limit.error


def test_longer_horizons_narrow_the_limit():
    assert fit(ROWS).limit.error < min(2e-3, fit(ROWS[:4]).limit.error)


def test_an_exact_expansion_is_recovered():
    rows = [SteadyRow(n, 0, 0, 2 - 3 / n**0.5 + 5 / n, 0) for n in (20, 40, 80, 160)]
    assert [term.value for term in fit(rows)] == approx([2, -3, 5])


def test_short_horizons_are_not_fitted():
    assert fit([SteadyRow.between(10, 0.90320753, 0.90320759), *ROWS[:3]]) is None
