"""Commands that put a rule to work."""

from __future__ import annotations

import math
from functools import partial
from pathlib import Path
from typing import Any

import click

import asymptotic
from asymptotic.cli import options, wording
from asymptotic.cli.screen import print_json, progress_bar
from asymptotic.core.output import check_distinct


@click.command()
@click.argument("file")
@click.option("--p", type=options.PROBABILITY, help="The known rate; a table needs it.")
@click.option("--horizon", type=options.COUNT, help="N, the trials in all; a table needs it.")
@click.option("--at", type=options.PROBABILITIES, help="True rates.  [default: some around p]")
@options.within
@click.option("--seed", type=options.COUNT, default=0, help="For simulating Thompson sampling.")
@options.plot
@options.as_json
def evaluate(file: str, plot: str | None, as_json: bool, **given: Any) -> None:
    """How good a saved design, or your own table, is.

    FILE is a design, or CSV with the columns trials and min_successes (or max_events).
    Give - to read standard input.
    """
    check_distinct([plot], [file])
    rule = asymptotic.read_rule(file)
    with progress_bar() as progress:
        result = asymptotic.evaluate(rule, progress=progress, **given)
    if plot:
        asymptotic.plots.save(plot, partial(asymptotic.plots.comparison, result))
    if as_json:
        return print_json("forward recursion", **vars(result))
    click.echo("\n\n".join(_evaluation(result)))


def _evaluation(result: asymptotic.Evaluation) -> list[str]:
    from asymptotic.core.text import rounded_up, table

    problem = result.problem
    rate = partial(wording.rate, p=problem.p)
    head = [
        wording.guarantee(problem, result.worst_regret)
        + f" The worst rate is {rate(result.worst_rate)}."
    ]
    if result.worst_anywhere > 1.0001 * result.worst_regret:
        head.append(f"Outside that range it can cost {rounded_up(result.worst_anywhere)}.")
    places = max(3, 2 - math.floor(math.log10(result.worst_regret or 1)))
    rows = [
        (
            f"{r.rate:.12g}",
            f"{r.regret:,.{places}f}",
            f"{r.stop_probability:.1%}",
            f"{r.expected_trials:,.1f}",
        )
        for r in result.rows
    ]
    scenarios = [
        (
            f"{s.p:.12g}",
            f"{s.horizon:,}",
            rounded_up(s.worst_regret, 4),
            wording.rate(s.worst_rate, s.p),
        )
        for s in result.scenarios
    ]
    rivals = [
        (
            rule.name,
            rounded_up(rule.worst_regret, 4)
            if rule.standard_error is None
            else f"{rule.worst_regret:,.2f} ± {rule.standard_error:,.2f}",
            rate(rule.worst_rate),
        )
        for rule in result.comparison
    ]
    simulated = "\nThompson sampling is simulated: the largest mean seen, ± its standard error."
    return [
        wording.paragraphs(*head),
        table(rows, ("true rate", "regret", "gives up", "trials on new option")),
        f"If p = {problem.p:.12g} or N = {problem.horizon:,} is wrong "
        "(past its table the rule keeps its choice):",
        table(scenarios, ("true p", "true N", "worst regret", "at rate")),
        table(rivals, ("rule", "worst regret", "at rate"))
        + (simulated if result.comparison[-1].standard_errors else ""),
    ]


