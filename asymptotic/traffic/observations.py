"""What happened in each period, from data whose form is checked against the plan."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from asymptotic.core.errors import InputError
from asymptotic.core.types import Floats
from asymptotic.data.comparison import (
    BLANKS,
    FIGURES,
    FILLED,
    ROWS,
    SQUARES,
    SUM,
    TRIALS,
    Comparison,
    Request,
    read_comparison,
)
from asymptotic.data.counts import are_running
from asymptotic.data.periods import Calendar, Placed, instant
from asymptotic.data.rows import Reading
from asymptotic.data.sources import is_frame
from asymptotic.data.times import DAY
from asymptotic.traffic.experiment import Experiment

_STILL_TO_COME = 0.1  # of a period's traffic; a log that lacks more ends within the period
_TOO_THIN_FOR_DAYS = 0.25  # of the planned traffic; with less, the plan's periods may be weeks
_TOO_BUSY_FOR_DAYS = 5.0  # and with more, they may be hours
_ABOUT_A_PERIOD = 0.25  # relative; a period's traffic varies this much in the ordinary way
_TWO_PERIODS = 2.0  # times a period's traffic; a count above it is hardly that period's own


@dataclass(frozen=True, eq=False)
class Observations:
    """Each array is by period and then option, the old one first."""

    trials: Floats = field(repr=False)
    totals: Floats = field(repr=False)
    blanks: Floats = field(repr=False)  # rows with trials but no outcome
    squares: Floats | None = field(repr=False)  # only a log has them
    ends_midway: bool  # the last period is still running
    calendar: Calendar | None
    arms: tuple[str, ...]
    read: Reading | None
    early_rows: int
    to_come: int  # periods that are listed, but have not run
    running: bool

    @property
    def rows(self) -> Floats:
        """As `Plan.share` takes them."""
        return np.stack([self.trials, self.totals], axis=2).reshape(-1, 4)


def observe(experiment: Experiment, data: Any, request: Request) -> Observations:
    if isinstance(data, list) and data and isinstance(data[0], Mapping):
        data = pa.Table.from_pylist(data)
    is_table = isinstance(data, str | os.PathLike) or is_frame(data)
    found = read_comparison(data, request) if is_table else _plain_rows(data, request)
    source = found.read.source if found.read else "the rows"
    own = _differenced(found, source, request.is_rate) if request.form == "totals" else found.sums
    periods = found.placed.periods
    sums = _by_period(own, periods)
    to_come = _periods_to_come(experiment, sums) if is_table else 0
    sums = sums[: len(sums) - to_come]
    if request.form != "log" and not request.running:
        _check_form(experiment, found, request, source)
    midway = request.form == "log" and _ends_midway(experiment, found)
    _check_length(experiment, found, sums[: len(sums) - midway], source)
    return Observations(
        trials=sums[:, :, TRIALS],
        totals=sums[:, :, SUM],
        blanks=sums[:, :, BLANKS],
        squares=sums[:, :, SQUARES] if request.form == "log" else None,
        ends_midway=midway,
        calendar=found.placed.calendar,
        arms=found.arms,
        read=found.read,
        early_rows=found.early_rows,
        to_come=to_come,
        running=request.form == "totals",
    )


def _by_period(sums: Floats, periods: np.ndarray) -> Floats:
    found = np.zeros((periods.max(initial=0), *sums.shape[1:]))
    np.add.at(found, periods[periods >= 1] - 1, sums[periods >= 1])
    return found


def _periods_to_come(experiment: Experiment, sums: Floats) -> int:
    """A sheet may list dates ahead, with blanks or zeros. One period of zeros is an outage, and
    rows for the new option alone are zeros for as long as it gets no traffic."""
    filled, busy = (len(np.trim_zeros(sums[..., k].sum(axis=1), "b")) for k in (FILLED, TRIALS))
    new_only = experiment.baseline is not None and not sums[:, 0, TRIALS].any()
    return len(sums) - (filled if busy and (new_only or filled == busy + 1) else busy)


def _plain_rows(data: Any, request: Request) -> Comparison:
    chosen = (request.arms, request.columns, request.where, request.time, request.start)
    if any(chosen) or request.period_length or request.sheet:
        raise InputError("columns, rows and dates can be chosen only in a file or a data frame")
    wanted = (
        "give a file or a data frame, or as `per_period` or `totals` one row of (old_trials, "
        "old_total, new_trials, new_total) for each period"
    )
    try:
        rows = np.asarray(data, float)
    except (TypeError, ValueError):
        raise InputError(wanted) from None
    if rows.size and (request.form == "log" or rows.ndim != 2 or rows.shape[1] != 4):
        raise InputError(wanted)
    trials, totals = rows.reshape(-1, 2, 2).transpose(2, 0, 1)
    if not (np.isfinite(trials) & (trials >= 0)).all():
        raise InputError("the trials in each row must be counts")
    sums = np.zeros((len(trials), 2, len(FIGURES)))
    sums[..., TRIALS], sums[..., SUM] = trials, np.where(np.isnan(totals), 0, totals)
    sums[..., ROWS], sums[..., BLANKS] = 1, np.isnan(totals) & (trials > 0)
    numbers = np.arange(1, len(sums) + 1)
    return Comparison(sums, Placed(numbers, numbers, None))


def _differenced(found: Comparison, source: str, is_rate: bool) -> Floats:
    """An option without a row, or with a blank one, stands where it stood."""
    own = found.sums.copy()
    for option, name in enumerate(("old", "new")):
        sums = found.sums[:, option]
        has_trials = sums[:, TRIALS] > 0
        for figure, given in ((TRIALS, has_trials), (SUM, has_trials & (sums[:, BLANKS] == 0))):
            steps = np.diff(sums[given, figure], prepend=0)
            own[:, option, figure] = 0
            own[given, option, figure] = steps
            if (steps < 0).any() and (is_rate or figure == TRIALS):
                period = found.placed.periods[given][(steps < 0).argmax()]
                raise InputError(
                    f"{source}: the {name} option's counts fall in period {period}, so they are "
                    "not running totals; give each period's own counts as `per_period`"
                )
    return own


def _check_form(experiment: Experiment, found: Comparison, request: Request, source: str) -> None:
    """Running totals must not pass as each period's own, nor the reverse."""
    trials = found.sums[:, :, TRIALS]
    trials = trials[trials.any(axis=1)]
    never_fall = all((np.diff(x[x > 0]) >= 0).all() for x in trials.T)
    both = np.maximum.accumulate(trials).sum(axis=1)
    sizes = np.resize(experiment.sizes, len(both))
    as_own, as_running = (np.abs(np.log(both / x)).sum() for x in (sizes, sizes.cumsum()))
    grow = never_fall and are_running(both.astype(np.int64))
    shown = ", ".join(f"{x:.0f}" for x in both[:4])
    if request.form == "totals":
        as_planned = as_running < as_own / 2
        if not (found.named_running or grow or as_planned):
            raise InputError(
                f"{source}: the trials {shown} could be running totals or each period's own; "
                "give them as `per_period`, or add `running`"
            )
    elif found.named_running:
        raise InputError(f"{source} has columns named as running totals; give it as `totals`")
    elif grow and len(both) > 1 and (as_running < as_own / 2 or _too_steady(found, both / sizes)):
        raise InputError(
            f"{source}: the trials {shown} grow like running totals; give them as `totals`"
        )


