"""Choosing the rows of one option, and noticing when a file may mix several."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.data import words
from asymptotic.data.blocks import Block, by_value
from asymptotic.data.sheet import Sheet
from asymptotic.data.words import quoted

_MOST_LABELS = 50  # a column with more distinct values is no list of options
_FEW_ROWS = 12  # of counts; up to this many may each be another option's


class Selection:
    """The rows in which each column of `where` has that value, or one of a list of them."""

    def __init__(self, sheet: Sheet, where: Mapping[str, object] | None) -> None:
        self._sheet, self.rows = sheet, 0
        self.wanted = {
            sheet.column(name): [str(value) for value in checks.several(name, values)]
            for name, values in (where or {}).items()
        }
        self._seen: dict[int, dict[str, str]] = {i: {} for i in self.wanted}  # by plain spelling
        self._suspects: list[int] = []

    @property
    def places(self) -> list[int]:
        return list(self._seen)

    def suspect(self, others: Collection[int]) -> None:
        """Watch those of the columns that could label options, which pooling would mix."""
        keys = self._sheet.keys
        if any(words.ARM.fullmatch(keys[i]) for i in self.wanted):
            return
        if any(words.MAYBE_ARM.fullmatch(keys[i]) for i in self.wanted):
            others = [i for i in others if words.ARM.fullmatch(keys[i])]
        self._suspects = [i for i in others if i not in self.wanted and self._could_label(i)]
        self._seen |= {i: {} for i in self._suspects}

    def _could_label(self, place: int) -> bool:
        name, values = self._sheet.keys[place], set(self._sheet.values(place))
        if words.MAYBE_ARM.fullmatch(name):
            return True
        numbered_lot = words.LOT.fullmatch(name) and all(re.search(r"\d", x) for x in values)
        # Rows that `where` leaves out may hold most of a column's values.
        too_many = len(values) > _MOST_LABELS * (_MOST_LABELS if self.wanted else 1)
        return not (too_many or numbered_lot or words.TIME_UNIT.fullmatch(name))

    def of(self, block: Block) -> Block:
        if self.wanted:
            block = block.where(
                np.logical_and.reduce([self._matches(block, i) for i in self.wanted])
            )
        return block

    def watch(self, block: Block) -> None:
        """Take note of the selected rows."""
        self.rows += len(block.lines)
        for place in self._suspects:
            if len(seen := self._seen[place]) <= _MOST_LABELS:
                for text in block.columns[place].unique()[: 2 * _MOST_LABELS].to_pylist():
                    if text:
                        seen.setdefault(plain(text), text)

    def _matches(self, block: Block, place: int) -> np.ndarray:
        wanted, seen = set(map(plain, self.wanted[place])), self._seen[place]
        garbled = {x.encode().decode("cp1252", "replace") for x in self.wanted[place]}

        def matches(text: str) -> bool:
            value = plain(text)
            if value not in wanted and text in garbled:
                raise InputError(f"{self._sheet.name} mixes encodings, as {text!r} shows")
            if value in wanted or (text and len(seen) < _MOST_LABELS):
                seen.setdefault(value, text)
            return value in wanted

        return by_value(block.columns[place], matches, bool)

    def check(self, row_is_a_trial: bool) -> None:
        """Once all rows are watched: refuse a selection that is empty, or that may pool options."""
        sheet = self._sheet
        for place, wanted in self.wanted.items():
            if missing := [x for x in wanted if plain(x) not in self._seen[place]]:
                raise InputError(
                    f"{sheet.name}: no row has {quoted(missing)} in column {sheet.label(place)!r}; "
                    f"its values are {quoted(self._seen[place].values())}"
                )
        if self.wanted and not self.rows:
            raise InputError(f"{sheet.name}: no row meets all the conditions of `where` at once")
        mixed = [i for i in self._suspects if self._labels_options(i, row_is_a_trial)]
        mixed.sort(key=lambda i: not words.MAYBE_ARM.fullmatch(sheet.keys[i]))
        if mixed:
            listed = [f"{sheet.label(i)!r} has {quoted(self._seen[i].values(), 6)}" for i in mixed]
            more = f"; and {len(mixed) - 3} more columns" if len(mixed) > 3 else ""
            raise InputError(
                f"{sheet.name} may mix several options: column {'; '.join(listed[:3])}{more}. "
                "Choose the new option's rows with `where`, or give `all_rows` if all are its own",
                choices={"where": [x for i in mixed for x in conditions(sheet, i, self._seen[i])]},
            )

    def _labels_options(self, place: int, row_is_a_trial: bool) -> bool:
        name, values = self._sheet.keys[place], self._seen[place].values()
        if len(values) < 2 or words.MAYBE_ARM.fullmatch(name):
            return len(values) >= 2
        repeats = len(values) <= min(2 * self.rows / 3, _MOST_LABELS)
        if row_is_a_trial:
            return repeats
        if all(words.number(x) is not None for x in values):  # most likely further counts
            is_count = words.GOOD.fullmatch(name) or words.BAD.fullmatch(name)
            return repeats and len(values) <= 4 and not is_count
        return repeats or (self.rows <= _FEW_ROWS and not words.IDENTIFIER.fullmatch(name))


def conditions(sheet: Sheet, place: int, seen: Mapping[str, str]) -> list[str]:
    """A choice for `where` from each value seen in a column."""
    return [f"{sheet.label(place)}={value}" for value in seen.values()]


def plain(text: str) -> str:
    """Apart from letter case, and from the .0 that a whole number picks up in pandas."""
    return re.sub(r"^(\d+)\.0$", r"\1", text.strip().casefold())
