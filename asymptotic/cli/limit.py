"""Commands for the diffusion limit."""

from __future__ import annotations

import click

import asymptotic
from asymptotic.cli import options
from asymptotic.cli.screen import print_json, progress_bar

_method = click.option(
    "--method",
    type=click.Choice(["fd", "integral"]),
    default="fd",
    help="Finite differences or the integral equation.",
)
_tol = click.option("--tol", type=float, help="Largest error.  [default: 1e-9; integral: 1e-12]")
_ALPHA, _BETA = "The bad rate is p - ALPHA*sqrt(pq/N).", "The good rate is p + BETA*sqrt(pq/N)."
_METHOD_NAMES = {"fd": "finite differences", "integral": "integral equation"}


def _constant_line(worst: asymptotic.MinimaxConstant) -> str:
    from asymptotic.core import text

    value = text.plus_minus(asymptotic.Estimate(worst.constant, worst.error))
    return f"{value}  ({_METHOD_NAMES[worst.method]})"


def _prior_lines(worst: asymptotic.MinimaxConstant) -> str:
    from asymptotic.core import text

    lam, alpha, beta = (
        text.digits(x, worst.parameter_error) for x in (worst.lam, worst.alpha, worst.beta)
    )
    return (
        "Least favourable prior: weight λ on p + β√(pq/N), the rest on p − α√(pq/N), with\n"
        f"  λ = {lam}, α = {alpha}, β = {beta}  (each ± {worst.parameter_error:.0e})"
    )


@click.command()
@click.option("--out", metavar="DIR", default="figures", help="The folder to write into.")
@click.option("--format", type=click.Choice(["png", "svg", "pdf"]), default="png")
@options.as_json
def report(out: str, format: str, as_json: bool) -> None:
    """The main job: the constant, figures and validation table."""
    with progress_bar() as progress:
        result = asymptotic.report(out, format=format, progress=progress)
    worst, regret, validation = result.worst, result.regret, result.validation
    if as_json:
        return print_json(
            worst.method,
            **vars(worst),
            check=result.check,
            regret=regret,
            rows=validation.rows,
            fits=validation.fits,
            files=result.files,
        )
    from asymptotic.answers.convergence import tables
    from asymptotic.core import text

    peaks = " and ".join(
        f"{text.digits(peak.regret, regret.error)} at {peak.drift:.4f}" for peak in regret.peaks
    )
    click.echo(
        "For large N the minimax regret is C·√(pqN), with\n"
        f"  C = {_constant_line(worst)}\n  C = {_constant_line(result.check)}\n"
        f"{_prior_lines(worst)}\n"
        "Its rule's regret over √(pqN), by drift (θ − p)/√(pq/N):\n"
        f"  peaks: {peaks}\n"
        f"  tails: below {text.rounded_up(regret.left_bound, 3)} left of −{regret.tail:g}, "
        f"below {text.rounded_up(regret.right_bound, 2)} right of {regret.tail:g}\n\n"
        f"The exact Bayes risk at that prior:\n\n{tables(validation)}\n\n"
        f"Wrote {len(result.files)} files to {out}"
    )


@click.command()
@_method
@_tol
@options.as_json
def constant(method: str, tol: float | None, as_json: bool) -> None:
    """The minimax constant and its least favourable prior."""
    worst = asymptotic.minimax_constant(method=method, tol=tol)
    if as_json:
        return print_json(method, **vars(worst))
    click.echo("For large N the minimax regret is C·√(pqN), with")
    click.echo(f"  C = {_constant_line(worst)}\n{_prior_lines(worst)}")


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
    found = asymptotic.limit_risk(t, lam, alpha, beta, method=method, tol=tol)
    if as_json:
        return print_json(method, risk=found.value, error=found.error)
    from asymptotic.core import text

    click.echo(f"r = {text.plus_minus(found)}  ({_METHOD_NAMES[method]})")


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
    curve = asymptotic.switching_curve(at, alpha, beta, method=method, tol=tol)
    solution = curve.solution
    if plot:
        asymptotic.plots.save(plot, lambda ax: asymptotic.plots.switching_curve(solution, ax=ax))
    if as_json:
        stakes = {"alpha": solution.alpha, "beta": solution.beta}
        return print_json(method, t=curve.t, lam_hat=curve.lam_hat, error=curve.error, **stakes)
    from asymptotic.core import text

    rows = [(f"{t:g}", text.digits(x, curve.error)) for t, x in zip(at, curve.lam_hat, strict=True)]
    click.echo(
        "Give up once the posterior chance of the good rate falls to this threshold\n"
        f"(α = {solution.alpha:.6g}, β = {solution.beta:.6g}; each row ± {curve.error:.0e}):\n\n"
        + text.table(rows, ("share elapsed", "threshold"))
    )
