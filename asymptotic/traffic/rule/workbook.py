"""A workbook that follows a plan: one types each period's counts and reads the next share.

Its formulas repeat `Plan.lead` and `Plan.share`, or `ManyPlan.leads` and `ManyPlan.shares_at`. They
use only functions that all spreadsheet programs have, and never turn a number into text, which
would depend on the user's locale.
"""

import io
import zipfile
from collections.abc import Sequence
from typing import NamedTuple

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Alignment, Border, Font, PatternFill, Protection, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from asymptotic.core.text import counted
from asymptotic.io import kinds
from asymptotic.io.output import PathLike, replacing
from asymptotic.traffic.rule.many_plan import ManyPlan
from asymptotic.traffic.rule.plan import ENOUGH_AMOUNTS, ENOUGH_VARIANCE, Plan
from asymptotic.traffic.rule.table import SAME_SPREAD
from asymptotic.traffic.rule.table_file import least_lead_by_share, table_shares

_COUNTS, _TABLE, _WORKING = "Counts", "Table", "Working"
# On every sheet the header is in this row, and period k is k rows below it.
_HEADER = 6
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


def save_workbook(plan: Plan | ManyPlan, path: PathLike) -> None:
    book = Workbook()
    book.properties.title, book.properties.creator = kinds.WORKBOOK_TITLE, "asymptotic"
    book.worksheets[0].title = _COUNTS
    if isinstance(plan, ManyPlan):
        _write_schedule(book.create_sheet(_TABLE), plan)
    else:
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


def _columns(plan: Plan | ManyPlan) -> list[_Column]:
    """Every figure that a period has, in the order shown."""
    typed, checks = _typed_and_checks(plan)
    is_past = f"{{period}}<{plan.table.first}"
    complete = f"MAX({{period}}-{1 + plan.experiment.delay},0)"
    is_ready = f"AND(N({{run_before}})={{period}}-1,N({{periods_known}})={complete})"
    if isinstance(plan, ManyPlan):
        shares, shown = _shares_of_many(plan, is_past, is_ready), []
        steps = [*_steps_to_leads(plan), *_steps_to_level(plan)]
    else:
        lead = f'IF({is_past},"",IF({is_ready},N({{after_known}}),""))'
        reached = 'ISNUMBER({leads})*({leads}<={lead})+({leads}="any")'
        largest = f"SUMPRODUCT(MAX(({reached})*{{shares}}))"
        share = f'IF({is_past},"past",IF(ISNUMBER({{lead}}),{largest},""))'
        new = _options(plan)["new"] if plan.experiment.options else "the new option"
        shares = [_Column("share", _COUNTS, f"Share for {new}", share, _share_format(plan))]
        shown = [_Column("lead", _COUNTS, "Lead that set the share", lead, "#,##0.00")]
        steps = _steps_to_lead(plan)

    later, ahead = (
        ",".join(f"{{{x}_n_{rows}}}" for x in _options(plan)) for rows in ("later", "ahead")
    )
    is_gap = f"AND({{begun}}=0,COUNT({later})>0)"
    is_due = f"AND({{filled}}=0,COUNT({ahead})>0)"
    missing = f'IF(OR({is_gap},{is_due}),"Fill in this row. Type 0 where there were none.","")'
    run = "N({run_before})+IF(N({run_before})={period}-1,{begun},0)"
    return [
        *shares,
        *typed,
        *shown,
        _Column("note", _COUNTS, "Note", f'IF({{fault}}="",{missing},{{fault}})', width=50),
        *checks,
        _Column("run", _WORKING, "Periods run without a gap", run),
        _running("periods", "Periods filled in", "1", "0"),
        *steps,
    ]


def _options(plan: Plan | ManyPlan) -> dict[str, str]:
    """Each option's name in formulas, and its title in headers."""
    titles = plan.experiment.options or ("Old option", "New option")
    names = ["old", "new", *(f"new{place}" for place in range(2, len(titles)))]
    return {
        x: ILLEGAL_CHARACTERS_RE.sub(" ", title) for x, title in zip(names, titles, strict=True)
    }


def _summed(plan: Plan | ManyPlan, letter: str) -> str:
    """A period's visitors (n) or its total (x), on all options."""
    return "+".join(f"N({{{option}_{letter}}})" for option in _options(plan))


def _visitors(plan: Plan | ManyPlan) -> str:
    """To divide by."""
    return f"MAX({_summed(plan, 'n')},1)"


