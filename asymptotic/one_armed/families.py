"""Families of stopping tables. Each finds its best table against a prior in its own way."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from asymptotic.core.priors import Prior
from asymptotic.core.types import Ints
from asymptotic.one_armed.model import Model
from asymptotic.one_armed.recursions import bridge
from asymptotic.one_armed.recursions.bayes import informative, solve_finite


class Response(NamedTuple):
    needed: Ints  # the successes that the best table asks for at each look
    risk: float  # no table of the family has a smaller Bayes risk


class Family(Protocol):
    def limits(self, model: Model) -> bridge.Limits:
        """The successes that its tables may ask for at each look."""

    def respond(self, model: Model, prior: Prior) -> Response:
        """Its best table against the prior."""


class EveryTrial:
    """All tables that may stop after any trial. The blocked recursion takes linear time."""

    def limits(self, model: Model) -> bridge.Limits:
        return bridge.Limits.none(model.looks)

    def respond(self, model: Model, prior: Prior) -> Response:
        normalised = Prior(prior.points, prior.weights / math.fsum(prior.weights))
        result = solve_finite(model.p, model.horizon, normalised)
        return Response(result.min_successes(), result.risk - result.error)


@dataclass(frozen=True)
class AtLooks:
    """The tables that stop only at the model's looks, with thresholds within limits."""

    allowed: bridge.Limits

    def limits(self, model: Model) -> bridge.Limits:
        return self.allowed

    def respond(self, model: Model, prior: Prior) -> Response:
        prior = informative(model.p, prior)
        risk, needed = bridge.bayes(model.p, model.horizon, prior, model.looks, self.allowed)
        return Response(needed, risk * (1 - bridge.rounding(model.horizon)))


def all_tables(model: Model) -> Family:
    """Every table that the model allows, as the family that solves it fastest."""
    if model.looks_after_every_trial:
        return EveryTrial()
    return AtLooks(bridge.Limits.none(model.looks))


def going_on_at(model: Model, family: Family, trials: int, successes: int) -> Family:
    """The family's tables that go on at this cell."""
    least, most = family.limits(model)
    most = np.where(model.looks <= trials, np.minimum(most, successes), most)
    return AtLooks(bridge.Limits(least, most))


def stopping_at(model: Model, family: Family, trials: int, successes: int) -> Family:
    """The family's tables that stop at this cell."""
    least, most = family.limits(model)
    least = np.where(model.looks >= trials, np.maximum(least, successes + 1), least)
    return AtLooks(bridge.Limits(least, most))
