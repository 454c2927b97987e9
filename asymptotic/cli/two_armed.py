"""Commands for two unknown arms."""

from __future__ import annotations

from typing import Any

import click

import asymptotic
from asymptotic.answers.answer import Answer
from asymptotic.cli import options
from asymptotic.cli.screen import progress_bar
from asymptotic.io import kinds


def _counts(required: bool) -> Any:
    return click.option(
        "--counts",
        type=options.FOUR_COUNTS,
        required=required,
        help="Successes and failures so far on each arm; says what to choose next.",
    )


@options.command("two-arm")
@click.option("--horizon", type=options.COUNT, help="N, the number of trials in all.")
@click.option("--discount", type=options.PROBABILITY, help="δ, instead of a horizon.")
@click.option("--within", type=options.PAIR, metavar="LO,HI", help="The range of both rates.")
@click.option(
    "--box",
    type=options.BOX,
    multiple=True,
    help="Ranges of p1 and p2, such as 0:1,0.6. Boxes and points add up.",
)
@click.option("--point", type=options.PAIR, metavar="P1,P2", multiple=True, help="Possible rates.")
@options.payoffs
@click.option(
    "--tol",
    type=float,
    help="Relative gap between the bounds.  [default: 1e-5; 1e-3 above δ = 0.9]",
)
@click.option(
    "--prior",
    type=options.prior(arms=2),
    help="Solve the Bayes problem instead: uniform, beta:A,B[,A2,B2] or P1:P2:WEIGHT,...",
)
@_counts(required=False)
@click.option("--at", type=options.PAIR, metavar="P1,P2", help="Also give the regret there.")
@click.option("--compare", is_flag=True, help="Add the worst cases of well-known strategies.")
@options.out(".npz", kinds.STRATEGY)
@options.plot
def two_arm(box: tuple[Any, ...], point: tuple[Any, ...], **given: Any) -> Answer:
    """The minimax or Bayes strategy for two unknown arms."""
    from asymptotic.answers.two_armed.two_arm import ask

    plot = click.get_current_context().params["plot"]
    with progress_bar() as progress:
        return ask(boxes=box or None, points=point or None, plot=plot, progress=progress, **given)


@options.command()
@click.argument("strategy")
@_counts(required=True)
def choose(strategy: str, counts: list[int]) -> Answer:
    """Which arm next? Ask a strategy that `two-arm --out` saved."""
    from asymptotic.answers.two_armed.strategies import next_arm

    return next_arm(asymptotic.load_strategy(strategy), counts)
