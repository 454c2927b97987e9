"""The validation's results as tables: for a screen, for Markdown and for CSV."""

from dataclasses import astuple, fields

from asymptotic.core import text
from asymptotic.core.output import PathLike, write_csv
from asymptotic.studies.convergence import Row, Validation


def tables(validation: Validation, style: str = "simple") -> str:
    rows = text.table(
        map(_cells, validation.rows),
        ("p", "N", "exact risk", "over √(pqN)", "less the limit", "boundary gap"),
        style,
    )
    notes = [f"p = {r.p:g}, N = {r.horizon:,}: {r.note}." for r in validation.rows if r.note]
    fitted = [fit for fit in validation.fits if fit.limit]
    fits = text.table(
        ([f"{f.p:g}", *map(text.plus_minus, (f.order, f.limit, f.kappa))] for f in fitted),
        ("p", "order in 1/N", "extrapolated limit", "κ"),
        style,
    )
    if len(fitted) < len(validation.fits):
        notes.append("Fitting the order and the limit takes four horizons with a value at each p.")
    listed = "\n".join(f"- {note}" for note in notes)
    return "\n\n".join(
        filter(None, [rows, listed, fits if fitted else None, _games(validation, style)])
    )


def _games(validation: Validation, style: str) -> str:
    cells = []
    for row in validation.rows:
        if row.minimax and row.two_point and row.minimax_error:
            error = max(row.minimax_error, 1e-6 * row.minimax)
            values = [text.digits(x, error) for x in (row.minimax, row.two_point)]
            rules = [
                f"{text.rounded_up(x)} ({x / row.minimax - 1:+.1%})" if x else "none"
                for x in (row.limit_rule, row.corrected_rule)
            ]
            cells.append([f"{row.p:g}", f"{row.horizon:,}", *values, *rules])
    headers = ("p", "N", "minimax", "two-point", "limit's table", "corrected")
    title = "The exact game, its best prior on two rates, and the worst case of the limit's table:"
    return f"{title}\n\n{text.table(cells, headers, style)}" if cells else ""


def _cells(row: Row) -> list[str]:
    cells = [f"{row.p:g}", f"{row.horizon:,}"]
    if row.exact is None or row.exact_error is None:
        return [*cells, "no such prior", "", "", ""]
    if row.scaled is None:
        return [*cells, "0", "", "", ""]
    return [
        *cells,
        text.digits(row.exact, row.exact_error),
        text.digits(row.scaled, max(row.exact_error * row.scaled / row.exact, 1e-9)),
        f"{row.error:.1e}",
        "" if row.boundary_distance is None else f"{row.boundary_distance:.1e}",
    ]


def save_csv(validation: Validation, path: PathLike) -> None:
    write_csv(path, [field.name for field in fields(Row)], map(astuple, validation.rows))
