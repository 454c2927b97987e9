"""Designs with a delay, a last look, a type I limit or an estimated baseline."""

import itertools

import numpy as np
import plain
import pytest
from pytest import approx

from asymptotic import InputError, Problem, StoppingTable, design
from asymptotic.core.types import silent
from asymptotic.one_armed.solve.minimax import solve_design


@pytest.mark.parametrize(
    ("p", "horizon", "options", "regret"),
    [
        (0.3, 60, {"delay": 5}, 2.20315),
        (0.3, 80, {"delay": 10, "within": (0.15, 0.5)}, 2.48677),
        (0.2, 500, {"batch": 5, "until": 60}, 4.95643),
        (0.2, 500, {"batch": 5, "until": 60, "type_1_error": 0.05}, 19.8442),
        (0.1, 300, {"batch": 10, "until": 40, "type_1_error": 0.1}, 8.5120),
    ],
)
def test_reference_trials(p, horizon, options, regret):
    """The values were computed independently of this package, to five or six figures."""
    found = design(p, horizon, **options)
    assert found.upper == approx(regret, rel=1e-5)
    plain.check_trial(found)


@pytest.mark.parametrize(
    ("options", "looks"),
    [
        ({"delay": 29}, [0]),
        ({"delay": 28}, [0, 1]),
        ({"batch": 30}, [0]),
        ({"until": 30, "batch": 10, "type_1_error": 0.1}, [0, 10, 20]),
        ({"until": 1}, [0, 1]),
        ({"until": 1, "type_1_error": 0.05}, [0, 1]),
        ({"until": 12, "batch": 5}, [0, 5, 10, 12]),
        ({"until": 12, "batch": 5, "delay": 19}, [0, 5, 10]),
        ({"until": 15, "batch": 5, "type_1_error": 1}, [0, 5, 10, 15]),
        ({"until": 15, "batch": 5, "type_1_error": 1e-6}, [0, 5, 10, 15]),
        ({"until": 5, "batch": 5, "type_1_error": 1, "within": (0.4, 0.6)}, [0, 5]),
        ({"until": 5, "batch": 5, "type_1_error": 0.1, "within": (0.4, 0.6)}, [0, 5]),
        ({"until": 5, "batch": 5, "type_1_error": 0.1, "p": 0}, [0, 5]),
        ({"until": 5, "batch": 5, "type_1_error": 0.1, "p": 1}, [0, 5]),
        ({"until": 5, "batch": 5, "type_1_error": 0.1, "p": 1, "lower_is_better": True}, [0, 5]),
    ],
)
def test_corners(options, looks):
    """`design` refuses some of these, but `evaluate` solves them for a rule that was saved."""
    found = solve_design(Problem(**{"p": 0.3, "horizon": 30} | options), 1e-6, None, silent)
    assert found.problem.look_times.tolist() == looks
    plain.check_trial(found)


@pytest.mark.parametrize(
    "options", [{}, {"delay": 3}, pytest.param({"baseline_trials": 30}, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("limit", [0.05, 0.3])
def test_the_table_search_against_all_tables_within_the_limit(limit, options):
    found = design(0.3, 40, batch=4, until=8, type_1_error=limit, **options)
    looks, rates = found.problem.look_times, np.r_[0.3, np.linspace(0, 1, 101)]
    every = itertools.product(*(range(n + 2) for n in looks))
    tables = {StoppingTable.from_needed(looks, np.array(needed)) for needed in every}
    figures = [plain.trial(table, found.problem, rates) for table in tables]
    best = min(regrets.max() for adopts, regrets in figures if adopts[0] <= limit)
    assert found.table_lower / 1.002 <= best <= found.table_regret <= 1.012 * best  # on a grid


def test_an_estimated_baseline_against_a_simulation():
    """The estimate is drawn from a binomial, and the table sees a rate that is off by its error."""
    p, horizon, baseline, runs = 0.4, 400, 400, 100_000
    found = design(p, horizon, batch=20, within=(0.25, 0.55), baseline_trials=baseline)
    known = design(p, horizon, batch=20, within=(0.25, 0.55))
    rng, looks = np.random.default_rng(0), np.arange(20, horizon, 20)
    for rate in (0.33, 0.45):
        seen = rate + p - rng.binomial(baseline, p, runs) / baseline
        counts = rng.binomial(20, seen, (len(looks), runs)).cumsum(axis=0)
        going = np.logical_and.accumulate(counts >= found.table.needed_by(looks)[:, None])
        used = 20 * (1 + going.sum(axis=0))
        losses = abs(rate - p) * (horizon - used if rate > p else used)
        # Four standard errors, and 2% as the error is taken to be normal in arcsin √θ.
        allowed = 4 * losses.std() / runs**0.5 + 0.02 * losses.mean()
        assert found.regret(rate) == approx(losses.mean(), abs=allowed)
    assert found.lower > known.upper


def test_an_estimated_baseline_tends_to_a_known_one():
    known = design(0.4, 40).upper
    costs = [design(0.4, 40, baseline_trials=n).upper - known for n in (10**3, 10**4)]
    assert costs[1] > 0 and costs[0] / costs[1] == approx(10, rel=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"until": 101}, "`until` must be .* 1 to 100"),
        ({"until": 20, "looks": [30]}, "from 0 to 20, not 30"),
        ({"type_1_error": 0.05}, "give `until`"),
        ({"type_1_error": 0, "until": 20}, "`type_1_error` must be"),
        ({"delay": -1}, "`delay` must be"),
        ({"delay": 100}, "`delay` must be"),
        ({"baseline_trials": 0}, "`baseline_trials` must be"),
        ({"horizon": 10**4, "baseline_trials": 5}, "at least 25.*`split`"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        design(**{"p": 0.5, "horizon": 100} | options)
