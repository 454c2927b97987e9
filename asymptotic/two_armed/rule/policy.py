"""A policy in about a byte a state, for strategies that seldom leave their choice to chance."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from asymptotic.core.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class CompactPolicy:
    """It reads as a flat array of floats. That array is `choices`, each 1, 0 or −1, except that it
    holds `values` at the `places`, which rise."""

    choices: NDArray[np.int8]
    places: Ints
    values: Floats

    def __post_init__(self) -> None:
        for part in (self.choices, self.places, self.values):
            part.flags.writeable = False

    def __len__(self) -> int:
        return len(self.choices)

    def __getitem__(self, where: slice | Ints) -> Floats:
        found = np.array(self.choices[where], float)
        if isinstance(where, slice):
            start, stop, step = where.indices(len(self))
            if step != 1:
                return self[np.arange(start, stop, step)]
            inside = slice(*np.searchsorted(self.places, [start, stop]))
            found[self.places[inside] - start] = self.values[inside]
        else:
            where = where % len(self)
            first = np.searchsorted(self.places, where)
            listed = np.searchsorted(self.places, where, "right") > first
            found[listed] = self.values[first[listed]]
        return found

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[:], dtype)
