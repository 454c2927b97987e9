"""Writing files whole or not at all, and finding out early that we cannot."""

import csv
import os
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from asymptotic.errors import InputError

PathLike = str | os.PathLike[str]
PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@contextmanager
def trying_to(action: str, path: PathLike) -> Iterator[None]:
    """Report the system's refusal as bad input."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {action} {path}: {error.strerror or error}") from None


def make_folder(path: PathLike) -> Path:
    """Create the folder if need be, and check that files can be written in it."""
    folder = Path(path)
    with trying_to("write to", folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    return folder


def check_target(path: PathLike, suffixes: Collection[str] = ()) -> Path:
    """Check, before any long computation, that this file can be written."""
    target = Path(path)
    if suffixes and target.suffix.lower() not in suffixes:
        raise InputError(f"the name {target} must end in one of {', '.join(suffixes)}")
    with trying_to("write to", target):
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write to {target}: it is not a regular file")
        tempfile.TemporaryFile(dir=target.resolve().parent).close()
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft's path, and put the draft in place of `path` if the block ends well."""
    target = check_target(path).resolve()
    with (
        trying_to("write to", target),
        tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as folder,
    ):
        draft = Path(folder, Path(path).name)
        yield draft
        draft.replace(target)


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_csv(path: PathLike, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(headers)
        writer.writerows(rows)
