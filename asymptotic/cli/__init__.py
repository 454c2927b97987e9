"""The command line: parse, call one public function, print.

The numerical libraries load only once a command runs, so `--help` answers at once.
"""

import os
import re
from collections.abc import Sequence

import click

import asymptotic
from asymptotic.cli import bayes, data, design, limit, memory, streams, two_arm
from asymptotic.core.errors import ConvergenceError, InputError


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder,
    commands=[
        limit.report,
        limit.constant,
        limit.risk,
        limit.boundary,
        bayes.bayes,
        bayes.validate,
        design.design,
        design.limit_table,
        data.evaluate,
        data.monitor,
        two_arm.two_arm,
        two_arm.choose,
        memory.memory_rule,
        memory.memory_price,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(asymptotic.__version__, prog_name="asymptotic")
def program() -> None:
    """When to give up on a new option, and how much you can lose at worst."""


def _with_options(message: str) -> str:
    """The library names its arguments in backquotes."""
    message = re.sub(r"`(\w+)=False`", r"`no_\1`", message)
    return re.sub(r"`(\w+)(=True)?`", lambda name: "--" + name[1].replace("_", "-"), message)


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit with 0, or 1 for a missed tolerance, 2 for bad input or a lack of disk or memory, and
    130 for Ctrl-C."""
    streams.spell_out_missing_characters()
    # Commands draw only into files, and matplotlib fails to load if this names a missing backend.
    os.environ["MPLBACKEND"] = "agg"
    try:
        return program.main(arguments, "asymptotic", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        message, status = error.format_message(), 2
    except click.ClickException as error:
        message, status = f"Error: {error.format_message()}", 2
    except InputError as error:
        message, status = f"Error: {_with_options(str(error))}", 2
    except ConvergenceError as error:
        message, status = f"Not converged: {error}", 1
    except MemoryError:
        message, status = "Error: there is not enough memory for this problem", 2
    except OSError as error:
        streams.drop_unwritable_output()
        message, status = f"Error: input or output failed: {error}", 2
    except click.Abort as abort:
        message, status = f"Interrupted. {abort.__cause__ or ''}".strip(), 130
    click.echo(message, err=True)
    return status
