"""The way from the user's units to the model, and back."""

import numpy as np
import pytest

from asymptotic import (
    Problem,
    design,
)
from asymptotic.one_armed.rule.performance import RulePerformance


def test_lower_is_better_is_the_mirror_image():
    defects, yields = design(0.25, 80, lower_is_better=True), design(0.75, 80)
    n = np.arange(80)
    assert (defects.table.needed_by(n) == yields.table.needed_by(n)).all()
    assert defects.table_regret == yields.table_regret
    assert defects.table.columns == ("trials", "max_events")


@pytest.mark.parametrize("p", [1e-9, 1.3e-9, 2e-9])
@pytest.mark.parametrize("least", [0, 1 / 3])
def test_bounds_hold_for_a_very_rare_bad_event(p, least):
    horizon, low = 30, least * p
    found = design(p, horizon, within=(low, 1e-6), lower_is_better=True)
    assert not found.table.starts
    truth = horizon * (p - low)  # of never trying, with no 1 − p to round
    assert found.table_lower <= truth <= found.table_regret <= truth * (1 + 1e-6)
    assert truth <= RulePerformance.of(found.problem, found.followed).worst().bound


def test_the_model_counts_good_outcomes():
    model = Problem(0.25, 10, (0.125, 0.5), batch=4, lower_is_better=True).model
    assert (model.p, model.horizon, model.looks.tolist()) == (0.75, 10, [0, 4, 8])
    assert model.sides == [(0.5, 0.75), (0.75, 0.875)]
