"""One module a paper. Each has `rows()`, which yields what it prints beside what we compute."""

from decimal import Decimal

Row = tuple[str, str, str, str]


def figure(name: str, printed: str, computed: float, places: int = 6) -> Row:
    rounded = Decimal(float(computed)).quantize(Decimal(printed))
    return claim(name, printed, f"{computed:.{places}f}", rounded == Decimal(printed))


def claim(name: str, printed: str, computed: str, holds: bool) -> Row:
    return name, printed, computed, "agrees" if holds else "DIFFERS"
