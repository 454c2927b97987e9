"""How should I split my traffic among several options, and what can that cost?"""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np

import asymptotic
from asymptotic.answers import naming, wording
from asymptotic.answers.answer import (
    Answer,
    Block,
    Bullets,
    Display,
    Paragraph,
    Protocol,
    Table,
    Text,
    Verbatim,
    attributes,
    warning_values,
)
from asymptotic.answers.traffic import counts, share_rule
from asymptotic.answers.traffic import plan as for_two
from asymptotic.answers.wording import PLAIN, Units
from asymptotic.core.text import at_least, counted, listed, percent
from asymptotic.traffic.evaluate import evaluation
from asymptotic.traffic.rule.plan_file import to_record

_QUESTION = (
    "An old option and several new ones share the traffic. How much of it should each get in each "
    "period, and how much can that lose at worst?"
)
_SHOWN_PERIODS = 6


def answer(
    result: asymptotic.PlanEvaluation, units: Units = PLAIN, notes: tuple[Block, ...] = ()
) -> Answer:
    """Its values hold a whole saved plan, so that they can be opened as one."""
    plan = result.plan
    assert isinstance(plan, asymptotic.ManyPlan)
    record, experiment = to_record(plan), plan.experiment
    meaning = Paragraph(_meaning(plan, units))
    return Answer(
        title=f"A plan for {experiment.option_count} options",
        test=naming.of_experiment(experiment, units),
        summary=summary(plan, units, result),
        warnings=plan.warnings,
        blocks=(*_comparison(result, units), *notes, meaning),
        details=lambda: (*rule(plan, units), _by_effect(result, units), _small_print(plan, units)),
        method=record["method"],
        values=record | _values(result),
        panels=(
            lambda ax: asymptotic.plots.plan_widths(plan, ax).set_xlabel(units.period),
            lambda ax: for_two.draw_losses(result, units, ax),
        ),
        protocol=lambda: Protocol(
            question=(Paragraph((_QUESTION,)), _inputs(plan, units)),
            data=counts.before_the_plan(plan, units),
            rule=(Paragraph((_opening(plan, units),)), *rule(plan, units)),
            guarantee=(Paragraph((_cost(plan, units),)), meaning, _small_print(plan, units)),
            assumptions=(for_two.assumptions(plan),),
            characteristics=(
                for_two.unit_of_cost(experiment, units),
                _by_effect(result, units),
                *_comparison(result, units),
            ),
            table=(_schedule(plan, units, None),)
            if len(plan.table.widths) > _SHOWN_PERIODS
            else (),
        ),
    )


def _values(result: asymptotic.PlanEvaluation) -> dict[str, Any]:
    labels, shares = result.plan.experiment.labels, result.plan.first_allocation
    return {
        "allocation": dict(zip(labels, shares, strict=True)),
        "rows": [asdict(row) for row in result.rows],
        "comparison": [attributes(rule, for_two.RIVAL_KEYS) for rule in result.comparison],
        "detect": result.detect,
        "warnings": warning_values(result.plan.warnings),
    }


def summary(
    plan: asymptotic.ManyPlan, units: Units, result: asymptotic.PlanEvaluation | None = None
) -> tuple[Text, ...]:
    lines = _opening(plan, units), _cost(plan, units)
    if result is None or len(result.comparison) == 1:
        return *lines, f"No plan can promise less than {units.amount(at_least(plan.lower))}."
    conventional, thompson = (_about(x.worst_regret, units) for x in result.comparison[-2:])
    return *lines, (
        f"At worst Thompson sampling would cost about {thompson}, and a conventional test "
        f"{conventional} (simulated)."
    )


def _about(value: float, units: Units) -> str:
    return units.amount(f"{value:,.{wording.places(value or 1, 3)}f}")


def _opening(plan: asymptotic.ManyPlan, units: Units) -> Text:
    experiment, table, shares = plan.experiment, plan.table, plan.first_allocation
    later = max(table.first_adapting, table.first + 1)
    then = f" [[`monitor`|The rule]] gives the shares from {units.period} {later}."
    then *= bool(table.widths) and later <= experiment.periods
    verb = f"In {units.period} {table.first}, put" if experiment.past else "Start with"
    verb = verb if table.widths else "Throughout, put"
    if np.ptp(shares) < 1e-9:
        return f"{verb} equal shares of visitors on all {len(shares)} options.{then}"
    if np.ptp(shares[1:]) < 1e-9:
        old, each = percent(shares[0], 3), percent(shares[1], 3)
        return f"{verb} {old} on the old option and {each} on each new one.{then}"
    parts = [f"{share:.1%} to {x}" for x, share in zip(experiment.labels, shares, strict=True)]
    return f"In {units.period} {table.first}, send ", Verbatim(listed(parts)), f".{then}"


def _cost(plan: asymptotic.ManyPlan, units: Units) -> str:
    experiment = plan.experiment
    covered, plausible = (
        share_rule.periods_covered(plan, units),
        share_rule.plausible(experiment, units),
    )
    if plan.guarantee is not None:
        return wording.promise(
            share_rule.cost(experiment, plan.guarantee, units) + covered, plausible
        )
    figure = wording.simulated(plan.worst_regret, plan.standard_error)
    amount = units.amount(figure, share_rule.what_is_lost(experiment))
    return f"Worst expected cost found: {amount}{covered} (simulated), for {plausible}."


