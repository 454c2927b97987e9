"""The report on a result, as a file."""

from __future__ import annotations

from collections.abc import Mapping

import asymptotic
from asymptotic.answers import html
from asymptotic.answers.answer import Answer
from asymptotic.answers.notebook import NAMES
from asymptotic.answers.one_armed import design, evaluation, monitoring, side_by_side
from asymptotic.answers.traffic import evaluation as plan_evaluation
from asymptotic.answers.traffic import monitoring as plan_monitoring
from asymptotic.answers.traffic import plan
from asymptotic.core.errors import InputError
from asymptotic.io.output import REPORT_SUFFIXES, PathLike, check_target, write_text
from asymptotic.traffic.evaluate.evaluation import evaluate_plan


def save_report(result: object, path: PathLike, *, command: str = "") -> None:
    """Write one self-contained page on a result of `design`, `split`, `evaluate` or `monitor`.

    `command` is the code that made the result, if the page should show it.
    """
    check_target(path, REPORT_SUFFIXES)
    write_text(path, html.report(_answer(result), command, NAMES))


def _answer(result: object) -> Answer:
    match result:
        case asymptotic.Design():
            return design.answer(result)
        case asymptotic.Plan():
            return plan.answer(evaluate_plan(result), result.experiment.shares)
        case asymptotic.Evaluation():
            return evaluation.answer(result)
        case asymptotic.PlanEvaluation():
            return plan_evaluation.answer(result)
        case asymptotic.Monitor():
            return monitoring.answer(result)
        case asymptotic.PlanMonitor():
            return plan_monitoring.answer(result)
        case Mapping() if {type(one) for one in result.values()} == {asymptotic.Evaluation}:
            return side_by_side.answer(result)
    raise InputError(
        "`result` must come from `design`, `split`, `evaluate` or `monitor`, not be a "
        f"{type(result).__name__}; to report on a table, evaluate it first"
    )
