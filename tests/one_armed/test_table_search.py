"""The search for the best plain table."""

import itertools

import numpy as np
import pytest
from pytest import approx

from asymptotic import (
    Problem,
    StoppingTable,
    design,
)
from asymptotic.one_armed.performance import Performance


@pytest.mark.parametrize("p", [0.2, 0.5, 0.77])
def test_the_table_search_against_all_tables(p):
    looks, problem = np.arange(7), Problem(p, 7)
    tables = {
        StoppingTable.from_needed(looks, np.cumsum(rises))
        for rises in itertools.product((0, 1, 2), repeat=7)
    }
    best = min(Performance.of(problem, [(table, 1)]).worst().bound for table in tables)
    found = design(p, 7)
    assert found.table_lower <= best <= found.table_regret <= 1.003 * best


def test_sometimes_no_plain_table_is_within_one_percent_of_minimax():
    found = design(0.85, 160)
    assert 1.01 * found.upper < found.table_lower > found.table_regret / 1.01


def test_a_tie_at_rate_zero_goes_to_a_careful_table():
    found = design(0.3, 400, batch=50)
    # At rate 0 the first batch loses 50 × 0.3.
    assert found.worst_rate == 0 and found.table_regret == approx(15)
    assert found.regret(np.linspace(0.22, 1, 50)).max() < 5.5
