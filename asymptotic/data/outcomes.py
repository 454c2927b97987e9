"""What counts as an outcome, and as running totals of outcomes."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from asymptotic.core.checks import MAX_COUNT
from asymptotic.core.errors import InputError
from asymptotic.core.types import Floats
from asymptotic.data.vocabulary import OUTCOMES, outcome

_FEW_EXPECTED = 5  # events; with more, none at all is no longer the plain meaning of a blank


def outcomes(values: ArrayLike) -> NDArray[np.int8]:
    """One outcome or a sequence of them. A missing value is an error, never a failure."""
    if np.ma.is_masked(values):
        raise InputError(f"some outcomes are masked; each must be {OUTCOMES}")
    try:
        given = np.atleast_1d(np.asarray(values))
    except ValueError as error:
        raise InputError(f"outcomes must be a single column: {error}") from None
    if given.size != len(given):
        raise InputError(
            f"outcomes must be a single column, not of shape {given.shape}; read_outcomes takes "
            "one from a data frame"
        )
    given = found = given.ravel()
    if given.dtype.kind not in "biuf":
        found = np.array([outcome(str(value)) for value in given], dtype=float)
    wrong = (found != 0) & (found != 1)
    if wrong.any():
        i = int(wrong.argmax())
        raise InputError(f"outcome {i + 1:,} is '{given[i]}'; it must be {OUTCOMES}")
    return found.astype(np.int8, copy=False)


def fault_in_totals(
    trials: Floats, successes: Floats, before: tuple[int, int] = (0, 0)
) -> tuple[int, str] | None:
    """The first row that cannot be a running total, and why."""
    more_trials = np.diff(trials, prepend=before[0])
    more_successes = np.diff(successes, prepend=before[1])
    counts = np.c_[trials, successes]
    running = "the counts must be running totals, oldest first"
    faults = {
        f"counts must be whole numbers from 0 to {MAX_COUNT:,}": (
            (counts % 1 != 0) | (counts < 0) | (counts > MAX_COUNT)
        ).any(axis=1),
        "that is more successes than trials": successes > trials,
        f"the trials fall, but {running}": more_trials < 0,
        f"the successes fall, but {running}": more_successes < 0,
        "that is more new successes than new trials": more_successes > more_trials,
    }
    found = [(int(rows.argmax()), why) for why, rows in faults.items() if rows.any()]
    if not found:
        return None
    row, why = min(found, key=lambda fault: fault[0])
    return row, f"{successes[row]:.12g} successes in {trials[row]:.12g} trials; {why}"


def rare_enough_for_none(trials: np.ndarray, events: np.ndarray) -> np.ndarray:
    """Which blank counts of events plainly mean 0: no count is written so, and few were due."""
    known = (trials > 0) & ~np.isnan(events)
    if not known.any() or (events[known] == 0).any():
        return np.zeros(trials.shape, bool)
    expected = trials * events[known].sum() / trials[known].sum()
    before_the_last = np.arange(len(trials)) <= np.nonzero(known)[0].max()
    return (((trials > 0) & ~known & (expected <= _FEW_EXPECTED)).T & before_the_last).T
