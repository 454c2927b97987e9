"""Families of stopping tables. Each finds its best table against a prior in its own way."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from asymptotic.core.priors import Prior
from asymptotic.core.types import Ints
from asymptotic.one_armed.recursions import at_looks, bridge
from asymptotic.one_armed.recursions.bayes import solve_finite
from asymptotic.one_armed.recursions.stakes import Limits
from asymptotic.one_armed.rule.model import Model


class Response(NamedTuple):
    needed: Ints  # the successes that the best table asks for at each look
    risk: float  # no table of the family has a smaller Bayes risk


class Family(Protocol):
    def limits(self, model: Model) -> Limits:
        """The successes that its tables may ask for at each look."""

    def respond(self, model: Model, prior: Prior, price: float = 0.0) -> Response:
        """Its best table against the prior, if adopting an option whose rate is p has a price."""


class EveryTrial:
    """All tables that may stop after any trial. The blocked recursion takes linear time."""

    def limits(self, model: Model) -> Limits:
        return Limits.none(model.looks)

    def respond(self, model: Model, prior: Prior, price: float = 0.0) -> Response:
        normalised = Prior(prior.points, prior.weights / math.fsum(prior.weights))
        result = solve_finite(model.p, model.outcomes, normalised)
        needed, risk = result.min_successes(), result.risk - result.error
        if model.delay:
            each_trial_on_new, each_trial_on_old = _costs(model, normalised)
            starting = risk + model.delay * each_trial_on_new
            never = model.horizon * each_trial_on_old
            if needed[0] or never <= starting:
                return Response(model.looks + 1, never)
            return Response(needed, starting)
        return Response(needed, risk)


@dataclass(frozen=True)
class AtLooks:
    """The tables that stop only at the model's looks, with thresholds within limits."""

    allowed: Limits

    def limits(self, model: Model) -> Limits:
        return self.allowed

    def respond(self, model: Model, prior: Prior, price: float = 0.0) -> Response:
        each_trial_on_new, each_trial_on_old = _costs(model, prior)
        needed, risk = model.looks + 1, model.horizon * each_trial_on_old  # of never starting
        if self.allowed.least[0] == 0:
            stakes = model.stakes(prior, price)
            gain, best = at_looks.gain(stakes, model.outcomes, model.looks, self.allowed)
            starting = model.horizon * each_trial_on_new + price - gain
            if starting < risk or self.allowed.most[0] == 0:
                needed, risk = best, starting
        return Response(needed, risk * (1 - bridge.rounding(model.horizon)))


def _costs(model: Model, prior: Prior) -> tuple[float, float]:
    """The expected regret of one trial on the new option, and of one on the old."""
    losses = prior.weights * (model.p - prior.rates)
    return float(np.maximum(losses, 0).sum()), float(np.maximum(-losses, 0).sum())


def all_tables(model: Model) -> Family:
    """Every table that the model allows, as the family that solves it fastest."""
    if model.looks_after_every_trial and not (model.blur or model.type_1_error):
        return EveryTrial()
    return AtLooks(Limits.none(model.looks))


def going_on_at(model: Model, family: Family, trials: int, successes: int) -> Family:
    """The family's tables that go on at this cell."""
    least, most = family.limits(model)
    most = np.where(model.looks <= trials, np.minimum(most, successes), most)
    return AtLooks(Limits(least, most))


def stopping_at(model: Model, family: Family, trials: int, successes: int) -> Family:
    """The family's tables that stop at this cell."""
    least, most = family.limits(model)
    least = np.where(model.looks >= trials, np.maximum(least, successes + 1), least)
    return AtLooks(Limits(least, most))
