"""Commands for one unknown rate against a known one."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import asymptotic
from asymptotic.cli import options
from asymptotic.cli.screen import progress_bar, show
from asymptotic.core import file_kinds
from asymptotic.core.output import check_distinct


@click.command()
@options.known_rate
@options.horizon
@click.option(
    "--prior",
    type=options.prior(arms=1),
    required=True,
    help="RATE:WEIGHT,RATE:WEIGHT,... or beta:A,B or uniform.",
)
@click.option("--at", type=options.COUNTS, help="Also show the boundary after these trials.")
@options.as_json
def bayes(
    p: float,
    horizon: int,
    prior: asymptotic.Beta | list[tuple[float, float]],
    at: list[int] | None,
    as_json: bool,
) -> None:
    """The exact Bayes risk and stopping boundary for a prior."""
    from asymptotic.answers.bayes import answer

    with progress_bar() as progress:
        result = asymptotic.bayes_risk(p, horizon, prior, progress=progress)
    show(answer(result, at), as_json)


@click.command()
@options.known_rate
@options.horizon
@options.within
@click.option("--batch", type=options.COUNT, help="Look only every so many trials.")
@click.option("--looks", type=options.COUNTS, help="Look only after these numbers of trials.")
@click.option(
    "--lower-is-better", is_flag=True, help="The rates are of a bad event, like a defect."
)
@click.option("--randomised", is_flag=True, help="Draw one of a few tables, for the minimax bound.")
@click.option("--seed", type=options.COUNT, help="For that draw.  [default: a fresh one]")
@click.option("--tol", type=float, help="Relative gap.  [default: 1e-6; 1e-4 above N = 1e4]")
@click.option(
    "--out",
    metavar="FILE",
    callback=options.target(".json", kind=file_kinds.DESIGN),
    help="Save it as .json.",
)
@options.table_file
@options.plot
@options.as_json
def design(
    out: str | None,
    table_file: tuple[str, ...],
    plot: str | None,
    as_json: bool,
    within: tuple[float, float] | None,
    **problem: Any,
) -> None:
    """The exact minimax rule, as a table to follow."""
    from asymptotic.answers.design import answer

    check_distinct([out, *table_file, plot])
    with progress_bar() as progress:
        result = asymptotic.design(within=within or (0, 1), progress=progress, **problem)
    if out:
        asymptotic.save_design(result, out)
    for path in table_file:
        asymptotic.save_table(result.rule, path)
    show(answer(result), as_json, plot)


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
    from asymptotic.answers.evaluation import answer

    check_distinct([plot], [file])
    rule = asymptotic.read_rule(file)
    with progress_bar() as progress:
        result = asymptotic.evaluate(rule, progress=progress, **given)
    show(answer(result), as_json, plot)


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
    from asymptotic.answers.monitoring import answer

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
    show(answer(result), as_json, plot)
