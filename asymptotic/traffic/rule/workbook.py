"""A workbook that follows a plan: one types each period's counts and reads the next share.

Its formulas repeat `Plan.lead` and `Plan.share`. They use only functions that all spreadsheet
programs have, and never turn a number into text, which would depend on the user's locale.
"""

import io
import zipfile
from collections.abc import Sequence
from typing import NamedTuple

from openpyxl import Workbook
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Alignment, Border, Font, PatternFill, Protection, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from asymptotic.core.text import counted
from asymptotic.io import kinds
from asymptotic.io.output import PathLike, replacing
from asymptotic.traffic.rule.plan import ENOUGH_AMOUNTS, ENOUGH_VARIANCE, Plan
from asymptotic.traffic.rule.table import SAME_SPREAD
from asymptotic.traffic.rule.table_file import least_lead_by_share, table_shares

_COUNTS, _TABLE, _WORKING = "Counts", "Table", "Working"
# On every sheet the header is in this row, and period k is k rows below it.
_HEADER = 6
_VISITORS = "MAX(N({old_n})+N({new_n}),1)"  # to divide by
_BOLD, _LINE = Font("Calibri", 11, bold=True), Side("thin", color="BFBFBF")
_YELLOW, _GREY, _GREEN = (PatternFill("solid", x, x) for x in ("FFF9DB", "E7E9ED", "D5EFD9"))


class _Column(NamedTuple):
    """One figure for each period. Without a `formula`, the user types it.

    In a formula, {name} is the cell of the column with that name in the same period, {name_before}
    is that of the period before, and {name_known} that of the latest complete period. {name_local}
    lacks its sheet, to end a range. {name_all} is the whole column, {name_later} the part below
    this period, and {name_ahead} the part from the period whose end makes this one complete.
    """

    name: str
    sheet: str
    header: str
    formula: str | None = None
    format: str = "General"
    width: int = 13


def save_workbook(plan: Plan, path: PathLike) -> None:
    book = Workbook()
    book.properties.title, book.properties.creator = kinds.WORKBOOK_TITLE, "asymptotic"
    book.worksheets[0].title = _COUNTS
    _write_table(book.create_sheet(_TABLE), plan)
    book.create_sheet(_WORKING)["A1"] = "The steps from the counts to the lead. Type nothing here."
    layout = _Layout(plan, _columns(plan))
    for name in (_COUNTS, _WORKING):
        _write_periods(book[name], layout)
    _write_top(book[_COUNTS], layout)
    for sheet in book.worksheets:
        sheet.freeze_panes = f"B{_HEADER + 1}"
        sheet.sheet_view.showGridLines = False
        sheet.protection.sheet = True  # against slips only, so there is no password
        sheet.protection.formatColumns = False
        sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
        sheet.sheet_properties.pageSetUpPr.fitToPage = True

    content = io.BytesIO()
    book.save(content)
    with zipfile.ZipFile(content, "a") as archive:
        archive.comment = kinds.WORKBOOK_UNTOUCHED
    with replacing(path, kinds.SHARE_TABLE) as draft:
        draft.write_bytes(content.getvalue())


def _columns(plan: Plan) -> list[_Column]:
    """Every figure that a period has, in the order shown."""
    typed, checks = _typed_and_checks(plan)
    is_past = f"{{period}}<{plan.table.first}"
    complete = f"MAX({{period}}-{1 + plan.experiment.delay},0)"
    is_ready = f"AND(N({{run_before}})={{period}}-1,N({{periods_known}})={complete})"
    lead = f'IF({is_past},"",IF({is_ready},N({{after_known}}),""))'

    reached = 'ISNUMBER({leads})*({leads}<={lead})+({leads}="any")'
    largest = f"SUMPRODUCT(MAX(({reached})*{{shares}}))"
    share = f'IF({is_past},"past",IF(ISNUMBER({{lead}}),{largest},""))'

    is_gap = "AND({begun}=0,COUNT({old_n_later},{new_n_later})>0)"
    is_due = "AND({filled}=0,COUNT({old_n_ahead},{new_n_ahead})>0)"
    missing = f'IF(OR({is_gap},{is_due}),"Fill in this row. Type 0 where there were none.","")'
    run = "N({run_before})+IF(N({run_before})={period}-1,{begun},0)"
    return [
        _Column("share", _COUNTS, "Share for the new option", share, _share_format(plan)),
        *typed,
        _Column("lead", _COUNTS, "Lead that set the share", lead, "#,##0.00"),
        _Column("note", _COUNTS, "Note", f'IF({{fault}}="",{missing},{{fault}})', width=50),
        *checks,
        _Column("run", _WORKING, "Periods run without a gap", run),
        _running("periods", "Periods filled in", "1", "0"),
        *_steps_to_lead(plan),
    ]


