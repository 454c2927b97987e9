"""Richardson extrapolation over ever finer grids, with an estimate of what is left."""

from collections.abc import Callable, Sequence

import numpy as np

from asymptotic.core.errors import ConvergenceError
from asymptotic.core.types import Estimate, Floats, Progress, silent

_SAFETY = 1.5  # on the change between grids, which noise can make smaller than the error
_NOISY_SAFETY = 3.0  # the same where noise may be all that is left


def extrapolated(values: Sequence[float] | Floats, ratio: float, orders: Sequence[float]) -> Floats:
    """Remove error terms of these orders from values on grids that each refine by `ratio`."""
    found = np.asarray(values)
    for order in orders:
        found = found[1:] + np.diff(found, axis=0) / (ratio**order - 1)
    return found


def refine(
    solve: Callable[[int], float],
    sizes: Sequence[int],
    orders: Sequence[float],
    tol: float,
    other_errors: float = 0.0,
    progress: Progress = silent,
    noise: float = 0.0,
    *,
    noisy: bool = False,
) -> Estimate:
    """Solve on one size after another until the extrapolated value is good to `tol`.

    Two extrapolated values can agree by accident, so the change before theirs counts too, at the
    rate of the last order removed. It counts in full if the values are `noisy`: where a rule
    switches between two nodes, the error depends on the place, and no extrapolation removes that.
    If its size is known instead, as `noise` over the size to that last order, it is added.
    """
    values: list[float] = []
    ratio, error = sizes[1] / sizes[0], np.inf
    for size in sizes:
        progress(len(values) / len(sizes), f"a grid of {size:,}")
        values.append(solve(size))
        limits = extrapolated(values, ratio, orders)
        if len(limits) >= 3:
            earlier, latest = np.abs(np.diff(limits[-3:]))
            if noisy:
                error = _NOISY_SAFETY * max(latest, earlier) + other_errors
            else:
                error = _SAFETY * max(latest, earlier / ratio ** orders[-1]) + other_errors
            error += noise / size ** orders[-1]
            if error <= tol:
                return Estimate(float(limits[-1]), float(error))
    raise ConvergenceError(
        f"the finest grid gave {limits[-1]:.9g} with an error of {error:.1e}, not the tolerance "
        f"{tol:g}; use a larger `tol`"
    )
