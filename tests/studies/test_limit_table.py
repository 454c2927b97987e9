"""The limit's table, and the map of where it can be trusted."""

import numpy as np
import plain
import pytest
from pytest import approx

from asymptotic import (
    InputError,
    design,
    limit_accuracy,
    limit_table,
)


@pytest.mark.parametrize(
    ("horizon", "p", "excess"), [(1000, 0.5, 5), (100, 0.5, 10), (300, 0.8, 25)]
)
def test_the_limits_table_and_its_correction(horizon, p, excess):
    """The excesses, in whole percent, were computed independently of this package."""
    exact, table = design(p, horizon).upper, limit_table(p, horizon)
    assert round(100 * (table.table_regret / exact - 1)) == excess
    assert table.table_regret == approx(plain.regret(table.table, p, horizon, table.worst_rate)[0])
    assert exact < limit_table(p, horizon, corrected=True).table_regret < table.table_regret


def test_the_limit_has_no_table_for_small_rates():
    with pytest.raises(InputError, match=r"leaves \[0, 1\]"):
        limit_table(0.005, 200)
    found = limit_accuracy([0.005, 0.5], [200])
    assert np.isnan(found.rule[0, 0]) and abs(found.value[1, 0]) < 0.01
