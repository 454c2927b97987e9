"""How good is this rule: by true rate, if p or N is wrong, and beside other rules?"""

from __future__ import annotations

import math
from typing import Any

import asymptotic
from asymptotic.answers import wording
from asymptotic.answers.answer import (
    Answer,
    Paragraph,
    Table,
)
from asymptotic.core.text import rounded_up

_NOTICEABLY_WORSE = 1.0001  # a smaller ratio would not show in the five digits of a guarantee


def answer(result: asymptotic.Evaluation) -> Answer:
    problem = result.problem
    worst_rate = wording.rate(result.worst_rate, problem.p)
    outside = []
    if result.worst_anywhere > _NOTICEABLY_WORSE * result.worst_regret:
        cost = rounded_up(result.worst_anywhere)
        outside.append(Paragraph((f"Outside that range it can cost {cost}.",)))
    return Answer(
        title="How good the rule is",
        lead=f"{wording.guarantee(problem, result.worst_regret)} The worst rate is {worst_rate}.",
        blocks=(*outside, _by_rate(result), _scenarios(result), _rivals(result)),
        method="forward recursion",
        values=_values(result),
        panels=(lambda ax: asymptotic.plots.comparison(result, ax),),
    )


def _by_rate(result: asymptotic.Evaluation) -> Table:
    places = max(3, 2 - math.floor(math.log10(result.worst_regret or 1)))
    rows = tuple(
        (
            f"{row.rate:.12g}",
            f"{row.regret:,.{places}f}",
            f"{row.stop_probability:.1%}",
            f"{row.expected_trials:,.1f}",
        )
        for row in result.rows
    )
    return Table(("true rate", "regret", "gives up", "trials on new option"), rows)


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
    return Table(("rule", "worst regret", "at rate"), tuple(rows), note=note)


def _values(result: asymptotic.Evaluation) -> dict[str, Any]:
    problem = result.problem
    return {
        "problem": {
            "p": problem.p,
            "horizon": problem.horizon,
            "within": problem.within,
            "batch": problem.batch,
            "looks": problem.looks,
            "lower_is_better": problem.lower_is_better,
        },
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
    }
