"""Commands for two unknown arms."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import click

import asymptotic
from asymptotic.cli import options, wording
from asymptotic.cli.screen import print_json, progress_bar
from asymptotic.core import file_kinds
from asymptotic.core.output import check_distinct

_POINTS_SHOWN = 6


def _counts(required: bool) -> Any:
    return click.option(
        "--counts",
        type=options.FOUR_COUNTS,
        required=required,
        help="Successes and failures so far on each arm; says what to choose next.",
    )


@click.command("two-arm")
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
@click.option("--tol", type=float, help="Relative gap.  [default: 1e-5; 1e-3 above δ = 0.9]")
@click.option(
    "--prior",
    type=options.prior(arms=2),
    help="Solve the Bayes problem instead: uniform, beta:A,B[,A2,B2] or P1:P2:WEIGHT,...",
)
@_counts(required=False)
@click.option("--at", type=options.PAIR, metavar="P1,P2", help="Also give the regret there.")
@click.option("--compare", is_flag=True, help="Add the worst cases of well-known strategies.")
@click.option(
    "--out",
    metavar="FILE",
    callback=options.target(".npz", kind=file_kinds.STRATEGY),
    help="Save it as .npz.",
)
@options.plot
@options.as_json
def two_arm(
    horizon: int | None, prior: Any, counts: list[int] | None, as_json: bool, **given: Any
) -> None:
    """The minimax or Bayes strategy for two unknown arms."""
    if counts:
        from asymptotic.two_armed.states import check_before, checked

        check_before(horizon or math.inf, checked(*counts))
    if horizon is None and (prior is not None or given["compare"]):
        raise click.UsageError("--prior and --compare need --horizon")
    if horizon is None or prior is None:
        return _minimax(horizon, counts, as_json, **given)
    for name, value in given.items():
        if value is not False and value not in (None, ()):
            raise click.UsageError(f"--{name} is for the minimax strategy; drop it or --prior")
    return _bayes(horizon, prior, counts, as_json)


def _minimax(
    horizon: int | None,
    counts: list[int] | None,
    as_json: bool,
    discount: float | None,
    within: tuple[float, float] | None,
    box: tuple[Any, ...],
    point: tuple[Any, ...],
    payoffs: tuple[float, float] | None,
    tol: float | None,
    at: tuple[float, float] | None,
    compare: bool,
    out: str | None,
    plot: str | None,
) -> None:
    from asymptotic.core import checks
    from asymptotic.minimax.loop import reporting_bounds

    check_distinct([out, plot])
    if at:
        checks.probabilities("at", at)
    if compare and horizon:
        _check_room_to_compare(horizon)
    rates: Any = {"within": within, "boxes": box or None, "points": point or None}
    with progress_bar() as progress:
        design = asymptotic.two_arm(
            horizon,
            discount=discount,
            payoffs=payoffs or (0, 1),
            tol=tol,
            progress=progress,
            **rates,
        )
    rivals = {}
    with reporting_bounds(design), progress_bar() as progress:
        if out:
            asymptotic.save_strategy(design, out)
        if plot:
            asymptotic.plots.save(plot, partial(asymptotic.plots.regret_surface, design))
        if compare and horizon:
            rivals = asymptotic.compare_strategies(horizon, progress=progress, **rates)
    regret = design.regret(*at) if at else None
    chances = design.strategy.probabilities(*counts) if counts else None
    if as_json:
        from asymptotic.two_armed.design import METHOD

        found = {name: getattr(design, name) for name in ("lower", "upper", "guarantee", "prior")}
        return print_json(METHOD, **found, regret=regret, probabilities=chances, comparison=rivals)

    parts = [wording.paragraphs(_guarantee(design), wording.minimax(design))]
    if design.payoffs != (0, 1):
        parts[0] += "\nThat value and the figures below are for payoffs scaled to 0 to 1."
    if design.upper:
        parts.append(_hardest(design))
    if regret is not None:
        parts.append(f"At the rates given the regret is {regret:.6g}.")
    if rivals:
        parts.append(_rivals(design, rivals))
    if chances is not None:
        parts.append(_choice(chances))
    click.echo("\n\n".join(parts))


def _check_room_to_compare(horizon: int) -> None:
    """The comparison comes last, while the minimax strategy is still held."""
    from asymptotic.core import checks
    from asymptotic.two_armed.design import MAX_ROUNDS
    from asymptotic.two_armed.rivals import comparison_bytes
    from asymptotic.two_armed.states import States

    def needs(rounds: int) -> float:
        return checks.with_overhead(8 * States(rounds).size) + comparison_bytes(rounds)

    checks.size("with --compare, horizon", horizon, MAX_ROUNDS, needs)


def _check_room_to_choose(horizon: int, prior: Any) -> None:
    """The Bayes strategy is tabulated only after the risk has been found."""
    from asymptotic.core import checks
    from asymptotic.two_armed.bayes import MAX_HORIZON, risk_bytes, strategy_bytes

    points = len(prior) if isinstance(prior, list) else 2

    def needs(rounds: int) -> float:
        return checks.with_overhead(risk_bytes(rounds, points)) + strategy_bytes(rounds, points)

    checks.size("with --counts, horizon", horizon, MAX_HORIZON, needs)


def _guarantee(design: asymptotic.TwoArmDesign) -> str:
    rates = "any true rates" + ("" if design.region.is_square else " of those given")
    return wording.promise(
        rates, design.guarantee, wording.payoff(design.payoffs, design.horizon is None)
    )


def _hardest(design: asymptotic.TwoArmDesign) -> str:
    from asymptotic.core.text import table

    folded = design.region.symmetric
    points = sorted((x for x in design.prior if x[0] > x[1] or not folded), key=lambda x: -x[2])
    rows = [
        (wording.rate(p1, p2), wording.rate(p2, p1), f"{w:.3f}")
        for p1, p2, w in points[:_POINTS_SHOWN]
    ]
    head = "The hardest rates" + (", each also with the arms swapped:" if folded else ":")
    more = f"\n  … --json lists all {len(design.prior)}" if len(points) > len(rows) else ""
    return f"{head}\n\n{table(rows, ('p1', 'p2', 'weight'))}{more}"


def _rivals(
    design: asymptotic.TwoArmDesign, rivals: dict[str, asymptotic.StrategyEvaluation]
) -> str:
    from asymptotic.core.text import rounded_up, table

    rows = [("minimax", rounded_up(design.upper), "")] + [
        (name, rounded_up(rule.worst_regret), "{:.3f}, {:.3f}".format(*rule.worst_rates))
        for name, rule in sorted(rivals.items(), key=lambda item: item[1].worst_regret)
    ]
    return table(rows, ("rule", "worst regret", "at rates"))


def _choice(chances: Any) -> str:
    return "Choose the first arm with probability {:.6g} and the second with {:.6g}.".format(
        *chances
    )


def _bayes(horizon: int, prior: Any, counts: list[int] | None, as_json: bool) -> None:
    from asymptotic.core.text import digits

    if counts:
        _check_room_to_choose(horizon, prior)
    with progress_bar() as progress:
        result = asymptotic.two_arm_bayes(horizon, prior, progress=progress)
    posterior = result.posterior(*counts) if counts else None
    chances = result.strategy.probabilities(*counts) if counts else None
    if as_json:
        found = {name: getattr(result, name) for name in ("expected_successes", "risk", "error")}
        return print_json("backward induction", **found, probabilities=chances, posterior=posterior)
    click.echo(f"expected successes  {digits(result.expected_successes, result.error)}")
    click.echo(f"Bayes risk          {digits(result.risk, result.error)}")
    if posterior is not None:
        parts = [
            f"beta:{x.a:g},{x.b:g}"
            if isinstance(x, asymptotic.Beta)
            else "{:g}:{:g}:{:.6g}".format(*x)
            for x in posterior
        ]
        click.echo(f"posterior           {' '.join(parts)}\n{_choice(chances)}")


@click.command()
@click.argument("strategy")
@_counts(required=True)
@options.as_json
def choose(strategy: str, counts: list[int], as_json: bool) -> None:
    """Which arm next? Ask a strategy that `two-arm --out` saved."""
    design = asymptotic.load_strategy(strategy)
    chances = design.strategy.probabilities(*counts)
    if as_json:
        return print_json("look-up", probabilities=chances, guarantee=design.guarantee)
    followed = "It holds if every choice, from the first, is drawn with these probabilities."
    click.echo(wording.paragraphs(_choice(chances), _guarantee(design), followed))