def _typed_and_checks(plan: Plan) -> tuple[list[_Column], list[_Column]]:
    """What the user types, and the columns that say whether it is possible and all there."""
    experiment = plan.experiment
    outcomes = "events" if experiment.lower_is_better else "conversions"
    total = "total" if experiment.p is None else outcomes
    typed, faults, has_visitors, has_outcomes = [], [], [], []
    for option in ("old", "new"):
        is_optional = option == "old" and experiment.baseline is not None
        for letter, what in (("n", "visitors"), ("x", total)):
            header = f"{option.title()} option: {what}{' (optional)' * is_optional}"
            typed.append(_Column(f"{option}_{letter}", _COUNTS, header))
        n, x = f"N({{{option}_n}})", f"N({{{option}_x}})"
        faults.append((f"OR({n}<0,{n}<>INT({n}))", "Visitors must be a whole number, 0 or more."))
        if experiment.p is None:
            faults.append((f"AND({n}=0,{x}<>0)", "A total needs visitors."))
        else:
            faults.append((f"OR({x}<0,{x}>{n})", f"The {total} must be from 0 to the visitors."))
        has_visitors += [] if is_optional else [f"ISNUMBER({{{option}_n}})"]
        has_outcomes.append(f"OR({n}=0,ISNUMBER({{{option}_x}}))")
    if experiment.p is None and plan.table.spread is not None:
        typed.append(_Column("sd", _COUNTS, "Standard deviation (optional)"))
        faults.append(("N({sd})<0", "A standard deviation cannot be negative."))

    cells, fault = f"{{{typed[0].name}}}:{{{typed[-1].name}_local}}", '""'
    has_text = f"COUNT({cells})+COUNTBLANK({cells})<{len(typed)}"
    for condition, message in reversed([(has_text, "Type numbers only."), *faults]):
        fault = f'IF({condition},"{message}",{fault})'
    begun = f'IF({{fault}}="",IF(AND({",".join(has_visitors)}),1,0),0)'
    filled = f"IF({{begun}}=1,IF(AND({','.join(has_outcomes)}),1,0),0)"
    return typed, [
        _Column("fault", _WORKING, "Fault", fault, width=45),
        _Column("begun", _WORKING, "Visitors are in", begun),
        _Column("filled", _WORKING, "Outcomes are in", filled),
    ]


def _steps_to_lead(plan: Plan) -> list[_Column]:
    experiment, table = plan.experiment, plan.table
    if experiment.baseline is None:
        weight = f"N({{old_n}})*N({{new_n}})/{_VISITORS}"
        difference = f"(N({{new_x}})*N({{old_n}})-N({{old_x}})*N({{new_n}}))/{_VISITORS}"
    else:
        weight = "N({new_n})"
        difference = f"N({{new_x}})-{_number(experiment.baseline)}*{weight}"
    gain = f"{_number(experiment.sign)}*{{difference}}-{_number(experiment.worthwhile)}*{{weight}}"
    steps = [
        _running("weight", "Weight", weight),
        _running("difference", "Weighted new − old", difference),
    ]
    scale = "1"
    if table.spread is not None:
        sums, seen = _spread_seen(plan, weight)
        ratio = f"{seen}/{_number(table.spread)}"
        steps += [*sums, _Column("ratio", _WORKING, "Spread seen / planned", ratio, "0.000")]
        scale = f"IF(AND({{ratio}}>0,ABS({{ratio}}-1)>{SAME_SPREAD}),1/{{ratio}},1)"
    lead = f"{scale}*({gain})-{_number(table.handicap - experiment.worthwhile)}*{{weight}}"
    return [*steps, _Column("after", _WORKING, "Lead after this period", lead, "#,##0.000")]


