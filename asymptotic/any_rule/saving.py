"""Exporting whichever kind of table a rule has."""

from asymptotic.core.output import PathLike
from asymptotic.one_armed import table_file
from asymptotic.one_armed.result import Design
from asymptotic.one_armed.table import StoppingTable
from asymptotic.traffic.table import ShareTable
from asymptotic.traffic.table_file import save_share_table


def save_table(table: StoppingTable | Design | ShareTable, path: PathLike) -> None:
    """Write the whole table: as Markdown if the name ends in .md, and otherwise as CSV.

    Given a design, it writes the table to follow, and in Markdown the inputs and guarantee too.
    """
    if isinstance(table, ShareTable):
        save_share_table(table, path)
    else:
        table_file.save_table(table, path)
