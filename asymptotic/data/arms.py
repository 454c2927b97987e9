"""Which option a row or a column belongs to."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from asymptotic.core.errors import InputError
from asymptotic.data import words
from asymptotic.data.blocks import Block, by_value
from asymptotic.data.selection import conditions, plain
from asymptotic.data.sheet import Sheet
from asymptotic.data.words import quoted

OLD, NEW = 0, 1
# Labels that leave no doubt. A and B, or 0 and 1, do.
_SURELY_OLD = re.compile(r"(control|ctrl|old|baseline|original)(_group|_page|_version)?")
_SURELY_NEW = re.compile(
    r"(new|treatment|challenger|variant|variation|test)(_group|_page|_version)?"
)
_MOST_LABELS = 13  # enough for a message


class Arms(NamedTuple):
    """What the user said."""

    column: str | None = None
    labels: tuple[str, ...] = ()  # old and new

    @classmethod
    def of(cls, arms: object) -> "Arms":
        if arms is None:
            return cls()
        column, labels = None, arms
        if isinstance(arms, str):
            column, _, listed = arms.partition("=") if "=" in arms else (None, "", arms)
            labels = listed.split(",")
        elif isinstance(arms, Mapping) and len(arms) == 1:
            ((column, labels),) = arms.items()
        found = [str(x).strip() for x in labels] if isinstance(labels, list | tuple) else []
        if len(found) > 2:
            raise InputError(f"a plan compares two options, but `arms` lists {quoted(found)}")
        if len(set(map(plain, filter(None, found)))) != 2:
            raise InputError(
                "`arms` must give the old option's label and then the new one's, as in "
                f"variant=control,new, not {arms!r}"
            )
        return cls(None if column is None else str(column), tuple(found))

    def option(self, label: str) -> int | None:
        if self.labels:
            found = [i for i, x in enumerate(self.labels) if plain(x) == plain(label)]
            return found[0] if found else None
        name = words.key(label)
        return OLD if _SURELY_OLD.fullmatch(name) else NEW if _SURELY_NEW.fullmatch(name) else None

    def option_in_name(self, prefix: str) -> int | None:
        """For what a column's name says besides what it counts."""
        return Arms(None, tuple(map(words.key, self.labels))).option(prefix)

    def find_column(self, sheet: Sheet) -> int | None:
        """The one named, or the one that holds the labels, or the one whose name says so."""
        if self.column is not None:
            return sheet.column(self.column)
        places = range(len(sheet.names))
        found = [i for i in places if words.ARM.fullmatch(sheet.keys[i])]
        if len(found) != 1:
            both = [i for i in places if {OLD, NEW} <= set(map(self.option, set(sheet.values(i))))]
            found = found + [i for i in both if i not in found]
        if len(found) > 1:
            raise InputError(
                f"{sheet.name}: the columns {sheet.labels(found)} could each tell the options "
                "apart; name one in `arms`, as in variant=control,new",
                choices={"arms": possible_arms(sheet, found)},
            )
        return found[0] if found else None


def either_way(labels: Iterable[str], prefix: str = "") -> list[str]:
    """The choices for `arms` that two labels leave, and none if there are not two."""
    pair = list(labels)
    return [prefix + ",".join(order) for order in (pair, pair[::-1])] if len(pair) == 2 else []


def possible_arms(sheet: Sheet, places: Iterable[int]) -> list[str]:
    """The choices for `arms` from those of the columns whose first rows hold two labels."""
    return [
        choice
        for i in places
        for choice in either_way(dict.fromkeys(sheet.values(i)), f"{sheet.label(i)}=")
    ]


class ArmColumn:
    """Gives the option of each row. Call `labels` at the end, which refuses any doubt."""

    def __init__(self, sheet: Sheet, place: int, arms: Arms) -> None:
        self._sheet, self.place, self._arms = sheet, place, arms
        self._seen: dict[str, str] = {}

    def read(self, block: Block) -> np.ndarray:
        def option(label: str) -> int:
            if label and len(self._seen) < _MOST_LABELS:
                self._seen.setdefault(plain(label), label)
            return -1 if not label else OLD if self._arms.option(label) == OLD else NEW

        options = by_value(block.columns[self.place], option, np.int64)
        if (options < 0).any():
            reason = "names no option; fill it in or remove the row"
            raise self._sheet.fault(block.lines[options.argmin()], self.place, "", reason)
        return options

    def labels(self) -> tuple[str, ...]:
        seen, name = list(self._seen.values()), self._sheet.label(self.place)
        has = f"{self._sheet.name}, column {name!r} has {quoted(seen)}"
        if len(seen) > 2:
            raise InputError(
                f"{has}, but a plan compares two options; keep two with `where`",
                choices={"where": conditions(self._sheet, self.place, self._seen)},
            )
        options = [self._arms.option(label) for label in seen]
        choices = {"arms": either_way(seen, f"{name}=")}
        if self._arms.labels:
            if None in options:
                raise InputError(
                    f"{has}, but `arms` names {quoted(self._arms.labels)}", choices=choices
                )
            return self._arms.labels
        if options.count(OLD) != 1 and options not in ([], [NEW]):
            raise InputError(
                f"{has}; say which is old and which is new with `arms`: COLUMN=OLD,NEW",
                choices=choices,
            )
        by_option = {
            OLD if x == OLD else NEW: label for x, label in zip(options, seen, strict=True)
        }
        return by_option.get(OLD, ""), by_option.get(NEW, "")
