"""Commands for rules with a finite memory."""

from __future__ import annotations

import os
from functools import partial

import click

import asymptotic
from asymptotic.cli import options, wording
from asymptotic.cli.screen import print_json, progress_bar
from asymptotic.core import file_kinds
from asymptotic.core.output import check_distinct


@click.command("memory-rule")
@click.argument("rule")
@click.option("--discount", type=options.PROBABILITY, required=True, help="δ, from 0 to below 1.")
@click.option("--at", type=options.PROBABILITIES, help="True rates, one for each arm.")
@options.payoffs
@click.option("--best", is_flag=True, help="Search for the best rule with that rule's memory.")
@click.option(
    "--out",
    metavar="FILE",
    callback=options.target(".json", kind=file_kinds.MEMORY_RULE),
    help="Save it as .json.",
)
@options.as_json
def memory_rule(
    rule: str,
    discount: float,
    at: list[float] | None,
    payoffs: tuple[float, float] | None,
    best: bool,
    out: str | None,
    as_json: bool,
) -> None:
    """The payoff and worst case of a finite-memory rule.

    RULE is one-round, action-memory, two-round, robbins:R or a JSON file.
    """
    from asymptotic.finite_memory.named import NAMES

    check_distinct([out], [rule])
    if best:
        result = asymptotic.best_memory_rule(rule, discount, at=at, payoffs=payoffs or (0, 1))
    else:
        named = rule in NAMES or rule.startswith("robbins:")
        is_file = not named and ("." in rule or os.path.exists(rule))
        given = asymptotic.load_memory_rule(rule) if is_file else rule
        with progress_bar() as progress:
            result = asymptotic.memory_rule(
                given, discount, at=at, payoffs=payoffs or (0, 1), progress=progress
            )
    if out:
        asymptotic.save_memory_rule(result.rule, out)
    if as_json:
        return print_json(
            "linear solve and Bernstein enclosure",
            **vars(result) | {"rule": result.rule.to_dict()},
            guarantee=result.guarantee,
            meets_lower_bound=result.meets_lower_bound,
        )
    click.echo(wording.paragraphs(*_verdict(result, best)))
    if best and result.rule.to_dict() == asymptotic.named_rule(rule).to_dict():
        click.echo(f"It is the {rule} rule itself.")
    elif best:
        click.echo("\n" + _stays(result.rule))


def _verdict(result: asymptotic.MemoryEvaluation, searched: bool) -> list[str]:
    from asymptotic.core.text import digits

    lines = []
    if result.guarantee and result.worst_rates:
        unit = wording.payoff(result.payoffs, True)
        lines.append(wording.promise("any true rates", result.guarantee, unit, 8))
        lines.append("The worst rates are {:.4f} and {:.4f}.".format(*result.worst_rates))
    else:
        lines.append(
            f"This is for {result.rule.arms} arms; the worst case is bounded only for two."
        )
    if result.meets_lower_bound:
        lines.append("It is minimax to within 1e-11, even among rules with any memory.")
    elif searched:
        lines.append("It is the best that a search found; a better one is not ruled out.")
    if result.payoff is not None and result.regret is not None:
        payoff, regret = (digits(float(x), result.error) for x in (result.payoff, result.regret))
        scaled = "" if result.payoffs == (0, 1) else ", for payoffs scaled to 0 to 1"
        lines.append(f"At the rates given it earns {payoff} and loses {regret} per round{scaled}.")
    return lines


def _stays(rule: asymptotic.MemoryRule) -> str:
    from asymptotic.core.text import table

    stays = rule.moves[:, rule.plays == 0] @ (rule.plays == 0)
    rows = [
        (name.removeprefix("0 "), f"{lost:.4f}", f"{won:.4f}")
        for name, lost, won in zip(rule.names, *stays, strict=False)
    ]
    return table(rows, ("state", "stays after a failure", "after a success"))


@click.command("memory-price")
@click.option("--discount", type=options.PROBABILITIES, help="Values of δ.  [default: 0.3 to 0.9]")
@options.plot
@options.as_json
def memory_price(discount: list[float] | None, plot: str | None, as_json: bool) -> None:
    """What a limited memory costs, by discount."""
    with progress_bar() as progress:
        result = asymptotic.memory_price(*[discount] if discount else [], progress=progress)
    if plot:
        asymptotic.plots.save(plot, partial(asymptotic.plots.memory_price, result))
    if as_json:
        return print_json("exact games and search", thresholds=result.thresholds, rows=result.rows)
    from asymptotic.core.text import digits, rounded_down, rounded_up, table

    found = result.thresholds
    limits = [(f"the {name} rule is minimax", x) for name, x in found.rules.items()]
    limits.append(("the prior on (0, 1) and (1, 0) is least favourable", found.prior))
    click.echo(table([(what, digits(x, 10 * found.error)) for what, x in limits], ("", "up to δ")))
    rows = [
        (
            f"{row.discount:g}",
            rounded_down(row.lower),
            rounded_up(row.upper),
            *(rounded_up(kind[x], 4) for x in row.named for kind in (row.named, row.best_found)),
        )
        for row in result.rows
    ]
    kinds = [head for name in found.rules for head in (name.replace("-", "\n"), "best\nfound")]
    click.echo("\nBounds on the minimax regret per round, and the rules' worst cases:\n")
    click.echo(table(rows, ("δ", "lower", "upper", *kinds)))
