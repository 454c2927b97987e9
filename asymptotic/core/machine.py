"""What this process may use: cores, folders and memory, under any caps."""

import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class _Controller(NamedTuple):
    """Where a version of Linux's control groups, which cap containers, keeps its figures."""

    folder: str
    limit: str
    usage: str
    file_cache: tuple[str, str]  # lines of memory.stat: used, but given back on demand


_V1 = _Controller(
    "memory",
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)
_V2 = _Controller("", "memory.max", "memory.current", ("active_file", "inactive_file"))
MEMBERSHIP, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """Those that this process may run on, which in a container or a batch job are not all."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def probe(folder: Path) -> None:
    """Raise the system's error if no file can be made in the folder.

    It tries once. On Windows, `tempfile` takes a refusal for a clash of names and tries on and on.
    """
    trial = folder / f".draft-{secrets.token_hex(8)}"
    trial.touch(0o600, exist_ok=False)
    trial.unlink()


def free_bytes() -> int:
    import psutil  # slow to load, and only the largest jobs ask

    return max(min([psutil.virtual_memory().available, *_left_by_ulimit(), *_left_by_groups()]), 0)


def _left_by_ulimit() -> Iterator[int]:
    """Under `ulimit -v` and `ulimit -d`, on the systems that enforce them."""
    import psutil

    if not hasattr(psutil, "RLIMIT_AS"):
        return
    process = psutil.Process()
    used = process.memory_info()
    for cap, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
        limit, _ = process.rlimit(cap)
        if limit != psutil.RLIM_INFINITY:
            yield limit - taken


def _left_by_groups() -> Iterator[int]:
    """Under our own group and each above it. A container may show only the top one."""
    try:
        lines = MEMBERSHIP.read_text().splitlines()
    except OSError:  # not Linux
        return
    for line in lines:
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        controller, group = _V1 if controllers else _V2, Path(path.lstrip("/"))
        for level in (group, *group.parents):
            try:
                yield _left_in(GROUPS / controller.folder / level, controller)
            except (OSError, ValueError):  # the group is not shown, or its limit is "max"
                continue


def _left_in(folder: Path, controller: _Controller) -> int:
    limit = int((folder / controller.limit).read_text())
    usage = int((folder / controller.usage).read_text())
    statistics = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    return limit - usage + sum(int(statistics.get(name, 0)) for name in controller.file_cache)
