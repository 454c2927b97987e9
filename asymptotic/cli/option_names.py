"""The library names arguments in backquotes; the command line shows them as its options."""

from collections.abc import Sequence

import click

from asymptotic.core.errors import renamed

# Python arguments that an option gives under another name.
_SYNONYMS = {
    "horizons": "--horizon",
    "discounts": "--discount",
    "boxes": "--box",
    "points": "--point",
    "s": "--at",
    "t": "--at",
    "trials": "--at",
}
# Advice shows what to type in full.
_IN_FULL = {
    "within": "--within LO,HI",
    "table": "--table FILE",
    "split": "`asymptotic split`",
    "choose": "`asymptotic choose`",
    "design": "`asymptotic design`",
}


def of(command: click.Command) -> dict[str, str]:
    """The command's option for each Python argument, and for each setting such as header=False."""
    names = {}
    for option in command.params:
        if isinstance(option, click.Option):
            flag = option.opts[0]
            name = flag.removeprefix("--").replace("-", "_")
            names[name] = names[f"{name}=True"] = flag
            if option.secondary_opts:
                names[f"{name}=False"] = option.secondary_opts[0]
    synonyms = {name: flag for name, flag in _SYNONYMS.items() if flag in names.values()}
    return synonyms | names


def in_answers(command: click.Command) -> dict[str, str]:
    return of(command) | _IN_FULL


def in_error(message: str, command: click.Command, typed: Sequence[str]) -> str:
    """The message with the command's options. What is quoted in it, or was `typed`, stays."""
    return renamed(message, of(command), typed)
