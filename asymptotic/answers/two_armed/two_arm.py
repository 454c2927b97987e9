"""Which strategy for two unknown arms? Bayes if there is a prior, and otherwise minimax.

Whatever would be refused at a later step is refused before the first.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import asymptotic
from asymptotic.answers.answer import Answer
from asymptotic.answers.two_armed import strategies
from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.types import Progress, silent, stretch
from asymptotic.io.output import PathLike
from asymptotic.minimax.loop import reporting_bounds
from asymptotic.two_armed.recursions import states

_BYTES_A_STATE = 2  # of a minimax strategy: one for each, and floats where it draws its choice


def ask(
    horizon: int | None = None,
    *,
    prior: Any = None,
    counts: Sequence[int] | None = None,
    progress: Progress = silent,
    **for_minimax: Any,
) -> Answer:
    """`for_minimax` holds the other arguments of `ask_minimax`, with None for one not given."""
    if counts:
        states.check_before(horizon or math.inf, states.checked(*counts))
    if horizon is None and (prior is not None or for_minimax.get("compare")):
        raise InputError("`prior` and `compare` need `horizon`")
    if horizon is None or prior is None:
        return ask_minimax(horizon, counts=counts, progress=progress, **for_minimax)

    for name, value in for_minimax.items():
        if value is not None and value is not False:
            raise InputError(f"`{name}` is for the minimax strategy; drop it or `prior`")
    if counts:
        _check_room_to_choose(horizon, prior)
    return strategies.of_bayes(asymptotic.two_arm_bayes(horizon, prior, progress=progress), counts)


def ask_minimax(
    horizon: int | None = None,
    *,
    discount: float | None = None,
    within: tuple[float, float] | None = None,
    boxes: Any = None,
    points: Any = None,
    payoffs: tuple[float, float] | None = None,
    tol: float | None = None,
    at: tuple[float, float] | None = None,
    counts: Sequence[int] | None = None,
    compare: bool = False,
    out: PathLike | None = None,
    plot: PathLike | None = None,
    progress: Progress = silent,
) -> Answer:
    """`out` and `plot` are written before a comparison, so that interrupting it loses neither."""
    if at:
        checks.probabilities("at", at)
    if compare and horizon:
        _check_room_to_compare(horizon)
    region: dict[str, Any] = {"within": within, "boxes": boxes, "points": points}
    halfway = 0.5 if compare else 1.0
    design = asymptotic.two_arm(
        horizon,
        discount=discount,
        payoffs=payoffs or (0, 1),
        tol=tol,
        progress=stretch(progress, 0, halfway, ""),
        **region,
    )
    rivals = None
    with reporting_bounds(design, design.payoffs[1] - design.payoffs[0]):
        if out:
            asymptotic.save_strategy(design, out)
        if plot and compare:
            asymptotic.plots.save(plot, *strategies.of_minimax(design).panels)
        if compare and horizon:
            second_half = stretch(progress, halfway, 1, "")
            rivals = asymptotic.compare_strategies(horizon, progress=second_half, **region)
    return strategies.of_minimax(design, at=at, counts=counts, rivals=rivals)


def _check_room_to_compare(horizon: int) -> None:
    """The comparison comes last, while the minimax strategy is still held."""
    from asymptotic.two_armed.evaluate.rivals import comparison_bytes
    from asymptotic.two_armed.rule.design import MAX_ROUNDS

    def needs(rounds: int) -> float:
        strategy = _BYTES_A_STATE * states.States(rounds).size
        return checks.with_overhead(strategy) + comparison_bytes(rounds)

    checks.size("with `compare`, `horizon`", horizon, MAX_ROUNDS, needs)


def _check_room_to_choose(horizon: int, prior: Any) -> None:
    """The Bayes strategy is tabulated only after the risk has been found."""
    from asymptotic.two_armed.solve.bayes import MAX_HORIZON, risk_bytes, strategy_bytes

    points = len(prior) if isinstance(prior, list) else 2

    def needs(rounds: int) -> float:
        return checks.with_overhead(risk_bytes(rounds, points)) + strategy_bytes(rounds, points)

    checks.size("with `counts`, `horizon`", horizon, MAX_HORIZON, needs)
