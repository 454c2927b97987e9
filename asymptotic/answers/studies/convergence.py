"""How fast do the exact values close in on the limit?"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import asymptotic
from asymptotic.answers.answer import (
    Answer,
    Block,
    Bullets,
    Table,
)
from asymptotic.answers.limit import constant
from asymptotic.core.text import digits, plus_minus, rounded_up
from asymptotic.studies.convergence import HorizonRow

_GAME_TOLERANCE = 1e-6  # relative: the game stops anywhere within this, however close it came
_CONSTANT_TOLERANCE = 1e-9  # the scaled risk is shown no finer than the constant beside it


def answer(validation: asymptotic.Validation) -> Answer:
    return Answer(
        title="The exact values against the limit",
        lead="The exact Bayes risk at the limit's least favourable prior:",
        blocks=blocks(validation),
        method="backward induction",
        values={"worst": constant.values(validation.worst), **values(validation)},
        panels=(lambda ax: asymptotic.plots.convergence(validation, ax),),
    )


def values(validation: asymptotic.Validation) -> dict[str, Any]:
    return {
        "rows": [row_values(row) for row in validation.rows],
        "fits": [
            {"p": fit.p, "order": fit.order, "limit": fit.limit, "kappa": fit.kappa}
            for fit in validation.fits
        ],
    }


def row_values(row: HorizonRow) -> dict[str, Any]:
    return {
        "p": row.p,
        "horizon": row.horizon,
        "exact": row.exact,
        "exact_error": row.exact_error,
        "scaled": row.scaled,
        "error": row.error,
        "boundary_distance": row.boundary_distance,
        "note": row.note,
        "minimax": row.minimax,
        "two_point": row.two_point,
        "minimax_error": row.minimax_error,
        "limit_rule": row.limit_rule,
        "corrected_rule": row.corrected_rule,
    }


def blocks(
    validation: asymptotic.Validation, caption: str = "", margin: float = 1
) -> tuple[Block, ...]:
    """The tables, rounded as if the errors were `margin` times as large."""
    headers = ("p", "N", "exact risk", "over √(pqN)", "less the limit", "boundary gap")
    rows = tuple(
        (f"{row.p:g}", f"{row.horizon:,}", *risk_cells(row, margin)) for row in validation.rows
    )
    found: list[Block] = [Table(headers, rows, caption)]

    notes = [f"p = {r.p:g}, N = {r.horizon:,}: {r.note}." for r in validation.rows if r.note]
    fits = tuple(
        (f"{fit.p:g}", *map(plus_minus, (fit.order, fit.limit, fit.kappa)))
        for fit in validation.fits
        if fit.limit
    )
    if len(fits) < len(validation.fits):
        notes.append("Fitting the order and the limit takes four horizons with a value at each p.")
    if notes:
        found.append(Bullets(tuple(notes)))
    if fits:
        found.append(Table(("p", "order in 1/N", "extrapolated limit", "κ"), fits))
    games = _games(validation.rows, margin)
    if games.rows:
        found.append(games)
    return tuple(found)


def risk_cells(row: HorizonRow, margin: float) -> tuple[str, str, str, str]:
    """The exact risk, the scaled one, its distance from the limit, and that of the boundary."""
    if row.exact is None or row.exact_error is None:
        return "no such prior", "", "", ""
    if row.scaled is None:
        return "0", "", "", ""
    scaled_error = max(row.exact_error * row.scaled / row.exact, _CONSTANT_TOLERANCE)
    return (
        digits(row.exact, margin * row.exact_error),
        digits(row.scaled, margin * scaled_error),
        f"{row.error:.1e}",
        "" if row.boundary_distance is None else f"{row.boundary_distance:.1e}",
    )


def game_error(minimax: float, gap: float | None) -> float:
    return max(gap or 0, _GAME_TOLERANCE * minimax)


def _games(rows: Sequence[HorizonRow], margin: float) -> Table:
    cells = []
    for row in rows:
        if row.minimax and row.two_point:
            error = margin * game_error(row.minimax, row.minimax_error)
            games = [digits(x, error) for x in (row.minimax, row.two_point)]
            rules = [
                f"{rounded_up(x)} ({x / row.minimax - 1:+.1%})" if x else "none"
                for x in (row.limit_rule, row.corrected_rule)
            ]
            cells.append((f"{row.p:g}", f"{row.horizon:,}", *games, *rules))
    return Table(
        ("p", "N", "minimax", "two-point", "limit's table", "corrected"),
        tuple(cells),
        "The exact game, its best prior on two rates, and the worst case of the limit's table:",
    )
