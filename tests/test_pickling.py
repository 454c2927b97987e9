"""Results and errors can come back from another process."""

import pickle

import pytest

import asymptotic
from asymptotic.minimax.loop import GapError


def test_a_missed_tolerance():
    error = GapError(1.0, 2.0, 1e-6)
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.lower, copy.upper) == (GapError, str(error), 1, 2)


@pytest.mark.parametrize(
    "prior",
    [
        [(0.2, 1)],
        [(0.8, 1)],
        [(0.1, 0.99), (0.51, 0.01)],
        [(0.4, 0.5), (0.6, 0.5)],
        [(0.3, 0.3), (0.45, 0.3), (0.7, 0.4)],
        asymptotic.Beta(),
    ],
    ids=str,
)
def test_a_bayes_result(prior):
    result = asymptotic.bayes_risk(0.5, 20, prior)
    copy = pickle.loads(pickle.dumps(result))
    assert copy.risk == result.risk
    assert copy.min_successes().tolist() == result.min_successes().tolist()
