"""The three things that may be assumed of the old option."""

from asymptotic.core import checks
from asymptotic.core.errors import InputError

BASELINES = ("known", "steady", "drifting")
MAX_HISTORY = 1e9


def checked_history(baseline: str, history: float | None) -> float:
    """Check both, and return H, the past trials on the old option for each trial of the horizon."""
    checks.choice("baseline", baseline, BASELINES)
    if history is None:
        return 0.0
    if baseline != "steady":
        raise InputError(f"`history` goes with a steady `baseline`, not with a {baseline} one")
    return checks.number("history", history, 0, MAX_HISTORY)
