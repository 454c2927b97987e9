"""Commands that make stopping tables."""

from __future__ import annotations

from functools import partial
from typing import Any

import click

import asymptotic
from asymptotic.cli import options, wording
from asymptotic.cli.screen import print_json, progress_bar
from asymptotic.core import file_kinds
from asymptotic.core.output import check_distinct

_WORTH_RANDOMISING = 1.01
_table_file = click.option(
    "--table",
    "table_file",
    metavar="FILE",
    multiple=True,
    callback=options.target(".csv", ".md", kind=file_kinds.TABLE),
    help="Export the whole table, as .csv or .md.",
)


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
@_table_file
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
    check_distinct([out, *table_file, plot])
    with progress_bar() as progress:
        result = asymptotic.design(within=within or (0, 1), progress=progress, **problem)
    if out:
        asymptotic.save_design(result, out)
    for path in table_file:
        asymptotic.save_table(result.rule, path)
    if plot:
        rates = result.problem.telling_rates([rate for rate, _ in result.prior])
        asymptotic.plots.save(
            plot,
            partial(asymptotic.plots.staircase, result.rule, result.problem.horizon),
            partial(asymptotic.plots.regret_by_rate, result, rates, result.regret(rates)),
        )
    if as_json:
        from asymptotic.one_armed.design_file import to_record

        record = to_record(result)
        return print_json(record["method"], **record, rule=result.rule, guarantee=result.guarantee)
    click.echo(wording.rule(result.rule, result.problem.p) + "\n")
    click.echo(wording.paragraphs(*_guarantee(result)))


def _guarantee(design: asymptotic.Design) -> list[str]:
    from asymptotic.core.text import rounded_down, rounded_up

    problem = design.problem
    lines = [wording.guarantee(problem, design.guarantee)]
    if design.draw:
        lines.append(
            f"That is an average over the draw: this is table {design.draw.choice + 1} of "
            f"{len(design.mixture)}, from seed {design.draw.seed}. Drawing again until you like "
            "the table voids it."
        )
    lines.append(wording.minimax(design))
    if design.upper == 0:
        return lines
    lines.append(
        "The hardest rates (and weights) are "
        + ", ".join(f"{wording.rate(rate, problem.p)} ({w:.3g})" for rate, w in design.prior)
        + "."
    )
    if not design.draw and design.table_regret > _WORTH_RANDOMISING * design.upper:
        lines.append(
            f"No plain table can promise less than {rounded_down(design.table_lower)}. To get "
            f"{rounded_up(design.upper)}, draw one of {len(design.mixture)} with --randomised."
        )
    hopeless = 1.0 if problem.lower_is_better else 0.0
    hardest = [rate for rate, _ in design.prior]
    worst = hardest if design.draw else [design.worst_rate]
    if hopeless in worst + hardest:
        role = "sets this guarantee" if hopeless in worst else "is among the hardest"
        lines.append(
            f"A true rate of {hopeless:g} {role}. If you can rule that out, give the "
            "plausible rates with --within LO,HI."
        )
    return [*lines, wording.horizon(problem.horizon)]


@click.command("limit-table")
@options.known_rate
@options.horizon
@click.option("--corrected", is_flag=True, help="Raise the boundary by p/3 of a success.")
@_table_file
@options.as_json
def limit_table(
    p: float, horizon: int, corrected: bool, table_file: tuple[str, ...], as_json: bool
) -> None:
    """The limit's rule as a table, with its true worst case."""
    check_distinct(table_file)
    result = asymptotic.limit_table(p, horizon, corrected=corrected)
    for path in table_file:
        asymptotic.save_table(result.table, path)
    if as_json:
        return print_json("switching curve", **result._asdict())
    click.echo(wording.rule(result.table, p) + "\n")
    guarantee = wording.guarantee(asymptotic.Problem(p, horizon), result.table_regret)
    better = "`asymptotic design` gives the best table."
    click.echo(wording.paragraphs(guarantee, better, wording.horizon(horizon)))
