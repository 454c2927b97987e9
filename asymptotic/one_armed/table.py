"""Stopping tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from asymptotic.core import checks
from asymptotic.core.checks import MAX_COUNT
from asymptotic.core.errors import InputError
from asymptotic.core.types import Ints


@dataclass(frozen=True, eq=False, init=False)
class StoppingTable:
    """Rows of (trials, min_successes): after exactly that many trials, go on only with at least
    that many successes. Trial counts that are not listed cannot stop.

    If lower is better the rows are (trials, max_events): go on only with at most that many events.
    """

    trials: Ints
    thresholds: Ints
    lower_is_better: bool

    def __init__(self, rows: ArrayLike, lower_is_better: bool = False) -> None:
        headers = list(getattr(rows, "columns", ()))  # a data frame carries its direction too
        lower_is_better = bool(lower_is_better) or "max_events" in headers
        object.__setattr__(self, "lower_is_better", lower_is_better)
        if "min_successes" in headers and lower_is_better:
            raise InputError("a table of min_successes cannot be one in which lower is better")
        if set(self.columns) <= set(headers):
            frame: Any = rows
            rows = np.column_stack([frame[name] for name in self.columns])
        cells = checks.array("a stopping table", rows)
        if cells.size and (cells.ndim != 2 or cells.shape[1] != 2):
            raise InputError(f"a stopping table must be a list of ({', '.join(self.columns)})")
        cells = cells.reshape(-1, 2)
        trials, thresholds = cells[np.argsort(cells[:, 0], kind="stable")].T
        never_met = thresholds < -1 if lower_is_better else thresholds > trials + 1
        for wrong, reason in (
            ((trials % 1 != 0) | (thresholds % 1 != 0), "both must be whole numbers"),
            ((trials < 0) | (trials > MAX_COUNT), f"trials must be from 0 to {MAX_COUNT:,}"),
            (np.diff(trials, prepend=-1) == 0, "that number of trials is listed twice"),
            (np.abs(thresholds) > MAX_COUNT, "the threshold is too large"),
            (never_met & lower_is_better, "max_events must be at least -1, which always stops"),
            (never_met, "min_successes must be at most trials + 1, which always stops"),
            ((thresholds < 0) & (not lower_is_better), "min_successes must be at least 0"),
        ):
            if wrong.any():
                row = f"{trials[wrong][0]:.12g}, {thresholds[wrong][0]:.12g}"
                raise InputError(f"in the table's row ({row}), {reason}")
        for name, column in (("trials", trials), ("thresholds", thresholds)):
            object.__setattr__(self, name, column.astype(np.int64))
            getattr(self, name).flags.writeable = False

    @classmethod
    def from_needed(
        cls, looks: Ints, needed: Ints, lower_is_better: bool = False
    ) -> "StoppingTable":
        """The table that asks for `needed` good outcomes at the `looks`, without idle rows.

        A count of successes is listed only when it rises. A count of events is listed at every
        look from the first that can stop, so that its latest row always holds.
        """
        needed = np.minimum(np.maximum.accumulate(np.maximum(needed, 0)), looks + 1)
        ended = np.flatnonzero(needed > looks)
        end = ended[0] + 1 if len(ended) else len(looks)
        looks, needed = looks[:end], needed[:end]
        if lower_is_better:
            return cls(np.c_[looks, looks - needed][needed > 0], True)
        return cls(np.c_[looks, needed][np.diff(needed, prepend=0) > 0])

    @property
    def columns(self) -> tuple[str, str]:
        return "trials", "max_events" if self.lower_is_better else "min_successes"

    @property
    def needed(self) -> Ints:
        """The good outcomes that each row asks for, whichever way is better."""
        return self.trials - self.thresholds if self.lower_is_better else self.thresholds

    def needed_by(self, trials: Ints) -> Ints:
        """The good outcomes that the latest row at or before each count of trials asks for."""
        if len(self) == 0:
            return np.zeros_like(trials)
        row = np.searchsorted(self.trials, trials, side="right") - 1
        needed = self.thresholds[row]
        return np.where(row >= 0, self.trials[row] - needed if self.lower_is_better else needed, 0)

    def first_row_asking_more(self, good: int, horizon: int) -> tuple[int, int] | None:
        """The first row before the horizon that asks for more than so many good outcomes."""
        row = np.searchsorted(self._most_needed, good, side="right")
        if row == len(self) or self.trials[row] >= horizon:
            return None
        return int(self.trials[row]), int(self.thresholds[row])

    @cached_property
    def _most_needed(self) -> Ints:
        return np.maximum.accumulate(self.needed)

    @property
    def starts(self) -> bool:
        """Whether the rule tries the new option at all."""
        return bool(self.needed_by(np.zeros(1, np.int64))[0] <= 0)

    def tolist(self) -> list[list[int]]:
        return np.c_[self.trials, self.thresholds].tolist()

    def __iter__(self) -> Iterator[list[int]]:
        return iter(self.tolist())

    def __len__(self) -> int:
        return len(self.trials)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, StoppingTable)
            and self.lower_is_better == other.lower_is_better
            and np.array_equal(self.trials, other.trials)
            and np.array_equal(self.thresholds, other.thresholds)
        )

    def __hash__(self) -> int:
        return hash((self.trials.tobytes(), self.thresholds.tobytes(), self.lower_is_better))
