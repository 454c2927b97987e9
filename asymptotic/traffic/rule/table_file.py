"""A plan's table for a spreadsheet or a page: a row for each period, a column for each share."""

from pathlib import Path

from asymptotic.core import text
from asymptotic.io import kinds
from asymptotic.io.output import PathLike, write_csv, write_text
from asymptotic.traffic.rule.table import ShareTable


def save_share_table(table: ShareTable, path: PathLike) -> None:
    """A cell holds the least lead for its share, and is blank if the period does not use it."""
    if Path(path).suffix.lower() != ".md":
        headers = [
            kinds.SHARE_TABLE_CORNER,
            *(f"{share:.12g}" for share in table_shares(table)),
        ]
        rows = _rows(table, _below_any_lead(table))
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
    leads = least_lead_by_share(table, period)
    cells = {share: lowest if lead is None else f"{lead:.12g}" for share, lead in leads.items()}
    return [cells.get(share, "") for share in table_shares(table)]


def least_lead_by_share(table: ShareTable, period: int) -> dict[float, float | None]:
    """For the shares that a period uses. The smallest needs no lead."""
    bands = table.bands(period)
    pairs = zip(bands.shares, (None, *bands.cuts), strict=True)
    return dict(reversed([*pairs]))  # a share that has several bands starts at the first


def _below_any_lead(table: ShareTable) -> str:
    """A row of nines, a million times the widest cut or more. A lookup needs a number there."""
    widest = max([table.step, *(abs(cut) for bands in table.periods for cut in bands.cuts)])
    return "-" + "9" * max(len(f"{1e6 * widest:.0f}"), 9)


def _rows(table: ShareTable, lowest: str) -> list[list[str]]:
    periods = range(table.first, table.first + len(table.periods))
    return [[str(period), *least_leads(table, period, lowest)] for period in periods]
