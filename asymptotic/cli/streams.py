"""Standard streams that lack some characters, that cannot be written, or that someone watches."""

import codecs
import io
import logging
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

_BROKEN_PIPE = 141  # the status that a shell gives a program killed by SIGPIPE

_SPELLINGS = {
    "−": "-",
    "±": "+/-",
    "·": "*",
    "×": "x",
    "√": "sqrt",
    "≤": "<=",
    "≥": ">=",
    "≈": "~",
    "…": "...",
    "α": "alpha",
    "β": "beta",
    "δ": "delta",
    "θ": "theta",
    "κ": "kappa",
    "λ": "lambda",
}


def spell_out_missing_characters() -> None:
    """Write `alpha` for α on a stream whose encoding has no α, such as a Windows pipe."""
    codecs.register_error("asymptotic-spell-out", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="asymptotic-spell-out")


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    text, place = error.object, error.start
    spelling = _SPELLINGS.get(text[place], unicodedata.normalize("NFKC", text[place]))
    if text[place] == "√" and text[place - 1 : place].isalnum():
        spelling = "*" + spelling
    return spelling.encode("ascii", "backslashreplace").decode(), place + 1


def drop_unwritable_output() -> None:
    """Python would otherwise try to write it again on exit, and complain."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (OSError, ValueError):  # the second if it is closed already
            with suppress(OSError):
                stream.close()


@contextmanager
def quiet_if_the_reader_leaves() -> Iterator[None]:
    """As `head` does once it has enough. click would exit with 1, which is a missed tolerance."""
    try:
        yield
    except BrokenPipeError:
        drop_unwritable_output()
        raise click.exceptions.Exit(_BROKEN_PIPE) from None


def announce_compiling() -> None:
    """On a terminal, say once why a first run is slow."""
    if not sys.stderr.isatty():
        return
    log, handler = logging.getLogger("asymptotic.core.compiled"), logging.StreamHandler()

    def only_once(_: logging.LogRecord) -> bool:
        log.removeHandler(handler)
        return True

    handler.addFilter(only_once)
    handler.setFormatter(logging.Formatter("\r%(message)-79s"))  # over any progress bar
    log.addHandler(handler)
    log.setLevel(logging.INFO)
