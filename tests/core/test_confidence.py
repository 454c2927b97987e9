import numpy as np
import pytest

from asymptotic.core.confidence import radius


@pytest.mark.parametrize("offset_error", [0, 0.05])
def test_it_rarely_misses_at_any_of_many_looks(offset_error):
    rng, information = np.random.default_rng(1), np.geomspace(1, 1e5, 1000)
    steps = rng.normal(size=(4000, 1000)) * np.sqrt(np.diff(information, prepend=0))
    errors = steps.cumsum(axis=1) / information + offset_error * rng.normal(size=(4000, 1))
    radii = [radius(x, 100, offset_error) for x in information]
    assert 0.01 < (np.abs(errors) > radii).any(axis=1).mean() < 0.05


def test_it_is_narrowest_near_the_information_that_it_is_tuned_to():
    least = min(radius(100, tuned_to) for tuned_to in np.geomspace(1, 1e4, 200))
    assert radius(100, 100) == pytest.approx(least, rel=1e-3)
