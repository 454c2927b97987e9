"""Types that every layer shares."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]
Interval = tuple[float, float]

Progress = Callable[[float, str], None]
"""Called now and then with the share of the work that is done and a few words on its state."""

EPS = float(np.finfo(float).eps)


class Estimate(NamedTuple):
    """A number and an estimate of its absolute error."""

    value: float
    error: float


def silent(share: float, state: str) -> None:
    """Ignore progress."""


def stretch(progress: Progress, start: float, end: float, label: str) -> Progress:
    """Report the progress of one part of a job as the stretch from `start` to `end` of it."""
    return lambda share, state: progress(start + share * (end - start), state or label)
