"""The parameters at which the worst of many regrets, plus a little of their mean, is least.

Each round measures the regrets a step either way along each parameter, and moves to the best point
of the parabolas through them. Long steps keep the noise of a simulation from misleading it.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, nnls

from asymptotic.core.machine import usable_cores
from asymptotic.core.types import Floats

_REACH = 2.0  # of a move, in steps
_RIDGE = 2e-5  # of the loss, for each squared parameter; it holds still those that matter little
_MOST_REPEATS = 6  # of rounds that still gain a percent


class Parabolas(NamedTuple):
    """Each regret near a point, as a sum of parabolas in the moves along the parameters."""

    values: Floats
    slopes: Floats  # by regret and parameter
    bends: Floats

    def at(self, move: Floats) -> Floats:
        return self.values + self.slopes @ move + self.bends @ move**2

    def best_move(self, bonus: Floats, pull: Floats) -> Floats:
        """For the worst regret plus `bonus` times each, and with the ridge's slope `pull`."""
        unit = self.values.max()

        def loss(point: Floats) -> tuple[float, Floats]:
            move, worst = point[:-1], point[-1]
            slope = bonus @ (self.slopes + 2 * self.bends * move) / unit + pull
            return worst + bonus @ self.at(move) / unit + pull @ move, np.r_[slope, 1]

        below_worst = {
            "type": "ineq",
            "fun": lambda x: x[-1] - self.at(x[:-1]) / unit,
            "jac": lambda x: np.c_[-(self.slopes + 2 * self.bends * x[:-1]) / unit, 0 * bonus + 1],
        }
        count = self.slopes.shape[1]
        bounds = [(-_REACH, _REACH)] * count + [(0, None)]
        start = np.r_[np.zeros(count), 1]
        return minimize(loss, start, jac=True, bounds=bounds, constraints=below_worst).x[:-1]

    def hardest_weights(self) -> Floats:
        """Weights on the regrets against which no move gains: a nearly least favourable prior."""
        move = self.best_move(0 * self.values, np.zeros(self.slopes.shape[1]))
        values, slopes = self.at(move), self.slopes + 2 * self.bends * move
        rows = np.vstack([slopes.T, 3 * (values.max() - values), 0 * values + 3 * values.max()])
        weights = nnls(rows, np.r_[np.zeros(len(rows) - 1), 3 * values.max()], maxiter=10**4)[0]
        return weights / weights.sum()


class Tuned(NamedTuple):
    parameters: Floats
    regrets: Floats
    loss: float
    near: Parabolas  # around the last point that was measured


def tune(
    regrets: Callable[[Floats], Floats], start: Floats, bonus: Floats, steps: Sequence[float]
) -> Tuned:
    """A round for each of the `steps`. The loss is the worst regret plus `bonus` times each."""

    def measured(parameters: Floats) -> tuple[float, Floats, Floats]:
        found = regrets(parameters)
        loss = (found.max() + bonus @ found) * (1 + _RIDGE * parameters @ parameters)
        return float(loss), parameters, found

    def all_measured(points: Floats) -> list[tuple[float, Floats, Floats]]:
        with ThreadPoolExecutor(usable_cores()) as pool:
            return list(pool.map(measured, points))

    best, rounds, repeats = measured(start), list(steps), 0
    near = Parabolas(best[2], *np.zeros((2, len(bonus), 0)))
    while rounds and len(start):
        (_, centre, values), step = best, rounds[0]
        moves = step * np.eye(len(start))
        ahead, behind = all_measured(centre + moves), all_measured(centre - moves)
        up, down = (np.transpose([found for _, _, found in side]) for side in (ahead, behind))
        near = Parabolas(values, (up - down) / 2, (up + down) / 2 - values[:, None])
        move = near.best_move(bonus, 2 * _RIDGE * step * centre)
        tried = all_measured(centre + np.outer([1, 0.5], step * move))
        before, best = best[0], min(best, *ahead, *behind, *tried, key=lambda point: point[0])
        if best[0] < 0.99 * before and repeats < _MOST_REPEATS:
            repeats += 1
        else:
            rounds.pop(0)
    return Tuned(best[1], best[2], best[0], near)
