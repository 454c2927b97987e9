"""The command for rules with a finite memory."""

from __future__ import annotations

import os
from typing import Any

import click

import asymptotic
from asymptotic.answers.answer import Answer
from asymptotic.cli import options
from asymptotic.cli.screen import progress_bar
from asymptotic.io import kinds


def _name_or_file(rule: str) -> asymptotic.MemoryRule | str:
    """A rule's name wins over a file of that name."""
    from asymptotic.finite_memory.named import NAMES

    is_name = rule in NAMES or rule.startswith("robbins:")
    is_file = not is_name and ("." in rule or os.path.exists(rule))
    return asymptotic.load_memory_rule(rule) if is_file else rule


@options.command("memory-rule")
@click.argument("rule")
@click.option("--discount", type=options.PROBABILITY, required=True, help="δ, from 0 to below 1.")
@click.option("--at", type=options.PROBABILITIES, help="True rates, one for each arm.")
@options.payoffs
@click.option("--best", is_flag=True, help="Search for the best rule with that rule's memory.")
@options.out(".json", kinds.MEMORY_RULE)
def memory_rule(
    rule: str,
    discount: float,
    at: list[float] | None,
    payoffs: tuple[float, float] | None,
    best: bool,
    out: str | None,
) -> Answer:
    """The payoff and worst case of a finite-memory rule.

    RULE is one-round, action-memory, two-round, robbins:R or a JSON file.
    """
    from asymptotic.answers.finite_memory import answer

    given: dict[str, Any] = {"discount": discount, "at": at, "payoffs": payoffs or (0, 1)}
    with progress_bar() as progress:
        if best:
            result = asymptotic.best_memory_rule(rule, **given)
        else:
            result = asymptotic.memory_rule(_name_or_file(rule), progress=progress, **given)
    if out:
        asymptotic.save_memory_rule(result.rule, out)
    return answer(result, searched_from=rule if best else None)
