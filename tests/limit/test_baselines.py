"""The constants and risks of the three baselines, and whether their errors cover the true ones."""

from functools import cache, partial

import numpy as np
import pytest
from pytest import approx

from asymptotic import bayes_risk, limit_regret, limit_risk, minimax_constant
from asymptotic.core.errors import ConvergenceError, InputError
from asymptotic.core.priors import Beta, Normal
from asymptotic.limit import least_favourable, steady
from asymptotic.limit.drifting import two_gaps
from asymptotic.limit.numerics import costs, grid, regret_curve
from asymptotic.limit.numerics.richardson import extrapolated, refine
from asymptotic.limit.prior_risk import prior_risk

slow = pytest.mark.slow

# The reference values in this file come from a separate solver, written outside this package.
KNOWN, DRIFTING = 0.3735203350408, 0.708719
STEADY = {0: (0.63733, 2e-5), 0.1: (0.55073, 5e-5), 1: (0.41955, 1e-4)}


@cache
def constant(baseline, history=None, **options):
    return minimax_constant(baseline=baseline, history=history, **options)


@slow
@pytest.mark.parametrize("history", STEADY)
def test_reference_steady_constants(history):
    found, (value, tolerance) = constant("steady", history), STEADY[history]
    assert found.constant == approx(value, abs=tolerance) and found.error <= 1e-5


@slow
def test_symmetry_is_found_without_a_history():
    found = constant("steady", 0)
    assert (found.lam, found.alpha) == approx((0.5, found.beta), abs=found.parameter_error)
    regret = limit_regret(found)
    assert regret([-found.alpha, found.beta]) == approx(found.constant, abs=regret.error)


@slow
def test_a_long_history_makes_the_baseline_known(worst):
    values = [constant("steady", history).constant for history in (0, 0.1, 1, 1e9)]
    assert values == sorted(values, reverse=True)
    found = constant("steady", 1e9)
    assert found.constant == approx(KNOWN, abs=found.error)
    exact = worst.lam, worst.alpha, worst.beta
    assert (found.lam, found.alpha, found.beta) == approx(exact, abs=found.parameter_error)
    regret, gaps = limit_regret(found), np.linspace(-32, 32, 257)
    assert regret(gaps) == approx(limit_regret(worst)(gaps), abs=regret.error)


@slow
@pytest.mark.parametrize("problem", [("steady", 0), ("steady", 1), ("drifting", None)])
def test_batches_agree_with_finite_differences(problem):
    one, other = constant(*problem), constant(*problem, method="batches")
    assert one.constant == approx(other.constant, abs=one.error + other.error)


@pytest.mark.parametrize("history", [0, 1, 1e9])
def test_the_edges_cost_the_constant_no_more_than_is_allowed(history):
    prior, usual = costs.two_points(0.4, 2.5, 1.7), least_favourable._SCALES
    wide = steady.bayes_risk(prior, history, usual._replace(half_width=8.0), 256)
    assert steady.bayes_risk(prior, history, usual, 256) == approx(wide, abs=grid.EDGE_ERROR)


def test_reference_drifting_constant():
    found = constant("drifting")
    assert found.constant == approx(DRIFTING, abs=1e-6) and found.error <= 1e-7
    assert found.alpha == found.beta == approx(3.575, abs=1e-3)
    regret = limit_regret(found)
    assert regret(found.beta) == approx(found.constant, abs=regret.error)
    gaps = np.array([0.1, 1, 5, 9, 20, 30])
    assert regret(gaps) == approx(two_gaps.regrets(found.beta, gaps, 400), abs=regret.error)


def test_each_share_is_right_for_a_score_within_the_error():
    share, times = two_gaps.optimal_share(), np.array([0.99999, 0.999, 0.9, 0.4321, 0])
    z = np.linspace(0, two_gaps.WIDTH, 801) / (2 * share.gap)
    for t, finer in zip(times, two_gaps.shares_by_time(share.gap, 800, times), strict=True):
        assert (share(t, z - share.error) <= finer + 1e-12).all()
        assert (finer <= share(t, z + share.error) + 1e-12).all()


