"""Commands for the diffusion limit."""

from __future__ import annotations

import click

import asymptotic
from asymptotic.cli import options
from asymptotic.cli.screen import show

_method = click.option(
    "--method",
    type=click.Choice(["fd", "integral"]),
    default="fd",
    help="Finite differences or the integral equation.",
)
_tol = click.option("--tol", type=float, help="Largest error.  [default: 1e-9; integral: 1e-12]")
_ALPHA, _BETA = "The bad rate is p - ALPHA*sqrt(pq/N).", "The good rate is p + BETA*sqrt(pq/N)."


@click.command()
@_method
@_tol
@options.as_json
def constant(method: str, tol: float | None, as_json: bool) -> None:
    """The minimax constant and its least favourable prior."""
    from asymptotic.answers.constant import answer

    show(answer(asymptotic.minimax_constant(method=method, tol=tol)), as_json)


@click.command()
@click.option("--t", type=options.PROBABILITY, required=True, help="Share of trials remaining.")
@click.option("--lam", type=options.PROBABILITY, required=True, help="Weight of the good rate.")
@click.option("--alpha", type=float, required=True, help=_ALPHA)
@click.option("--beta", type=float, required=True, help=_BETA)
@_method
@_tol
@options.as_json
def risk(
    t: float, lam: float, alpha: float, beta: float, method: str, tol: float | None, as_json: bool
) -> None:
    """The limit's Bayes risk r(t, lam, alpha, beta)."""
    from asymptotic.answers.risk import answer

    found = asymptotic.limit_risk(t, lam, alpha, beta, method=method, tol=tol)
    show(answer(found, method), as_json)


@click.command()
@click.option("--alpha", type=float, help=_ALPHA + "  [default: least favourable]")
@click.option("--beta", type=float, help=_BETA + "  [default: least favourable]")
@click.option(
    "--at",
    type=options.PROBABILITIES,
    default="0,0.1,0.25,0.5,0.75,0.9,0.99,1",
    help="Shares of the horizon elapsed.",
)
@_method
@_tol
@options.plot
@options.as_json
def boundary(
    alpha: float | None,
    beta: float | None,
    at: list[float],
    method: str,
    tol: float | None,
    plot: str | None,
    as_json: bool,
) -> None:
    """The limit's switching curve."""
    from asymptotic.answers.switching_curve import answer

    curve = asymptotic.switching_curve(at, alpha, beta, method=method, tol=tol)
    show(answer(curve), as_json, plot)
