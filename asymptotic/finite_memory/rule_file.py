"""Finite-memory rules as JSON. docs/discounting.md describes the format."""

import json
import re

from asymptotic.core import file_kinds
from asymptotic.core.errors import InputError
from asymptotic.core.output import PathLike, write_text
from asymptotic.core.records import parse_record, read_bytes
from asymptotic.finite_memory.rule import MemoryRule

FORMAT, FORMAT_VERSION = "asymptotic-rule", 1
_HEAD = {"format": FORMAT, "format_version": FORMAT_VERSION}  # optional in a hand-written file


def save_memory_rule(rule: MemoryRule, path: PathLike) -> None:
    if not isinstance(rule, MemoryRule):
        raise InputError(f"save a MemoryRule, such as a result's rule, not a {type(rule).__name__}")
    write_text(path, json.dumps(_HEAD | rule.to_dict(), indent=1) + "\n", file_kinds.MEMORY_RULE)


def load_memory_rule(path: PathLike) -> MemoryRule:
    record = parse_record(read_bytes(path), str(path), "rule", FORMAT_VERSION, _HEAD)
    try:
        if unknown := record.keys() - {*_HEAD, "arms", "start", "states"}:
            raise InputError(f"{min(unknown)!r} is not one of arms, start and states")
        if missing := {"start", "states"} - record.keys():
            raise InputError(f"{min(missing)!r} is missing")
        return MemoryRule(record["start"], record["states"], record.get("arms", 2))
    except InputError as error:
        # What `MemoryRule` calls an argument is here a key of the file.
        message = re.sub(r"^`(\w+)`", r"'\1'", str(error))
        raise InputError(f"{path}: {message}") from None
