"""The command that follows a rule on data."""

from __future__ import annotations

import csv
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.abc import MetaPathFinder
from pathlib import Path
from typing import Any

import click

import asymptotic
from asymptotic.answers.answer import Answer
from asymptotic.answers.wording import Units
from asymptotic.cli import options
from asymptotic.core import typed


class _NoPandas(MetaPathFinder):
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


@contextmanager
def _without_pandas() -> Iterator[None]:
    """Arrow loads pandas wherever that is installed, which doubles the wait for a short log."""
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


_EXAMPLES = {
    "A plan, on rows of date,variant,visitors,conversions": (
        "monitor plan.json --per-period daily.csv --arms variant=A,B"
    ),
    "A design, on rows of trials,successes or trials,events": (
        "monitor design.json --per-period lots.csv"
    ),
}


@options.command(epilog=options.examples(_EXAMPLES))
@click.argument("design", metavar="RULE")
@click.argument("log", nargs=-1)
@click.option(
    "--totals",
    metavar="FILE",
    multiple=True,
    help="Running trials and successes, instead of a log.",
)
@click.option(
    "--per-period", metavar="FILE", multiple=True, help="Each day's or lot's own counts, instead."
)
@click.option("--p", type=options.PROBABILITY, help="The old option's rate; a table needs it.")
@click.option("--horizon", type=options.COUNT, help="N, the trials in all; a table needs it.")
@click.option("--delay", type=options.COUNT, help="For a table: outcomes come so many trials late.")
@click.option("--column", metavar="NAME", help="The log's column of outcomes.")
@click.option("--columns", metavar="TRIALS,TOTAL", help="The columns of counts.")
@click.option(
    "--where",
    type=options.Spelling("name=value", typed.condition, "NAME=VALUE, such as variant=B"),
    multiple=True,
    help="Use only these rows. May be repeated.",
)
@click.option("--all-rows", is_flag=True, help="Confirm that every row belongs to the new option.")
@click.option("--time", metavar="NAME", help="The column that gives the order, or none.")
@click.option("--running", is_flag=True, help="Confirm that uneven --totals are running totals.")
@click.option("--header/--no-header", default=None, help="Whether the log's first row is a header.")
@click.option("--sheet", metavar="NAME", multiple=True, help="Which sheet of a workbook.")
@click.option("--arms", metavar="COLUMN=OLD,NEW", help="For a plan: the options' labels.")
@click.option("--start", metavar="DATE", help="For a plan: when period 1 began.")
@click.option("--period-length", metavar="LENGTH", help="For a plan: day, week, '3 days' or such.")
@click.option(
    "--period", type=options.COUNT, help="For a plan: the period to plan, if not the next."
)
@click.option("--skip", metavar="PERIOD,...", multiple=True, help="Leave out these periods.")
@click.option(
    "--cap", type=options.COUNT, metavar="AMOUNT", help="Limit each amount in a log to this."
)
@click.option("--id", metavar="COLUMN", help="Count each visitor in this column once.")
@click.option(
    "--trust",
    metavar="CHECK,...",
    multiple=True,
    help="Go on although these checks of the data fail.",
)
@options.unit
@options.plot
@options.html
def monitor(
    design: str,
    log: tuple[str, ...],
    totals: tuple[str, ...],
    per_period: tuple[str, ...],
    sheet: tuple[str, ...],
    skip: tuple[str, ...],
    trust: tuple[str, ...],
    where: tuple[tuple[str, str], ...],
    columns: str | None,
    unit: str | None,
    **given: Any,
) -> Answer:
    """What next? Follow a design, plan or table on your data.

    RULE is what `design --out` or `split --out` saved, or a table of your own. A design or table
    says continue, stop or finished; a plan gives the next share of traffic.

    LOG has a row for each trial; for counts, give --per-period or --totals instead. Give - to read
    standard input. Several files may follow one another, or hold one option each.
    """
    from asymptotic.answers.results import answer_for

    forms = {"totals": totals, "per_period": per_period}
    files = [Path(name) for name in (*totals, *per_period, *log)]
    if not files or (totals and per_period):
        raise click.UsageError("give one of a LOG, --totals FILE and --per-period FILE")
    # Further names after that of a file of counts, as from week_*.csv, are files of counts too.
    given[next((form for form, names in forms.items() if names), "outcomes")] = files
    with _without_pandas():
        result = asymptotic.monitor(
            asymptotic.read_rule(design),
            where={name: [value for other, value in where if other == name] for name, _ in where},
            columns=next(csv.reader([columns])) if columns else None,
            sheet=sheet or None,
            skip=[period for listed in skip for period in listed.split(",")],
            trust=[check for listed in trust for check in listed.split(",")],
            **given,
        )
    return answer_for(result, Units(unit or ""))
