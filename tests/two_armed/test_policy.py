import numpy as np
import pytest

from asymptotic.two_armed.rule.policy import CompactPolicy

CHOICES = np.array([1, -1, 0, 1, 1, -1], np.int8)


@pytest.mark.parametrize("places", [[], [0], [1, 2, 5]])
@pytest.mark.parametrize(
    "where", [*np.s_[:, 1:5, 3:3, 2:99, ::-2], 2, -1, np.array([[5, 0], [3, 5]])], ids=str
)
def test_a_compact_policy_reads_as_the_whole_array(places, where):
    whole = CHOICES.astype(float)
    whole[places] = values = np.linspace(-0.3, 0.9, len(places))
    policy = CompactPolicy(CHOICES, np.array(places, int), values)
    assert np.array_equal(policy[where], whole[where])
    assert np.array_equal(policy, whole)