def _too_steady(found: Comparison, loads: Floats) -> bool:
    """Whether a file's growing counts, as multiples of a period's traffic, must be running ones."""
    if found.read is None:  # plain rows say what they are
        return False
    if not found.sums[:, 0, TRIALS].any():
        # The new option's own counts rise with its share, but only up to a period's traffic.
        if len(loads) > 2 and loads[-1] > _TWO_PERIODS:
            return True
        if abs(loads[-1] - 1) < _ABOUT_A_PERIOD:
            return False
    return len(loads) > 3


def _ends_midway(experiment: Experiment, found: Comparison) -> bool:
    """Whether a log stops at an hour after which earlier periods still had traffic."""
    periods, instants, calendar = found.placed
    if calendar is None:
        return False
    last, trials = int(periods[-1]), found.sums[:, :, TRIALS].sum(axis=1)
    edges = np.array([instant(calendar.begins(k)) for k in range(1, last + 2)])
    elapsed = (instants - edges[periods - 1]) / np.diff(edges)[periods - 1]
    earlier = periods < last
    if earlier.any():
        late = trials[earlier & (elapsed > elapsed[-1])].sum()
        return bool(late > _STILL_TO_COME * trials[earlier].sum())
    thin = trials.sum() < (1 - _STILL_TO_COME) * experiment.sizes[0]
    return bool(thin and 0 < elapsed[-1] < 1 - _STILL_TO_COME)


def _check_length(experiment: Experiment, found: Comparison, ended: Floats, source: str) -> None:
    calendar, trials = found.placed.calendar, ended[:, :, TRIALS]
    if not (calendar and calendar.assumed and trials.any()):
        return
    if experiment.baseline is not None and not trials[:, 0].any():
        return  # the new option's rows alone do not show the traffic
    busiest, planned = trials.sum(axis=1).max(), experiment.sizes.mean()
    too_busy = busiest > _TOO_BUSY_FOR_DAYS * planned and (found.placed.instants % DAY).any()
    if too_busy or busiest < _TOO_THIN_FOR_DAYS * planned:
        raise InputError(
            f"{source} has up to {busiest:,.0f} trials a day, but the plan has {planned:,.0f} "
            "a period; say with `period_length` how long a period is, such as day or week"
        )
