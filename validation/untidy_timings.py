"""The slowest of 200 seeded, untidy command lines: python validation/untidy_timings.py

All run in this process, so each time leaves out starting Python and loading the libraries.
"""

import contextlib
import io
import tempfile
import time
from pathlib import Path

import numpy as np

from asymptotic.cli import main as run
from asymptotic.core.text import table

LINES = 200


def sometimes(rng, chance, words):
    return f" {words}" if rng.random() < chance else ""


def split(rng):
    periods, gain = rng.choice([3, 5, 9, 14, 23, 30, 45, 61]), rng.choice([3, 8, 17, 40])
    size, p = int(10 ** rng.uniform(3.5, 5.7)), round(10 ** rng.uniform(-2, -0.4), 4)
    sizes = f"{size}" + sometimes(rng, 0.4, f",{size * 2 // 3},{size * 7 // 5}").strip()
    kind = rng.choice(["", "", "", f"--baseline {p}", f"--options {rng.integers(3, 7)}"])
    return (
        f"split --periods {periods} --size {sizes} --p {p} --lift -{rng.choice([5, 12, 30])}%,"
        f"{gain}% --delay {rng.choice([0, 0, 1, 2])} {kind} --out rule.json"
    )


def design(rng):
    p, horizon = round(rng.uniform(0.01, 0.97), 3), int(10 ** rng.uniform(1.5, 4.3))
    return (
        f"design --p {p} --horizon {horizon} --out rule.json"
        + sometimes(rng, 0.4, f"--batch {max(horizon // rng.integers(7, 300), 2)}")
        + sometimes(rng, 0.2, f"--delay {horizon // 23}")
        + sometimes(rng, 0.2, f"--until {horizon // 3}")
        + sometimes(rng, 0.3, "--lower-is-better")
    )


def others(rng):
    a, b, p = *rng.uniform(0.4, 6, 2).round(2), round(rng.uniform(0.1, 0.9), 2)
    horizon = int(10 ** rng.uniform(2, 6))
    return rng.choice(
        [
            f"risk --t {rng.random():.2f} --lam {p} --alpha {a} --beta {b}",
            f"boundary --alpha {a} --beta {b}",
            f"boundary --prior normal:{p},{a}",
            f"bayes --p {p} --horizon {horizon} --prior {p - 0.013:.3f}:0.7,{p + 0.04:.3f}:0.3",
            f"limit-table --p {p} --horizon {horizon}",
            f"two-arm --horizon {rng.integers(3, 50)}",
            f"two-arm --discount {p}",
            f"memory-rule two-round --discount {p}",
            f"constant --baseline {rng.choice(['known', 'drifting'])} --tol 1e-5",
        ]
    )


def lines():
    """Each rule is then evaluated or simulated."""
    rng = np.random.default_rng(0)
    while True:
        for make in (split, design):
            yield make(rng)
            yield f"{rng.choice(['evaluate', 'simulate'])} rule.json"
        yield str(others(rng))


def main():
    found, made = [], ""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for line, _ in zip(lines(), range(LINES), strict=False):
            if "--out" in line:
                Path("rule.json").unlink(missing_ok=True)
            wall, cpu = time.perf_counter(), time.process_time()
            with contextlib.redirect_stdout(io.StringIO()):
                status = run(line.split())
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            made = line.replace(" --out rule.json", "") if "--out" in line else made
            name = made if "--out" in line else line.replace("rule.json", f"({made})")
            found.append((wall, cpu, status, name))
    walls = [wall for wall, *_ in found]
    print("median, 90th percentile and worst:", np.percentile(walls, [50, 90, 100]).round(2), "s")
    print(f"{sum(status != 0 for _, _, status, _ in found)} did not exit with 0")
    slowest = [(f"{a:.1f}", f"{b:.1f}", name) for a, b, _, name in sorted(found)[:-16:-1]]
    print(table(slowest, ("seconds", "of the processors", "command")))


if __name__ == "__main__":
    main()
