"""Results go to standard output; progress to standard error."""

import dataclasses
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

import asymptotic


def print_json(method: str, /, **results: Any) -> None:
    context = click.get_current_context()
    inputs = {name: value for name, value in context.params.items() if name != "as_json"}
    head = {"version": asymptotic.__version__, "command": context.info_name, "inputs": inputs}
    click.echo(json.dumps(head | {"method": method} | results, default=_plain, allow_nan=False))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.repr]
        return {name: getattr(value, name) for name in names}
    return str(value)


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """A bar that appears on a terminal, once the job has taken half a second."""
    from tqdm import tqdm

    layout = "{percentage:3.0f}% |{bar:30}| {elapsed} {desc}"
    with tqdm(total=1, bar_format=layout, delay=0.5, leave=False, disable=None, miniters=0) as bar:

        def update(share: float, state: str) -> None:
            bar.set_description_str(state, refresh=False)
            bar.update(min(share, 1) - bar.n)

        yield update
