"""What the cells and the column names of people's files mean."""

import re
from collections.abc import Collection

from asymptotic.core.errors import InputError

OUTCOMES = "1 or 0, true or false, yes or no, Y or N, T or F"
MISSING = re.compile(r"na|nan|n/a|#n/a|null|none|-|\?", re.IGNORECASE)
_PAIRS = (("no", "yes"), ("false", "true"), ("n", "y"), ("f", "t"))
_OUTCOME_WORDS = {word: value for pair in _PAIRS for value, word in enumerate(pair)}

# Each pattern is matched against a whole `key`.
GOOD = re.compile(
    r"(.*_)?(success(es|ful)?|pass(ed|es)?|good|ok|wins?|won|cured|responders?|convert(ed)?"
    r"|conversions?|purchase[sd]?|bought|buy)(_count|_total|_so_far|_cumulative)?"
)
BAD = re.compile(
    r"(.*_)?(fail(ed|s|ures?)?|defect(s|ives?)?|bad|errors?|reject(s|ed)?|deaths?|died"
    r"|toxicit(y|ies)|churn(ed)?)(_count|_total|_so_far|_cumulative)?"
)
OUTCOME = re.compile(
    r"(is_|has_|did_|was_)?(y|outcomes?|results?|respon(se|ded)|rewards?|events?|click(s|ed)?"
    r"|success(ful)?|pass(ed)?|convert(ed)?|conversions?|purchased?|bought|buy"
    r"|fail(ed|ure)?|defect(ive)?)"
)
# A column with one of these names surely labels the options, and with one of the next may do.
ARM = re.compile(r"(.*_)?(arm|variant|variation|option|treatment|group)(_id|_name)?")
MAYBE_ARM = re.compile(
    rf"{ARM.pattern}|(.*_)?(version|landing|page|supplier|vendor|item|ad|creative|bucket"
    r"|condition|drug|design|model|policy|recipe)(_id|_name)?"
)
ONE_OPTION = re.compile(r"(.*_)?(old|new|control|treatment|baseline|challenger|a|b)(_.*)?")
IDENTIFIER = re.compile(
    r"(.*_)?(id|index|no|nr|number|serial|uuid|row|trial|user|visitor|patient|subject|unit|who)"
)
TIME_UNIT = re.compile(r"(.*_)?(period|month|week|weekday|day|hour)(_.*)?")
LOT = re.compile(r"(lot|batch|cohort|look)(_id|_no|_nr|_number)?")


def key(name: str) -> str:
    """A column's name, whatever its letter case and word separators."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    return re.sub(r"[\W_]+", "_", spaced.casefold()).strip("_")


def same_name(first: str, second: str) -> bool:
    return key(first).replace("_", "") == key(second).replace("_", "")


def number(text: str) -> float | None:
    """With a point or a comma as its decimal mark, or None if the text is no number."""
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def outcome(text: str) -> int | None:
    """1 or 0, or None if the text is neither."""
    value = number(text)
    if value is None:
        return _OUTCOME_WORDS.get(text.strip().lower())
    return int(value) if value in (0, 1) else None


def spelled_alike(first: str, second: str) -> bool:
    """Whether two words are outcomes of one spelling, such as Yes and no, but not y and N."""
    if len(first) == len(second) == 1 and first.isupper() != second.isupper():
        return False
    return any(first.lower() in pair and second.lower() in pair for pair in _PAIRS)


def check_direction(source: str, name: str, lower_is_better: bool, meaning: str = "") -> None:
    """Refuse a column whose name, or the `meaning` in it, goes against the rule."""
    if lower_is_better:
        wrong_names, named, wanted, better = GOOD, "good", "bad", "lower"
    else:
        wrong_names, named, wanted, better = BAD, "bad", "good", "higher"
    if wrong_names.fullmatch(meaning or key(name)):
        raise InputError(
            f"{source}: column {name!r} is named for {named} outcomes, but in this rule "
            f"{better} is better, so it counts {wanted} ones. "
            f"Give the {wanted} ones, or rename the column 'events' if that is what it holds"
        )


def quoted(values: Collection[str], most: int = 12) -> str:
    """Users' text in a message: escaped, and not too much of it."""
    shown = ", ".join(repr(value[:60]) for value in list(values)[:most])
    return shown + (" and more" if len(values) > most else "")
