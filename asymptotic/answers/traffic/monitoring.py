"""Given the data so far, how much traffic goes to the new option next?"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import asymptotic
from asymptotic.answers.answer import Answer, Paragraph, Protocol, Text, Verbatim, warned
from asymptotic.answers.one_armed.monitoring import reading_values, warning_values, what_was_read
from asymptotic.answers.wording import counted
from asymptotic.core.text import periods, rounded_up


def answer(monitor: asymptotic.PlanMonitor) -> Answer:
    lead, effect, *rest = decision(monitor)
    guarantee = Paragraph(tuple(_guarantee(monitor)))
    return Answer(
        title="What share next?",
        lead=lead.sentences[0],
        warnings=monitor.warnings,
        blocks=(effect, guarantee, *rest),
        method="the plan's table, with a normal-mixture confidence sequence",
        values=_values(monitor),
        panels=(lambda ax: asymptotic.plots.plan_path(monitor, ax),),
        protocol=lambda: _protocol(monitor, guarantee),
    )


def decision(monitor: asymptotic.PlanMonitor) -> tuple[Paragraph, ...]:
    """What the data so far say, which takes no recursion: the share, the effect and any notes."""
    parts = [_lead(monitor)], [*_effect(monitor)], [*_notes(monitor)], [*_what_was_used(monitor)]
    return tuple(Paragraph(tuple(part)) for part in parts if part)


def with_warnings(monitor: asymptotic.PlanMonitor) -> tuple[Paragraph, ...]:
    lead, *rest = decision(monitor)
    return Paragraph((*lead.sentences, *warned(monitor.warnings))), *rest


def _protocol(monitor: asymptotic.PlanMonitor, guarantee: Paragraph) -> Protocol:
    from asymptotic.answers.traffic import evaluation  # following needs no compiler
    from asymptotic.traffic.evaluate.evaluation import evaluate_plan

    planned = evaluation.protocol(evaluate_plan(monitor.plan))
    return replace(
        planned, decision=with_warnings(monitor), guarantee=(*planned.guarantee, guarantee)
    )


def _percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def _day(time: datetime, with_year: bool = False) -> str:
    return (
        f"{time.day} {time:%B}"
        + f" {time.year}" * with_year
        + (f" at {time:%H:%M}" if time.hour else "")
    )


def _lead(monitor: asymptotic.PlanMonitor) -> str:
    last, calendar = monitor.plan.experiment.periods, monitor.seen.counts.calendar
    if monitor.share is None:
        leads = f"the {monitor.leader} option leads" if monitor.leader else "neither option leads"
        return f"Finished: all {counted(last, 'period')} have run, and {leads}."
    send, period = f"Send {_percent(monitor.share)} to the new option", monitor.period
    if not (calendar and monitor.date):
        return f"{send} in period {period} of {last}."
    is_a_day = (calendar.length, calendar.unit) == (1, "day")
    when = f"{'on' if is_a_day else 'from'} {_day(monitor.date)}"
    return f"{send} {when} (period {period} of {last})."


def _effect(monitor: asymptotic.PlanMonitor) -> Iterator[str]:
    if monitor.effect is None:
        yield "No complete period has compared the options yet, so there is no estimate."
        return
    if monitor.plan.experiment.p is None:
        yield f"Effect so far, new minus old: {_interval(monitor.effect, 1, '', ' a visitor')}."
    else:
        points = _interval(monitor.effect, 100, "", " percentage points")
        lift = f", a lift of {_interval(monitor.lift, 100, '%', '')}" if monitor.lift else ""
        yield f"Effect so far, new minus old: {points}{lift}."
    if monitor.effect.low is None:
        yield (
            "There is no interval yet, as totals show their spread only over several periods. To "
            "have one sooner, add a column 'sd' or give a log."
        )
    else:
        yield "The interval holds with 95% confidence however often you look."
    if monitor.plan.experiment.lower_is_better:
        yield "Lower is better."


def _interval(figures: Sequence[Any], scale: float, sign: str, unit: str) -> str:
    """To two digits of its radius, with the ends rounded outwards."""
    if figures[1] is None:
        return f"{scale * figures[0]:+z,.3g}{sign}{unit}"
    centre, low, high = (scale * x for x in figures)
    places = max(1 - math.floor(math.log10((high - low) / 2)), 0)
    low, high = math.floor(low * 10**places) / 10**places, math.ceil(high * 10**places) / 10**places
    shown = [f"{x:+z,.{places}f}{sign}" for x in (centre, low, high)]
    return f"{shown[0]}{unit} ({shown[1]} to {shown[2]})"


def _guarantee(monitor: asymptotic.PlanMonitor) -> Iterator[str]:
    experiment, changes = monitor.plan.experiment, monitor.changes
    unit = "extra events" if experiment.lower_is_better else "conversions"
    unit = "in the metric's units" if experiment.p is None else unit
    most = f"{rounded_up(monitor.plan.guarantee, 4)} {unit}"
    yield f"Guarantee as planned: an expected loss of at most {most} over the whole test."
    if "traffic" in changes:
        yield f"Traffic has been {changes['traffic']:.0%} of the plan's."
    if "p" in changes:
        planned = _percent(experiment.p or 0)
        yield f"The old option's rate has been {100 * changes['p']:.3g}%, not {planned}."
    if "sd" in changes:
        yield f"The standard deviation has been {changes['sd']:.4g}, not {experiment.sd:g}."
    if monitor.guarantee is None:
        yield "That is too far from the plan to give a guarantee; make a new plan."
    elif changes:
        yield f"If that holds throughout, the guarantee is {rounded_up(monitor.guarantee, 4)}."


def _notes(monitor: asymptotic.PlanMonitor) -> Iterator[str]:
    seen, experiment = monitor.seen, monitor.plan.experiment
    last = seen.periods
    if seen.ends_midway and monitor.period == last <= experiment.periods:
        yield (
            f"The log stops partway through period {last}, so this is the share for the rest of "
            f"it. If it is over, set `period` to {last + 1}."
        )
    if monitor.last_is_thin:
        yield (
            f"Period {last} had unusually little traffic. If it is still running, set `period` "
            f"to {last}."
        )
    if monitor.ignored:
        delay = f" (the delay is {counted(experiment.delay, 'period')})" if experiment.delay else ""
        yield f"Ignored as not yet complete{delay}: {periods(monitor.ignored)}."
    if last > experiment.periods:
        yield f"Not used: {counted(last - experiment.periods, 'period')} after the plan's last."
    if to_come := len(seen.counts.trials) - last:
        yield f"Taken as still to come: {counted(to_come, 'empty period')} at the end."
    if seen.counts.early_rows:
        yield f"Not used: {counted(seen.counts.early_rows, 'row')} from before the start."


def _what_was_used(monitor: asymptotic.PlanMonitor) -> Iterator[Text]:
    seen = monitor.seen.counts
    if monitor.read is None:
        return
    yield what_was_read(monitor.read)
    for option, label in zip(("old", "new"), seen.options, strict=False):
        if label:
            yield f"The {option} option is ", Verbatim(repr(label)), "."
    if not any(seen.options) and monitor.read.rows:
        yield "All of them are taken as the new option's."
    if calendar := seen.calendar:
        length = counted(calendar.length, calendar.unit)
        yield f"Periods of {length} began on {_day(calendar.start, with_year=True)}."


def _values(monitor: asymptotic.PlanMonitor) -> dict[str, Any]:
    effect, lift, read = monitor.effect, monitor.lift, monitor.read
    return {
        "decision": "finished" if monitor.finished else "continue",
        "period": monitor.period,
        "share": monitor.share,
        "date": monitor.date.isoformat().removesuffix("T00:00:00") if monitor.date else None,
        "lead": monitor.lead,
        "leader": monitor.leader,
        "effect": effect.estimate if effect else None,
        "interval": list(effect[1:]) if effect and effect.low is not None else None,
        "lift": lift[0] if lift else None,
        "lift_interval": list(lift[1:]) if lift and lift[1] is not None else None,
        "guarantee": monitor.guarantee,
        "planned_guarantee": monitor.plan.guarantee,
        "changes": monitor.changes,
        "departures": [x._asdict() for x in monitor.departures],
        "complete": monitor.complete,
        "ignored": monitor.ignored,
        "missing": monitor.missing,
        "ends_midway": monitor.seen.ends_midway,
        "read": reading_values(read) | {"arms": monitor.seen.counts.options} if read else None,
        "pending": read.pending if read else int(monitor.seen.counts.blanks.sum()),
        "warnings": warning_values(monitor.warnings),
    }
