"""Commands for the diffusion limit."""

from __future__ import annotations

from typing import Any

import click

import asymptotic
from asymptotic.answers.answer import Answer
from asymptotic.cli import options, proof
from asymptotic.cli.screen import progress_bar
from asymptotic.core.errors import InputError

_method = click.option(
    "--method",
    type=click.Choice(["fd", "integral"]),
    default="fd",
    help="Finite differences or the integral equation.",
)
_tol = click.option("--tol", type=float, help="Largest error.  [default: 1e-9; integral: 1e-12]")
_ALPHA, _BETA = "The bad rate is p - ALPHA*sqrt(pq/N).", "The good rate is p + BETA*sqrt(pq/N)."

_history = click.option(
    "--history",
    type=float,
    metavar="H",
    help="With a steady baseline: H*N past trials on the old option.  [default: 0]",
)


@options.command()
@options.baseline
@_history
@click.option(
    "--options",
    type=int,
    default=2,
    metavar="K",
    help="How many options; up to 6 if the baseline is drifting.",
)
@click.option(
    "--method",
    type=click.Choice(["fd", "integral", "batches"]),
    default="fd",
    help="Finite differences; or integral if the baseline is known, and batches if not.",
)
@click.option(
    "--tol",
    type=float,
    help="Largest error.  [default for fd: 1e-9; steady: 1e-5; drifting: 1e-7; 3 options: 1e-5; "
    "4: 1e-3; more: 1e-2]",
)
@proof.prove
@proof.certificate
@options.plot
def constant(**given: Any) -> Answer:
    """The minimax constant and its least favourable prior.

    For a known baseline, --method integral gives the most digits. With three or more options the
    constant is a lower bound.

    The plot shows the rule's regret at every gap, or its shares if the baseline is drifting.
    """
    from asymptotic.answers.limit import of_constant

    if (proved := proof.answer(given.pop("prove"), given.pop("certificate"), given)) is not None:
        return proved
    if given["options"] > 3 and click.get_current_context().params["plot"]:
        raise InputError(f"`plot` draws two or three `options`, not {given['options']}")
    if given["baseline"] == "known":  # too quick to be worth loading a progress bar
        return of_constant(asymptotic.minimax_constant(**given))
    with progress_bar() as progress:
        return of_constant(asymptotic.minimax_constant(progress=progress, **given))


@options.command()
@click.option("--t", type=options.PROBABILITY, help="Share of trials remaining.")
@click.option("--lam", type=options.PROBABILITY, help="Weight of the good rate.")
@click.option("--alpha", type=float, help=_ALPHA)
@click.option("--beta", type=float, help=_BETA)
@_method
@click.option(
    "--prior",
    type=options.GAP_PRIOR,
    help="normal:MEAN,SD or GAP:WEIGHT,... on the gap new - old, in units of sd/sqrt(N).",
)
@options.baseline
@_history
@click.option(
    "--tol",
    type=float,
    help="Largest error.  [default: 1e-9; integral: 1e-12; with --prior: 1e-6, or 1e-4 if the "
    "baseline is not known]",
)
def risk(method: str, prior: Any, baseline: str, history: float | None, **given: Any) -> Answer:
    """The limit's Bayes risk, of two rates or of any prior.

    Give --t, --lam, --alpha and --beta for r(t, lam, alpha, beta), or else --prior.
    """
    from asymptotic.answers.limit import of_risk

    typed = options.given("t", "lam", "alpha", "beta")
    if prior is None:
        if baseline != "known" or history is not None:
            raise InputError("`baseline` and `history` go with `prior`")
        if missing := [flag for flag in ("--t", "--lam", "--alpha", "--beta") if flag not in typed]:
            raise InputError(
                f"give `prior`, or all of `t`, `lam`, `alpha` and `beta`; {missing[0]} is missing"
            )
        found = asymptotic.limit_risk(method=method, **given)
        return of_risk(found, method)
    if typed:
        raise InputError(f"give `prior` or {typed[0]}, not both")
    if method != "fd":
        raise InputError(f"with `prior`, `method` must be fd, not {method}")
    with progress_bar() as progress:
        found = asymptotic.prior_risk(
            prior, baseline=baseline, history=history, tol=given["tol"], progress=progress
        )
    return of_risk(found, method, baseline, history)


@options.command()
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
def boundary(at: list[float], **given: Any) -> Answer:
    """When to give up in the limit: the switching curve."""
    from asymptotic.answers.limit import of_switching_curve

    return of_switching_curve(asymptotic.switching_curve(at, **given))
