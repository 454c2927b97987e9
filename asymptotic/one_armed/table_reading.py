"""Reading a stopping table from a sheet."""

from asymptotic.core.errors import InputError
from asymptotic.data import counts, words
from asymptotic.data.sheet import Sheet
from asymptotic.data.sources import Source, Tabular, opened
from asymptotic.one_armed.table import StoppingTable

_THRESHOLDS = ("min_successes", "max_events")


def read_table(path: Tabular) -> StoppingTable:
    """A sheet with the columns trials and min_successes, or trials and max_events."""
    with opened(path) as source:
        return parse_table(source)


def parse_table(source: Source) -> StoppingTable:
    sheet = Sheet(source, lambda name: words.key(name) in ("trials", *_THRESHOLDS))
    thresholds = [key for key in sheet.keys if key in _THRESHOLDS]
    if sheet.keys.count("trials") != 1 or len(thresholds) != 1:
        has = f"the columns {sheet.labels()}" if sheet.layout.has_header else "no header"
        raise InputError(
            f"{sheet.name} has {has}, so it is neither a design nor a table that says which way is "
            "better; name its columns trials and min_successes, or trials and max_events"
        )
    places = [sheet.keys.index("trials"), sheet.keys.index(thresholds[0])]
    rows, lines = counts.whole_numbers(sheet, sheet.blocks(places), places)
    filled = (rows != counts.NO_COUNT).any(axis=1)  # other rows hold only notes
    counts.refuse_blanks(sheet, rows[filled], lines[filled], places)
    try:
        return StoppingTable(rows[filled], thresholds == ["max_events"])
    except InputError as error:
        raise InputError(f"{sheet.name}: {error}") from None
