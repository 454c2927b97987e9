"""The exact recursion against the diffusion limit, as the horizon grows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from asymptotic.core import checks
from asymptotic.core.notebook import Displayed
from asymptotic.core.types import Estimate, Floats, Progress, silent, stretch
from asymptotic.limit.constant import MinimaxConstant, minimax_constant
from asymptotic.limit.known.solution import LimitSolution, solve_limit
from asymptotic.one_armed.recursions.bayes import MAX_HORIZON, BayesResult, bayes_risk
from asymptotic.one_armed.rule import problem
from asymptotic.one_armed.solve.minimax import default_tolerance
from asymptotic.one_armed.solve.two_point import game_and_two_point
from asymptotic.studies.extrapolation import expansion
from asymptotic.studies.limit_table import limit_table

DEFAULT_P = (0.5, 0.3, 0.05)
DEFAULT_HORIZONS = (10, 30, 100, 300, 1000, 3000, 10**4, 30000, 10**5, 300000, 10**6)
_FITTED_ROWS = 7  # the longest horizons, to which the expansion is fitted; shorter ones bias it
_ORDER_ROWS = 4  # the longest horizons, whose slope gives the order; also the fewest for any fit
_BOUNDARY_SAMPLES = 20000  # times at which two boundaries are compared; more only costs time


@dataclass(frozen=True)
class HorizonRow:
    """One (p, N). Where the limit's prior does not exist, `note` says why and what rests on it
    is None."""

    p: float
    horizon: int
    exact: float | None = None  # the Bayes risk at the limit's prior
    exact_error: float | None = None
    scaled: float | None = None  # exact/√(pqN)
    error: float | None = None  # scaled less the constant
    boundary_distance: float | None = None  # the largest distance in λ between the two boundaries
    note: str = ""
    # The exact game, at the shorter horizons. The first two are good to `minimax_error`.
    minimax: float | None = None
    two_point: float | None = None  # the largest Bayes risk of a prior on two rates
    minimax_error: float | None = None
    limit_rule: float | None = None  # the worst case of the limit's table
    corrected_rule: float | None = None  # and of that table with the continuity correction


@dataclass(frozen=True)
class Fit:
    """What the rows of one p say without being told the constant (`order` apart).

    The scaled risk is fitted by limit + κ(q − p)/√(pqN) + …, and its error by N^−order.
    A figure is None where the rows are too few, and κ also at p = ½.
    """

    p: float
    order: Estimate | None
    limit: Estimate | None
    kappa: Estimate | None


@dataclass(frozen=True)
class Validation(Displayed):
    worst: MinimaxConstant
    rows: tuple[HorizonRow, ...]
    fits: tuple[Fit, ...]


class ExactBoundary(NamedTuple):
    """The posterior λ half a success below the first count that goes on, by share elapsed."""

    horizon: int
    t: Floats
    lam: Floats


def validate(
    p: float | Sequence[float] = DEFAULT_P,
    horizons: int | Sequence[int] | None = None,
    *,
    minimax_up_to: int = 10**4,
    progress: Progress = silent,
) -> Validation:
    """The exact Bayes risk at the limit's least favourable prior, for each p and horizon.

    Horizons up to `minimax_up_to` also get the exact game and the limit's rule.
    """
    minimax_up_to = checks.count("minimax_up_to", minimax_up_to, 0, problem.MAX_HORIZON)
    rates = list(dict.fromkeys(checks.probability("p", x) for x in checks.several("p", p)))
    listed = checks.several("horizons", DEFAULT_HORIZONS if horizons is None else horizons)
    lengths = sorted({checks.count("horizon", n, 1, MAX_HORIZON) for n in listed})
    worst = minimax_constant()
    solution = solve_limit(worst.alpha, worst.beta)

    rows, done, total = [], 0, len(rates) * sum(lengths)
    for rate in rates:
        for horizon in lengths:
            state = f"p = {rate:g}, N = {horizon:,}"
            part = stretch(progress, done / total, (done + horizon) / total, state)
            row = _row(worst, solution, rate, horizon, part)
            if horizon <= minimax_up_to and 0 < rate < 1:
                row = _with_game(row)
            rows.append(row)
            done += horizon
    return Validation(worst, tuple(rows), tuple(_fit(rate, rows) for rate in rates))


def exact_boundary(worst: MinimaxConstant, result: BayesResult) -> ExactBoundary:
    """The boundary of a Bayes rule for the prior of `worst`, where it lies within the lattice."""
    (bad, _), (good, lam) = worst.prior(result.p, result.horizon)
    n = np.unique(np.linspace(0, result.horizon - 1, _BOUNDARY_SAMPLES).round())
    low = result.min_successes(n)
    inside = (low > 0) & (low <= n)
    n, k = n[inside], low[inside] - 0.5
    evidence = k * math.log(good / bad) + (n - k) * math.log((1 - good) / (1 - bad))
    return ExactBoundary(result.horizon, n / result.horizon, expit(logit(lam) + evidence))


def _row(
    worst: MinimaxConstant, solution: LimitSolution, p: float, horizon: int, progress: Progress
) -> HorizonRow:
    if note := worst.why_no_prior(p, horizon):
        nothing = 0.0 if p in (0, 1) else None
        return HorizonRow(p, horizon, exact=nothing, exact_error=nothing, note=note)
    result = bayes_risk(p, horizon, worst.prior(p, horizon), progress=progress)
    boundary = exact_boundary(worst, result)
    distances = np.abs(boundary.lam - solution.switching_curve(boundary.t))
    scaled = result.risk / math.sqrt(p * (1 - p) * horizon)
    return HorizonRow(
        p,
        horizon,
        exact=result.risk,
        # The risk is flat in the prior's parameters to first order in √N, but not to the next.
        exact_error=result.error + worst.parameter_error,
        scaled=scaled,
        error=scaled - worst.constant,
        boundary_distance=float(distances.max()) if len(distances) else None,
    )


def _with_game(row: HorizonRow) -> HorizonRow:
    tol = default_tolerance(row.horizon)
    try:
        exact, pair = game_and_two_point(problem.Problem(row.p, row.horizon), tol, unit=1.0)
    except KeyboardInterrupt as stop:
        raise KeyboardInterrupt(f"It was at p = {row.p:g}, N = {row.horizon:,}. {stop}") from None
    error = max(exact.upper - exact.lower, pair.upper - pair.lower)
    row = replace(row, minimax=exact.upper, two_point=pair.lower, minimax_error=error)
    if row.note:
        return row
    plain, corrected = (limit_table(row.p, row.horizon, corrected=c) for c in (False, True))
    return replace(row, limit_rule=plain.table_regret, corrected_rule=corrected.table_regret)


def _fit(p: float, rows: list[HorizonRow]) -> Fit:
    usable = [(row.horizon, row.scaled, row.error) for row in rows if row.p == p and row.error]
    if len(usable) < _ORDER_ROWS:
        return Fit(p, None, None, None)
    horizons, scaled, distances = np.array(usable[-_FITTED_ROWS:], float).T
    order = _order(horizons[-_ORDER_ROWS:], distances[-_ORDER_ROWS:])
    # The lattice adds an irregular term of about 1/N^1.5, so the rows are weighted by its inverse.
    # Their rounding errors are negligible beside it.
    small, weights = 1 / np.sqrt(p * (1 - p) * horizons), (horizons / horizons[-1]) ** 1.5
    powers = [0, 2, 3] if p == 0.5 else [0, 1, 2, 3]  # the first order vanishes at p = ½
    limit, slope, *_ = expansion(small, scaled, np.zeros(len(small)), weights, powers)
    skew = 1 - 2 * p
    kappa = Estimate(slope.value / skew, slope.error / abs(skew)) if skew else None
    return Fit(p, order, limit, kappa)


def _order(horizons: Floats, errors: Floats) -> Estimate:
    """The slope of the log error. Its own error allows for the last step having another slope."""
    (slope, _), covariance = np.polyfit(np.log(horizons), np.log(np.abs(errors)), 1, cov=True)
    last = math.log(abs(errors[-1] / errors[-2])) / math.log(horizons[-1] / horizons[-2])
    return Estimate(-float(slope), float(abs(last - slope) + 2 * math.sqrt(covariance[0, 0])))
