"""Finds or reads a certificate, has it checked, and rounds the bounds outwards."""

import math
import os
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from importlib.util import find_spec
from itertools import count
from typing import Any

from asymptotic.core import checks
from asymptotic.core.errors import ConvergenceError, InputError
from asymptotic.core.types import Progress
from asymptotic.io import kinds
from asymptotic.io.envelope import Format, read_bytes
from asymptotic.io.output import PathLike, check_target
from asymptotic.limit.proof.certificate import Certificate, Gap

WIDTH = 1e-12
_MOST_TERMS, _MOST_GAPS = 100, 2000
_FORMAT = Format("certificate", 1, kinds.CERTIFICATE)  # no checksum, as the checker trusts nothing


@dataclass(frozen=True)
class Proof:
    """The limit's minimax regret lies from `lower` to `upper`, two decimals rounded outwards.

    `searched` is false if the certificate was read from the file `certificate`.
    """

    lower: str
    upper: str
    certificate: str | None
    searched: bool
    gaps: int
    library: str

    @property
    def width(self) -> float:
        return float(Fraction(self.upper) - Fraction(self.lower))


def prove_constant(
    *,
    certificate: PathLike | None = None,
    tol: float | None = None,
    progress: Progress | None = None,
) -> Proof:
    """Prove bounds on the limit's minimax regret, for a known baseline.

    If the file `certificate` exists it is checked. Otherwise a certificate is found and checked,
    and then written to that file if one is named. The bounds are at most `tol` apart; by default
    that is 1e-12 for a search, while a file gives whatever it proves.
    """
    width = WIDTH if tol is None else checks.tolerance(tol)
    if not isinstance(certificate, str | os.PathLike | None):
        raise InputError(f"`certificate` must be the name of a file, not {certificate!r}")
    if find_spec("flint") is None:
        raise ModuleNotFoundError(
            'the proof needs the extra "proof". In a clone of this project, run: '
            'pip install ".[proof]"',
            name="flint",
        )
    import flint

    from asymptotic.limit.proof.check import check

    name = None if certificate is None else os.fspath(certificate)
    if name is not None and os.path.exists(name):
        numbers, searched = read_certificate(name), False
    else:
        from asymptotic.limit.proof.search import search

        if name is not None:
            check_target(name, [".json"])
        numbers, searched = search(width), True

    done, gaps = count(2), len(numbers.gaps)
    lower, upper = check(numbers, lambda: progress and progress(next(done) / gaps, "checking"))
    library = f"python-flint {flint.__version__}"
    proof = Proof(*rounded_outwards(lower, upper), name, searched, gaps, library)
    if proof.width > width and (searched or tol is not None):
        raise ConvergenceError(
            f"the certificate proves only that the constant lies from {proof.lower} to "
            f"{proof.upper}, a width of {proof.width:.2e} and not the tolerance {width:g}"
        )
    if searched and name is not None:
        write_certificate(numbers, name)
    return proof


def rounded_outwards(lower: Fraction, upper: Fraction) -> tuple[str, str]:
    """Decimals that hold both bounds, with enough places to widen them by at most 2%."""
    places = max(2 - math.floor(math.log10(upper - lower)), 0)
    low, high = math.floor(lower * 10**places), math.ceil(upper * 10**places)
    return f"{Decimal(f'{low}e-{places}'):f}", f"{Decimal(f'{high}e-{places}'):f}"


def write_certificate(certificate: Certificate, path: PathLike) -> None:
    fields = {**certificate._asdict(), "gaps": [gap._asdict() for gap in certificate.gaps]}
    _FORMAT.write(path, _FORMAT.head | fields)


def read_certificate(path: PathLike) -> Certificate:
    with _FORMAT.opened(read_bytes(path), os.fspath(path)) as fields:
        gaps = tuple(
            Gap(_number(gap["gap"]), _accuracy(gap["accuracy"]), _polynomial(gap["density"]))
            for gap in map(_object, _list(fields["gaps"], _MOST_GAPS))
        )
        lam, alpha, beta = (_number(fields[key]) for key in ("lam", "alpha", "beta"))
        accuracy, front = _accuracy(fields["accuracy"]), _polynomial(fields["front"])
        return Certificate(lam, alpha, beta, accuracy, front, gaps)


def _object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"expected a JSON object, not {value!r:.40}")
    return value


def _list(value: Any, most: int) -> list[Any]:
    if not isinstance(value, list) or len(value) > most:
        raise ValueError(f"expected a list of at most {most:,} items, not {value!r:.40}")
    return value


def _number(value: Any) -> float:
    if type(value) not in (int, float) or not abs(value) <= 1e6:
        raise ValueError(f"expected a number within a million of 0, not {value!r:.40}")
    return float(value)


def _accuracy(value: Any) -> float:
    if not 1e-20 <= _number(value) <= 1:
        raise ValueError(f"an accuracy must be from 1e-20 to 1, not {value}")
    return float(value)


def _polynomial(value: Any) -> tuple[float, ...]:
    return tuple(map(_number, _list(value, _MOST_TERMS)))
