"""The two methods by name, each as a sequence of ever finer solutions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from asymptotic.core import checks
from asymptotic.core.errors import ConvergenceError
from asymptotic.limit.known.reduced import Front, Reduced, front_guess


@dataclass(frozen=True)
class Method:
    name: str
    tol: float
    rounding: float
    solver: Callable[[float, Any, Front], Reduced]
    grids: Sequence[Any]

    def refinements(self, reach: float) -> Iterator[tuple[Reduced, Reduced]]:
        """Pairs (coarse, fine). Each grid cuts the error several times over, until rounding
        takes over, so their difference plus `rounding` overestimates the fine one's error."""
        coarse = self.solver(reach, self.grids[0], front_guess)
        for grid in self.grids[1:]:
            fine = self.solver(reach, grid, coarse.front)
            yield coarse, fine
            coarse = fine

    def missed(self, error: float) -> ConvergenceError:
        remedy = " or the integral method" if self.name == "fd" else ""
        return ConvergenceError(
            f"the {self.name} method reached an error of {error:.1e}, not the tolerance "
            f"{self.tol:g}; use a larger tolerance{remedy}"
        )


def choose(name: str, tol: float | None) -> Method:
    """Check a method's name and tolerance. The other method is not imported, since importing
    findiff takes half a second."""
    checks.choice("method", name, ("fd", "integral"))
    if tol is not None:
        tol = checks.positive("tol", tol)
    if name == "fd":
        from asymptotic.limit.known import finite_difference as fd

        return Method(name, tol or 1e-9, fd.ROUNDING, fd.FiniteDifference, fd.GRIDS)
    from asymptotic.limit.known import integral

    return Method(name, tol or 1e-12, integral.ROUNDING, integral.IntegralEquation, integral.GRIDS)
