"""Filling a square lattice from its far corner, on several threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from asymptotic.core.machine import usable_cores

SIDE = 64  # a tile's two rows of values stay in the second-level cache
THREADS = min(usable_cores(), 8)


def sweep(size: int, fill: Callable[[int, int], None], threads: int = THREADS) -> None:
    """Call `fill` with the first row and column of each tile, after the tiles beyond it.

    The tiles of one antidiagonal do not depend on each other, so they run at the same time.
    """
    count = size // SIDE
    with ThreadPoolExecutor(threads) as pool:
        each = map if threads == 1 else pool.map
        for diagonal in range(2 * count - 2, -1, -1):
            rows = range(max(diagonal - count + 1, 0), min(diagonal + 1, count))
            columns = [diagonal - row for row in rows]
            list(each(fill, [SIDE * row for row in rows], [SIDE * column for column in columns]))
