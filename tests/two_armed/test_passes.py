import tracemalloc

import pytest

import asymptotic
from asymptotic import Beta


@pytest.mark.parametrize(("call", "layers"), [(1, 1), (1, 5), (300, 3)])
def test_threads_and_tiles_change_no_bit(monkeypatch, call, layers):
    def solve():
        result = asymptotic.two_arm_bayes(31, (Beta(1, 2), Beta(2, 3)))
        regret = asymptotic.evaluate_strategy(result.strategy, 31).regret
        return result.risk, result.strategy.policy.tobytes(), regret.second.tobytes()

    alone = solve()
    monkeypatch.setattr("asymptotic.two_armed.recursions.passes.usable_cores", lambda: 4)
    for name, value in (("STATES_A_CALL", call), ("LAYERS_A_PASS", layers), ("ROUNDS_A_THREAD", 1)):
        monkeypatch.setattr(f"asymptotic.two_armed.recursions.passes._{name}", value)
    assert solve() == alone


def test_the_value_takes_cubic_memory():
    asymptotic.two_arm_bayes(2)
    tracemalloc.start()
    asymptotic.two_arm_bayes(160)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 8 * 160**3 / 6
