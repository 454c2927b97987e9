import numpy as np
import pytest
from pytest import approx

import asymptotic
from asymptotic.one_armed.recursions import discounted as one_armed
from asymptotic.traffic.recursions import discounted as traffic


@pytest.mark.parametrize(
    "problem", [(0.5, 0.3, 0.6, 0.4), (0.2, 0.02, 0.7, 0.1), (0.5, 0.1, 0.6, 0.01)]
)
def test_the_one_armed_kernel_against_plain_induction(problem):
    p, bad, good, chance = problem
    discount, risk = 0.9, np.zeros(301)
    for n in reversed(range(300)):
        k = np.arange(n + 1)
        if_bad = (1 - chance) * bad**k * (1 - bad) ** (n - k) * (p - bad)
        if_good = chance * good**k * (1 - good) ** (n - k) * (good - p)
        risk = np.minimum(if_good / (1 - discount), if_bad + discount * (risk[1:] + risk[:-1]))
    found = one_armed.bayes_risk(*problem, discount)
    assert abs(found.value - risk[0]) <= found.error < 1e-9


def test_the_first_period_costs_half_the_gap_and_later_ones_less():
    assert traffic.bayes_risk(0.5, 0).value == approx(0.25)
    assert 0.25 < traffic.bayes_risk(0.5, 0.5).value < 0.5


@pytest.mark.parametrize(
    ("baseline", "discounts", "error"),
    [("known", (0.997, 0.999, 0.9997, 0.9999), 1e-4), ("drifting", (0.9, 0.95, 0.98, 0.99), 2e-3)],
)
def test_exact_values_close_in_at_first_order(baseline, discounts, error):
    found = asymptotic.validate_discounted(discounts, baseline=baseline)
    distances = [row.scaled - found.worst.constant for row in found.rows]
    order = np.polyfit(np.log1p(-np.array(discounts)), np.log(distances), 1)[0]
    assert order == approx(1, abs=0.1)
    assert abs(found.extrapolated.value - found.worst.constant) <= found.extrapolated.error < error


@pytest.mark.slow
def test_two_unknown_arms_are_scaled_by_half():
    found = asymptotic.validate_discounted([0.8], baseline="steady")
    assert found.rows[0].scaled == approx(0.115155 / (0.5 * 0.2**0.5), abs=2e-5)
    assert found.extrapolated is None


@pytest.mark.parametrize(
    "options", ["--discount 0.99", "--discounted --discount 0.5", "--discounted --horizon 10"]
)
def test_bad_input(run, options):
    assert run(f"validate {options}")[0] == 2


def test_the_command_draws_its_plot(run, tmp_path):
    assert run("validate --discounted --discount 0.9,0.99,0.997,0.999 --plot exact.png")[0] == 0
    assert (tmp_path / "exact.png").exists()
