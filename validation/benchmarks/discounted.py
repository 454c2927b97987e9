"""The discounted game, and finite-memory rules."""

from collections.abc import Iterator

import asymptotic
from benchmarks import Row, peak_memory, row, timed


def run() -> Iterator[Row]:
    asymptotic.two_arm(discount=0.5)
    for name in ("two-round", "robbins:16"):
        seconds, found = timed(lambda name=name: asymptotic.memory_rule(name, 0.999))
        yield row(f"worst case of {name}, δ = 0.999", seconds, found.error)
    seconds, found = timed(lambda: asymptotic.best_memory_rule("two-round", 0.9))
    yield row("search among two-round rules, δ = 0.9", seconds, found.error)
    for discount in (0.8, 0.9, 0.95):
        seconds, design = timed(lambda x=discount: asymptotic.two_arm(discount=x))
        memory = peak_memory("two-arm", f"--discount={discount}")
        name = f"minimax, δ = {discount}: {design.strategy.rounds} rounds ({memory})"
        yield row(name, seconds, 1 - design.lower / design.upper)