def _typed_and_checks(plan: Plan | ManyPlan) -> tuple[list[_Column], list[_Column]]:
    """What the user types, and the columns that say whether it is possible and all there."""
    experiment = plan.experiment
    outcomes = "events" if experiment.lower_is_better else "conversions"
    total = "total" if experiment.p is None else outcomes
    typed, faults, has_visitors, has_outcomes = [], [], [], []
    for option, title in _options(plan).items():
        is_optional = option == "old" and experiment.baseline is not None
        for letter, what in (("n", "visitors"), ("x", total)):
            header = f"{title}: {what}{' (optional)' * is_optional}"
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
        weight = f"N({{old_n}})*N({{new_n}})/{_visitors(plan)}"
        difference = f"(N({{new_x}})*N({{old_n}})-N({{old_x}})*N({{new_n}}))/{_visitors(plan)}"
    else:
        weight = "N({new_n})"
        difference = f"N({{new_x}})-{_number(experiment.baseline)}*{weight}"
    gain = f"{_number(experiment.sign)}*{{difference}}-{_number(experiment.worthwhile)}*{{weight}}"
    steps = [
        _running("weight", "Weight", weight),
        _running("difference", "Weighted new − old", difference),
    ]
    for_scale, scale = _scale(plan, weight)
    lead = f"{scale}*({gain})-{_number(table.handicap - experiment.worthwhile)}*{{weight}}"
    after = _Column("after", _WORKING, "Lead after this period", lead, "#,##0.000")
    return [*steps, *for_scale, after]


def _steps_to_leads(plan: ManyPlan) -> list[_Column]:
    experiment, table, visitors = plan.experiment, plan.table, _visitors(plan)
    squares = "+".join(f"N({{{option}_n}})^2" for option in _options(plan))
    weight = f"(({_summed(plan, 'n')})^2-({squares}))/2/{visitors}"  # over all pairs of options
    for_scale, scale = _scale(plan, weight)
    steps = [_running("weight", "Weight", weight), *for_scale]
    for option, title in _options(plan).items():
        n, own = f"N({{{option}_n}})", f"{{{option}_weight}}"
        gain = f"N({{{option}_x}})-{n}*({_summed(plan, 'x')})/{visitors}"
        steps.append(_running(f"{option}_gain", f"{title}: gain", gain))
        steps.append(_running(f"{option}_weight", f"{title}: weight", f"{n}*(1-{n}/{visitors})"))
        switching, bonus = f"(-{own})", table.handicap - table.pull
        if option != "old":
            overlap = f"{n}*N({{old_n}})/{visitors}"
            steps.append(_running(f"{option}_overlap", f"{title}: overlap", overlap))
            switching, bonus = f"{{{option}_overlap}}", -table.pull
        net = f"{_number(experiment.sign)}*{{{option}_gain}}"
        net += f"-{_number(experiment.worthwhile)}*{switching}"
        lead, header = f"{scale}*({net})+{_number(bonus)}*{own}", f"{title}: lead after this period"
        steps.append(_Column(f"{option}_after", _WORKING, header, lead, "#,##0.000"))
    return steps


def _steps_to_level(plan: ManyPlan) -> list[_Column]:
    """From the leads that are known as a period begins. They are blank in the opening periods."""
    options, floors = _options(plan), plan.experiment.floors
    leads = [f"N({{{x}_after_known}})" + "+{head_start}" * (x == "old") for x in options]
    formulas = {"top": ("Highest lead", f"MAX({','.join(leads)})")}
    for (option, title), lead, floor in zip(options.items(), leads, floors, strict=True):
        excess = f"({lead}-{{top}})/{{width}}-{_number(floor)}"
        formulas[f"{option}_excess"] = f"{title}: excess", excess
    # The level that is right for the k highest is too low for any other k.
    excesses, free = f"{{old_excess}}:{{{[*options][-1]}_excess}}", _number(1 - floors.sum())
    ranked = [f"LARGE({excesses},{k})" for k in range(1, len(options) + 1)]
    levels = (f"({'+'.join(ranked[:k])}-{free})/{k}" for k in range(1, len(options) + 1))
    formulas["level"] = "Level", f"MAX({','.join(levels)})"
    return [
        _Column(name, _WORKING, header, f'IF(ISNUMBER({{width}}),{formula},"")', "#,##0.000")
        for name, (header, formula) in formulas.items()
    ]


def _shares_of_many(plan: ManyPlan, is_past: str, is_ready: str) -> list[_Column]:
    columns = []
    for (option, title), floor in zip(_options(plan).items(), plan.experiment.floors, strict=True):
        adapted = f"{_number(floor)}+MAX({{{option}_excess}}-{{level}},0)"
        share = f"IF(ISNUMBER({{width}}),{adapted},{{{option}_opening}})"
        formula = f'IF({is_past},"past",IF({is_ready},{share},""))'
        header = f"Share for {title}"
        columns.append(_Column(f"{option}_share", _COUNTS, header, formula, _share_format(plan)))
    return columns


def _scale(plan: Plan | ManyPlan, weight: str) -> tuple[list[_Column], str]:
    """The columns that the scale of a lead needs, and its formula."""
    if plan.table.spread is None:
        return [], "1"
    sums, seen = _spread_seen(plan, weight)
    ratio = f"{seen}/{_number(plan.table.spread)}"
    columns = [*sums, _Column("ratio", _WORKING, "Spread seen / planned", ratio, "0.000")]
    return columns, f"IF(AND({{ratio}}>0,ABS({{ratio}}-1)>{SAME_SPREAD}),1/{{ratio}},1)"


