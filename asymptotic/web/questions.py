"""Turning a refusal of the data into a question that the page can ask with controls."""

import re
from pathlib import Path

import asymptotic
from asymptotic.core.errors import InputError
from asymptotic.web.part import Question

_PREVIEW_ROWS = 4
# A failed check names each remedy as an argument and then its value.
_REMEDY = re.compile(r"`(skip|cap|start|trust)` ([\w,:+.-]*\w)|`(id)` '([^']*)'")
_NO_COLUMN_OF_OPTIONS = "is known to tell the options apart"


def about(error: InputError, rule: object, data: Path, sheet: str | None) -> Question:
    message = str(error)
    if "trust" in error.choices:
        return _failed_check(message, error.choices["trust"][0])
    question = Question(message, choices=error.choices)
    if error.choices:
        question.preview = _first_rows(data, sheet)
    may_be_wide = _NO_COLUMN_OF_OPTIONS in message and question.preview
    if may_be_wide and isinstance(rule, asymptotic.AnyPlan):
        question.args = (f"{message}. Or, if each option has columns of its own, choose them here",)
        question.choices["columns"] = list(question.preview[0])
        labels = rule.experiment.options or ("the old option", "the new option")
        kinds = "Visitors", "Successes or total"
        question.picks = {"columns": [f"{kind} of {label}" for label in labels for kind in kinds]}
    return question


def _failed_check(message: str, trusted: str) -> Question:
    found = {x[1] or x[3]: x[2] or x[4] for x in _REMEDY.finditer(message)}
    if "`per_period`" in message:
        found["rows"] = "per_period"
    question = Question(message)
    question.remedies = list((found | {"trust": trusted}).items())
    return question


def _first_rows(data: Path, sheet: str | None) -> list[list[str]]:
    """The names of the columns and a few rows, or nothing if the file does not open."""
    from asymptotic.data.reader import open_tables
    from asymptotic.data.request import Request
    from asymptotic.data.sources.table import as_text

    try:
        with open_tables(data, Request("per_period", sheet=sheet)) as (table, *_):
            columns = [as_text(column[:_PREVIEW_ROWS]).to_pylist() for column in table.sample]
            return [table.listed(), *map(list, zip(*columns, strict=True))]
    except InputError:
        return []
