"""Stopping tables as CSV or Markdown."""

from pathlib import Path

from asymptotic.files import kinds
from asymptotic.files.output import PathLike, write_csv, write_text
from asymptotic.rules.table import StoppingTable


def save_table(table: StoppingTable, path: PathLike) -> None:
    """Write the whole table: as Markdown if the name ends in .md, and otherwise as CSV."""
    if Path(path).suffix.lower() != ".md":
        return write_csv(path, table.columns, table, kinds.TABLE)
    limit = "at most that many events" if table.lower_is_better else "at least that many successes"
    lines = [
        f"After exactly that many trials, go on only with {limit}. "
        "Trial counts that are not listed cannot stop.\n",
        "| {} | {} |\n|---:|---:|".format(*table.columns),
        *(f"| {trials} | {threshold} |" for trials, threshold in table),
    ]
    write_text(path, "\n".join(lines) + "\n", kinds.TABLE)
