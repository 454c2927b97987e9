"""A plan's table for a spreadsheet or a page: a row for each period, a column for each share."""

from pathlib import Path

from asymptotic.core import text
from asymptotic.io import kinds
from asymptotic.io.output import PathLike, write_csv, write_text
from asymptotic.traffic.rule.table import ShareTable

_ANY_LEAD = "-1E+300"  # a number that spreadsheets read, and that every lead reaches


def save_share_table(table: ShareTable, path: PathLike) -> None:
    """A cell holds the least lead for its share, and is blank if the period does not use it."""
    if Path(path).suffix.lower() != ".md":
        headers = [
            kinds.SHARE_TABLE_CORNER,
            *(f"{share:.12g}" for share in table_shares(table)),
        ]
        rows = _rows(table, _ANY_LEAD)
        if table.handicap:
            headers.append("handicap")
            rows = [[*row, repr(table.handicap)] for row in rows]
        return write_csv(path, headers, rows, kinds.SHARE_TABLE)
    rule = (
        f"{kinds.SHARE_TABLE_OPENING} that its lead allows. In today's row, find the last number "
        "that the lead has reached. Its column gives the share."
    )
    if table.handicap:
        rule += f" In the lead, take {table.handicap:g} off each period's gain per visitor."
    headers = ["period", *(text.percent(share) for share in table_shares(table))]
    page = f"{rule}\n\n{text.table(_rows(table, 'any'), headers, 'pipe')}\n"
    write_text(path, page, kinds.SHARE_TABLE)


def table_shares(table: ShareTable) -> list[float]:
    return sorted({share for bands in table.periods for share in bands.shares})


def least_leads(table: ShareTable, period: int, lowest: str) -> list[str]:
    """The cells of a period, counted from 1. Its smallest share's cell is `lowest`."""
    bands = table.bands(period)
    cells = dict(zip(bands.shares, (lowest, *(f"{cut:.12g}" for cut in bands.cuts)), strict=True))
    return [cells.get(share, "") for share in table_shares(table)]


def _rows(table: ShareTable, lowest: str) -> list[list[str]]:
    periods = range(table.first, table.first + len(table.periods))
    return [[str(period), *least_leads(table, period, lowest)] for period in periods]
