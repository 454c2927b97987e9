"""Values as people type them, such as 3.1% or 1e6. Their ranges are checked where they are used.

Text that spells no such value raises ValueError or ArithmeticError.
"""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

# Lists of counts in which a comma may as well be a thousands separator.
_ZERO_PADDED_GROUP = re.compile(r",\s*0\d\d\b")  # 1,000 or 10,050
_LONE_THOUSANDS = re.compile(r"[1-9],\d{3}")  # 2,500
_THOUSANDS_AFTER_A_FALL = re.compile(r"\d{3},[1-9]\d?,\d{3}(,|$)")  # 500,1,500
_GROUPED_NUMBER = re.compile(r"\d{1,2}(,\d{3})+|\d{3},\d{3}")  # 15,500 or 120,500


class Ambiguous(ValueError):
    """The text can be read in two ways. The message says how to write each."""


def probability(text: str) -> float:
    text = text.strip()
    return float(Decimal(text[:-1]) / 100) if text.endswith("%") else float(text)


def count(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


def listed(parse: Callable[[str], Any], separator: str = ",") -> Callable[[str], list[Any]]:
    return lambda text: [parse(item) for item in text.split(separator)]


def fixed(size: int, separator: str) -> Callable[[str], tuple[float, ...]]:
    def parse(text: str) -> tuple[float, ...]:
        values = tuple(listed(probability, separator)(text))
        if len(values) != size:
            raise ValueError(text)
        return values

    return parse


def counts(text: str) -> list[float]:
    if (
        _ZERO_PADDED_GROUP.search(text)
        or _LONE_THOUSANDS.fullmatch(text)
        or _THOUSANDS_AFTER_A_FALL.search(text)
    ):
        raise Ambiguous(
            f"in {text!r} a comma may mark thousands or separate counts. Write thousands without "
            "one, as in 1000,2500; for separate counts such as 2 and 500, write 2,5e2"
        )
    return listed(count)(text)


def sizes(text: str) -> list[float]:
    """Nobody has periods of 15 and 500 visitors in turn, so 15,500 is a slip for 15500."""
    if _GROUPED_NUMBER.fullmatch(text.strip()):
        raise Ambiguous(
            f"in {text!r} a comma may mark thousands or separate periods. Write thousands without "
            "one, as in 15000; for separate periods such as 20 and 500, write 20,5e2"
        )
    return counts(text)


def four_counts(text: str) -> tuple[float, ...]:
    """Their number settles what the commas mean, unless a group is padded with zeros."""
    if _ZERO_PADDED_GROUP.search(text) or text.count(",") != 3:
        raise ValueError(text)
    return tuple(listed(count)(text))


def condition(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value
