"""When should I give up on the new option, and what can that cost?"""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import asymptotic
from asymptotic.answers import wording
from asymptotic.answers.answer import (
    Answer,
    Deferred,
    Paragraph,
    Protocol,
)
from asymptotic.answers.one_armed import (
    by_rate,
    known_rate,
    stopping_protocol,
    stopping_rule,
    trial,
)
from asymptotic.core.text import rounded_down, rounded_up
from asymptotic.one_armed.evaluate.rivals import trial_rates
from asymptotic.one_armed.follow.schedule import curtailed_guarantee
from asymptotic.one_armed.rule.design import METHOD
from asymptotic.one_armed.rule.design_file import rows, to_record
from asymptotic.one_armed.rule.performance import as_trial

_WORTH_RANDOMISING = 1.01  # a smaller gain is not worth the trouble of explaining a draw
_LEAST_WEIGHT = 1e-4  # lighter rates of the prior would only crowd the screen


def answer(design: asymptotic.Design) -> Answer:
    """Its values are a whole saved design, so that they can be opened as one."""
    problem = design.problem
    p, last_look = problem.p, problem.last_look
    lead, tables = stopping_rule.describe(design.rule, p, last_look, problem.delay > 0)
    figures = as_trial(problem, design.followed, trial_rates(problem)) if last_look else None
    if figures:
        tables += (trial.table(figures, over_draw=design.draw is not None),)
    off = known_rate.if_p_is_off(design)
    about_p = [known_rate.cost_of_error(off)] if off else known_rate.advice(design)
    guarantee = (*_guarantee(design), *about_p)
    return Answer(
        title="The minimax rule against a known rate",
        lead=lead,
        blocks=(*tables, Paragraph(guarantee)),
        method=METHOD,
        values=Deferred(
            lambda: {
                **to_record(design),
                "rule": rows(design.rule),
                "guarantee": design.guarantee,
                "type_1_error": design.type_1_error,
                "trial": figures and asdict(figures),
                "if_p_is_off": off and asdict(off),
            }
        ),
        panels=(
            lambda ax: asymptotic.plots.staircase(
                design.rule, problem.horizon, ax, p=p, last_look=last_look
            ),
            lambda ax: _draw_regret(design, ax),
        ),
        protocol=lambda: _protocol(design, guarantee),
    )


def _protocol(design: asymptotic.Design, guarantee: tuple[str, ...]) -> Protocol:
    problem, last_look = design.problem, design.problem.last_look
    figures = by_rate.characteristics(problem, design.followed, design.guarantee, bool(last_look))
    return stopping_protocol.of(design, problem, last_look, guarantee, figures)


def _draw_regret(design: asymptotic.Design, ax: Any) -> None:
    rates = design.problem.telling_rates([rate for rate, _ in design.prior])
    asymptotic.plots.regret_by_rate(design, rates, design.regret(rates), ax)


def _hardest(prior: list[tuple[float, float]], p: float) -> str:
    if len(prior) == 1:
        return f"The hardest rate is {wording.rate(prior[0][0], p)}."
    points = ", ".join(f"{wording.rate(rate, p)} ({weight:.3g})" for rate, weight in prior)
    return f"The hardest rates (and weights) are {points}."


def _guarantee(design: asymptotic.Design) -> list[str]:
    problem = design.problem
    lines = [wording.guarantee(problem, design.guarantee), *wording.conditions(problem)]
    lines += wording.draw(design)
    if (sooner := rounded_up(curtailed_guarantee(design))) != rounded_up(design.guarantee):
        lines.append(
            f"`monitor` also stops once adoption is out of reach, which can cost {sooner}."
        )
    lines.append(wording.minimax(design))
    if design.upper == 0:
        return lines
    prior = [(rate, weight) for rate, weight in design.prior if weight >= _LEAST_WEIGHT]
    lines.append(_hardest(prior, problem.p))
    if not design.draw and design.table_regret > _WORTH_RANDOMISING * design.upper:
        lines.append(
            f"No plain table can promise less than {rounded_down(design.table_lower)}. To get "
            f"{rounded_up(design.upper)}, draw one of {len(design.mixture)} with `randomised`."
        )
    hopeless = 1.0 if problem.lower_is_better else 0.0
    hardest = [rate for rate, _ in prior]
    worst = hardest if design.draw else [design.worst_rate]
    if hopeless in worst + hardest:
        role = "sets this guarantee" if hopeless in worst else "is among the hardest"
        lines.append(f"A true rate of {hopeless:g} {role}; if implausible, give `within`.")
    return [*lines, wording.horizon(problem.horizon)]
