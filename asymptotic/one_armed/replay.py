"""Replaying a whole log or file of counts against a rule, with the checks that need both."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.types import Floats
from asymptotic.data import words
from asymptotic.data.counts import read_totals
from asymptotic.data.log import read_outcomes
from asymptotic.data.rows import Reading
from asymptotic.data.sources import Tabular, is_frame
from asymptotic.one_armed.design import Design
from asymptotic.one_armed.monitoring import Monitor
from asymptotic.one_armed.table import StoppingTable


def monitor(
    design: Design | StoppingTable | ArrayLike,
    outcomes: ArrayLike | Tabular | None = None,
    *,
    totals: ArrayLike | Tabular | None = None,
    per_period: ArrayLike | Tabular | None = None,
    p: float | None = None,
    horizon: int | None = None,
    column: str | int | None = None,
    columns: Sequence[str] | None = None,
    where: Mapping[str, object] | None = None,
    time: str | None = None,
    all_rows: bool = False,
    running: bool = False,
    header: bool | None = None,
    sheet: str | None = None,
) -> Monitor:
    """Replay data against a design, or against a table with its `p` and `horizon`.

    The data are `outcomes`, or rows of (trials, successes) as running `totals` or `per_period`.
    Each may be an array, a data frame or a file; the other arguments are those of `read_outcomes`
    and `read_totals`. The result has `status`, and `read` if the data had named columns.
    """
    if sum(data is not None for data in (outcomes, totals, per_period)) > 1:
        raise InputError("give either outcomes, `totals` or `per_period`, not several")
    counts = totals if per_period is None else per_period
    if counts is not None and (column is not None or header is not None):
        raise InputError("`column` goes with a log, as does `header`; name counts with `columns`")
    if counts is None and (columns is not None or running):
        raise InputError("`columns` and `running` go with counts; name a log's with `column`")
    follower = Monitor(design, p, horizon)
    choice: dict[str, Any] = {"where": where, "time": time, "all_rows": all_rows, "sheet": sheet}

    if _is_tabular(outcomes):
        outcomes = read_outcomes(outcomes, column, header=header, **choice)
    elif _is_tabular(counts):
        every_trial = len(follower.looks_ahead) == follower.problem.horizon - 1
        looks = [] if every_trial else follower.looks_ahead.tolist()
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
        _check_direction(read, follower.problem.lower_is_better)
    if counts is not None:
        follower.update_totals(*_rows(counts).T)
    elif outcomes is not None:
        follower.update(cast(ArrayLike, outcomes))
        if read and read.first_row_may_be_header:
            without = Monitor(design, p, horizon).update(np.asarray(outcomes)[1:])
            if without.decision != follower.status.decision:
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


def _check_direction(read: Reading, lower_is_better: bool) -> None:
    name = read.columns[-1]
    if lower_is_better:
        wrong_names, named, wanted, better = words.GOOD, "good", "bad", "lower"
    else:
        wrong_names, named, wanted, better = words.BAD, "bad", "good", "higher"
    if wrong_names.fullmatch(words.key(name)):
        raise InputError(
            f"{read.source}: column {name!r} is named for {named} outcomes, but in this rule "
            f"{better} is better, so it counts {wanted} ones. "
            f"Give the {wanted} ones, or rename the column 'events' if that is what it holds"
        )