@slow
def test_the_two_drifting_schemes_agree():
    worst = constant("drifting")
    risk, error = prior_risk(worst.gaps, baseline="drifting")
    assert risk == approx(worst.constant, abs=error)


@pytest.mark.parametrize(("sd", "value"), [(1, 0.22146766), (3, 0.27377266)])
def test_reference_normal_priors(sd, value):
    risk, error = prior_risk(Normal(0, sd))
    assert abs(risk - value) <= error <= 1e-6


@pytest.mark.parametrize(
    ("lam", "alpha", "beta"),
    [(0.4, 2.51, 1.65), (0.001, 3, 26), (0.9, 6, 9), (0.9, 0.01, 0.01), (0.1, 2.51, 1.65)],
)
def test_two_gaps_against_the_integral_equation(lam, alpha, beta):
    risk, error = prior_risk([(-alpha, 1 - lam), (beta, lam)])
    exact = limit_risk(1, lam, alpha, beta, method="integral", tol=1e-9).value
    assert abs(risk - exact) <= error <= 1e-6


def test_a_normal_prior_is_the_limit_of_beta_priors():
    # Beta(a, a) has the variance 1/(4(2a + 1)), so the scaled gap has the variance N/(2a + 1).
    risks = [
        bayes_risk(0.5, n, Beta((n - 1) / 2, (n - 1) / 2)).risk / (n / 4) ** 0.5
        for n in (1000, 4000)
    ]
    assert extrapolated(risks, 4, [1])[0] == approx(prior_risk(Normal(0, 1)).value, abs=2e-6)


@slow
@pytest.mark.parametrize("seed", range(4))
def test_the_error_covers_a_finer_and_wider_grid(seed):
    rng = np.random.default_rng(seed)
    gaps = 10 ** rng.uniform(-2, 3, 2 + 16 * seed)
    gaps[::2] *= -1
    prior = np.c_[gaps, rng.dirichlet(np.full(len(gaps), 0.5))]
    risk, error = prior_risk(prior, tol=1e-5)
    assert risk == approx(prior_risk(prior, tol=3e-7).value, abs=error)


def test_one_option_that_is_never_worse_has_no_risk():
    assert prior_risk([(0, 0.5), (2, 0.5), (-1, 0)], baseline="steady") == (0, 0)


def test_two_gaps_are_refused_if_their_rule_does_worse_elsewhere():
    gaps = regret_curve.GAPS

    def check(regrets):
        side = regret_curve.HalfCurve(regrets, np.zeros(len(gaps)))
        regret_curve.RegretCurve(side, side).check_below(0.5, 1e-5)

    hump = gaps / (9 + gaps**2) * 6  # its peak is 1, at 3
    check(0.5 * hump)
    for regrets in (0.52 * hump, 0.55 * gaps / (gaps + 4)):  # the second only beyond the samples
        with pytest.raises(ConvergenceError, match="two gaps are not enough"):
            check(regrets)


def test_refining_raises_if_the_values_do_not_settle():
    with pytest.raises(ConvergenceError, match="larger `tol`"):
        refine(np.sin, [1, 2, 4, 8, 16], [1], 1e-3)


@pytest.mark.parametrize("solve", [minimax_constant, partial(prior_risk, Normal())])
@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"baseline": "moving"}, "baseline"),
        ({"baseline": "steady", "history": -1}, "history"),
        ({"baseline": "steady", "history": np.nan}, "history"),
        ({"baseline": "drifting", "history": 1}, "history"),
        ({"history": 0}, "history"),
        ({"baseline": "steady", "tol": 0}, "tol"),
    ],
)
def test_bad_options(solve, options, named):
    with pytest.raises(InputError, match=f"`{named}`"):
        solve(**options)


@pytest.mark.parametrize(
    "prior",
    [[], [1, 2], [(1, 0), (-1, 0)], [(1, 2), (-1, -1)], [(np.nan, 1)], [(1e4, 1)], Normal(0, 1e4)],
)
def test_bad_priors(prior):
    with pytest.raises(InputError, match="prior"):
        prior_risk(prior)
