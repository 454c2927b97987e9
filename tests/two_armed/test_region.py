import pytest

import asymptotic
from asymptotic import InputError
from asymptotic.two_armed.rule.region import Region


def test_an_empty_set():
    with pytest.raises(InputError, match="points and boxes"):
        asymptotic.two_arm(5, points=[])


def test_a_box_outside_a_list_is_not_taken_for_points():
    with pytest.raises(InputError, match="`boxes` must be a list"):
        asymptotic.two_arm(5, boxes=((0.1, 0.4), (0.3, 0.9)))


def test_symmetry_does_not_depend_on_how_the_set_is_cut():
    assert Region.of(boxes=[((0, 1), (0, 0.3)), ((0, 1), (0.3, 1))]).symmetric
    assert not Region.of(boxes=[((0, 1), (0, 0.3)), ((0, 1), (0.4, 1))]).symmetric


def test_there_is_nothing_to_learn_if_one_arm_is_never_worse():
    assert not Region.of(boxes=[((0.5, 1), (0, 0.5))]).needs_learning
    assert Region.of(boxes=[((0.4, 1), (0, 0.5))]).needs_learning
