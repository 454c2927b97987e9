import numpy as np
import pytest
from pytest import approx

from asymptotic import (
    ConvergenceError,
    limit_regret,
    minimax_constant,
    risk_surface,
    switching_curve,
)
from asymptotic.limit import constant

# The reference values in this file come from a separate solver, written outside this package.
CONSTANT, PRIOR = 0.3735203350408, (0.39700405, 2.51909954, 1.65853968)


@pytest.mark.parametrize(("method", "tolerance"), [("fd", 1e-9), ("integral", 1e-12)])
def test_reference_constant(method, tolerance):
    found = minimax_constant(method=method)
    assert found.constant == approx(CONSTANT, abs=tolerance)
    assert found.error <= tolerance and found.parameter_error <= 1e-6
    assert (found.lam, found.alpha, found.beta) == approx(PRIOR, abs=2e-8)
    assert found.lam == approx(found.beta / (found.alpha + found.beta), abs=1e-8)


@pytest.mark.parametrize("method", ["fd", "integral"])
@pytest.mark.parametrize("tol", [1e-1, 1e-5, 1e-8, 1e-11])
def test_reported_error_covers_the_true_one(worst, method, tol):
    found = minimax_constant(method=method, tol=tol)
    assert abs(found.constant - worst.constant) <= found.error <= tol
    assert abs(found.alpha - worst.alpha) <= found.parameter_error


def test_a_maximum_beyond_the_solved_domain_is_refused(monkeypatch):
    monkeypatch.setattr(constant, "_REACH", 4.1)
    with pytest.raises(ConvergenceError, match="lies beyond"):
        minimax_constant()


def test_no_other_pair_does_better():
    surface = risk_surface(np.geomspace(0.05, 15, 40), np.geomspace(0.05, 15, 40))
    assert CONSTANT - 1e-3 < surface.risk.max() < CONSTANT


def test_reference_switching_curve():
    curve = switching_curve([0, 0.25, 0.5, 0.75, 0.9, 0.99, 1])
    expected = [0.13309701, 0.16355706, 0.21137889, 0.29770041, 0.39878237, 0.53782413, 0.60299595]
    assert curve.lam_hat == approx(expected, abs=1.5e-8)


def test_the_rule_has_two_peaks_and_they_are_the_prior(worst):
    regret = limit_regret(worst)
    assert np.ravel(regret.peaks) == approx(
        [-worst.alpha, CONSTANT, worst.beta, CONSTANT], abs=1e-8
    )
    far = np.geomspace(regret.tail, 1e15, 200)
    assert regret(-far).max() <= regret.left_bound < CONSTANT
    assert regret(far).max() <= regret.right_bound < CONSTANT
    assert regret([-1e300, 0, 1e300]) == approx([regret.left_limit, 0, 0], abs=1e-8)
