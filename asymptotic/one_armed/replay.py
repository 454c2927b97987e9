"""Replaying a whole log or file of counts against a rule, with the checks that need both."""

import os
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.types import Floats
from asymptotic.data import words
from asymptotic.data.counts import read_totals
from asymptotic.data.log import read_outcomes
from asymptotic.data.sources import Tabular, is_frame
from asymptotic.one_armed.monitoring import Monitor
from asymptotic.one_armed.result import Design
from asymptotic.one_armed.table import StoppingTable


def replay(
    design: Design | StoppingTable | ArrayLike,
    outcomes: ArrayLike | Tabular | None,
    totals: ArrayLike | Tabular | None,
    per_period: ArrayLike | Tabular | None,
    p: float | None,
    horizon: int | None,
    delay: int | None,
    *,
    column: str | int | None,
    columns: Sequence[str] | None,
    running: bool,
    header: bool | None,
    **choice: Any,
) -> Monitor:
    """`monitor` for a design or a table. `choice` holds what both readers take."""
    counts = totals if per_period is None else per_period
    follower = Monitor(design, p, horizon, delay)

    if _is_tabular(outcomes):
        outcomes = read_outcomes(outcomes, column, header=header, **choice)
    elif _is_tabular(counts):
        ahead = follower.looks_ahead
        every_trial = len(ahead) > 0 and len(ahead) == ahead[-1]
        looks = [] if every_trial else ahead.tolist()
        counts = read_totals(
            counts,
            columns,
            per_period=per_period is not None,
            running=running,
            looks=looks,
            **choice,
        )
    elif column is not None or columns or any(choice.values()):
        raise InputError("columns and rows can be chosen only in a file or a data frame")
    elif per_period is not None:
        counts = _rows(counts).cumsum(axis=0)

    read = follower.read = getattr(outcomes if counts is None else counts, "read", None)
    if read:
        words.check_direction(read.source, read.columns[-1], follower.problem.lower_is_better)
    if counts is not None:
        follower.update_totals(*_rows(counts).T)
    elif outcomes is not None:
        follower.update(cast(ArrayLike, outcomes))
        if read and read.first_row_may_be_header:
            without = Monitor(design, p, horizon, delay).update(np.asarray(outcomes)[1:])
            if (without.decision, without.adopt) != (
                follower.status.decision,
                follower.status.adopt,
            ):
                raise InputError(
                    f"the first row of {read.source} could be a header or an outcome, and the "
                    "decision depends on it; say which with `header=True` or `header=False`"
                )
    return follower


def _is_tabular(data: object) -> bool:
    if isinstance(data, str):
        return words.outcome(data) is None
    return isinstance(data, os.PathLike) or is_frame(data)


def _rows(counts: object) -> Floats:
    rows = checks.array("the counts", counts)
    if rows.size and (rows.ndim != 2 or rows.shape[1] != 2):
        raise InputError("`totals` or `per_period` must be rows of (trials, successes)")
    return rows.reshape(-1, 2)
