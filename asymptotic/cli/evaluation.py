"""The command that rates a rule."""

from __future__ import annotations

from typing import Any

import click

import asymptotic
from asymptotic.cli import options
from asymptotic.cli.screen import progress_bar, show
from asymptotic.io.output import check_distinct


@options.command()
@click.argument("file")
@click.argument("more_files", metavar="[FILE]...", nargs=-1)
@click.option("--p", type=options.PROBABILITY, help="The old option's rate; a table needs it.")
@click.option("--horizon", type=options.COUNT, help="N, the trials in all; a table needs it.")
@click.option(
    "--at",
    type=options.NUMBERS,
    help="True rates; or for a plan effects (new minus old), or with % lifts.  "
    "[default: some telling ones]",
)
@options.within
@options.delay()
@options.until
@options.type_1_error
@options.baseline_trials
@options.thompson_seed
@options.detect
@options.plot
@options.html
@options.as_json
def evaluate(
    file: str,
    more_files: tuple[str, ...],
    plot: str | None,
    html: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """How good a saved design or plan, or your own table, is.

    FILE is a design, a plan, or CSV with the columns trials and min_successes (or max_events).
    Give - to read standard input. Several designs and tables are set side by side.

    --until names the last look of a table, and --type-1-error limits the rivals.
    """
    from asymptotic.answers.one_armed import evaluation, side_by_side
    from asymptotic.answers.traffic import evaluation as plan_evaluation

    check_distinct([plot, html], [file, *more_files])
    rules = {name: asymptotic.read_rule(name) for name in dict.fromkeys([file, *more_files])}
    with progress_bar() as progress:
        result = asymptotic.evaluate(
            rules if more_files else rules[file], progress=progress, **given
        )
    if isinstance(result, dict):
        show(side_by_side.answer(result), as_json, plot, html)
    elif isinstance(result, asymptotic.PlanEvaluation):
        show(plan_evaluation.answer(result), as_json, plot, html)
    else:
        show(evaluation.answer(result), as_json, plot, html)
