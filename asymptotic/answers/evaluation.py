"""How good is this rule: by true rate, if p or N is wrong, and beside other rules?"""

from __future__ import annotations

import math
from dataclasses import asdict
from typing import Any

import asymptotic
from asymptotic.answers import trial, wording
from asymptotic.answers.answer import (
    Answer,
    Paragraph,
    Table,
)
from asymptotic.core.text import rounded_up
from asymptotic.one_armed.evaluation import Row
from asymptotic.one_armed.rivals import learns_at_once

METHOD = "forward recursion"
HEADERS = ("true rate", "regret", "gives up", "trials on new option")
_NOTICEABLY_WORSE = 1.0001  # a smaller ratio would not show in the five digits of a guarantee


def answer(result: asymptotic.Evaluation) -> Answer:
    problem = result.problem
    worst_rate = wording.rate(result.worst_rate, problem.p)
    notes = list(wording.conditions(problem))
    if result.worst_anywhere > _NOTICEABLY_WORSE * result.worst_regret:
        cost = rounded_up(result.worst_anywhere)
        notes.insert(0, f"Outside that range it can cost {cost}.")
    by_rate = [Table(HEADERS, tuple(cells(result, row) for row in result.rows))]
    if result.trial:
        by_rate.append(trial.table(result.trial))
    return Answer(
        title="How good the rule is",
        lead=f"{wording.guarantee(problem, result.worst_regret)} The worst rate is {worst_rate}.",
        blocks=(Paragraph(tuple(notes)), *by_rate, _scenarios(result), _rivals(result)),
        method=METHOD,
        values=values(result),
        panels=(lambda ax: asymptotic.plots.comparison(result, ax),),
    )


def cells(result: asymptotic.Evaluation, row: Row) -> tuple[str, ...]:
    places = max(3, 2 - math.floor(math.log10(result.worst_regret or 1)))
    return (
        f"{row.rate:.12g}",
        f"{row.regret:,.{places}f}",
        f"{row.stop_probability:.1%}",
        f"{row.expected_trials:,.1f}",
    )


def _scenarios(result: asymptotic.Evaluation) -> Table:
    rows = tuple(
        (
            f"{case.p:.12g}",
            f"{case.horizon:,}",
            rounded_up(case.worst_regret, 4),
            wording.rate(case.worst_rate, case.p),
        )
        for case in result.scenarios
    )
    caption = (
        f"If p = {result.problem.p:.12g} or N = {result.problem.horizon:,} is wrong "
        "(past its table the rule keeps its choice):"
    )
    return Table(("true p", "true N", "worst regret", "at rate"), rows, caption)


def _rivals(result: asymptotic.Evaluation) -> Table:
    rows, note = [], ""
    for rule in result.comparison:
        if rule.standard_error is None:
            regret = rounded_up(rule.worst_regret, 4)
        else:
            regret = f"{rule.worst_regret:,.2f} ± {rule.standard_error:,.2f}"
            note = "Thompson sampling is simulated: the largest mean seen, ± its standard error."
        rows.append((rule.name, regret, wording.rate(rule.worst_rate, result.problem.p)))
    problem, caption = result.problem, ""
    if not learns_at_once(problem.model):
        caption = "The rivals have the same looks" + (" and delay" if problem.delay else "")
        if problem.type_1_error:
            limit = trial.percent(problem.type_1_error)
            caption += f", and all but Thompson sampling keep the type I error within {limit}"
        elif result.trial:
            caption += ", and no limit on the type I error unless you give `type_1_error`"
        caption += ":"
    return Table(("rule", "worst regret", "at rate"), tuple(rows), caption, note=note)


def values(result: asymptotic.Evaluation) -> dict[str, Any]:
    problem = result.problem
    return {
        "problem": asdict(problem),
        "worst_regret": result.worst_regret,
        "worst_rate": result.worst_rate,
        "worst_anywhere": result.worst_anywhere,
        "rows": [
            {
                "rate": row.rate,
                "regret": row.regret,
                "stop_probability": row.stop_probability,
                "expected_trials": row.expected_trials,
            }
            for row in result.rows
        ],
        "scenarios": [
            {
                "p": case.p,
                "horizon": case.horizon,
                "worst_regret": case.worst_regret,
                "worst_rate": case.worst_rate,
            }
            for case in result.scenarios
        ],
        "comparison": [
            {
                "name": rule.name,
                "worst_regret": rule.worst_regret,
                "worst_rate": rule.worst_rate,
                "regrets": rule.regrets,
                "standard_error": rule.standard_error,
                "standard_errors": rule.standard_errors,
            }
            for rule in result.comparison
        ],
        "relative_error": result.relative_error,
        "type_1_error": result.trial and result.trial.type_1_error,
        "trial": result.trial and asdict(result.trial),
    }
