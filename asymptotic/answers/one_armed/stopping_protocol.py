"""A rule against a known rate, set out in full."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import asymptotic
from asymptotic.answers import wording
from asymptotic.answers.answer import Block, Bullets, Paragraph, Protocol, Table, Text
from asymptotic.answers.one_armed import stopping_rule
from asymptotic.one_armed.rule import table_file
from asymptotic.one_armed.rule.design import Design

MOST_ROWS = 1000  # about nine printed pages; nobody follows more by hand
_ROWS_IN_THE_TEXT = 20  # a longer table goes to the end, so that the guarantee is on page one


def of(
    rule: Design | asymptotic.StoppingTable,
    problem: asymptotic.Problem,
    last_look: int | None,
    guarantee: Iterable[Text],
    characteristics: tuple[Block, ...],
) -> Protocol:
    """Sentences of the `guarantee` that state assumptions move to those."""
    assumed = assumptions(problem)
    in_the_text, at_the_end = _rule(rule, problem, last_look)
    return Protocol(
        question=_question(problem, last_look, bare=not isinstance(rule, Design)),
        rule=in_the_text,
        guarantee=(Paragraph(tuple(line for line in guarantee if line not in assumed.items)),),
        assumptions=(assumed,),
        characteristics=characteristics,
        table=at_the_end,
    )


def assumptions(problem: asymptotic.Problem) -> Bullets:
    items = [
        "Each trial has one of two outcomes, independently of the others, and neither option's "
        "rate changes over time.",
        "Giving up is for good: the old option gets all the trials that remain.",
        wording.horizon(problem.horizon),
        *wording.conditions(problem),
    ]
    if not problem.baseline_trials:
        items.append(f"The known rate is exactly {problem.p:.12g}.")
    if not problem.delay:
        items.append("At each look, the outcomes of all trials so far are known.")
    return Bullets(tuple(items))


def _question(problem: asymptotic.Problem, last_look: int | None, bare: bool) -> tuple[Block, ...]:
    outcome = "a bad event" if problem.lower_is_better else "success"
    question = (
        f"The old option has a known rate of {outcome}, and the new one's is unknown. When "
        "should the new option be given up, and how much can that lose at worst?"
    )
    items = table_file.inputs(problem, last_look, bare)
    if problem.type_1_error:
        items.append(f"Limit on the type I error: {100 * problem.type_1_error:g}%")
    return Paragraph((question,)), Bullets(tuple(f"{item}." for item in items))


def _rule(
    rule: Design | asymptotic.StoppingTable, problem: asymptotic.Problem, last_look: int | None
) -> tuple[tuple[Block, ...], tuple[Block, ...]]:
    """What goes in the text, and what at the end."""
    design, table = (rule, rule.rule) if isinstance(rule, Design) else (None, rule)
    if sentence := stopping_rule.without_a_table(table):
        return (Paragraph((sentence,)),), ()
    table = table_file.with_last_look(table, last_look)
    opening = stopping_rule.opening(table.lower_is_better) + "."
    words = Paragraph((opening, table_file.how_to_read(table)))
    whole = capped(table, design, problem.delay > 0, MOST_ROWS)
    if len(whole.rows) <= _ROWS_IN_THE_TEXT:
        return (words, whole), ()
    more = "The table goes on at the end of this report."
    return (words, replace(whole, rows=whole.rows[: stopping_rule.ROWS_SHOWN], more=more)), (
        replace(whole, caption=whole.more),  # nobody should learn of a cut only on the last page
    )


def capped(
    table: asymptotic.StoppingTable, design: Design | None, delayed: bool, most: int
) -> Table:
    """In ranges of trials, and with a word on the rest if there are more than `most` of those."""
    rows, more = table_file.condensed(table, design), ""
    if len(rows) > most:
        more = f"These are the first {most:,} of {len(rows):,} rows; saving keeps them all."
    headers = stopping_rule.headers(table.lower_is_better, delayed)
    return Table(headers, tuple(rows[:most]), more=more)
