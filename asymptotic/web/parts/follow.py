"""Follow a running test: `asymptotic monitor`."""

from pathlib import Path
from typing import Any

import asymptotic
from asymptotic.answers.results import answer_for
from asymptotic.answers.wording import Units
from asymptotic.core.errors import InputError
from asymptotic.core.types import Progress
from asymptotic.web import questions
from asymptotic.web.fields import (
    CHOICE,
    CONDITIONS,
    COUNT,
    FILE,
    LINES,
    NAME,
    NAMES,
    RATE,
    REAL,
    TICK,
    Field,
    Form,
    rarely,
)
from asymptotic.web.part import (
    DESIGN,
    FOLLOW,
    PLAN,
    SAVED,
    TABLE,
    Part,
    Solution,
    call,
    made_by,
    unused,
)
from asymptotic.web.parts import plan

_EXAMPLE = """\
day,variant,visitors,conversions
1,control,10040,301
1,new,9985,300
2,control,9910,288
2,new,10022,296
3,control,10010,299
3,new,10050,312
4,control,7980,127
4,new,11890,198
"""
_RULES = {
    "example": "The example plan",
    "plan": "The plan last made here",
    "design": "The rule last designed here",
    "upload": "A saved file",
}
_ROWS = {
    "per_period": "One period's own counts",
    "totals": "Running totals",
    "outcomes": "One visitor or trial",
}
_HEADER = {
    "auto": "Tell from the file",
    "header": "The first row is a header",
    "no-header": "The first row is an outcome",
}
_UPLOADED = ("rule", "upload")
FIELDS = (
    Field("rule", "Plan or rule to follow", CHOICE, "example", options=_RULES),
    Field("rule_file", "Saved plan, design or table", FILE, required=True, when=_UPLOADED),
    Field(
        "source",
        "Data so far",
        CHOICE,
        "typed",
        options={"typed": "Typed or pasted", "upload": "In a file"},
    ),
    Field(
        "counts",
        "Counts",
        LINES,
        _EXAMPLE,
        hint="Name the columns in the first line. For a rule against a known rate they are: "
        "trials,events",
        required=True,
        when=("source", "typed"),
    ),
    Field(
        "data_file",
        "Data file",
        FILE,
        hint="CSV, Excel or Parquet.",
        required=True,
        when=("source", "upload"),
    ),
    Field("rows", "Each row holds", CHOICE, "per_period", options=_ROWS),
    *rarely(
        Field(
            "arms",
            "Labels of the options",
            NAME,
            hint="For a plan. Old and then new, as in variant=A,B",
            picks=("The old option, then the new one",),
        ),
        Field("where", "Rows to keep", CONDITIONS, hint="One condition a line, as in variant=B"),
        Field("all_rows", "Use all rows", TICK, hint="Every row belongs to the new option."),
        Field("column", "Column of outcomes", NAME),
        Field(
            "columns",
            "Columns of counts",
            NAMES,
            hint="Trials and then their total, as in sent,opened",
            picks=("Column of trials", "Column of successes or totals"),
        ),
        Field("time", "Column of times", NAME, hint="Or none, to trust the order of the rows."),
        Field("sheet", "Sheet", NAME, hint="Of a workbook."),
        Field("running", "These are running totals", TICK, hint="Even if they grow unevenly."),
        Field("header", "Header of a log", CHOICE, "auto", options=_HEADER),
        Field("start", "Start", NAME, hint="For a plan: when period 1 began, as in 2026-03-10"),
        Field(
            "period_length",
            "Length of a period",
            NAME,
            hint="For a plan: day, week, 3 days or such.",
        ),
        Field("period", "Period to plan", COUNT, hint="If not the next."),
        Field("skip", "Periods to leave out", NAME, hint="Such as 3, 4."),
        Field("cap", "Cap on each amount", REAL, hint="For a log of amounts."),
        Field("id", "Column of visitors", NAME, hint="Each visitor then counts once."),
        Field("trust", "Checks to overrule", NAME, hint="If a check fails on sound data."),
        of_the_data=True,
    ),
    *rarely(
        plan.UNIT,
        Field("p", "Known rate", RATE, hint="For a table of your own.", when=_UPLOADED),
        Field("horizon", "Trials in all", COUNT, hint="For a table of your own.", when=_UPLOADED),
        Field("delay", "Delay", COUNT, hint="For a table of your own, in trials.", when=_UPLOADED),
    ),
)


def solve(form: Form, progress: Progress) -> Solution:
    is_example = form.values["rule"] == "example"
    if not is_example and form.values.get("counts", "").split() == _EXAMPLE.split():
        raise InputError("`counts` still holds the example. Put your own in its place")
    rule_file, data_file = _rule_file(form, progress), form.take("data_file")
    files = {SAVED: rule_file}
    if form.take("source") == "typed":
        data_file = files["Counts"] = unused("counts.csv")
        Path(data_file).write_text(form.take("counts"), "utf-8")
    rows, header = form.take("rows"), form.take("header")
    choice = dict(form.values)
    units = Units(choice.pop("unit", ""))
    words = [] if rows == "outcomes" else ["--" + rows.replace("_", "-")]
    words += [data_file, *form.words()]
    if header != "auto":
        choice["header"] = header == "header"
        words.append(f"--{header}")

    progress(0.5, "reading")
    rule = asymptotic.read_rule(rule_file)
    data: dict[str, Any] = {rows: Path(data_file)}
    try:
        result = asymptotic.monitor(rule, **data, **choice)
    except InputError as error:
        raise questions.about(error, rule, Path(data_file), choice.get("sheet")) from None
    files[TABLE] = unused("table.xlsx" if isinstance(rule, asymptotic.ManyPlan) else "table.csv")
    asymptotic.save_table(rule, files[TABLE])
    return Solution(
        answer_for(result, units),
        ["monitor", rule_file, *words],
        [
            f"rule = {call('read_rule', repr(rule_file))}",
            f"result = {call('monitor', 'rule', **{rows: data_file}, **choice)}",
        ],
        files,
        "This follows the example plan, not one of yours." if is_example else "",
    )


def _rule_file(form: Form, progress: Progress) -> str:
    """What another part last saved is in the folder already."""
    chosen = form.take("rule")
    if chosen == "upload":
        return form.take("rule_file")
    if chosen == "example":
        plan.save_example(name := unused("example-plan.json"), progress)
        return name
    if not Path(name := made_by(chosen)).exists():
        title = PLAN if chosen == "plan" else DESIGN
        raise InputError(f"`rule`: there is none yet. Make one under “{title}”")
    return name


PART = Part(
    "follow",
    FOLLOW,
    "The test is running. What should you do next?",
    "Tell me what next",
    FIELDS,
    solve,
    synonyms={**_ROWS, "header=True": _HEADER["header"], "header=False": _HEADER["no-header"]},
)
