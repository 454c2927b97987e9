"""Searching for the best symmetric rule with a given memory, for two arms."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from asymptotic.core import checks
from asymptotic.core.types import Floats
from asymptotic.finite_memory.evaluation import MemoryEvaluation, memory_rule, worst_case
from asymptotic.finite_memory.named import NAMES, Move, named_rule, symmetric
from asymptotic.finite_memory.rule import MemoryRule

MAX_DISCOUNT = 1 - 1e-6
_STARTS, _FINALISTS, _EXCHANGES = 12, 2, 40

# What a rule can recall of the round before the present one, and where each outcome then leads if
# it stays and if it leaves. The first round has nothing before it.
_MEMORIES = {
    "one-round": (["any"], [("any", "any")] * 2),
    "action-memory": (["first", "same", "other"], [("same", "other")] * 2),
    "two-round": (
        ["first", "same lost", "same won", "other lost", "other won"],
        [("same lost", "other lost"), ("same won", "other won")],
    ),
}


class _Family:
    """The rules with one memory. Their parameters are the chances of staying, by mood and outcome,
    and the chain's moves are affine in them."""

    def __init__(self, memory: str, discount: float) -> None:
        self.moods, self._leads = _MEMORIES[memory]
        self.size, self.discount = 2 * len(self.moods), discount
        self._base = self.rule(np.zeros(self.size))
        self._slopes = np.array([self.rule(x).moves for x in np.eye(self.size)]) - self._base.moves

    def rule(self, stays: Floats) -> MemoryRule:
        lost, won = self._leads
        pairs = zip(self.moods, stays.reshape(-1, 2).tolist(), strict=True)
        return symmetric({mood: (Move(a, *lost), Move(b, *won)) for mood, (a, b) in pairs})

    def regrets(self, stays: Floats, points: Floats) -> tuple[Floats, Floats]:
        """At points with p₁ ≥ p₂, with gradients."""
        base, rate = self._base, points[:, self._base.plays]
        outcomes = np.stack([1 - rate, rate], axis=1)
        moves = np.einsum(
            "nos,ost->nst", outcomes, base.moves + np.tensordot(stays, self._slopes, 1)
        )
        inverse = np.linalg.inv(np.eye(len(base.names)) - self.discount * moves)
        cost = (1 - self.discount) * (points[:, :1] - points[:, 1:]) * base.plays
        visits, later = base.start @ inverse, np.vecdot(inverse, cost[:, None])
        flows = (outcomes * visits[:, None])[..., None] * later[:, None, None]
        return later @ base.start, self.discount * np.tensordot(
            flows, self._slopes, ([1, 2, 3],) * 2
        )

    def descend(self, stays: Floats, points: Floats) -> tuple[float, Floats]:
        """A local minimum of the largest regret at the points."""
        found = minimize(
            lambda x: (x[-1], np.eye(len(x))[-1]),
            np.r_[stays, self.regrets(stays, points)[0].max()],
            jac=True,
            method="SLSQP",
            bounds=[(0, 1)] * (self.size + 1),
            constraints={
                "type": "ineq",
                "fun": lambda x: x[-1] - self.regrets(x[:-1], points)[0],
                "jac": lambda x: np.c_[-self.regrets(x[:-1], points)[1], np.ones(len(points))],
            },
            options={"ftol": 1e-13, "maxiter": 200},
        )
        stays = np.clip(found.x[:-1], 0, 1).round(12)
        return float(self.regrets(stays, points)[0].max()), stays


def best_memory_rule(
    memory: str,
    discount: float,
    *,
    at: ArrayLike | None = None,
    payoffs: tuple[float, float] = (0.0, 1.0),
) -> MemoryEvaluation:
    """The best symmetric rule that a search finds with the memory of one of the named rules.

    Its worst case is bounded as in `memory_rule`, and is never above the named rule's. That no rule
    with this memory is better is known only if the result `meets_lower_bound`.
    """
    memory = checks.choice("the kind of rule to search", memory, NAMES)
    family = _Family(memory, discount := checks.number("discount", discount, 0, MAX_DISCOUNT))
    best = memory_rule(named_rule(memory), discount, at=at, payoffs=payoffs)
    if best.meets_lower_bound:
        return best

    side = np.sin(np.linspace(0, np.pi / 2, 10)) ** 2
    grid = np.array([(a, b) for a in side for b in side if a > b])
    starts = np.random.default_rng(0).random((_STARTS, family.size))
    starts[::2, 1::2] = 1  # half of them stay with a winner
    rough = sorted((family.descend(x, grid) for x in starts), key=lambda found: found[0])
    rules = [best.rule] + [_polish(family, stays, grid) for _, stays in rough[:_FINALISTS]]
    bounds = np.array([worst_case(rule, discount).bound for rule in rules])
    winner = rules[np.argmax(bounds < bounds.min() + 1e-11)]  # a tie goes to the named rule
    return memory_rule(winner, discount, at=at, payoffs=payoffs)


def _polish(family: _Family, stays: Floats, points: Floats) -> MemoryRule:
    """Add the true worst point until it is no worse than those already there."""
    for _ in range(_EXCHANGES):
        worst = worst_case(family.rule(stays), family.discount)
        if worst.regret < family.regrets(stays, points)[0].max() + 1e-12:
            break
        points = np.r_[points, [sorted(worst.point, reverse=True)]]
        stays = family.descend(stays, points)[1]
    return family.rule(stays).trimmed()
