"""The numbers that the search proposes. Each float stands for its exact binary value.

A polynomial in z = √(1 − t) is given by its coefficients of the Chebyshev polynomials Tₖ(2z − 1).
An `accuracy` only says how hard the checker should work: the error it reaches is always counted.
"""

from typing import NamedTuple


class Gap(NamedTuple):
    """One gap μ, and the density of a heat potential that nearly equals 1 − t on the boundary."""

    gap: float
    accuracy: float
    density: tuple[float, ...]


class Certificate(NamedTuple):
    """The prior has weight `lam` on the gap `beta` and the rest on −`alpha`. `front` is h."""

    lam: float
    alpha: float
    beta: float
    accuracy: float
    front: tuple[float, ...]
    gaps: tuple[Gap, ...]
