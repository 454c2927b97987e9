"""Evaluating a rule, and reading long logs."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

import asymptotic
from benchmarks import Row, peak_memory, row, timed

P, HORIZON, CHUNK = 0.05, 10**5, 10**6


def write_log(path: Path, rows: int, unused: int) -> None:
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, CHUNK):
            seconds = np.arange(start, start + CHUNK) + 1_767_225_600
            clicks = (rng.random(CHUNK) < P).astype(int)
            columns = {"timestamp": seconds.astype("M8[s]"), "click": clicks}
            columns |= {f"unused_{i}": rng.integers(10**5, size=CHUNK) for i in range(unused)}
            csv.write_csv(pa.table(columns), file, csv.WriteOptions(include_header=start == 0))


def cut_short(whole: Path, short: Path) -> None:
    """As exporters do that leave out empty cells at the end of a row."""
    with whole.open() as lines, short.open("w") as file:
        for i, line in enumerate(lines):
            file.write(line if i % 3 == 0 else line.rsplit(",", 12)[0] + "\n")


def stream(path: Path) -> None:
    needed = csv.ConvertOptions(include_columns=["timestamp", "click"])
    for _ in csv.open_csv(path, convert_options=needed):
        pass


def run() -> Iterator[Row]:
    design = asymptotic.design(P, HORIZON)
    asymptotic.evaluate(asymptotic.design(P, 2000))  # compiles the simulation
    seconds, _ = timed(lambda: asymptotic.evaluate(design.table, P, HORIZON))
    yield row(f"evaluate a table at N = {HORIZON:,}, rivals included", seconds)
    with tempfile.TemporaryDirectory() as folder:
        saved, log = Path(folder, "design.json"), Path(folder, "log.csv")
        asymptotic.save_design(design, saved)
        for rows, unused in ((10**6, 0), (10**7, 0), (3 * 10**6, 30)):
            write_log(log, rows, unused)
            peer, _ = timed(lambda: stream(log))
            yield row(f"pyarrow streams {rows:,} rows, {unused} unused columns", peer)
            yield monitor_row("monitor on that log", saved, log, peer, 2 if unused else None)
        cut_short(log, short := Path(folder, "short.csv"))
        yield monitor_row("the same, with two rows in three cut short", saved, short, peer, 2)


def monitor_row(name: str, design: Path, log: Path, peer: float, at_most: float | None) -> Row:
    seconds, _ = timed(lambda: asymptotic.monitor(asymptotic.load_design(design), log))
    memory = peak_memory("monitor", str(design), str(log))
    return row(f"{name} ({memory})", seconds, ratio=seconds / peer, at_most=at_most)
