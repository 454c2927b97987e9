import pytest
from pytest import approx

from asymptotic import validate


@pytest.fixture(scope="module")
def validation():
    return validate(minimax_up_to=100)


def test_the_exact_recursion_meets_the_constant(validation, worst):
    half, *others = validation.fits
    assert half.limit.value == approx(worst.constant, abs=1e-8)
    assert half.order.value == approx(1, abs=0.1) and half.kappa is None
    assert len(others) == 2
    for fit in others:
        assert fit.order.value == approx(0.5, abs=0.1)
        # κ ≈ 0.0595 comes from a fit made independently of this package.
        assert fit.kappa.value == approx(0.0595, abs=1e-4)
    for fit in validation.fits:
        assert abs(fit.limit.value - worst.constant) <= fit.limit.error < 1e-6


def test_the_boundaries_close_in_as_one_over_root_n(validation):
    gap = {row.horizon: row.boundary_distance for row in validation.rows if row.p == 0.3}
    assert gap[10**4] / gap[10**6] == approx(10, rel=0.1)


def test_a_prior_outside_the_unit_interval_is_named_not_clipped(validation):
    missing = [(row.p, row.horizon) for row in validation.rows if "leaves [0, 1]" in row.note]
    assert missing == [(0.3, 10), (0.05, 10), (0.05, 30), (0.05, 100)]
    assert sum(row.exact is None for row in validation.rows) == 4
    assert "rate 1.0" in validate(0.95, 30).rows[0].note


def test_the_games_figures_come_in_order(validation):
    rows = [row for row in validation.rows if row.limit_rule]
    assert len(rows) == 5
    for row in rows:
        assert row.exact < row.two_point <= row.minimax < min(row.limit_rule, row.corrected_rule)


def test_certain_rates_have_no_risk():
    assert [row.exact for row in validate([0, 1], 100).rows] == [0, 0]
