"""Time whole commands here and at another commit, in one run: against_commit.py COMMIT

Both run in this environment, after compiling, and must give the same answers. A plan's guarantee
may differ by 2%, as its rule may.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

ROOT = Path(__file__).parents[1]
KNOWN_BASELINE = "split --p 3% --lift -20%,20% --size 10000 --baseline 3% --baseline-trials 2e5"
WARM_UP = (
    "design --p 0.3 --horizon 2000 --out design.json",
    "design --p 0.9999 --horizon 1e6 --out million.json",
    "design --p 0.3 --horizon 20000 --within 0.25,0.35 --batch 800",
    "report --out out",
    "two-arm --horizon 5",
    "split --p 3% --lift -10%,20% --size 10000 --periods 5 --delay 1",
    "memory-rule two-round --discount 0.5",
)
# Each command, the key of its answer, and how many runs to take the best of.
CASES = (
    ("monitor design.json log.csv", "trials", 7),
    ("constant", "constant", 5),
    ("bayes --p 0.5 --horizon 100 --prior 0.4:0.5,0.6:0.5", "risk", 5),
    ("design --p 0.5 --horizon 20", "upper", 5),
    ("evaluate design.json", "worst_regret", 2),
    ("two-arm --horizon 3", "upper", 5),
    ("memory-rule two-round --discount 0.5", "worst_regret", 5),
    ("design --p 0.9999 --horizon 1e6", "upper", 1),
    ("bayes --p 0.5 --horizon 1e9 --prior 0.49996:0.6,0.500026:0.4 --at 1", "risk", 3),
    ("two-arm --horizon 200", "upper", 1),
    ("report --out out", "constant", 2),
    ("split --p 3.1% --lift -20%,20% --size 15000 --periods 90 --delay 2", "guarantee", 5),
    ("split --p 3% --lift -10%,20% --size 10000 --periods 90 --delay 5", "guarantee", 2),
    ("split --p 3% --lift -10%,20% --size 10000 --periods 90 --delay 7", "guarantee", 1),
    (f"{KNOWN_BASELINE} --periods 30 --delay 2", "guarantee", 1),
    ("design --p 0.3 --horizon 2e5", "upper", 3),
    ("design --p 0.3 --horizon 2e5 --batch 200", "upper", 3),
    ("design --p 0.85 --horizon 3e5 --within 0.8,0.9 --batch 300", "upper", 1),
    ("monitor million.json log.csv", "trials", 1),
)
# A child starts from its parent's peak memory, so a small process in between does the measuring.
WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
output = subprocess.check_output(sys.argv[1:], text=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, output)
"""


def run(line: str, source: Path, folder: Path) -> tuple[float, float, str]:
    """The seconds, the peak megabytes and the output of one command."""
    command = [sys.executable, "-c", WATCHER, sys.executable, "-m", "asymptotic", *line.split()]
    environment = os.environ | {"PYTHONPATH": str(source), "PYTHONDONTWRITEBYTECODE": ""}
    printed = subprocess.check_output([*command, "--json"], cwd=folder, env=environment, text=True)
    seconds, kilobytes, output = printed.split(" ", 2)
    return float(seconds), int(kilobytes) / 1024, output


def main(commit: str) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        other, folder = Path(temporary, "other"), Path(temporary)
        other.mkdir()
        archive = subprocess.check_output(["git", "archive", commit, "asymptotic"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", other], input=archive, check=True)
        log = [f"2026-03-02T08:{minute:02},{int(minute % 3 == 0)}" for minute in range(60)]
        (folder / "log.csv").write_text("\n".join(["timestamp,converted", *log]))
        for source in (ROOT, other):  # the older design is saved last, so that both can open it
            for line in WARM_UP:
                run(line, source, folder)

        rows, differences = [], []
        for line, key, repeats in CASES:
            runs = [[run(line, source, folder) for source in (other, ROOT)] for _ in range(repeats)]
            before, now = (min(side, key=lambda one: one[0]) for side in zip(*runs, strict=True))
            answers = json.loads(before[2])[key], json.loads(now[2])[key]
            if not math.isclose(*answers, rel_tol=0.02 if key == "guarantee" else 1e-4):
                differences.append(f"{line}: the answers differ, {answers}")
            costs = [f"{seconds:.3g} s, {memory:,.0f} MB" for seconds, memory, _ in (before, now)]
            rows.append((line, *costs, f"{before[0] / now[0]:.2f}"))
    print(tabulate(rows, ("command", commit, "here", "times faster"), "github"))
    if differences:
        sys.exit("\n".join(differences))


if __name__ == "__main__":
    main(sys.argv[1])
