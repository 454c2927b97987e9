"""The slowest of 200 seeded, untidy command lines: python validation/untidy_timings.py

All run in this process, so each time leaves out starting Python and loading the libraries.
"""

import contextlib
import io
import tempfile
import time
from pathlib import Path

import numpy as np

import asymptotic
from asymptotic.cli import main as run
from asymptotic.core.text import table
from asymptotic.rule_files import read_rule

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


def write_log(rng):
    """Data for the rule last made, in one of the ways that people save them."""
    if not Path("rule.json").exists():
        return
    rule = read_rule(Path("rule.json"))
    if isinstance(rule, asymptotic.Design):
        rate, labels, shares, sizes = rule.problem.p, ["new"], [1], [rule.problem.horizon // 3 + 1]
    else:
        experiment = rule.experiment
        rate, labels = experiment.p, experiment.options or ("control", "new")
        shares = rule.allocation(1, [])
        sizes = experiment.sizes[: experiment.delay + 1].astype(int)
    separator = rng.choice([",", ";", "\t"])
    is_bad = isinstance(rule, asymptotic.Design) and rule.problem.lower_is_better
    rows = [separator.join(["Date", "Variant", "Defect" if is_bad else "Converted"])]
    for day, size in enumerate(sizes, 1):
        options, outcomes = rng.choice(labels, size, p=shares), rng.random(size) < rate
        rows += [
            f"2026-03-{day:02}{separator}{option}{separator}{outcome}"
            for option, outcome in zip(options.tolist(), outcomes.tolist(), strict=True)
        ]
    Path("log.csv").write_text("\n".join(rows))


def lines():
    """Each rule is then evaluated, simulated or followed."""
    rng = np.random.default_rng(0)
    while True:
        for make in (split, design):
            yield make(rng)
            command = rng.choice(["evaluate {}", "simulate {}", "monitor {} log.csv"])
            if "log.csv" in command:
                write_log(rng)
            yield command.format("rule.json")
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
