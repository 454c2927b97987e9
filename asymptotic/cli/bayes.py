"""Commands for the exact Bayes recursion."""

from functools import partial

import click

import asymptotic
from asymptotic.cli import options
from asymptotic.cli.screen import print_json, progress_bar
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
    prior: "asymptotic.Beta | list[tuple[float, float]]",
    at: list[int] | None,
    as_json: bool,
) -> None:
    """The exact Bayes risk and stopping boundary for a prior."""
    with progress_bar() as progress:
        result = asymptotic.bayes_risk(p, horizon, prior, progress=progress)
    table = list(zip(at, result.min_successes(at).tolist(), strict=True)) if at else []
    if as_json:
        return print_json("backward induction", risk=result.risk, error=result.error, table=table)
    from asymptotic.core import text

    risk = text.plus_minus(asymptotic.Estimate(result.risk, result.error))
    click.echo(f"Bayes risk: {risk} expected successes lost")
    if table:
        click.echo("\n" + text.table(table, ("after trials", "go on with at least")))


@click.command()
@click.option("--p", type=options.PROBABILITIES, default="0.5,0.3,0.05", help="Known rates.")
@click.option("--horizon", type=options.COUNTS, help="Horizons.  [default: 10,30,...,1e6]")
@click.option(
    "--minimax-up-to", type=options.COUNT, default=10**4, help="Solve the exact game up to this N."
)
@options.plot
@click.option(
    "--map",
    "map_file",
    metavar="FILE",
    callback=options.plot_target,
    help="Draw where in (N, p) the limit is within 1% and 5%.",
)
@options.as_json
def validate(
    p: list[float],
    horizon: list[int] | None,
    minimax_up_to: int,
    plot: str | None,
    map_file: str | None,
    as_json: bool,
) -> None:
    """The exact recursion and game against the limit, as N grows."""
    check_distinct([plot, map_file])
    with progress_bar() as progress:
        result = asymptotic.validate(p, horizon, minimax_up_to=minimax_up_to, progress=progress)
        if map_file:
            draw = partial(
                asymptotic.plots.limit_accuracy, asymptotic.limit_accuracy(progress=progress)
            )
            panels = [partial(draw, which) for which in ("value", "rule", "corrected_rule")]
            asymptotic.plots.save(map_file, *panels)
    if plot:
        asymptotic.plots.save(plot, partial(asymptotic.plots.convergence, result))
    if as_json:
        return print_json("backward induction", **vars(result))
    from asymptotic.answers.convergence import tables

    click.echo(f"The exact Bayes risk at the limit's least favourable prior:\n\n{tables(result)}")
