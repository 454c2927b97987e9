"""Which columns hold the periods, the trials and the outcomes of a test of two options."""

import re
from collections.abc import Collection, Sequence

from asymptotic.core.errors import InputError
from asymptotic.data import words
from asymptotic.data.arms import NEW, OLD, Arms, either_way
from asymptotic.data.counts import SUCCESSES, TRIALS, bare
from asymptotic.data.order import Timeline
from asymptotic.data.sheet import Sheet
from asymptotic.data.words import quoted

_TRIALS = TRIALS | {"sessions", "visits", "exposures"}
_EVENTS = SUCCESSES | {"orders", "purchases", "signups", "converted", "failures", "errors", "total"}
_AMOUNTS = {"revenue", "sales", "profit", "amount", "value", "spend", "cost", "sum"}
_AVERAGE = re.compile(r"(.*_)?(mean|avg|average|rate|pct|percent|arpu|per_(user|visitor))(_.*)?")
_FIGURE = re.compile(r"\D{0,4}\d[\d\W]*\D{0,4}")  # a number, perhaps with a currency
_GAIN = re.compile(r"(.*_)?(revenue|sales|profit)")

Pair = tuple[int, int]  # the places of the trials and of the total


def is_usual(name: str) -> bool:
    """Whether a cell is a name that such a file's header often has."""
    key = words.key(name)
    counts = not (_TRIALS | _EVENTS | _AMOUNTS).isdisjoint(key.split("_")) and key != "total"
    return counts or key in ("date", "timestamp") or bool(words.OUTCOME.fullmatch(key))


def outcome_column(sheet: Sheet, column: str | int | None, is_rate: bool) -> int:
    """In a log."""
    if any(_ends(name, ["trials", "visitors", "users"]) for name in sheet.keys):
        raise InputError(
            f"{sheet.name} holds counts of trials; give it as `per_period` or as `totals`"
        )
    if column is not None:
        return sheet.column(column)
    found = [
        i
        for i, name in enumerate(sheet.keys)
        if words.OUTCOME.fullmatch(name) or (not is_rate and name in _AMOUNTS)
    ]
    if len(found) != 1:
        raise InputError(
            f"{sheet.name} has the columns {sheet.labels()}; name the outcome's with `column`, "
            "or give a file of counts as `per_period` or as `totals`",
            choices={"column": sheet.listed()},
        )
    return found[0]


def _ends(name: str, kinds: Collection[str]) -> list[str]:
    """What is left of a name without one of the `kinds` at either end, for each that is there."""
    name = bare(name)
    return [
        bare(name.removeprefix(kind) if name.startswith(kind) else name.removesuffix(kind))
        for kind in kinds
        if name == kind or name.startswith(f"{kind}_") or name.endswith(f"_{kind}")
    ]


def _kinds(columns: Sequence[str] | None, is_rate: bool) -> list[set[str]]:
    if columns:
        return [{bare(str(name))} for name in columns]
    return [_TRIALS, _EVENTS if is_rate else _EVENTS | _AMOUNTS]


def long_columns(sheet: Sheet, columns: Sequence[str] | None, is_rate: bool) -> Pair:
    if columns:
        found = [[sheet.column(name)] for name in columns]
    else:
        names = [bare(name) for name in sheet.names]
        found = [[i for i, x in enumerate(names) if x in kind] for kind in _kinds(None, is_rate)]
    if [len(places) for places in found] != [1, 1] or found[0] == found[1]:
        raise InputError(
            f"{sheet.name} has the columns {sheet.labels()}; name the one of trials and the one of "
            "their total with `columns`",
            choices={"columns": sheet.listed()},
        )
    return found[0][0], found[1][0]


def wide_columns(
    sheet: Sheet, columns: Sequence[str] | None, arms: Arms, is_rate: bool
) -> dict[str, Pair]:
    """The old option's and the new one's by their labels, or none if the file is not wide."""
    if columns and len(columns) == 4:
        a, b, c, d = places = [sheet.column(name) for name in columns]
        if len(set(places)) < 4:
            raise InputError(f"`columns` names one column twice: {sheet.labels(places)}")
        return {"old": (a, b), "new": (c, d)}
    found: dict[str, tuple[list[int], list[int]]] = {}
    for side, kinds in enumerate(_kinds(columns, is_rate)):
        for place, name in enumerate(sheet.names):
            for label in set(_ends(name, kinds)) - {"", "total", "all"}:
                found.setdefault(label, ([], []))[side].append(place)
    found = {label: places for label, places in found.items() if all(places)}
    if len(found) < 2:
        return {}
    has = f"{sheet.name} has columns for {quoted(found)}"
    if len(found) > 2:
        raise InputError(f"{has}, but a plan compares two options; name four with `columns`")
    options = {arms.option_in_name(label): label for label in found}
    if OLD not in options or len(options) < 2 or (arms.labels and NEW not in options):
        raise InputError(
            f"{has}; say which is old and which is new with `arms`: OLD,NEW",
            choices={"arms": either_way(found)},
        )
    if several := [x for places in found.values() for x in places if len(x) > 1]:
        raise InputError(f"{sheet.name} has {sheet.labels(several[0])}; choose with `columns`")
    labels = sorted(found, key=lambda label: label != options[OLD])
    return {label: (found[label][0][0], found[label][1][0]) for label in labels}


def check_no_other_metric(sheet: Sheet, totals: Sequence[int], others: Sequence[int]) -> None:
    """A metric that is no rate may be a count such as orders, or the amount beside it."""
    if any(_ends(sheet.names[i], _AMOUNTS) for i in totals):
        return
    figures = [
        i for i in others if sheet.values(i) and all(map(_FIGURE.fullmatch, sheet.values(i)))
    ]
    if figures:
        raise InputError(
            f"{sheet.name}: the plan's metric could be any of {sheet.labels([*totals, *figures])}; "
            "name the column of trials and the one of their total with `columns`",
            choices={"columns": sheet.listed()},
        )


def check_meaning(
    sheet: Sheet, place: int, label: str, lower_is_better: bool, summed: bool
) -> None:
    """Refuse a column of outcomes whose name, less its option's `label`, goes against the plan."""
    name = sheet.label(place)
    key = bare(next(iter(_ends(name, [label])), name))
    words.check_direction(sheet.name, name, lower_is_better, key)
    if lower_is_better and _GAIN.fullmatch(key):
        raise InputError(
            f"{sheet.name}: column {name!r} is named for a gain, but in this plan lower is better"
        )
    if summed and _AVERAGE.fullmatch(key):
        raise InputError(f"{sheet.name}: column {name!r} is named for a mean; give the totals")


def period_column(sheet: Sheet, time: str | None, taken: list[int], is_log: bool) -> int | None:
    if time is not None:
        return None if time.lower() == "none" else sheet.column(time)
    if "period" in sheet.keys:
        return sheet.column("period")
    free = [i for i in range(len(sheet.names)) if i not in taken]
    units = [i for i in free if sheet.keys[i] in ("date", "day", "week", "month")]
    best = Timeline(sheet, None, taken).columns
    found = [column.places[0] for column in best] or units
    sure = not is_log or all(x.may_sort or x.places[0] in units for x in best)
    if len(found) > 1 or not sure:
        raise InputError(
            f"{sheet.name}: say with `time` which column gives the periods, such as "
            f"{sheet.labels(found)}",
            choices={"time": sheet.listed(found)},
        )
    return found[0] if found else None