def _spread_seen(plan: Plan | ManyPlan, weight: str) -> tuple[list[_Column], str]:
    """The sums that it needs, and its formula. `weight` is the formula for one period's."""
    if plan.experiment.p is None:
        return [
            _running("shown", "Weight with a deviation", f"IF(ISNUMBER({{sd}}),{weight},0)"),
            _running("variances", "Weighted variances", f"{weight}*N({{sd}})^2"),
        ], f"IF({{shown}}>={ENOUGH_AMOUNTS},SQRT({{variances}}/{{shown}}),0)"
    rates = _running(
        "rates", "Weighted rates", f"{weight}*({_summed(plan, 'x')})/{_visitors(plan)}"
    )
    variance = "{rates}/{weight}*(1-{rates}/{weight})"
    is_enough = f"{variance}*{{weight}}>={ENOUGH_VARIANCE}"
    return [rates], f"IF({{weight}}=0,0,IF({is_enough},SQRT({variance}),0))"


def _share_format(plan: Plan | ManyPlan) -> str:
    if isinstance(plan, ManyPlan):
        return "0.0%"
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

    def __init__(self, plan: Plan | ManyPlan, columns: Sequence[_Column]) -> None:
        self.plan = plan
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
        found = {"period": f"$A{row}", **self._in_the_table(row)}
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

    def _in_the_table(self, row: int) -> dict[str, str]:
        if isinstance(self.plan, ManyPlan):
            names = ["width", "head_start", *(f"{x}_opening" for x in _options(self.plan))]
            return {x: f"{_TABLE}!${get_column_letter(i)}{row}" for i, x in enumerate(names, 2)}
        last = get_column_letter(len(table_shares(self.plan.table)) + 1)
        return {
            "leads": f"{_TABLE}!$B{row}:${last}{row}",
            "shares": f"{_TABLE}!$B${_HEADER}:${last}${_HEADER}",
        }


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
            if column.name.endswith("share"):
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
    shares = {x: own for x, own in layout.columns[_COUNTS].items() if own.name.endswith("share")}
    coming = '=IF({run}=ROWS({note_all}),"none",{run}+1)'
    sheet["A1"], sheet["A2"] = "Next period", coming.format_map(cells)
    for letter, column in shares.items():
        share = f'IF(A2="none","finished",INDEX({{{column.name}_all}},A2))'
        answer = f'=IF(COUNTBLANK({{note_all}})<ROWS({{note_all}}),"see note",{share})'
        sheet[f"{letter}1"] = column.header if len(shares) > 1 else "Share to use"
        sheet[f"{letter}2"] = answer.format_map(cells)
        sheet[f"{letter}2"].number_format = column.format
    if len(shares) > 1:
        sheet.row_dimensions[1].height = 32  # for labels on a second line
    for letter in ("A", *shares):
        for cell in (sheet[f"{letter}1"], sheet[f"{letter}2"]):
            cell.fill, cell.alignment = _GREEN, Alignment("center", wrap_text=True)
        sheet[f"{letter}2"].font = Font("Calibri", 14, bold=True)
    rows = f"A{_HEADER + 1}:{[*shares][-1]}{_HEADER + experiment.periods}"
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


def _write_schedule(sheet: Worksheet, plan: ManyPlan) -> None:
    table, titles = plan.table, _options(plan).values()
    sheet["A1"] = (
        "After the opening, a share is (lead − level) / width or the option's floor, with the "
        "level at which the shares add up to 100%."
    )
    headers = ["Width", "Old option's head start", *(f"Opening share for {x}" for x in titles)]
    _write_header(sheet, headers, plan.experiment.periods)
    for period, shares in enumerate(table.opening, table.first):
        for place, share in enumerate(shares, 4):
            sheet.cell(_HEADER + period, place, share).number_format = _share_format(plan)
    adapting = zip(table.widths, table.head_starts, strict=True)
    for period, (width, head_start) in enumerate(adapting, table.first_adapting):
        sheet.cell(_HEADER + period, 2, width or 1e-9 * plan.experiment.loss_unit)
        sheet.cell(_HEADER + period, 3, head_start)


def _write_header(sheet: Worksheet, headers: Sequence[str | float], periods: int) -> None:
    for place, header in enumerate(["Period", *headers], 1):
        cell = sheet.cell(_HEADER, place, header)
        if isinstance(header, str):
            cell.data_type = "s"  # a label that begins with = is no formula
        cell.font, cell.fill = _BOLD, _GREY
        cell.alignment = Alignment("center", "center", wrap_text=True)
    sheet.row_dimensions[_HEADER].height = 48
    sheet.column_dimensions["A"].width = 12
    for period in range(1, periods + 1):
        sheet.cell(_HEADER + period, 1, period).alignment = Alignment("center")
