import numpy as np
import pytest
from scipy.stats import binom

from asymptotic.minimax import bernstein
from asymptotic.minimax.loop import WorstCase

NOTHING = WorstCase(-np.inf, (), -np.inf)


def values(coefficients, x, y):
    first, second = (
        binom.pmf(np.arange(size), size - 1, np.reshape(rates, (-1, 1)))
        for size, rates in zip(coefficients.shape[-2:], (x, y), strict=True)
    )
    return first @ coefficients @ second.T


@pytest.mark.parametrize("seed", range(10))
def test_polynomials_and_quotients_are_enclosed(seed):
    rng = np.random.default_rng(seed)
    whole = rng.random((1 + seed % 2, *rng.integers(1, 14, 2))) + 0.01
    box = np.sort(rng.random((2, 2)))
    found = bernstein.maximise(bernstein.restrict(whole, box), box, 1e-9, NOTHING)
    on_grid, at_point = values(whole, *np.linspace(*box.T, 200).T), values(whole, *found.point)
    assert np.divide.reduce(on_grid).max() <= found.bound + 1e-14
    assert np.divide.reduce(at_point).item() == pytest.approx(found.regret, rel=1e-12)
    assert found.bound <= found.regret + 1e-9


@pytest.mark.parametrize("seed", range(4))
def test_fewer_coefficients_stand_in_on_small_boxes_and_the_bound_still_holds(seed, monkeypatch):
    whole, box = np.random.default_rng(seed).random((1, 90, 61)), np.array([[0.1, 0.9], [0.2, 1]])
    whole[0, 30:50, 25:40] += 0.5  # a peak inside the box, which only halving can find
    patch, slack = bernstein.restrict(whole, box), 1e-5
    found = bernstein.maximise(patch, box, slack, NOTHING)
    monkeypatch.setattr(bernstein, "_FEW", 10**6)
    plain = bernstein.maximise(patch, box, 1e-12, NOTHING)
    assert found.regret < values(whole, *found.point).item() - 1e-13  # by the fit's error
    assert found.regret <= plain.bound <= found.bound <= found.regret + slack


def test_times_linear():
    coefficients, x = np.random.default_rng(0).random((4, 6)), np.linspace(0, 1, 7)
    product = bernstein.times_linear(coefficients, np.array([[0, -1], [1, 0]]))
    assert values(product, x, x) == pytest.approx((x[:, None] - x) * values(coefficients, x, x))
