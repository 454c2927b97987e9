"""What the main job finds."""

from dataclasses import dataclass
from pathlib import Path

from asymptotic.limit.constant import MinimaxConstant
from asymptotic.limit.regret import LimitRegret
from asymptotic.studies.convergence import Validation
from asymptotic.studies.history import HistoryCurve


@dataclass(frozen=True)
class Report:
    worst: MinimaxConstant  # by finite differences
    check: MinimaxConstant  # by the integral equation
    regret: LimitRegret
    validation: Validation
    files: tuple[Path, ...]
    steady: MinimaxConstant
    drifting: MinimaxConstant
    by_history: HistoryCurve
    many_options: tuple[MinimaxConstant, ...]  # lower bounds, for a drifting baseline
