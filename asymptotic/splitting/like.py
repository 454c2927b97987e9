"""What a plan takes from past data that it is said to be `like`."""

from datetime import date

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.data.usual import WEEKDAYS, Usual


def usual_metric(
    usual: Usual, p: float | None, sd: float | None, mean: float | None
) -> tuple[float | None, float | None, float | None]:
    """`p`, `sd` and `mean`: those given, and otherwise those of the past data."""
    if p is not None or (usual.p is not None and sd is None):
        return usual.p if p is None else p, sd, mean
    if sd is None and usual.sd is None:
        raise InputError("`like` has totals, which do not show one visitor's spread; give `sd` too")
    return None, usual.sd if sd is None else sd, usual.mean if mean is None else mean


def usual_sizes(
    usual: Usual, start: object, period_length: str | None, has_begun: bool
) -> tuple[int, ...]:
    if usual.size is None:
        raise InputError("`like` has no dates, so it does not show the traffic; give `size` too")
    days = tuple(checks.several("size", usual.size))
    if period_length == "week":
        return (sum(days) * 7 // len(days),)
    if period_length not in (None, "day"):
        raise InputError("`like` gives the sizes of days or weeks; for other periods give `size`")
    if len(days) == 1 or (start is None and not has_begun):
        return days
    try:
        first = date.fromisoformat(str(start)[:10]).weekday()
    except ValueError:
        raise InputError(
            "to line up the weekdays of `like` with the test, give its `start` as in 2026-03-02"
        ) from None
    shift = (first - WEEKDAYS.index(str(usual.weekday))) % 7
    return days[shift:] + days[:shift]
