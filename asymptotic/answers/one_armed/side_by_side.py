"""Which of these rules is best, and in what?"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

import asymptotic
from asymptotic.answers import wording
from asymptotic.answers.answer import Answer, Block, Heading, Paragraph, Protocol, Table, Verbatim
from asymptotic.answers.one_armed import by_rate, evaluation, trial
from asymptotic.core.text import rounded_up

_NO_FIGURE = "–"


def answer(results: Mapping[str, asymptotic.Evaluation]) -> Answer:
    problem = next(iter(results.values())).problem
    lead = (
        f"Regret is in {wording.loss(problem.lower_is_better)}, at "
        f"{wording.plausible(problem.within)}, for p = {problem.p:.12g} and "
        f"N = {problem.horizon:,}."
    )
    return Answer(
        title="The rules side by side",
        lead=lead,
        blocks=(Paragraph(wording.conditions(problem)), _worst_cases(results), _by_rate(results)),
        method=evaluation.METHOD,
        values={
            "rules": [{"name": name, **evaluation.values(one)} for name, one in results.items()]
        },
        panels=(lambda ax: asymptotic.plots.side_by_side(results, ax),),
        protocol=lambda: _protocol(results, lead),
    )


def _protocol(results: Mapping[str, asymptotic.Evaluation], units: str) -> Protocol:
    """The rules share their problem but for its looks, so each has its own inputs."""
    each = {name: evaluation.protocol(result) for name, result in results.items()}

    def by_rule(part: Callable[[Protocol], tuple[Block, ...]]) -> Iterator[Block]:
        for name, protocol in each.items():
            if blocks := part(protocol):
                yield from (Heading((Verbatim(name),)), *blocks)

    first = next(iter(each.values()))
    return Protocol(
        question=(first.question[0], *by_rule(lambda one: one.question[1:])),
        rule=tuple(by_rule(lambda one: one.rule)),
        guarantee=tuple(by_rule(lambda one: one.guarantee)),
        assumptions=first.assumptions,
        characteristics=(
            Paragraph((units,)),
            by_rate.KEY,
            _worst_cases(results),
            _by_rate(results),
        ),
        table=tuple(by_rule(lambda one: one.table)),
    )


def _worst_cases(results: Mapping[str, asymptotic.Evaluation]) -> Table:
    headers = ("rule", "worst regret", "at rate", "minimax", "type I error")
    columns = len(headers) if any(result.trial for result in results.values()) else -1
    rows = tuple(
        (
            name,
            rounded_up(result.worst_regret, 4),
            wording.rate(result.worst_rate, result.problem.p),
            rounded_up(result.comparison[1].worst_regret, 4),
            trial.percent(result.trial.type_1_error) if result.trial else _NO_FIGURE,
        )[:columns]
        for name, result in results.items()
    )
    note = "Minimax is the least worst regret with that rule's looks"
    if any(result.problem.type_1_error for result in results.values()):
        note += " and type I limit, if it has one"
    return Table(headers[:columns], rows, note=note + ".")


def _by_rate(results: Mapping[str, asymptotic.Evaluation]) -> Table:
    as_trials = any(result.trial for result in results.values())
    rows = []
    for i in range(len(next(iter(results.values())).rows)):
        for place, (name, result) in enumerate(results.items()):
            rate, regret, *usage = by_rate.cells(result.rows[i], result.worst_regret)
            if as_trials:
                usage = [*trial.cells(result.trial.rows[i])] if result.trial else [_NO_FIGURE] * 3
            rows.append(("" if place else rate, name, regret, *usage))
    rest = ("adopts", "stops early", "enrolment") if as_trials else by_rate.HEADERS[2:]
    return Table(("true rate", "rule", "regret", *rest), tuple(rows))