def _meaning(plan: asymptotic.ManyPlan, units: Units) -> tuple[str, ...]:
    experiment = plan.experiment
    sentences = ["The cost is what you expect to lose compared with knowing the best option."]
    sentences += share_rule.meaning_of_cost(experiment, units)[1:]
    if plan.guarantee is None:
        sentences = [x.replace("The guarantee", "The cost") for x in sentences]
        sentences.append("The worst case comes from a search, and is no guarantee.")
    else:
        sentences.append('The figure after "at most" is a computed bound, and is not simulated.')
    if experiment.floors.any():
        old, each = (percent(x) for x in experiment.floors[:2])
        sentences.append(
            f"With several options [[`shares` only sets floors: |]]the old one keeps {old}, and "
            f"each new one {each}."
        )
    return *sentences, "`monitor` follows the file that `out` saves."


def _inputs(plan: asymptotic.ManyPlan, units: Units) -> Bullets:
    old, *new = plan.experiment.labels
    return Bullets(
        (
            ("The old option: ", Verbatim(old), "."),
            ("The new ones: ", Verbatim(listed(new)), "."),
            *for_two.inputs(plan.experiment, units).items,
        )
    )


def _comparison(result: asymptotic.PlanEvaluation, units: Units) -> tuple[Block, ...]:
    if len(result.comparison) == 1:
        return ()
    experiment, (_, fixed, conventional, _) = result.plan.experiment, result.comparison
    lengths = [(test.test_periods or 0) + experiment.delay for test in (fixed, conventional)]
    names = (
        evaluation.PLAN,
        f"equal shares for {counted(lengths[0], units.period)}, then the leader",
        f"conventional test of {counted(lengths[1], units.period)}",
        evaluation.THOMPSON,
    )
    costs = [wording.simulated(x.worst_regret, x.standard_error or 0) for x in result.comparison]
    rows = tuple(zip(names, map(units.amount, costs), strict=True))
    note = "These are simulated, and the figure after ± is the standard error."
    if lengths[1] >= experiment.periods:
        note += " The conventional test does not finish in time, so it stays at equal shares."
    return (Table(("rule", "worst cost found"), rows, note=note),)


def _by_effect(result: asymptotic.PlanEvaluation, units: Units) -> Table:
    experiment = result.plan.experiment
    rows = tuple(
        (
            share_rule.effect(row.effect, experiment, units),
            *(
                wording.simulated(x.regrets[i], (x.standard_errors or ())[i])
                for x in result.comparison
            ),
            "" if row.ends_on_better is None else f"{row.ends_on_better:.0%}",
        )
        for i, row in enumerate(result.rows)
    )
    rivals = [
        for_two.SHORT_NAMES[x.name].removesuffix("\n(simulated)") for x in result.comparison[1:]
    ]
    headers = (
        f"true\n{share_rule.effect_name(experiment)}",
        "this\nplan",
        *rivals,
        "plan picks\nthe best",
    )
    note = "A gain is that of one new option alone. A loss is that of all the new options."
    if any(max(x.regrets) > x.worst_regret for x in result.comparison):
        note += (
            " These rows are simulated apart from the search for the worst case, so one can lie "
            "above the worst cost found: by chance, or because the search missed it."
        )
    return Table(headers, rows, "The expected cost, simulated:", note=note)


def _small_print(plan: asymptotic.ManyPlan, units: Units) -> Paragraph:
    experiment = plan.experiment
    effects = listed([share_rule.effect(x, experiment, units, 2) for x in plan.worst_effects])
    return Paragraph(
        (
            f"The worst case found has the new options at {effects}.",
            f"No plan can promise less than {units.amount(at_least(plan.lower))}.",
            "The rivals have the same traffic, delay and floors.",
        )
    )


def rule(plan: asymptotic.ManyPlan, units: Units) -> tuple[Block, ...]:
    table, experiment = plan.table, plan.experiment
    if not table.widths:
        return ()
    gain = "total − visitors × mean of all options"
    gain = gain if experiment.sign > 0 else "visitors × mean of all options − total"
    more = []
    if table.handicap:
        verb = "gains" if table.handicap > 0 else "loses"
        more.append(f"Its lead also {verb} {abs(table.handicap):g} for each unit of its weight.")
    if experiment.worthwhile:
        more.append("Each new option's outcomes first lose the worthwhile gain.")
    return (
        Paragraph(
            (f"Each option has a lead. To find it, add up over the complete {units.period}s:",)
        ),
        Display((f"{gain} − {table.pull:g} × weight", "weight = visitors × (1 − share)")),
        Paragraph(
            (
                "An option's share is (lead − level) / width, or its floor if that is more, with "
                "the level at which the shares add up to 100%. The old option gets the head start.",
                *more,
                "`table` writes a workbook (.xlsx) that does the sums.",
            )
        ),
        _schedule(plan, units, _SHOWN_PERIODS),
    )


def _schedule(plan: asymptotic.ManyPlan, units: Units, most: int | None) -> Table:
    table, count = plan.table, len(plan.table.widths)
    places = np.unique(np.linspace(0, count - 1, min(most or count, count)).round().astype(int))
    rows = [
        (f"{table.first_adapting + i}", f"{table.widths[i]:,g}", f"{table.head_starts[i]:,g}")
        for i in places
    ]
    note = "At a width of 0, the leader gets all."
    return Table((units.period, "width", "head start"), tuple(rows), note=note)
