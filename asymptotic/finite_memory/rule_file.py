"""Finite-memory rules as JSON. docs/discounting.md describes the format."""

import json
import re

from asymptotic.core.errors import InputError
from asymptotic.finite_memory.rule import MemoryRule
from asymptotic.io import kinds
from asymptotic.io.envelope import Format, read_bytes
from asymptotic.io.output import PathLike, write_text

FORMAT = Format("rule", 1, kinds.MEMORY_RULE)  # people write these by hand, so it has no checksum


def save_memory_rule(rule: MemoryRule, path: PathLike) -> None:
    if not isinstance(rule, MemoryRule):
        raise InputError(f"save a MemoryRule, such as a result's rule, not a {type(rule).__name__}")
    write_text(path, json.dumps(FORMAT.head | rule.to_dict(), indent=1) + "\n", kinds.MEMORY_RULE)


def load_memory_rule(path: PathLike) -> MemoryRule:
    with FORMAT.opened(read_bytes(path), str(path), defaults=FORMAT.head) as record:
        unknown = record.keys() - {*FORMAT.head, "arms", "start", "states"}
    try:
        if unknown:
            raise InputError(f"{min(unknown)!r} is not one of arms, start and states")
        if missing := {"start", "states"} - record.keys():
            raise InputError(f"{min(missing)!r} is missing")
        return MemoryRule(record["start"], record["states"], record.get("arms", 2))
    except InputError as error:
        # What `MemoryRule` calls an argument is here a key of the file.
        message = re.sub(r"^`(\w+)`", r"'\1'", str(error))
        raise InputError(f"{path}: {message}") from None
