"""The gap between `guarantee` and `lower` in realistic tests: python validation/traffic_sweep.py"""

import numpy as np

import asymptotic

CASES = 200
HOLDOUT = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)


def case(seed):
    """The inputs of `split`: 1,000 to 300,000 trials a period, at a rate from 0.5% to 40%."""
    rng = np.random.default_rng(seed)
    periods = int(rng.choice([4, 7, 10, 14, 21, 28, 42, 56, 90]))
    size, p = int(10 ** rng.uniform(3, 5.5)), round(10 ** rng.uniform(-2.3, -0.4), 4)
    gain = rng.choice([0.02, 0.05, 0.1, 0.2, 0.3])
    harm = gain * rng.choice([0.5, 1, 1, 1, 2, 3])
    delay = int(rng.choice(4, p=[0.55, 0.25, 0.15, 0.05]))
    inputs = {"periods": periods, "size": size, "p": p, "lift": (-harm, gain), "delay": delay}
    if rng.random() < 0.4 and periods >= 7:
        inputs["size"] = [size] * 5 + [int(size * rng.uniform(0.5, 1.6))] * 2
    if rng.random() < 0.15:
        inputs["baseline"] = p
        if rng.random() < 0.4:
            inputs["baseline_trials"] = int(size * periods * 10 ** rng.uniform(-0.7, 1.3))
    if rng.random() < 0.2:
        inputs["shares"] = HOLDOUT
    return inputs


def gap(seed):
    """How far the guarantee lies above the lower bound, or NaN if the case is refused."""
    try:
        plan = asymptotic.split(**case(seed))
    except asymptotic.InputError:
        return np.nan
    return plan.guarantee / plan.lower - 1


def main():
    gaps = np.array([gap(seed) for seed in range(CASES)])
    median, ninetieth, worst = np.nanpercentile(gaps, [50, 90, 100])
    print(f"median {median:.2%}, 90th percentile {ninetieth:.2%}, worst {worst:.2%}")
    print(f"the worst is {case(np.nanargmax(gaps))}")
    print(f"{np.isnan(gaps).sum()} of {CASES} cases were refused")


if __name__ == "__main__":
    main()
