"""False alarms and power of the health checks: python validation/health.py [RUNS]

Each run follows a plan on simulated visitors and asks `monitor` for the share in every period,
until the test is settled or a check stops it. Healthy runs have a weekly swing, a trend, uneven
traffic and a true effect drawn from the plan's range.
"""

import math
import re
import sys
from functools import cache

import numpy as np
import pyarrow as pa

import asymptotic
from asymptotic.core.text import table

WEEK = np.array([-0.2, -0.2, -0.1, 0, 0.1, 0.4, 0.3])
ORDERS = 0.05  # of the visitors, in the plans for amounts
PLANS = {
    "5% of 20,000, delay 3": {"p": 0.05, "size": 20000, "periods": 14, "delay": 3},
    "3% of 15,000 for 90 days": {"p": 0.03, "size": 15000, "periods": 90, "delay": 1},
    "20% of 60": {"p": 0.2, "size": 60, "periods": 28, "lift": (-0.5, 0.5)},
    "0.2% of 3,000": {"p": 0.002, "size": 3000, "periods": 28, "lift": (-0.5, 0.5)},
    "a known baseline": {"p": 0.05, "size": 5000, "periods": 14, "baseline": 0.05},
    "revenue, from totals": {"sd": 0.36, "size": 2000, "periods": 14, "effect": (-0.015, 0.015)},
    "revenue, from a log": {"sd": 0.36, "size": 2000, "periods": 14, "effect": (-0.015, 0.015)},
}
FIRST, BASELINE, LOG = "5% of 20,000, delay 3", "a known baseline", "revenue, from a log"
FAULTS = {
    "8% of the old option's visitors are lost": (FIRST, {"lost": 0.08}),
    "4% are": (FIRST, {"lost": 0.04}),
    "2% are": (FIRST, {"lost": 0.02}),
    "the new option records nothing on day 1": (FIRST, {"outage": (1, 0)}),
    "nothing on day 3": (FIRST, {"outage": (3, 0)}),
    "half its conversions on day 3": (FIRST, {"outage": (3, 0.5)}),
    "three quarters of them": (FIRST, {"outage": (3, 0.75)}),
    "no revenue on day 2, from totals": ("revenue, from totals", {"outage": (2, 0)}),
    "the true baseline is 1.5 times the plan's": (BASELINE, {"level": 1.5}),
    "1.25 times": (BASELINE, {"level": 1.25}),
    "one order of 500 standard deviations on day 1": (LOG, {"whale": 500}),
    "of 150": (LOG, {"whale": 150}),
}


@cache
def plan_named(name):
    inputs = PLANS[name] if "sd" in PLANS[name] else {"lift": (-0.2, 0.2)} | PLANS[name]
    return asymptotic.split(**inputs)


def failed_check(name, rng, lost=0, outage=(0, 1), level=1, whale=0):
    """The check that stops one run, or None."""
    plan = plan_named(name)
    test, rows, log, share, idle = plan.experiment, [], [], plan.first_share, 0
    effect, weekday = rng.uniform(*test.effect) * rng.choice([0.2, 1]), rng.integers(7)
    for period in range(1, test.periods):
        swing = WEEK[(period + weekday) % 7] + 0.2 * (period / test.periods - 0.5)
        rate = (test.p or ORDERS) * level * (1 if test.baseline else 1 + swing)
        visitors = rng.poisson(test.size[0] * (1 - swing))
        new = rng.binomial(visitors, share)
        trials = [rng.binomial(visitors - new, 1 - lost), new]
        recorded = outage[1] if period == outage[0] else 1
        totals = rng.binomial(trials, [rate, max(rate + effect, 0) * recorded]).astype(float)
        for option in (0, 1) if test.sd else ():
            amounts = np.zeros(trials[option])
            amounts[: int(totals[option])] = rng.lognormal(-0.5, 1, int(totals[option]))
            amounts[:1] += whale * test.sd * (period == 1 and option == 1)
            totals[option] = amounts.sum()
            labels = {"day": np.full(len(amounts), period), "arm": np.full(len(amounts), option)}
            log.append(pa.table(labels | {"revenue": amounts}))
        rows.append((trials[0], totals[0], trials[1], totals[1]))
        data = {"outcomes": pa.concat_tables(log), "arms": "0,1"} if name == LOG else {}
        try:
            share = asymptotic.monitor(plan, **data or {"per_period": rows}).share
        except asymptotic.InputError as error:
            return re.search(r"`trust` (\S+)", str(error))[1]
        idle = idle + 1 if share == 0 or (share == 1 and not test.baseline) else 0
        if idle > test.delay + 1:
            break
    return None


def stopped(name, runs, seed, **fault):
    rng = np.random.default_rng(seed)
    checks = [failed_check(name, rng, **fault) for _ in range(runs)]
    share = sum(map(bool, checks)) / runs
    error = math.sqrt(max(share * (1 - share), 1 / runs) / runs)
    return f"{runs:,}", f"{share:.2%} ± {error:.2%}", ", ".join(sorted(set(filter(None, checks))))


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 2000
    healthy = [(name, *stopped(name, runs, seed)) for seed, name in enumerate(PLANS)]
    print(table(healthy, ("healthy test", "runs", "stopped", "by"), "pipe"), end="\n\n")
    faulty = [(x, *stopped(name, runs // 10, 9, **fault)) for x, (name, fault) in FAULTS.items()]
    print(table(faulty, ("fault", "runs", "stopped", "by"), "pipe"))
