"""The curve of any prior, the Gittins index, and the regret of a user's own boundary."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad
from scipy.interpolate import CubicSpline
from scipy.signal import fftconvolve
from scipy.special import log_ndtr, logit, ndtr
from scipy.stats import norm

from asymptotic import (
    ConvergenceError,
    InputError,
    Normal,
    gittins_index,
    limit_regret,
    plots,
    prior_curve,
    prior_risk,
    switching_curve,
)
from asymptotic.limit.known import tangency
from asymptotic.limit.numerics.richardson import extrapolated

TIMES = np.linspace(0, 1, 41)
FOUR_GAPS = [(-4, 0.3), (-1, 0.2), (0.5, 0.3), (3, 0.2)]


@pytest.mark.parametrize(("lam", "alpha", "beta"), [(0.4, 2.5, 1.7), (0.9, 0.3, 9), (0.5, 12, 15)])
def test_two_gaps_give_the_curve_of_the_finite_differences(lam, alpha, beta):
    curve = prior_curve([(-alpha, 1 - lam), (beta, lam)], TIMES, tol=1e-10)
    log_odds = logit(lam) + (alpha + beta) * (curve.score - (beta - alpha) * TIMES / 2)
    other = switching_curve(TIMES, alpha, beta)
    assert 1 / (1 + np.exp(-log_odds)) == approx(other.lam_hat, abs=other.error + 1e-9)


def test_a_normal_prior_gives_the_curve_of_many_gaps():
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    many = prior_curve(np.c_[0.3 + 0.8 * nodes, weights / weights.sum()], TIMES, tol=1e-10)
    assert prior_curve(Normal(0.3, 0.8), TIMES).score == approx(many.score, abs=1e-9)


@pytest.mark.parametrize(("sd", "risk"), [(1, 0.22146766), (3, 0.27377266)])
def test_the_normal_curve_attains_the_bayes_risk(sd, risk):
    regret = limit_regret(prior_curve(Normal(0, sd), 0))
    found, _ = quad(lambda gap: regret([-gap, gap]).sum() * norm.pdf(gap, 0, sd), 0, 9 * sd)
    assert found == approx(risk, abs=2e-8)


def test_a_finite_curve_attains_the_bayes_risk_and_a_shifted_one_loses_to_second_order():
    curve, (gaps, weights) = prior_curve(FOUR_GAPS, 0), np.transpose(FOUR_GAPS)
    best, *shifted = (
        limit_regret(lambda t, shift=shift: curve(t) + shift)(gaps) @ weights
        for shift in (0, 1e-3, 2e-3)
    )
    risk, error = prior_risk(FOUR_GAPS)
    assert best == approx(risk, abs=error)
    assert math.log2((shifted[1] - best) / (shifted[0] - best)) == approx(2, abs=0.02)


@pytest.mark.parametrize(
    "prior", [Normal(1, 30), FOUR_GAPS, [(-8, 0.3), (-1, 0.2), (0, 0.1), (0.2, 0.3), (6, 0.1)]]
)
def test_the_error_covers_the_distance_to_a_finer_curve(prior):
    rough, fine = prior_curve(prior, TIMES, tol=1e-4), prior_curve(prior, TIMES, tol=1e-8)
    assert np.abs(rough.score - fine.score).max() <= rough.error <= 1e-4


def test_the_error_falls_geometrically_with_the_degree():
    problem = tangency.NormalPrior(1e4, discounted=False)
    p, degrees = problem.span * TIMES, np.arange(4, 22, 2)
    *found, best = (tangency.collocate(problem, n, problem.guess)(p) for n in (*degrees, 60))
    digits = -np.log10(np.abs(np.array(found) - best).max(axis=1))
    slopes = [np.polyfit(degrees[part], digits[part], 1)[0] for part in (slice(5), slice(4, 9))]
    assert min(slopes) > 0.3


def index_with_looks(s, looks):
    """By backward induction, if one may give up only at even steps of the posterior variance."""
    step = looks**-0.5
    mean = step / 40 * np.arange(-round(280 / step), round(280 / step) + 1)
    kernel = norm.pdf(np.arange(-280, 281) / 40) / 40
    discount = np.r_[np.exp((1 - looks / np.arange(looks, 0, -1)) / s), 0]
    going_on = np.zeros_like(mean)
    for weight in -np.diff(discount)[::-1]:
        going_on = weight * mean + fftconvolve(np.maximum(going_on, 0), kernel, "same")
    near = (mean > -2) & (mean < 0)
    return -CubicSpline(mean[near], going_on[near]).roots(extrapolate=False)[0]


def test_backward_induction_tends_to_the_index_at_order_one_half():
    index = gittins_index(1).index
    found = np.array([index_with_looks(1, looks) for looks in (50, 100, 200, 400)])
    assert np.diff(np.log2(index - found)) == approx(-0.5, abs=0.03)
    assert extrapolated(found, 2, [0.5, 1, 1.5])[0] == approx(index, abs=3e-5)


def test_the_index_at_small_and_moderate_s():
    found = gittins_index([0, 1e-6, 0.25, 1, 10])
    assert found.index[:2] == approx([0, math.sqrt(1e-6 / 2)], abs=found.error)
    assert found.index[2:] == approx([0.3357, 0.6078, 1.3001], abs=3e-4)


@pytest.mark.parametrize(
    ("discount", "printed"),
    [(0.95, [0.1889, 0.1058, 0.0464, 0.0242]), (0.99, [0.3528, 0.2094, 0.0998, 0.0549])],
)
def test_the_corrected_index_is_near_a_published_table(discount, printed):
    """Table 10.2 of Powell's Approximate Dynamic Programming (2007), from a transcription."""
    n = np.array([10, 20, 50, 100])
    limit = gittins_index(-1 / (n * math.log(discount))).index / np.sqrt(n)
    assert (limit > printed).all()
    assert limit - 0.5826 / np.sqrt(n * (n + 1)) == approx(printed, rel=0.025)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: prior_curve([(0, 0.5), (2, 0.5), (-1, 0)], 0), "never give it up"),
        (lambda: prior_curve([(-2, 1)], 0), "give it up at once"),
        (lambda: prior_curve(Normal(0, 1e-200), 0), "spread of at least"),
        (lambda: prior_curve(Normal(), 2), "`t` must be from 0 to 1"),
        (lambda: gittins_index(-1), "`s` must be"),
        (lambda: gittins_index([]), "at least one"),
        (lambda: gittins_index(2)(3), "from 0 to 2"),
        (lambda: limit_regret(0), "must come from"),
        (lambda: limit_regret(lambda t: 0.3), "start below 0"),
        (lambda: limit_regret(lambda t: math.nan), "must be a number"),
        (lambda: limit_regret(lambda t: [-1, -2]), "must be a number"),
        (lambda: limit_regret(lambda: -1), "raised TypeError"),
        (lambda: limit_regret(lambda t: -1 / (1 - t)), "t = 1 it raised ZeroDivisionError"),
        (lambda: limit_regret(lambda t: -1 + abs(t - 0.5)), "must be smooth"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_curve_that_misses_its_tolerance_raises(monkeypatch):
    monkeypatch.setattr(tangency, "DEGREES", (4, 6))
    with pytest.raises(ConvergenceError, match="larger `tol`"):
        prior_curve(FOUR_GAPS, 0)


def test_a_regret_without_peaks_can_be_drawn(tmp_path):
    regret = limit_regret(lambda t: -20)
    plots.save(tmp_path / "regret.png", lambda ax: plots.regret_by_drift(regret, ax))
    assert regret.peaks == () and (tmp_path / "regret.png").exists()


def regret_of_a_line(start, slope, gap):
    """The passage to −start − slope·t has the inverse Gaussian law, which integrates by parts."""
    drift = gap + slope
    direct, reflected = ndtr(-start - drift), np.exp(log_ndtr(drift - start) - 2 * start * drift)
    early = start / drift * (reflected - direct)  # E[τ; τ < 1]
    used = early + (1 - direct - reflected)
    return np.abs(gap) * np.where(gap > 0, 1 - used, used)


@pytest.mark.parametrize(
    ("start", "slope"), [(0.32, 0.58), (0.5, 0), (0.05, 0), (1, -3), (0.3, 10), (2, -20), (15, 1)]
)
def test_a_straight_boundary_has_its_closed_form(start, slope):
    regret = limit_regret(lambda t: -start - slope * t)
    gaps = np.r_[-1000, np.arange(-40.05, 40, 0.1), 1000]
    exact = regret_of_a_line(start, slope, gaps)
    assert regret(gaps) == approx(exact, abs=regret.error)
    assert exact[gaps < -regret.tail].max() <= regret.left_bound + regret.error
    assert exact[gaps > regret.tail].max() <= regret.right_bound + regret.error
    rises = np.diff(exact) > 0
    tops = gaps[1:-1][rises[:-1] & ~rises[1:] & (exact[1:-1] > 1e-6)]
    assert [peak.gap for peak in regret.peaks] == approx(tops[abs(tops) < regret.tail], abs=0.1)
