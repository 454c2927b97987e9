"""How far are the plain and the reported lift from a true lift of 2%, after a 90-day plan?

Usage: python validation/effect_bias.py [RUNS [PLAN.json]]. The conversions are binomial.
"""

import sys

import numpy as np

import asymptotic

LIFT = 0.02


def one_test(plan: asymptotic.Plan, rng: np.random.Generator) -> tuple[float, float, bool]:
    """The plain lift, the reported one, and whether the last interval holds the truth."""
    p, rows = plan.experiment.p, []
    for period, size in enumerate(plan.experiment.sizes.astype(int), 1):
        new = rng.binomial(size, plan.share(period, rows))
        old = size - new
        rows.append((old, rng.binomial(old, p), new, rng.binomial(new, p * (1 + LIFT))))
    now = asymptotic.monitor(plan, per_period=rows, trust="outage,split")
    lift, low, high = now.lift
    return lift * now.observed_effect / now.effect.estimate, lift, low < LIFT < high


def main(runs: str = "1000", saved: str = "") -> None:
    if saved:
        plan = asymptotic.load_plan(saved)
    else:
        plan = asymptotic.split(90, 15000, p=0.031, lift=(-0.2, 0.2), delay=2)
    rng = np.random.default_rng(0)
    plain, reported, covered = np.transpose([one_test(plan, rng) for _ in range(int(runs))])
    for name, lifts in {"plain": plain, "reported": reported}.items():
        resampled = rng.choice(lifts, (1000, len(lifts)))
        for statistic in (np.median, np.mean):
            error = statistic(resampled, axis=1).std()
            print(f"{name} {statistic.__name__}: {statistic(lifts):.2%} ± {error:.2%}")
    print(f"the last interval held the truth in {covered.sum():.0f} of {runs} runs")


if __name__ == "__main__":
    main(*sys.argv[1:])
