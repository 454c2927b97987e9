"""Minimax strategies for two unknown arms."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from asymptotic import checks
from asymptotic.base import Floats, Progress, silent, stretch
from asymptotic.errors import InputError
from asymptotic.game import loop
from asymptotic.game.region import Region
from asymptotic.game.surface import Surface
from asymptotic.game.two_arm import TwoArmGame
from asymptotic.lattice.two_arm_bayes import Points
from asymptotic.rules.counts import States
from asymptotic.rules.player import Player
from asymptotic.rules.strategy import Strategy

METHOD = "exact game: backward induction against a Bernstein enclosure"
MAX_ROUNDS, MAX_DISCOUNT = 400, 0.97
_BYTES_A_STATE = 19
_TAIL = 1 / 25  # of the tolerance, which makes about a quarter of the gap


@dataclass(frozen=True)
class TwoArmDesign:
    """The minimax regret lies between `lower`, the Bayes risk of `prior`, and `upper`, which bounds
    the regret of `strategy` over the whole `region`. `regret(p1, p2)` is that regret.

    All three are for payoffs from 0 to 1; `guarantee` is `upper` in the units of `payoffs`. With a
    discount they are per round, and count all rounds after the strategy's table as wholly lost for
    `upper` and `regret`, and as free for `lower`.
    """

    horizon: int | None
    discount: float | None
    region: Region
    payoffs: tuple[float, float]
    tol: float
    lower: float
    upper: float
    prior: Points
    strategy: Strategy = field(repr=False)
    regret: Surface = field(repr=False)

    @property
    def guarantee(self) -> float:
        return self.upper * (self.payoffs[1] - self.payoffs[0])

    def player(self, seed: int | None = None) -> Player:
        return Player(self.strategy, self.payoffs, seed)


def two_arm(
    horizon: int | None = None,
    *,
    discount: float | None = None,
    region: Region | ArrayLike | None = None,
    payoffs: tuple[float, float] = (0.0, 1.0),
    tol: float | None = None,
    progress: Progress = silent,
) -> TwoArmDesign:
    """The minimax strategy for two unknown arms: for `horizon` trials, or for ever with round n
    weighted (1 − δ)δⁿ. The relative gap `tol` is 1e-5 by default, and 1e-3 above δ = 0.9.

    `region` lists the possible (p1, p2), where each is a rate or a (low, high); the default is the
    whole square. For `payoffs` in another interval, a rate is a mean's place in that interval.
    """
    allowed, payoffs = Region.of(region), checks.payoffs(payoffs)
    tol = None if tol is None else checks.tolerance(tol)
    if (horizon is None) == (discount is None):
        raise InputError("give either a horizon or a discount")
    weights: Floats
    if discount is None:
        horizon, tol = checks.count("horizon", horizon, 1, 10**12), tol or 1e-5
        _check_size(f"a horizon of {horizon:,}", horizon)
        weights, tail = np.ones(horizon), 0.0
    else:
        discount = checks.discount(discount, MAX_DISCOUNT)
        tol = tol or (1e-5 if discount <= 0.9 else 1e-3)
        weights, tail = _discounted(discount, tol)

    game = TwoArmGame(allowed, weights, tail)
    lower, upper, prior, leanings, surface = _solve(game, tol, progress)
    rows = sorted(map(tuple, np.c_[prior.points, prior.weights].tolist()))
    strategy = Strategy(len(weights), leanings, endless=discount is not None)
    return TwoArmDesign(
        horizon, discount, allowed, payoffs, tol, lower, upper, tuple(rows), strategy, surface
    )


def _discounted(discount: float, tol: float) -> tuple[Floats, float]:
    """The weights of the rounds that matter at this tolerance, and the weight of all the rest."""
    rounds = math.ceil(math.log(_TAIL * tol) / math.log(discount)) if discount else 1
    _check_size(f"a discount of {discount:g} at tol = {tol:g}, with {rounds} rounds,", rounds)
    return (1 - discount) * discount ** np.arange(rounds), discount**rounds


def _check_size(job: str, rounds: int) -> None:
    checks.fits(job, _BYTES_A_STATE * States(rounds).size)
    if rounds > MAX_ROUNDS:
        raise InputError(f"{job} is past the limit of {MAX_ROUNDS} rounds")


def _solve(
    game: TwoArmGame, tol: float, progress: Progress
) -> tuple[float, float, loop.Prior, Floats, Surface]:
    leads = [game.region.can_lead(arm) for arm in (0, 1)]
    if not all(leads):  # there is nothing to learn
        leanings = np.full(game.states.size, float(leads[0] - leads[1]))
        prior = loop.Prior(game.region.ends[:1, :, 0], np.ones(1))
        return 0.0, 0.0, prior, leanings, game.surface(leanings)

    solution = loop.solve(game, game.start(), 0.99 * tol, stretch(progress, 0, 0.8, ""))
    with loop.reporting_bounds(solution):
        leanings = game.combine(solution.rules, solution.weights, stretch(progress, 0.8, 1, ""))
        surface = game.surface(leanings)
    # The bound was proved for the mixture. Carry it over to the strategy that is handed out.
    drift = np.abs(surface.second - game.mixed(solution.rules, solution.weights).second).max()
    upper = solution.upper + float(drift)
    if solution.lower < upper * (1 - tol):
        raise loop.GapError(solution.lower, upper, tol)
    return solution.lower, upper, game.unfold(solution.prior), leanings, surface
