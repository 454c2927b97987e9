"""Our own JSON records: writing them, and reading them with a plain word on what is wrong."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from asymptotic.core import checks, json_text
from asymptotic.core.errors import InputError
from asymptotic.core.output import PathLike, replacing, trying_to

MAX_BYTES = 500 * 10**6


def write_record(path: PathLike, record: dict[str, Any], kind: str) -> None:
    """One key a line."""
    with replacing(path, kind) as draft, draft.open("w", encoding="utf-8") as file:
        for i, (key, value) in enumerate(record.items()):
            file.write((",\n" if i else "{\n") + f" {json.dumps(key)}: ")
            file.writelines(json_text.pieces(value))
        file.write("\n}\n")


def read_bytes(path: PathLike) -> bytes:
    with trying_to("read", path):
        check_size(str(path), Path(path).stat().st_size)
        return Path(path).read_bytes()


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES // 10**6} MB")


@contextmanager
def damage_reported(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InputError(f"{name} is damaged or is not a {kind}: {error} is missing") from None
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{name} is damaged or is not a {kind}: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise ValueError(f"{key!r} is given twice")
    return dict(pairs)


def parse_record(
    data: bytes | str, name: str, kind: str, newest: int, defaults: dict[str, Any] | None = None
) -> dict[str, Any]:
    """A JSON object whose format is asymptotic-`kind`, in a version that we can read."""
    with damage_reported(name, kind):
        record = json.loads(data, object_pairs_hook=_without_repeats)
        record = (defaults or {}) | record if isinstance(record, dict) else {}
        if record.get("format") != f"asymptotic-{kind}":
            raise ValueError(f'it does not say "format": "asymptotic-{kind}"')
        version = checks.count("format_version", record["format_version"], 1, 10**9)
    if version > newest:
        raise InputError(
            f"{name} has the newer format version {version}, and this release reads up to "
            f"{newest}; upgrade asymptotic-bandit"
        )
    return record
