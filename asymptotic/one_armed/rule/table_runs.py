"""A stopping table in little memory. For rare failures it has a million rows in a few runs."""

import hashlib
from typing import NamedTuple

import numpy as np

from asymptotic.core.types import Ints
from asymptotic.one_armed.rule.table import StoppingTable


class Runs(NamedTuple):
    """Run i has lengths[i] rows, each trials[i] and thresholds[i] beyond the row before it."""

    trials: Ints
    thresholds: Ints
    lengths: Ints
    lower_is_better: bool

    @classmethod
    def of(cls, table: StoppingTable) -> "Runs":
        trials = np.ediff1d(table.trials, to_begin=table.trials[:1])
        thresholds = np.ediff1d(table.thresholds, to_begin=table.thresholds[:1])
        is_first = np.ones(len(table), bool)
        is_first[1:] = (trials[1:] != trials[:-1]) | (thresholds[1:] != thresholds[:-1])
        firsts = np.flatnonzero(is_first)
        lengths = np.diff(firsts, append=len(table))
        return cls(trials[firsts], thresholds[firsts], lengths, table.lower_is_better)

    def table(self) -> StoppingTable:
        trials = np.repeat(self.trials, self.lengths).cumsum()
        thresholds = np.repeat(self.thresholds, self.lengths).cumsum()
        return StoppingTable._unchecked(trials, thresholds, self.lower_is_better)

    def digest(self) -> bytes:
        """The same for equal tables."""
        numbers = np.concatenate([self.trials, self.thresholds, self.lengths])
        return hashlib.sha1(numbers.data, usedforsecurity=False).digest()
