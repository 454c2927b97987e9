"""What every pair of bounds must satisfy."""

from asymptotic.core.errors import ConvergenceError

_ROUNDING = 1e-8  # relative; by more than this, two true bounds never cross


def checked_lower(lower: float, upper: float) -> float:
    """The lower bound, less any rounding that takes it above the upper one. Raises if they cross
    by more, since one of them is then false."""
    if not lower <= upper + _ROUNDING * abs(upper):
        raise ConvergenceError(
            f"the lower bound {lower:.9g} lies above the upper bound {upper:.9g}, so neither can "
            "be trusted; please report these inputs as a fault"
        )
    return min(lower, upper)