def _spread_seen(plan: Plan, weight: str) -> tuple[list[_Column], str]:
    """The sums that it needs, and its formula. `weight` is the formula for one period's."""
    if plan.experiment.p is None:
        return [
            _running("shown", "Weight with a deviation", f"IF(ISNUMBER({{sd}}),{weight},0)"),
            _running("variances", "Weighted variances", f"{weight}*N({{sd}})^2"),
        ], f"IF({{shown}}>={ENOUGH_AMOUNTS},SQRT({{variances}}/{{shown}}),0)"
    rates = _running("rates", "Weighted rates", f"{weight}*(N({{old_x}})+N({{new_x}}))/{_VISITORS}")
    variance = "{rates}/{weight}*(1-{rates}/{weight})"
    is_enough = f"{variance}*{{weight}}>={ENOUGH_VARIANCE}"
    return [rates], f"IF({{weight}}=0,0,IF({is_enough},SQRT({variance}),0))"


def _share_format(plan: Plan) -> str:
    are_whole = all(round(100 * share, 9).is_integer() for share in table_shares(plan.table))
    return "0%" if are_whole else "0.0##%"


def _running(name: str, header: str, term: str, format: str = "#,##0.000") -> _Column:
    formula = f"N({{{name}_before}})+IF({{filled}}=1,{term},0)"
    return _Column(name, _WORKING, f"{header} so far", formula, format)


def _number(value: float | None) -> str:
    assert value is not None
    digits = repr(float(value)).upper().removesuffix(".0")
    return f"({digits})" if value < 0 else digits


class _Layout:
    """Where the columns are. Each sheet has the periods in column A."""

    def __init__(self, plan: Plan, columns: Sequence[_Column]) -> None:
        self.plan, self._last_share = plan, get_column_letter(len(table_shares(plan.table)) + 1)
        self.columns = {
            sheet: {
                get_column_letter(i): x
                for i, x in enumerate((x for x in columns if x.sheet == sheet), 2)
            }
            for sheet in (_COUNTS, _WORKING)
        }

    def cells(self, sheet: str, period: int) -> dict[str, str]:
        """What the names in a formula stand for, in that period's row of a sheet."""
        experiment = self.plan.experiment
        row, end = _HEADER + period, _HEADER + experiment.periods
        known = max(row - 1 - experiment.delay, _HEADER)  # N() of a header is 0
        found = {
            "period": f"$A{row}",
            "leads": f"{_TABLE}!$B{row}:${self._last_share}{row}",
            "shares": f"{_TABLE}!$B${_HEADER}:${self._last_share}${_HEADER}",
        }
        for home, columns in self.columns.items():
            for letter, column in columns.items():
                start = letter if home == sheet else f"{home}!{letter}"
                found |= {
                    column.name: f"{start}{row}",
                    f"{column.name}_local": f"{letter}{row}",
                    f"{column.name}_before": f"{start}{row - 1}",
                    f"{column.name}_known": f"{start}{known}",
                    f"{column.name}_all": f"{start}{_HEADER + 1}:{letter}{end}",
                }
                for word, first in (("later", row + 1), ("ahead", row + experiment.delay)):
                    found[f"{column.name}_{word}"] = f"{start}{first}:{letter}{max(first, end)}"
        return found


