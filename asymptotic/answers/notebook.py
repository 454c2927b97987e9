"""Results as a notebook shows them: a summary and a short table, from what they already hold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import asymptotic
from asymptotic.answers import finite_memory, html, wording
from asymptotic.answers.answer import Block, Display, Paragraph, Table
from asymptotic.answers.limit import baseline, constant
from asymptotic.answers.one_armed import (
    by_rate,
    evaluation,
    monitoring,
    stopping_protocol,
    stopping_rule,
    trial,
)
from asymptotic.answers.studies import (
    convergence,
    memory_price,
    split_convergence,
    steady_convergence,
)
from asymptotic.answers.traffic import evaluation as plan_evaluation
from asymptotic.answers.traffic import monitoring as plan_monitoring
from asymptotic.answers.traffic import share_rule
from asymptotic.answers.two_armed import two_arm_bayes, two_arm_minimax
from asymptotic.one_armed.rule.table_file import how_to_read

NAMES = {"table": html.code("save_table"), "json": html.code("prior")}
"""Python's own names for what is an option on the command line."""
_MOST_ROWS = 15  # so that a cell's output fits on a screen
_NO_FORMULAS = "tex2jax_ignore mathjax_ignore"  # MathJax 2 and 3 then leave a user's $x$ alone


def summary(result: object) -> str:
    fragment = html.blocks(map(_shortened, _blocks(result)), NAMES)
    return f'<div class="{_NO_FORMULAS}">\n<style>\n{html.STYLE}</style>\n{fragment}\n</div>'


def _shortened(block: Block) -> Block:
    if not isinstance(block, Table) or len(block.rows) <= _MOST_ROWS:
        return block
    more = f"and {wording.counted(len(block.rows) - _MOST_ROWS, 'more row')}"
    return replace(block, rows=block.rows[:_MOST_ROWS], more=more)


def _blocks(result: object) -> Sequence[Block]:
    match result:
        case asymptotic.Design():
            return _design(result)
        case asymptotic.StoppingTable():
            return _stopping_table(result)
        case asymptotic.Evaluation():
            return _evaluation(result)
        case asymptotic.Monitor():
            return (Paragraph(monitoring.decision(result)),)
        case asymptotic.Plan():
            rule = share_rule.describe(result, "`table` exports every period.")
            return Paragraph((share_rule.opening(result),)), *rule, _plan_guarantee(result)
        case asymptotic.ShareTable():
            return share_rule.whole(result)
        case asymptotic.PlanEvaluation():
            return _plan_guarantee(result.plan), plan_evaluation.by_effect(result)
        case asymptotic.PlanMonitor():
            return plan_monitoring.with_warnings(result)
        case asymptotic.MinimaxConstant():
            return _constant(result)
        case asymptotic.TwoArmDesign():
            return two_arm_minimax.answer(result).with_lead
        case asymptotic.TwoArmBayes():
            return two_arm_bayes.answer(result).with_lead
        case asymptotic.MemoryEvaluation():
            return _memory(result)
        case asymptotic.MemoryPrice():
            return memory_price.answer(result).with_lead
        case asymptotic.Validation():
            return convergence.answer(result).with_lead
        case asymptotic.SteadyValidation():
            return steady_convergence.answer(result).with_lead
        case asymptotic.SplitValidation():
            return split_convergence.answer(result).with_lead
    raise TypeError(f"a {type(result).__name__} has no summary")


def _design(design: asymptotic.Design) -> Sequence[Block]:
    problem = design.problem
    lead, tables = stopping_rule.describe(
        design.rule, problem.p, problem.last_look, problem.delay > 0
    )
    promise = wording.guarantee(problem, design.guarantee)
    notes = *wording.draw(design), *wording.conditions(problem), wording.minimax(design)
    return Paragraph((lead,)), *tables, Paragraph((promise, *notes))


def _stopping_table(table: asymptotic.StoppingTable) -> Sequence[Block]:
    if sentence := stopping_rule.without_a_table(table):
        return (Paragraph((sentence,)),)
    rows = stopping_protocol.capped(table, None, delayed=False, most=stopping_rule.ROWS_SHOWN)
    return Paragraph((how_to_read(table),)), rows


def _evaluation(result: asymptotic.Evaluation) -> Sequence[Block]:
    blocks = Paragraph((evaluation.lead(result),)), by_rate.table(result.rows, result.worst_regret)
    return (*blocks, trial.table(result.trial)) if result.trial else blocks


def _plan_guarantee(plan: asymptotic.Plan) -> Paragraph:
    return Paragraph(tuple(plan_evaluation.guarantee(plan)))


def _constant(worst: asymptotic.MinimaxConstant) -> Sequence[Block]:
    if worst.baseline == "known":
        return constant.answer(worst).with_lead
    value = Paragraph((baseline.lead(worst),)), Display((constant.formula(worst),))
    return *value, Paragraph((baseline.PRIOR,)), baseline.prior(worst)


def _memory(result: asymptotic.MemoryEvaluation) -> Sequence[Block]:
    """The answer has words for one set of rates, and Python may have given an array of them."""
    if result.regret is not None and np.ndim(result.regret):
        result = replace(result, payoff=None, regret=None)
    return finite_memory.answer(result).with_lead