def _condition(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


@click.command()
@click.argument("design")
@click.argument("log", required=False)
@click.option("--totals", metavar="FILE", help="Running trials and successes, instead of a log.")
@click.option("--per-period", metavar="FILE", help="Each day's or lot's own counts, instead.")
@click.option("--p", type=options.PROBABILITY, help="The known rate; a table needs it.")
@click.option("--horizon", type=options.COUNT, help="N, the trials in all; a table needs it.")
@click.option("--column", metavar="NAME", help="The log's column of outcomes.")
@click.option("--columns", metavar="TRIALS,SUCCESSES", help="The columns of counts.")
@click.option(
    "--where",
    type=options.Spelling("name=value", _condition, "NAME=VALUE, such as variant=B"),
    multiple=True,
    help="Use only these rows. May be repeated.",
)
@click.option("--all-rows", is_flag=True, help="No other column tells options apart.")
@click.option("--time", metavar="NAME", help="The column that gives the order, or none.")
@click.option("--running", is_flag=True, help="Confirm that uneven --totals are running totals.")
@click.option("--header/--no-header", default=None, help="Whether the log's first row is a header.")
@click.option("--sheet", metavar="NAME", help="Which sheet of a workbook.")
@options.plot
@options.as_json
def monitor(
    design: str,
    log: str | None,
    where: tuple[tuple[str, str], ...],
    columns: str | None,
    plot: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Continue or stop? Replay a log or counts against a saved design or your own table.

    LOG has a row for each trial. Give - to read standard input.
    """
    data = [log, given["totals"], given["per_period"]]
    if data.count(None) != 2:
        raise click.UsageError("give one of a LOG, --totals FILE and --per-period FILE")
    check_distinct([plot], [design, *data])
    result = asymptotic.monitor(
        asymptotic.read_rule(design),
        None if log is None else Path(log),
        where={name: [value for other, value in where if other == name] for name, _ in where},
        columns=columns.split(",") if columns else None,
        **given,
    )
    if plot:
        asymptotic.plots.save(plot, partial(asymptotic.plots.path, result))
    status, read, guarantee = result.status, result.read, result.guarantee()
    assert read is not None
    if as_json:
        return print_json(
            "replay",
            **vars(status) | {"headroom": status.headroom and status.headroom._asdict()},
            worst_regret=guarantee,
            spacing=result.spacing if result.by_totals else None,
            read=read,
            pending=read.pending,
        )

    lines = [*_decision(result), _read(read), wording.guarantee(result.problem, guarantee)]
    if abs(guarantee - result.planned_guarantee) > 1e-6 * guarantee:
        from asymptotic.core.text import rounded_up

        every_trial = len(result.problem.look_times) == result.problem.horizon
        ahead = f"every {result.spacing:,} trials" if every_trial else "as planned"
        lines.append(
            f"That is for looks at the counts in the file, and then {ahead}. With the design's own "
            f"looks it is {rounded_up(result.planned_guarantee)}."
        )
    lines.append(
        "`continue` is not a claim of significance, and the guarantee assumes that outcomes "
        "arrive without delay."
    )
    click.echo(wording.paragraphs(*lines))


def _read(read: asymptotic.Reading) -> str:
    columns = " and ".join(map(repr, read.columns))
    chosen = " and ".join(f"{k!r} is {' or '.join(map(repr, v))}" for k, v in read.where.items())
    parts = [
        f"Read {'columns' if read.columns[1:] else 'column'} {columns} of {read.source}: "
        f"{read.rows_used:,} of {wording.counted(read.rows, 'row')}"
        + (f", where {chosen}." if chosen else ".")
    ]
    if read.pending:
        parts.append(f"{wording.counted(read.pending, 'row has', 'rows have')} no outcome yet.")
    if read.order in ("newest first", "unsorted"):
        parts.append(f"They were {read.order}, and were put in order of {read.time!r}.")
    if read.first_row_may_be_header:
        parts.append("The first row was counted as data; the decision is the same without it.")
    return " ".join(parts)


def _decision(monitor: asymptotic.Monitor) -> list[str]:
    status, lower = monitor.status, monitor.problem.lower_is_better
    ones = ("event", "events") if lower else ("success", "successes")
    counts = (
        f"{wording.counted(status.successes, *ones)} in {wording.counted(status.trials, 'trial')}"
    )
    lines = [f"{status.decision}: {counts}."]
    if status.decision == "stop":
        lines.append("Use the known option for all the trials that remain.")
    elif status.decision == "finished":
        lines.append("The horizon was reached without giving up on the new option.")
    elif status.headroom is None:
        lines.append("No planned look can end it now before the horizon.")
    else:
        look, count = status.headroom
        more = wording.counted(count, *(f"more {word}" for word in ones))
        if not 0 <= count <= look - status.trials and not (lower and count > 0):
            lines.append(f"It can no longer pass the look at {look:,}.")
        else:
            lines.append(f"It {'may have' if lower else 'needs'} {more} by the look at {look:,}.")
    if status.unused:
        lines.append(
            f"{wording.counted(status.unused, 'later row was', 'later rows were')} not used."
        )
    return lines
