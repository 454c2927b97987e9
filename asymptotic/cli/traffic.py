"""The command that plans an A/B test."""

from __future__ import annotations

from typing import Any

import click

import asymptotic
from asymptotic.answers.answer import Answer
from asymptotic.answers.wording import Units
from asymptotic.cli import options
from asymptotic.cli.screen import progress_bar
from asymptotic.io import kinds

_EXAMPLES = {
    "A 3% conversion rate that may change by a fifth either way": (
        "split --p 3% --size 5000 --periods 14 --lift -20%,20%"
    ),
    "Revenue for each visitor": (
        "split --sd 12 --size 5000 --periods 14 --effect -0.5,0.5 --unit EUR"
    ),
}


@options.command(epilog=options.examples(_EXAMPLES))
@click.option(
    "--periods",
    type=options.COUNT,
    required=True,
    help="Days or weeks that the choice affects, in the test and after it.",
)
@click.option(
    "--size",
    type=options.SIZES,
    required=True,
    help="Visitors in a period, on both options together. A list repeats, as for a week.",
)
@click.option("--p", type=options.PROBABILITY, help="The metric is a rate near this.")
@click.option("--sd", type=float, help="Or it has this standard deviation for one visitor.")
@click.option(
    "--effect", type=options.EFFECTS, help="The plausible range of new minus old, in its own units."
)
@click.option("--lift", type=options.LIFTS, help="Or that range as percentages of --p.")
@click.option("--delay", type=options.COUNT, default=0, help="Periods until outcomes are complete.")
@click.option(
    "--shares",
    type=options.PROBABILITIES,
    help="The shares of traffic that the new option may get.  [default: 0,10%,...,100%]",
)
@click.option("--baseline", type=options.NUMBER, help="The old option's mean, if known and steady.")
@click.option("--baseline-trials", type=options.COUNT, help="The visitors behind --baseline.")
@click.option("--lower-is-better", is_flag=True, help="The metric is a cost or a bad event.")
@options.unit
@options.period_length
@options.detect
@options.thompson_seed
@options.out(".json", kinds.PLAN)
@options.table_file(kinds.SHARE_TABLE)
@options.plot
@options.html
def split(
    detect: float | None,
    seed: int,
    out: str | None,
    table_file: tuple[str, ...],
    unit: str | None,
    period_length: str | None,
    **experiment: Any,
) -> Answer:
    """An A/B test's traffic split for each day, with a guarantee.

    Give --p or --sd, and --effect or --lift. Save the plan with --out, and `monitor` will follow
    it on your data.
    """
    from asymptotic.answers.traffic.plan import answer
    from asymptotic.core.types import stretch
    from asymptotic.traffic.evaluate.evaluation import evaluate_plan

    units = Units(unit or "", period_length or "period")
    with progress_bar() as progress:
        plan = asymptotic.split(progress=stretch(progress, 0, 0.7, "planning"), **experiment)
        result = evaluate_plan(plan, None, detect, seed, stretch(progress, 0.7, 1, "comparing"))
    if out:
        asymptotic.save_plan(plan, out)
    for path in table_file:
        asymptotic.save_table(plan, path)
    return answer(result, experiment["shares"], units)
