"""The options of `constant` that ask for a proof."""

from typing import Any

import click

import asymptotic
from asymptotic.answers.answer import Answer
from asymptotic.cli import options
from asymptotic.cli.screen import progress_bar
from asymptotic.core.errors import InputError

prove = click.option(
    "--prove",
    is_flag=True,
    help="Prove bounds on the known baseline's constant, at most --tol apart (by default 1e-12).",
)
certificate = click.option(
    "--certificate",
    metavar="FILE",
    help="With --prove: check this .json file if it exists, and otherwise write it.",
)


def answer(asked: bool, file: str | None, others: dict[str, Any]) -> Answer | None:
    """The proof, if it was asked for. `others` holds the command's other options."""
    from asymptotic.answers import proof

    if not asked:
        if file is not None:
            raise InputError("`certificate` goes with `prove`")
        return None
    if others["baseline"] != "known":
        raise InputError(f"with `prove`, `baseline` must be known, not {others['baseline']}")
    if typed := options.given("plot", *others.keys() - {"tol", "baseline"}):
        raise InputError(f"give `prove` or {typed[0]}, not both")
    options.unused("method")
    try:
        with progress_bar() as progress:
            found = asymptotic.prove_constant(
                certificate=file, tol=others["tol"], progress=progress
            )
    except ModuleNotFoundError as error:
        raise click.ClickException(str(error)) from None
    return proof.answer(found)
