"""The discounted limit against closed forms, plain schemes and its own orders of convergence."""

import pickle

import numpy as np
import pytest
from pytest import approx
from scipy import fft
from scipy.optimize import minimize

import asymptotic
from asymptotic.limit import least_favourable, steady
from asymptotic.limit.discounted import drifting, known
from asymptotic.limit.known.finite_difference import Grid
from asymptotic.limit.numerics import costs, grid
from asymptotic.limit.numerics.richardson import extrapolated

GAPS = np.r_[-np.geomspace(1e4, 0.01, 300), np.geomspace(0.01, 1e4, 300)]
SCALES = grid.Scales.for_gaps_up_to(3)


def slope(sizes, errors):
    return -np.polyfit(np.log(sizes), np.log(np.abs(errors)), 1)[0]


def risk_in_lambda(lam, alpha, beta):
    """The closed form in the prior's own variables."""
    m = 0.5 + np.sqrt(0.25 + 2 / (alpha + beta) ** 2)
    odds = alpha / beta * (m - 1) / m
    return (1 - lam) * (alpha - (alpha - beta * odds) * (odds * (1 - lam) / lam) ** (m - 1))


@pytest.mark.parametrize("method", ["fd", "closed-form"])
def test_the_known_constant(method):
    worst = asymptotic.minimax_constant(discounted=True, method=method)
    best = minimize(lambda x: -risk_in_lambda(*x), [0.4, 3, 2], method="Nelder-Mead", tol=1e-13)
    assert abs(worst.constant + best.fun) <= worst.error <= 1e-9
    assert worst.constant == approx(0.346502471089, abs=1e-11)
    assert (worst.alpha, worst.beta) == approx((2.859177, 1.690196), abs=1e-6)
    line = known.stopping_line(worst.lam, worst.alpha, worst.beta)
    assert line == approx((0.319939, 0.584491), abs=1e-6)


@pytest.mark.parametrize("order", [2, 4, 6])
def test_the_known_stencils_have_their_order(order):
    sizes, exact = [8, 16, 32], known.closed_form(1.0)(0, 1)
    found = [known.finite_differences(Grid(1 / n, order, 0), 4)(1.0)(0.5, 0) for n in sizes]
    # The one-sided stencils at the ends add a term of the next order.
    assert order - 0.3 < slope(sizes, np.array(found) - np.exp(0.5 * exact)) < order + 1


@pytest.mark.parametrize(
    ("baseline", "constant", "within", "tol"),
    [
        ("known", 0.346502471089, 1e-11, 1e-9),
        ("drifting", 0.6222, 1e-4, 1e-6),
        pytest.param("steady", 0.539, 5e-4, 1e-4, marks=pytest.mark.slow),
    ],
)
def test_the_regret_reaches_the_constant_only_at_the_priors_gaps(baseline, constant, within, tol):
    worst = asymptotic.minimax_constant(baseline=baseline, discounted=True)
    assert worst.constant == approx(constant, abs=within) and worst.error <= tol
    regret = asymptotic.limit_regret(pickle.loads(pickle.dumps(worst)))
    gaps = [-worst.alpha, worst.beta]
    assert regret(gaps) == approx(worst.constant, abs=regret.error + worst.error)
    assert [peak.gap for peak in regret.peaks] == approx(gaps, abs=0.02)
    assert regret(GAPS).max() <= worst.constant + regret.error


def test_the_rule_of_another_prior_fails_the_check():
    with pytest.raises(asymptotic.ConvergenceError, match="not enough"):
        known.regret(0.5, 2, 2, 0).check_below(risk_in_lambda(0.5, 2, 2), 1e-9)


def test_the_drifting_scheme_is_of_second_order():
    """The edge of exploring falls between nodes, so the error is averaged over gaps."""
    gaps, sizes = np.linspace(2, 5, 13), [50, 100, 200, 400]
    risks = np.array([[drifting.solve(gap, n)[0] for gap in gaps] for n in [*sizes, 3200]])
    assert slope(sizes, np.abs(risks[:-1] - risks[-1]).mean(axis=1)) == approx(2, abs=0.3)


def test_the_drifting_error_covers_the_finest_grid():
    worst = asymptotic.minimax_constant(baseline="drifting", discounted=True)
    risk, gap = drifting.least_favourable(drifting.NODES[-1])
    assert abs(risk - worst.constant) <= worst.error
    assert abs(gap - worst.beta) <= worst.parameter_error


def test_the_steady_scheme_is_of_first_order_and_its_edges_cost_nothing():
    prior, sizes = costs.two_points(0.5, 3, 3), [128, 256, 512, 1024]
    risks = [steady.bayes_risk(prior, 0, SCALES, n, discounted=True) for n in sizes]
    assert slope(sizes[1:], np.diff(risks)) == approx(1, abs=0.1)
    wide = steady.bayes_risk(prior, 0, SCALES._replace(half_width=8.0), 512, discounted=True)
    assert risks[2] == approx(wide, abs=grid.EDGE_ERROR)


def batches(gap, per_unit, end=9):
    """The steady risk by exact normal steps and the plain minimum, on a fixed grid in z."""
    z, steps = np.linspace(-8, 8, 512, endpoint=False), end * per_unit
    damping = (2 * np.pi * fft.rfftfreq(len(z), z[1] - z[0])) ** 2 / 2

    def information(done):
        new = np.arange(done + 1)[:, None]
        return new * (done - new) / max(done, 1) / per_unit

    risk = np.zeros((steps + 1, len(z)))
    for done in reversed(range(steps)):
        now, after, series = information(done), information(done + 1), fft.rfft(risk)
        weight = np.exp(-done / per_unit) * -np.expm1(-1 / per_unit)
        cost = weight * gap / 2 * np.exp(-(gap**2) * now / 2)
        new = fft.irfft(series[1:] * np.exp(damping * (now - after[1:])))
        old = fft.irfft(series[:-1] * np.exp(damping * (now - after[:-1])))
        risk = np.minimum(new + cost * np.exp(-gap * z), old + cost * np.exp(gap * z))
    return risk[0, len(z) // 2]


@pytest.mark.slow
def test_the_steady_constant_by_a_second_method():
    limit = extrapolated([batches(3.016, n) for n in (16, 32, 64)], 2, [1, 1.5])[-1]
    assert least_favourable.rough_discounted_steady(1e-4).value == approx(limit, abs=2e-4)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--discounted --baseline steady --history 1", "no --history"),
        ("--discounted --baseline drifting --options 3", "two --options"),
        ("--discounted --baseline drifting --method batches", "must be fd"),
        ("--discounted --method integral", "closed-form"),
        ("--method closed-form", "goes with --discounted"),
    ],
)
def test_what_does_not_go_with_discounting(run, options, words):
    code, _, error = run(f"constant {options}")
    assert code == 2 and words in " ".join(error.split())


@pytest.mark.parametrize("baseline", ["known", "drifting"])
def test_a_tolerance_out_of_reach_raises(baseline):
    with pytest.raises(asymptotic.ConvergenceError, match="larger `tol`"):
        asymptotic.minimax_constant(baseline=baseline, discounted=True, tol=1e-12)


def test_the_command(ask, tmp_path):
    printed = ask("constant --discounted --plot regret.png")
    assert printed["constant"] == approx(printed["closed_form"], abs=printed["error"])
    assert [gap for gap, _ in printed["prior"]] == approx([-2.859177, 1.690196], abs=1e-6)
    assert (tmp_path / "regret.png").exists()
