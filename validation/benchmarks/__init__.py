"""One module a section. Each has `run()`, which yields the rows of its table."""

import subprocess
import sys
import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")
Row = tuple[str, str, str, str, str]


def timed(function: Callable[[], Result]) -> tuple[float, Result]:
    """The least wall time of the calls that start within six seconds, and the result."""
    best, deadline = float("inf"), time.perf_counter() + 6
    while (start := time.perf_counter()) < deadline:
        result = function()
        best = min(best, time.perf_counter() - start)
    return best, result


def peak_memory(*arguments: str) -> str:
    """The peak resident memory of one `asymptotic` command, interpreter and libraries included."""
    # A child starts from its parent's peak, so a small process in between does the asking.
    watcher = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", watcher, sys.executable, "-m", "asymptotic", *arguments]
    unit = 1 if sys.platform == "darwin" else 1024
    return f"{int(subprocess.check_output(command)) * unit / 1e6:,.0f} MB"


def row(
    name: str,
    seconds: float,
    error: float | None = None,
    ratio: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
) -> Row:
    target = ""
    if ratio is not None and at_least is not None:
        target = f"≥ {at_least:,g}" + ("" if ratio >= at_least else " MISSED")
    if ratio is not None and at_most is not None:
        target = f"≤ {at_most:,g}" + ("" if ratio <= at_most else " MISSED")
    return (
        name,
        f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms",
        "" if error is None else f"{abs(error):.0e}",
        "" if ratio is None else f"{ratio:,.{0 if ratio >= 100 else 1}f}",
        target,
    )
