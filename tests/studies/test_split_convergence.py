import pytest

import asymptotic


@pytest.mark.parametrize("baseline", ["known", "drifting"])
@pytest.mark.parametrize(
    ("periods", "excess"),
    [((7, 14, 40), 0.06), pytest.param((30, 90, 365), 0.01, marks=pytest.mark.slow)],
)
def test_plans_close_in_on_the_constant_from_above(baseline, periods, excess):
    found = asymptotic.validate_split(periods, baseline=baseline)
    first, second, last = found.rows
    assert first.lower > second.guarantee > last.guarantee > last.lower
    assert second.guarantee > second.lower > last.lower
    assert 1 < last.guarantee / found.worst.constant < 1 + excess
