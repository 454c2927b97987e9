import numpy as np
import pytest

import asymptotic
from asymptotic import memory_rule
from asymptotic.finite_memory.thresholds import corner_rule, minimax_up_to

GOLDEN = (5**0.5 - 1) / 2


def test_thresholds():
    """Schlag (2003) gives √2 − 1 in proposition 7, the golden ratio in 4 and 9, and the first cubic
    in 10. The second cubic corrects his proposition 8: at its root, the regret of that rule
    along p₂ = 0 first touches (1 − δ)/2."""
    found = asymptotic.thresholds()
    cubics = {"action-memory": [1, 1, 1, -1], "two-round": [1, -3, 8, -4]}
    expected = {name: min(np.roots(cubic), key=abs).real for name, cubic in cubics.items()}
    assert found.rules == pytest.approx(expected | {"one-round": 2**0.5 - 1}, abs=found.error)
    assert found.prior == pytest.approx(GOLDEN, abs=found.error)
    for rule, limit in [*found.rules.items(), (corner_rule(), found.prior)]:
        assert all(memory_rule(rule, d).meets_lower_bound for d in np.linspace(0, limit, 8))
        assert not memory_rule(rule, limit + 1e-4).meets_lower_bound
    assert minimax_up_to(asymptotic.robbins(3)) < found.rules["two-round"]
