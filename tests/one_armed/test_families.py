"""The families of tables that the game chooses from."""

import numpy as np
from pytest import approx

from asymptotic import Problem
from asymptotic.core.priors import Prior
from asymptotic.one_armed.solve import families

MODEL = Problem(0.4, 60).model
PRIOR = Prior.on_rates(np.array([0.25, 0.5]), np.array([0.6, 0.4]))


def test_both_recursions_find_the_same_table():
    every_trial = families.all_tables(MODEL)
    blocked = every_trial.respond(MODEL, PRIOR)
    bridged = families.AtLooks(every_trial.limits(MODEL)).respond(MODEL, PRIOR)
    assert bridged.risk == approx(blocked.risk, rel=1e-10)
    assert bridged.needed.tolist() == blocked.needed.tolist()


def test_forcing_a_cell_splits_the_family():
    whole = families.all_tables(MODEL)
    best = whole.respond(MODEL, PRIOR)
    successes = best.needed[20]  # the best table just goes on here
    going_on = families.going_on_at(MODEL, whole, 20, successes).respond(MODEL, PRIOR)
    stopping = families.stopping_at(MODEL, whole, 20, successes).respond(MODEL, PRIOR)
    assert going_on.needed[20] <= successes < stopping.needed[20]
    assert going_on.risk == approx(best.risk, rel=1e-10)
    assert stopping.risk > best.risk * (1 + 1e-8)
