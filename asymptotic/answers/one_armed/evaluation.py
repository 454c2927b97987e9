"""How good is this rule: by true rate, if p or N is wrong, and beside other rules?"""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import asymptotic
from asymptotic.answers import wording
from asymptotic.answers.answer import (
    Answer,
    Paragraph,
    Protocol,
    Table,
)
from asymptotic.answers.one_armed import by_rate, stopping_protocol, trial
from asymptotic.core.text import rounded_up
from asymptotic.one_armed.evaluate.rivals import learns_at_once

METHOD = "forward recursion"
_NOTICEABLY_WORSE = 1.0001  # a smaller ratio would not show in the five digits of a guarantee


def answer(result: asymptotic.Evaluation) -> Answer:
    return Answer(
        title="How good the rule is",
        lead=lead(result),
        blocks=(Paragraph(_notes(result)), *_tables(result)),
        method=METHOD,
        values=values(result),
        panels=(lambda ax: asymptotic.plots.comparison(result, ax),),
        protocol=lambda: protocol(result),
    )


def protocol(result: asymptotic.Evaluation) -> Protocol:
    design = result.rule if isinstance(result.rule, asymptotic.Design) else None
    return stopping_protocol.of(
        result.rule,
        result.problem,
        result.trial.last_look if result.trial else None,
        guarantee=(lead(result), *wording.draw(design), *_notes(result)),
        characteristics=(by_rate.KEY, *_tables(result)),
    )


def lead(result: asymptotic.Evaluation) -> str:
    worst_rate = wording.rate(result.worst_rate, result.problem.p)
    promise = wording.guarantee(result.problem, result.worst_regret)
    return f"{promise} The worst rate is {worst_rate}."


def _notes(result: asymptotic.Evaluation) -> tuple[str, ...]:
    notes = wording.conditions(result.problem)
    if result.worst_anywhere > _NOTICEABLY_WORSE * result.worst_regret:
        return f"Outside that range it can cost {rounded_up(result.worst_anywhere)}.", *notes
    return notes


def _tables(result: asymptotic.Evaluation) -> list[Table]:
    tables = [by_rate.table(result.rows, result.worst_regret)]
    if result.trial:
        tables.append(trial.table(result.trial))
    return [*tables, _scenarios(result), _rivals(result)]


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
