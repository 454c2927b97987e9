"""The best table against a prior, among all or within limits."""

import numpy as np
from pytest import approx

from asymptotic import Problem
from asymptotic.core.priors import Prior
from asymptotic.one_armed.recursions.stops import Limits
from asymptotic.one_armed.solve.best_response import best_response
from asymptotic.one_armed.solve.game import OneArmGame

MODEL = Problem(0.4, 60).model
PRIOR = Prior.on_rates(np.array([0.25, 0.5]), np.array([0.6, 0.4]))


def test_both_recursions_find_the_same_table():
    needed, risk = best_response(MODEL, PRIOR)
    bridged, bridged_risk = best_response(MODEL, PRIOR, Limits.none(MODEL.looks))
    assert bridged_risk == approx(risk, rel=1e-10)
    assert bridged.tolist() == needed.tolist()


def test_forcing_a_cell_splits_the_tables():
    needed, risk = best_response(MODEL, PRIOR)
    game, cell = OneArmGame(MODEL), (20, needed[20])  # the best table just goes on here
    going_on, same_risk = best_response(MODEL, PRIOR, game.going_on_at(*cell).limits)
    stopping, higher_risk = best_response(MODEL, PRIOR, game.stopping_at(*cell).limits)
    assert going_on[20] <= needed[20] < stopping[20]
    assert same_risk == approx(risk, rel=1e-10)
    assert higher_risk > risk * (1 + 1e-8)
