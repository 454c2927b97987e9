import pytest

import asymptotic


def test_the_cheap_curve_covers_the_full_search():
    curve = asymptotic.constant_by_history([1, 0, 0.1])
    full = [0.637327, 0.550736, 0.419551]  # minimax_constant at H = 0, 0.1 and 1
    assert curve.history.tolist() == [0, 0.1, 1]
    assert (abs(curve.constant - full) <= curve.error).all() and curve.error.max() < 5e-4


def test_a_negative_history_is_refused():
    with pytest.raises(asymptotic.InputError, match="`history` must be"):
        asymptotic.constant_by_history([1, -1])
