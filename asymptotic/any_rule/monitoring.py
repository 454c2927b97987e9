"""Following whichever kind of rule is given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from asymptotic.core.errors import InputError
from asymptotic.data.sources import Tabular
from asymptotic.one_armed.monitoring import Monitor
from asymptotic.one_armed.replay import replay
from asymptotic.one_armed.result import Design
from asymptotic.one_armed.table import StoppingTable
from asymptotic.traffic.plan import Plan

if TYPE_CHECKING:
    from asymptotic.data.comparison import Form
    from asymptotic.traffic.monitoring import PlanMonitor


def monitor(
    design: Design | StoppingTable | Plan | ArrayLike,
    outcomes: ArrayLike | Tabular | None = None,
    *,
    totals: ArrayLike | Tabular | None = None,
    per_period: ArrayLike | Tabular | None = None,
    p: float | None = None,
    horizon: int | None = None,
    delay: int | None = None,
    column: str | int | None = None,
    columns: Sequence[str] | None = None,
    where: Mapping[str, object] | None = None,
    time: str | None = None,
    all_rows: bool = False,
    running: bool = False,
    header: bool | None = None,
    sheet: str | None = None,
    arms: str | Sequence[object] | Mapping[str, Sequence[object]] | None = None,
    start: str | int | date | None = None,
    period_length: str | None = None,
    period: int | None = None,
) -> Monitor | PlanMonitor:
    """Follow a design, a table with its `p`, `horizon` and `delay`, or a plan on the data so far.

    The data are `outcomes`, running `totals` or counts `per_period`, each as an array, a data frame
    or a file. A row of counts is (trials, successes), or for a plan (old_trials, old_total,
    new_trials, new_total). `read_outcomes` and `read_totals` describe the choice of columns.

    The last four arguments go with a plan. `arms` is "variant=control,new" or
    {"variant": ("control", "new")}, the old option first. Period 1 begins at `start`, and each
    lasts `period_length`, such as "week". `period` is the one to plan, by default the next.
    """
    forms: dict[Form, Any] = {"log": outcomes, "totals": totals, "per_period": per_period}
    given = [form for form, data in forms.items() if data is not None]
    if len(given) > 1:
        raise InputError("give either outcomes, `totals` or `per_period`, not several")
    form = given[0] if given else "log"
    if form != "log" and (column is not None or header is not None):
        raise InputError("`column` goes with a log, as does `header`; name counts with `columns`")
    if form == "log" and (columns is not None or running):
        raise InputError("`columns` and `running` go with counts; name a log's with `column`")
    choice: dict[str, Any] = {"column": column, "columns": columns, "where": where, "time": time}
    choice |= {"all_rows": all_rows, "running": running, "header": header, "sheet": sheet}
    for_plans: dict[str, Any] = {"arms": arms, "start": start, "period_length": period_length}

    if not isinstance(design, Plan):
        for name, value in (for_plans | {"period": period}).items():
            if value is not None:
                raise InputError(f"`{name}` goes with a plan from split, not with a stopping rule")
        return replay(design, outcomes, totals, per_period, p, horizon, delay, **choice)

    # Loading these would add a tenth to the time that a design takes on a short log.
    from asymptotic.data.comparison import Request
    from asymptotic.traffic.monitoring import PlanMonitor
    from asymptotic.traffic.observations import observe

    if p is not None or horizon is not None:
        raise InputError("`p` and `horizon` go with a stopping table; a plan has its own")
    if delay is not None:
        raise InputError("`delay` goes with a stopping table; a plan has its own")
    if running and form == "per_period":
        raise InputError("`running` goes with `totals`, not with `per_period`")
    experiment = design.experiment
    is_rate, known = experiment.p is not None, experiment.baseline is not None
    request = Request(form, is_rate, experiment.lower_is_better, known, **choice, **for_plans)
    return PlanMonitor(design, observe(experiment, forms[form] if given else [], request), period)