def _write_periods(sheet: Worksheet, layout: _Layout) -> None:
    experiment, columns = layout.plan.experiment, layout.columns[sheet.title]
    _write_header(sheet, [column.header for column in columns.values()], experiment.periods)
    for letter, column in columns.items():
        sheet.column_dimensions[letter].width = column.width
    box, unlocked = Border(_LINE, _LINE, _LINE, _LINE), Protection(locked=False)
    for period in range(1, experiment.periods + 1):
        cells = layout.cells(sheet.title, period)
        past = iter(experiment.past[period - 1] if period <= len(experiment.past) else ())
        for letter, column in columns.items():
            cell = sheet[f"{letter}{_HEADER + period}"]
            cell.number_format, cell.border = column.format, box
            if column.formula is None:
                cell.value, cell.fill, cell.protection = next(past, None), _YELLOW, unlocked
            else:
                cell.value = "=" + column.formula.format_map(cells)
            if column.name == "share":
                cell.font, cell.alignment = _BOLD, Alignment("center")
            elif column.name == "note":
                cell.font = Font("Calibri", 11, bold=True, color="B00020")


def _write_top(sheet: Worksheet, layout: _Layout) -> None:
    """The instructions, and the answer for the coming period."""
    experiment = layout.plan.experiment
    cells = layout.cells(_COUNTS, experiment.periods)
    lines = [
        "After each period, type its own counts in the yellow cells, with 0 where there were none. "
        "The next period's share then appears."
    ]
    if experiment.delay:
        lines.append(
            f"A row is first used {counted(experiment.delay, 'period')} later, so until then only "
            "its visitors are needed. Bring its outcomes up to date before you read the share."
        )
    if "sd" in cells:
        lines.append(
            "If you know the standard deviation of one visitor's amount in a period, type that "
            "too, and the plan adjusts to it."
        )
    for row, line in enumerate(lines, 3):
        sheet[f"A{row}"] = line
    sheet["A1"], sheet["B1"] = "Next period", "Share to use"
    coming = 'IF({run}=ROWS({share_all}),"none",{run}+1)'
    share = 'IF(A2="none","finished",INDEX({share_all},A2))'
    answer = f'IF(COUNTBLANK({{note_all}})<ROWS({{note_all}}),"see note",{share})'
    sheet["A2"], sheet["B2"] = ("=" + formula.format_map(cells) for formula in (coming, answer))
    sheet["B2"].number_format = _share_format(layout.plan)
    for place in ("A1", "B1", "A2", "B2"):
        sheet[place].fill, sheet[place].alignment = _GREEN, Alignment("center")
    sheet["A2"].font = sheet["B2"].font = Font("Calibri", 14, bold=True)
    rows = f"A{_HEADER + 1}:B{_HEADER + experiment.periods}"
    sheet.conditional_formatting.add(rows, FormulaRule([f"$A{_HEADER + 1}=$A$2"], fill=_GREEN))


def _write_table(sheet: Worksheet, plan: Plan) -> None:
    table, shares = plan.table, table_shares(plan.table)
    sheet["A1"] = (
        "A cell holds the least lead for its share, and is blank if the share is not used."
    )
    _write_header(sheet, shares, plan.experiment.periods)
    for place in range(2, len(shares) + 2):
        sheet.cell(_HEADER, place).number_format = _share_format(plan)
    for period in range(table.first, plan.experiment.periods + 1):
        for share, lead in least_lead_by_share(table, period).items():
            cell = sheet.cell(_HEADER + period, shares.index(share) + 2)
            cell.value, cell.alignment = "any" if lead is None else lead, Alignment("right")


def _write_header(sheet: Worksheet, headers: Sequence[str | float], periods: int) -> None:
    for place, header in enumerate(["Period", *headers], 1):
        cell = sheet.cell(_HEADER, place, header)
        cell.font, cell.fill = _BOLD, _GREY
        cell.alignment = Alignment("center", "center", wrap_text=True)
    sheet.row_dimensions[_HEADER].height = 48
    sheet.column_dimensions["A"].width = 12
    for period in range(1, periods + 1):
        sheet.cell(_HEADER + period, 1, period).alignment = Alignment("center")
