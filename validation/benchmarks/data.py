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


def run() -> Iterator[Row]:
    design = asymptotic.design(P, HORIZON)
    asymptotic.evaluate(asymptotic.design(P, 2000))  # compiles the simulation
    seconds, _ = timed(lambda: asymptotic.evaluate(design.table, P, HORIZON))
    yield row(f"evaluate a table at N = {HORIZON:,}, rivals included", seconds)
    with tempfile.TemporaryDirectory() as folder:
        saved, log = Path(folder, "design.json"), Path(folder, "log.csv")
        asymptotic.save_design(design, saved)
        first = None
        for rows, unused in ((10**6, 0), (10**7, 0), (10**6, 30), (10**7, 30)):
            write_log(log, rows, unused)
            seconds, _ = timed(lambda: asymptotic.monitor(design, asymptotic.read_outcomes(log)))
            first = first or seconds
            name = f"monitor {rows:,} rows, {unused} unused columns"
            memory = peak_memory("monitor", str(saved), str(log))
            yield row(f"{name} ({memory})", seconds, ratio=seconds / first)
