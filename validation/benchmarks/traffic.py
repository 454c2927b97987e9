"""The time and memory of a plan, which should not depend on the number of visitors."""

from collections.abc import Iterator

import asymptotic
from benchmarks import Row, peak_memory, row, timed

CASES = ((90, 15_000, 2), (365, 15_000, 0), (90, 15_000_000, 2))  # periods, size, delay


def run() -> Iterator[Row]:
    asymptotic.split(7, 15_000, p=0.031, lift=(-0.2, 0.2), delay=1)  # compiles the kernels
    times = {}
    for periods, size, delay in CASES:
        seconds, plan = timed(
            lambda k=periods, n=size, d=delay: asymptotic.split(
                k, n, p=0.031, lift=(-0.2, 0.2), delay=d
            )
        )
        line = f"split --p 3.1% --lift -20%,20% --periods {periods} --size {size} --delay {delay}"
        name = f"{periods} periods of {size:,}, delay {delay} ({peak_memory(*line.split())})"
        smaller = times.get(periods)
        ratio = seconds / smaller if smaller else None
        yield row(name, seconds, plan.guarantee / plan.lower - 1, ratio, at_most=2)
        times[periods] = seconds
        yield row("its rivals and rows by effect", timed(lambda x=plan: asymptotic.evaluate(x))[0])
