"""Our Thompson sampling against MABWiser's: python validation/thompson_peer.py

Needs the `benchmark` extra. MABWiser draws from its Beta posteriors once for each visitor, and
learns after each period.
"""

import numpy as np
from mabwiser.mab import MAB, LearningPolicy

from asymptotic.core.text import table
from asymptotic.simulation.loop import World, play
from asymptotic.simulation.rivals import Thompson

CASES = (((0.05, 0.065), 12, 400), ((0.3, 0.25, 0.34, 0.3), 10, 200))  # rates, periods, size
RUNS = 1500


def their_loss(rates, periods, size, seed):
    rng, loss = np.random.default_rng(seed), 0.0
    bandit = MAB(list(range(len(rates))), LearningPolicy.ThompsonSampling(), seed=seed)
    bandit.fit(np.zeros(0, int), np.zeros(0, int))
    for _ in range(periods):
        chosen = np.array(bandit.predict(np.zeros((size, 1))))
        bandit.partial_fit(chosen, (rng.random(size) < rates[chosen]).astype(int))
        loss += (rates.max() - rates[chosen]).sum()
    return loss


def mean_and_error(losses):
    return np.mean(losses), np.std(losses) / len(losses) ** 0.5


def main():
    rows = []
    for rates, periods, size in CASES:
        world = World(np.full(periods, float(size)), np.arange(periods))
        ((played,),) = play(world, [np.array(rates)], [Thompson()], 100_000, 0)
        losses = [their_loss(np.array(rates), periods, size, seed) for seed in range(RUNS)]
        ours, theirs = mean_and_error(played.loss), mean_and_error(losses)
        apart = abs(ours[0] - theirs[0]) / np.hypot(ours[1], theirs[1])
        shown = ("{:.2f} ± {:.2f}".format(*x) for x in (ours, theirs))
        rows.append((str(rates), *shown, f"{apart:.1f}"))
    print(table(rows, ("rates", "our loss", "MABWiser's", "standard errors apart")))


if __name__ == "__main__":
    main()
