"""What a design's answer says about an error in p."""

import pytest

import asymptotic
from asymptotic.answers.one_armed import design as answers


@pytest.mark.parametrize(("lower", "other"), [(False, 0.27), (True, 0.33)])
def test_the_cost_of_a_wrong_p_is_that_of_an_evaluation(lower, other):
    design = asymptotic.design(0.3, 200, lower_is_better=lower)
    case = answers.if_p_is_off(design)
    assert case.p == other
    assert case.worst_regret == pytest.approx(asymptotic.evaluate(design, other).worst_regret)


def test_split_is_suggested_only_with_few_past_trials():
    options = {"batch": 1000, "within": (0.27, 0.33)}
    few, many = (asymptotic.design(0.3, 20_000, baseline_trials=n, **options) for n in (500, 10**5))
    assert answers.advice(few) and not answers.advice(many)


@pytest.mark.slow
def test_the_estimate_for_split_errs_on_the_high_side():
    constant = asymptotic.minimax_constant(baseline="drifting").constant
    assert constant < answers.DRIFTING_CONSTANT < 1.01 * constant
    for periods, delay, gap in [(20, 0, 0.03), (5, 1, 0.1), (40, 0, 0.015)]:
        size, within = 20_000 // periods, (0.3 - gap, 0.3 + gap)
        plan = asymptotic.split(periods, size, p=0.3, effect=(-gap, gap), delay=delay)
        problem = asymptotic.Problem(0.3, 20_000, within, size, delay=delay * size)
        assert plan.guarantee < answers.split_estimate(problem)


def test_the_error_is_in_the_costlier_direction():
    """Here the low end of the range sets the guarantee, and a lower p would only ease it."""
    design = asymptotic.design(0.031, 105_000, batch=15_000, within=(0.025, 0.037))
    case = answers.if_p_is_off(design)
    assert case.p > 0.031 and case.worst_regret > design.guarantee


def test_a_plan_is_no_rival_to_a_design_with_a_type_1_limit():
    trial = asymptotic.design(0.2, 500, batch=10, until=60, type_1_error=0.05, baseline_trials=300)
    assert answers.split_estimate(trial.problem) < trial.guarantee
    assert not answers.advice(trial)
