"""Commands that put a rule to work."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import click

import asymptotic
from asymptotic.cli import options, wording
from asymptotic.cli.screen import print_json, progress_bar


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
    rule = asymptotic.read_rule(file)
    with progress_bar() as progress:
        result = asymptotic.evaluate(rule, progress=progress, **given)
    if plot:
        asymptotic.plots.save(plot, partial(asymptotic.plots.comparison, result))
    if as_json:
        return print_json("forward recursion", **vars(result))
    click.echo("\n\n".join(_evaluation(result)))


def _evaluation(result: asymptotic.Evaluation) -> list[str]:
    from asymptotic.text import rounded_up, table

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
@click.option("--column", metavar="NAME", help="The log's column of outcomes.")
@click.option(
    "--where",
    type=options.Spelling("name=value", _condition, "NAME=VALUE, such as variant=B"),
    multiple=True,
    help="Use only these rows. May be repeated.",
)
@click.option("--totals", metavar="FILE", help="Running trials and successes, instead of a log.")
@click.option("--columns", metavar="TRIALS,SUCCESSES", help="Their names in the file of totals.")
@click.option("--time", metavar="NAME", help="The column that must be in order, or none.")
@options.plot
@options.as_json
def monitor(
    design: str,
    log: str | None,
    column: str | None,
    where: tuple[tuple[str, str], ...],
    totals: str | None,
    columns: str | None,
    time: str | None,
    plot: str | None,
    as_json: bool,
) -> None:
    """Continue or stop? Replay a log against a saved design.

    LOG is CSV with a row for each trial, oldest first. Give - to read standard input.
    """
    if (log is None) == (totals is None):
        raise click.UsageError("give either a LOG or --totals FILE")
    if (totals and column) or (log and columns):
        raise click.UsageError("--column goes with a LOG, and --columns with --totals")
    if design.lower().endswith(".csv"):
        raise click.UsageError(f"{design} is not a design; save one with `design --out`")
    wanted = {name: [value for other, value in where if other == name] for name, _ in where}
    saved = asymptotic.load_design(design)
    if totals is not None:
        rows = asymptotic.read_totals(totals, columns.split(",") if columns else None, wanted, time)
        result = asymptotic.monitor(saved, totals=rows)
    else:
        result = asymptotic.monitor(saved, asymptotic.read_outcomes(str(log), column, wanted, time))
    if plot:
        asymptotic.plots.save(plot, partial(asymptotic.plots.path, result))
    guarantee, spacing = result.guarantee(), result.spacing if totals else None
    if as_json:
        return print_json("replay", **vars(result.status), worst_regret=guarantee, spacing=spacing)

    lines = [*_decision(result), wording.guarantee(saved.problem, guarantee)]
    if spacing:
        from asymptotic.text import rounded_up

        more = f" and then every {spacing:,} trials" if rows[-1, 0] < saved.problem.horizon else ""
        lines.append(
            f"That is for looks at the counts in the file{more}. With the design's own looks it is "
            f"{rounded_up(saved.guarantee)}."
        )
    lines.append(
        "`continue` is not a claim of significance, and the guarantee assumes that outcomes "
        "arrive without delay."
    )
    click.echo(wording.paragraphs(*lines))


def _decision(monitor: asymptotic.Monitor) -> list[str]:
    status, lower = monitor.status, monitor.design.problem.lower_is_better
    ones = ("event", "events") if lower else ("success", "successes")
    counts = (
        f"{wording.counted(status.successes, *ones)} in {wording.counted(status.trials, 'trial')}"
    )
    lines = [f"{status.decision}: {counts}."]
    if status.decision == "stop":
        lines.append("Use the known option for all the trials that remain.")
    elif status.decision == "finished":
        lines.append("The horizon was reached without giving up on the new option.")
    elif status.failures_to_stop is None:
        lines.append("Nothing can end it now before the horizon.")
    else:
        run = wording.counted(
            status.failures_to_stop, f"straight {'event' if lower else 'failure'}"
        )
        lines.append(f"{run} would end it.")
    if status.unused:
        lines.append(
            f"{wording.counted(status.unused, 'later row was', 'later rows were')} not used."
        )
    return lines
