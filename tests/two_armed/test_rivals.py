from functools import partial

import numpy as np
import plain
import pytest

import asymptotic
from asymptotic import InputError
from asymptotic.two_armed.rule import heuristics


def test_any_function_of_the_counts():
    def rule(s1, f1, s2, f2):
        return (1 + s1 + 2 * f2) / (3 + s1 + f1 + s2 + 2 * f2)

    found, rates = asymptotic.evaluate_strategy(rule, 11), np.linspace(0, 1, 41)
    regret = plain.two_arm_regret(rule, [1] * 11, rates[:, None], rates)
    assert found.regret(rates[:, None], rates) == pytest.approx(regret, abs=1e-12)
    at_worst = plain.two_arm_regret(rule, [1] * 11, *found.worst_rates)
    assert max(regret.max(), at_worst) <= found.worst_regret <= at_worst + found.error + 1e-12


def test_no_rival_beats_minimax_and_the_test_size_is_the_best():
    rivals = asymptotic.compare_strategies(30)
    assert len(rivals) == 5
    assert min(rule.worst_regret for rule in rivals.values()) > asymptotic.two_arm(30).upper
    by_size = [
        asymptotic.evaluate_strategy(partial(heuristics.commit_after, size), 30).worst_regret
        for size in range(8)
    ]
    assert rivals[f"test {np.argmin(by_size)} each, then commit"].worst_regret == min(by_size)


@pytest.mark.parametrize("rule", [lambda *counts: 1.5, lambda *counts: [0.1, 0.2], "ucb1"])
def test_bad_strategies(rule):
    with pytest.raises(InputError, match=r"chance|function"):
        asymptotic.evaluate_strategy(rule, 70)
