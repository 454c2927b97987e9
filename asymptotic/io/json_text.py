"""Writing and reading JSON so that a table of a million rows is never held as a million lists."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asymptotic.core.types import Ints

_ROWS_A_PIECE = 2**14
_WHOLE = rb"(?:-?[1-9][0-9]{0,14}+|0)"
_ROW = rb"\[%b, %b\]" % (_WHOLE, _WHOLE)
_ROWS = rb"\[%b(?:, %b)*+\]" % (_ROW, _ROW)  # exactly as `pieces` writes them


@dataclass(frozen=True)
class Pairs:
    """Two columns of whole numbers, which are written as a list of rows."""

    first: "Ints"
    second: "Ints"


@dataclass(frozen=True)
class PairsText:
    """`Pairs` as they stood in a file. numpy reads them as an array with two columns."""

    text: memoryview

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> "Ints":
        import numpy as np  # slow to load, and most JSON is written without it

        numbers = np.fromstring(bytes(self.text).translate(None, b"[],"), np.int64, sep=" ")
        return np.asarray(numbers.reshape(-1, 2), dtype)


def loads(data: bytes | str, pairs_key: str | None = None) -> Any:
    """As `json.loads`, but no key may be given twice, and where `pairs_key` has rows that are laid
    out as `pieces` writes them, they are left as `PairsText`."""
    if pairs_key and isinstance(data, bytes):
        # Damage is reported from the whole text below, so that its place is given rightly.
        with suppress(ValueError):
            return _loads_around_pairs(data, pairs_key)
    return json.loads(data, object_pairs_hook=_without_repeats)


def _loads_around_pairs(data: bytes, key: str) -> Any:
    """Cut the rows out, and let a NaN keep the place of each cut while the rest is parsed."""
    cuts: list[PairsText] = []
    label = f'"{key}": '.encode()

    def cut(match: re.Match[bytes]) -> bytes:
        cuts.append(PairsText(memoryview(data)[match.start() + len(label) : match.end()]))
        return label + b"NaN"

    def put_back(_: str) -> PairsText:
        if not cuts:
            raise ValueError("the text has a NaN or an infinity of its own")
        return cuts.pop(0)

    rest = re.sub(re.escape(label) + _ROWS, cut, data)
    return json.loads(rest, object_pairs_hook=_without_repeats, parse_constant=put_back)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise ValueError(f"{key!r} is given twice")
    return dict(pairs)


def pieces(value: Any, sort_keys: bool = False) -> Iterator[str]:
    """Joined, they are what `json.dumps` writes, for finite numbers and keys that are text.

    `Pairs` and `PairsText` may stand in a mapping or in a list of mappings.
    """
    if isinstance(value, Pairs):
        yield "["
        for start in range(0, len(value.first), _ROWS_A_PIECE):
            part = slice(start, start + _ROWS_A_PIECE)
            rows = map("[{}, {}]".format, value.first[part].tolist(), value.second[part].tolist())
            yield (", " if start else "") + ", ".join(rows)
        yield "]"
    elif isinstance(value, PairsText):
        yield str(value.text, "ascii")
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
