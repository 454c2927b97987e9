import numpy as np
import pytest
from pytest import approx

from asymptotic import ConvergenceError, InputError, limit_risk, solve_limit
from asymptotic.limit.known import finite_difference as fd
from asymptotic.limit.known import integral

# The reference values in this file come from a separate solver, written outside this package.
METHODS = [("fd", 1e-9), ("integral", 2e-12)]
GAPS = [(2.5, 1.7), (0.01, 0.02), (19.9, 0.1), (0.1, 19.9), (10, 10), (22, 8)]


@pytest.mark.parametrize(("method", "tolerance"), METHODS)
@pytest.mark.parametrize(
    ("t", "lam", "alpha", "beta", "expected"),
    [
        (1, 0.4, 2.51, 1.65, 0.373510864288),
        (0.5, 0.5, 1, 1, 0.177509962531),
        (0.25, 0.7, 4, 0.8, 0.116653258156),
        (1, 0.1, 2.51, 1.65, 0.165),
        (1, 0.9, 6, 9, 0.044043915024),
        (0.01, 0.6, 2.5, 1.7, 0.009176272393),
    ],
)
def test_reference_risks(method, tolerance, t, lam, alpha, beta, expected):
    found = limit_risk(t, lam, alpha, beta, method=method)
    assert found.value == approx(expected, abs=tolerance)
    assert 0 < found.error <= tolerance


@pytest.mark.parametrize("method", ["fd", "integral"])
def test_reference_boundary(method):
    s = np.array([0.01, 1, 10, 100, 400])
    b = -np.sqrt(s) * solve_limit(10, 10, method=method).reduced.front(np.sqrt(s))
    assert b == approx(
        [-0.0638763924, -0.6320366514, -1.83692643, -3.9322358488, -5.30333004], abs=1e-8
    )


@pytest.mark.parametrize(("alpha", "beta"), GAPS)
def test_reported_errors_cover_the_true_ones(alpha, beta):
    truth = solve_limit(alpha, beta, method="integral")
    rng = np.random.default_rng(0)
    t = np.r_[rng.random(500), 10 ** rng.uniform(-14, 0, 300)]
    near_boundary = truth.switching_curve(1 - t) * (1 + 10 ** rng.uniform(-9, 0, 800))
    edge = 10 ** rng.uniform(-14, 0, 800)
    lam = np.array([rng.random(800), np.minimum(near_boundary, 1), edge, 1 - edge])
    risk, slope, curve = truth.risk(t, lam), truth.slope(t, lam), truth.switching_curve(1 - t)
    for method, tol in [
        ("fd", 1e-2),
        ("fd", 1e-6),
        ("fd", 1e-9),
        ("fd", 2e-10),
        ("integral", 1e-4),
    ]:
        found = solve_limit(alpha, beta, method=method, tol=tol)
        assert np.abs(found.risk(t, lam) - risk).max() <= found.error <= tol
        assert np.abs(found.slope(t, lam) - slope).max() <= found.slope_error
        assert np.abs(found.switching_curve(1 - t) - curve).max() <= found.curve_error <= 100 * tol


@pytest.mark.parametrize(
    ("order", "densities", "cap"), [(2, (16, 32, 64), 1e-4), (4, (16, 24, 36), 1e-6)]
)
def test_order_of_convergence(order, densities, cap):
    x = np.linspace(0, 3, 13)
    truth = integral.IntegralEquation(3, integral.GRIDS[-1]).front(x)
    errors = [
        np.abs(fd.FiniteDifference(3, fd.Grid(1 / n, order, 10)).front(x) - truth).max()
        for n in densities
    ]
    assert np.polyfit(np.log(densities), np.log(errors), 1)[0] == approx(-order, abs=0.1)
    assert errors[-1] < cap


@pytest.mark.parametrize("method", ["fd", "integral"])
@pytest.mark.parametrize(("alpha", "beta"), [(2.5, 1.7), (6, 9)])
def test_equation_and_tangency_in_the_original_variables(method, alpha, beta):
    solution = solve_limit(alpha, beta, method=method)
    t = np.linspace(0.1, 0.95, 12)[:, None]
    front = solution.switching_curve(1 - t)
    lam = front + (1 - front) * np.linspace(0.05, 0.95, 15)

    def derivative(f, h=2e-4):
        return (8 * (f(h) - f(-h)) - f(2 * h) + f(-2 * h)) / (12 * h)

    r_t = derivative(lambda h: solution.risk(t + h, lam))
    r_lam_lam = derivative(lambda h: solution.slope(t, lam + h))
    diffusion = (lam * (1 - lam) * (alpha + beta)) ** 2 / 2
    assert r_t == approx(alpha * (1 - lam) + diffusion * r_lam_lam, abs=1e-6)
    assert derivative(lambda h: solution.risk(t, lam + h)) == approx(
        solution.slope(t, lam), abs=1e-7
    )

    inside = front * (1 + 1e-11)  # just to the right, so that the stop formula is not used
    assert solution.risk(t, inside) == approx(t * beta * inside, abs=1e-10)
    assert solution.slope(t, inside) == approx(t * beta, abs=1e-7)


def test_risk_is_concave_grows_with_time_and_beats_both_fixed_choices():
    solution = solve_limit(3, 2)
    t, lam = np.linspace(0, 1, 40)[:, None], np.linspace(0, 1, 200)
    r = solution.risk(t, lam)
    assert np.diff(r, 2, axis=1).max() < 1e-10
    assert np.diff(r, axis=0).min() > -1e-10
    assert (r <= t * np.minimum(2 * lam, 3 * (1 - lam)) + 1e-10).all()


@pytest.mark.parametrize("method", ["fd", "integral"])
def test_degenerate_arguments(method):
    solution = solve_limit(3, 1, method=method)
    assert solution.risk(0, [0, 0.3, 0.75, 1]).tolist() == [0, 0, 0, 0]
    assert solution.risk(0.5, [0, 1]).tolist() == [0, 0]
    assert solution.slope(0.5, [0, 1]).tolist() == [0.5, -1.5]
    assert solution.switching_curve(1) == approx(0.75, abs=1e-15)
    assert solution.risk([], 0.5).shape == (0,)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((1, 0.5, 0, 1), "`alpha` must be a finite number above 0, not 0"),
        ((1, 0.5, 1, np.nan), "`beta` .* not nan"),
        ((1.1, 0.5, 1, 1), "`t` must be a number from 0 to 1, not 1.1"),
        ((1, "0.5", 1, 1), "`lam` .* not '0.5'"),
        ((1, 0.5, 20, 11), r"`alpha` \+ `beta` must be a number from 0 to 30, not 31"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        limit_risk(*arguments)


def test_failure_raises(monkeypatch):
    with pytest.raises(ConvergenceError, match=r"reached an error of .* integral"):
        solve_limit(1, 1, tol=1e-14)
    monkeypatch.setattr(fd, "NEWTON_STEPS", 1)
    with pytest.raises(ConvergenceError, match="Newton"):
        solve_limit(1, 1)


def test_the_boundary_at_the_smallest_gaps():
    solution = solve_limit(1e-307, 1e-307, method="integral")
    assert solution.switching_curve([0, 1 - 1e-16, 1]) == approx(0.5)
