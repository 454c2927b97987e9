"""JSON in pieces, so that a table of a million rows is never held as text or as a million lists."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asymptotic.core.types import Ints

_ROWS_A_PIECE = 2**14


@dataclass(frozen=True)
class Pairs:
    """Two columns of whole numbers, which are written as a list of rows."""

    first: "Ints"
    second: "Ints"


def pieces(value: Any, sort_keys: bool = False) -> Iterator[str]:
    """Joined, they are what `json.dumps` writes, for finite numbers and keys that are text.

    `Pairs` may stand in a mapping or in a list of mappings.
    """
    if isinstance(value, Pairs):
        yield "["
        for start in range(0, len(value.first), _ROWS_A_PIECE):
            part = slice(start, start + _ROWS_A_PIECE)
            rows = map("[{}, {}]".format, value.first[part].tolist(), value.second[part].tolist())
            yield (", " if start else "") + ", ".join(rows)
        yield "]"
    elif isinstance(value, Mapping):
        yield "{"
        for i, key in enumerate(sorted(value) if sort_keys else value):
            yield (", " if i else "") + json.dumps(str(key)) + ": "
            yield from pieces(value[key], sort_keys)
        yield "}"
    elif isinstance(value, list) and value and isinstance(value[0], Mapping):
        for i, item in enumerate(value):
            yield ", " if i else "["
            yield from pieces(item, sort_keys)
        yield "]"
    else:
        yield json.dumps(value, sort_keys=sort_keys, allow_nan=False)
