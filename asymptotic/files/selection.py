"""Choosing the rows of one option, and noticing when a file mixes several."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from asymptotic import checks
from asymptotic.errors import InputError
from asymptotic.files.layout import key
from asymptotic.files.sheet import Block, Sheet, by_value, quoted

_OPTION_NAMES = {"arm", "variant", "option", "treatment", "group"}
_VALUES_LISTED = 50


class Selection:
    """The rows in which each column of `where` has that value, or one of a list of them."""

    def __init__(self, sheet: Sheet, where: Mapping[str, object]) -> None:
        self._sheet, self._rows = sheet, 0
        self._conditions = [
            _Condition(sheet.column(name), checks.several(name, wanted))
            for name, wanted in where.items()
        ]
        self.columns = [condition.column for condition in self._conditions]
        options = [i for i, name in enumerate(sheet.names) if key(name) in _OPTION_NAMES]
        chosen = set(options) & set(self.columns)
        self._options = [] if chosen else [_Condition(i, []) for i in options]

    def of(self, block: Block, data: Collection[int]) -> Block:
        """`data` are the columns being read, which name no option whatever they are called."""
        if self._conditions:
            block = block.where(np.logical_and.reduce([x.matches(block) for x in self._conditions]))
        self._rows += len(block.lines)
        for option in self._options:
            option.matches(block)
            if len(option.seen) > 1 and option.column not in data:
                raise InputError(
                    f"{self._sheet.name} mixes the options {quoted(option.seen.values())} in "
                    f"column {self._sheet.label(option.column)!r}; choose the new one with "
                    "--where, or repeat --where to pool them"
                )
        return block

    def refuse_unmatched(self) -> None:
        name = self._sheet.name
        for x in self._conditions:
            if x.missing:
                raise InputError(
                    f"{name}: no row has {quoted(x.missing.values())} in column "
                    f"{self._sheet.label(x.column)!r}; its values are {quoted(x.seen.values())}"
                )
        if self._conditions and not self._rows:
            raise InputError(f"{name}: no row meets all the conditions of --where at once")


class _Condition:
    """It remembers the values that it saw, to list them."""

    def __init__(self, column: int, wanted: list[object]) -> None:
        self.column = column
        self.missing = {_plain(str(value)): str(value) for value in wanted}
        self.seen: dict[str, str] = {}
        self._wanted = set(self.missing)

    def matches(self, block: Block) -> np.ndarray:
        def match(text: str) -> bool:
            value = _plain(text)
            if text and len(self.seen) < _VALUES_LISTED:
                self.seen.setdefault(value, text)
            self.missing.pop(value, None)
            return value in self._wanted

        return by_value(block.columns[self.column], match).view(bool)


def _plain(text: str) -> str:
    """Apart from letter case, and from the .0 that a whole number picks up in pandas."""
    return re.sub(r"^(\d+)\.0$", r"\1", text.strip().casefold())
