"""How should I split my traffic, what can that cost, and how do other ways compare?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

import asymptotic
from asymptotic.answers import naming, wording
from asymptotic.answers.answer import (
    Answer,
    Block,
    Bullets,
    Paragraph,
    Protocol,
    Table,
    attributes,
    warning_values,
)
from asymptotic.answers.traffic import counts, share_rule
from asymptotic.answers.wording import PLAIN, Units
from asymptotic.core.text import at_least, at_most, counted, listed, percent
from asymptotic.simulation.rivals import POWER, SIGNIFICANCE
from asymptotic.traffic.evaluate import evaluation, rivals
from asymptotic.traffic.rule.experiment import TENTHS
from asymptotic.traffic.rule.plan_file import to_record

if TYPE_CHECKING:
    from asymptotic.data.usual import Usual

RIVAL_KEYS = "name worst_regret worst_effect regrets test_periods standard_error standard_errors"
_QUESTION = (
    "An old and a new option share the traffic. How much of it should the new one get in each "
    "period, and how much can that lose at worst?"
)
SHORT_NAMES = {
    evaluation.FIXED: "fixed\ntest",
    evaluation.CONVENTIONAL: "conven-\ntional",
    evaluation.THOMPSON: "Thompson\n(simulated)",
}


def _plan(result: asymptotic.PlanEvaluation) -> asymptotic.Plan:
    assert isinstance(result.plan, asymptotic.Plan)
    return result.plan


def answer(
    result: asymptotic.PlanEvaluation,
    asked: Sequence[float] | None = None,
    units: Units = PLAIN,
    in_waves: bool = False,
    like: Usual | None = None,
) -> Answer:
    """Its values hold a whole saved plan, so that they can be opened as one. `asked` are the
    shares that `split` was given. `in_waves`, it chose the sizes too. It took some inputs
    from the past data `like`."""
    plan = _plan(result)
    record = to_record(plan)
    dropped = sorted(set(np.round(asked or TENTHS, 12).tolist()) - set(plan.experiment.shares))
    left_out = (
        (
            f"The plan never uses {listed([*map(percent, dropped)])}: one option would get too few "
            f"outcomes in a {units.period} for the guarantee to hold."
        )
        if dropped
        else ""
    )
    notes: tuple[Block, ...] = (Paragraph((left_out,)),) if dropped else ()
    if like:
        notes += (Paragraph((taken_from(like, plan.experiment),)),)
    to_follow = (
        "`monitor` follows the file that `out` saves, and `table` writes a workbook (.xlsx)."
    )
    meaning = share_rule.meaning_of_cost(plan.experiment, units)
    opening, *promises = summary(plan, units, result)
    if in_waves:
        opening = f"{share_rule.waves(plan.experiment, units)} {opening}"
    return Answer(
        title="The minimax plan for splitting traffic",
        test=naming.of_experiment(plan.experiment, units),
        summary=(opening, *promises),
        warnings=plan.warnings,
        blocks=(*_comparison(result, units), *notes, Paragraph((*meaning, to_follow))),
        details=lambda: (
            *share_rule.describe(plan, units, f"`table` exports every {units.period}."),
            _by_effect(result, units),
            *_small_print(result, units),
        ),
        method=record["method"],
        values={
            **record,
            "first_share": plan.first_share,
            "dropped_shares": dropped,
            "warnings": warning_values(plan.warnings),
            **_values(result),
        },
        panels=(
            lambda ax: asymptotic.plots.plan_bands(plan, ax).set_xlabel(units.period),
            lambda ax: draw_losses(result, units, ax),
        ),
        protocol=lambda: protocol(result, units, *notes),
    )


def taken_from(like: Usual, experiment: asymptotic.Experiment) -> str:
    if experiment.p is None:
        metric = f"a mean of {experiment.mean:.4g} with a standard deviation of {experiment.sd:.4g}"
    else:
        metric = f"a rate of {percent(experiment.p, 3)}"
    sizes = " / ".join(f"{size:,}" for size in experiment.size)
    is_by_weekday = (
        isinstance(like.size, tuple) and like.size[: experiment.periods] == experiment.size
    )
    start = f", starting on a {like.weekday}[[ unless you give `start`|]]" if is_by_weekday else ""
    return f"With the past data, the plan is for {metric}, and for {sizes} visitors{start}."


def of_evaluation(result: asymptotic.PlanEvaluation, units: Units = PLAIN) -> Answer:
    plan = _plan(result)
    return Answer(
        title="How good the plan is",
        test=naming.of_experiment(plan.experiment, units),
        summary=summary(plan, units, result),
        blocks=(_by_effect(result, units),),
        details=lambda: (
            *_comparison(result, units),
            Paragraph(share_rule.meaning_of_cost(plan.experiment, units)),
            *_small_print(result, units),
        ),
        method="forward recursion in the normal model",
        values={
            "experiment": asdict(plan.experiment),
            **attributes(plan, "guarantee lower worst_effect"),
            **_values(result),
        },
        panels=(lambda ax: draw_losses(result, units, ax),),
        protocol=lambda: protocol(result, units),
    )


def protocol(result: asymptotic.PlanEvaluation, units: Units, *about_the_rule: Block) -> Protocol:
    plan = _plan(result)
    rule = share_rule.describe(plan, units, "The whole table is at the end of this report.")
    promise = share_rule.guarantee(plan, units)
    return Protocol(
        question=(Paragraph((_QUESTION,)), inputs(plan.experiment, units)),
        data=counts.before_the_plan(plan, units),
        rule=(Paragraph((share_rule.opening(plan, units),)), *rule, *about_the_rule),
        guarantee=(
            Paragraph(
                (
                    promise,
                    *share_rule.meaning_of_cost(plan.experiment, units),
                    _lower_bound(plan, units),
                )
            ),
        ),
        assumptions=(assumptions(plan),),
        characteristics=(
            unit_of_cost(plan.experiment, units),
            _by_effect(result, units),
            *_comparison(result, units),
            _rivals(result),
        ),
        table=tuple(share_rule.whole(plan.table, units)),
    )


def draw_losses(result: asymptotic.PlanEvaluation, units: Units, ax: Any) -> None:
    simulated = " (simulated)" if isinstance(result.plan, asymptotic.ManyPlan) else ""
    wording.with_unit(asymptotic.plots.loss_by_effect(result, ax), units, simulated)


def unit_of_cost(experiment: asymptotic.Experiment, units: Units) -> Paragraph:
    unit = units.metric or share_rule.what_is_lost(experiment).removeprefix("in ")
    return Paragraph((f"Costs and losses are in {unit}.",))


def _level(value: float, experiment: asymptotic.Experiment, units: Units = PLAIN) -> str:
    return units.amount(f"{value:,.12g}") if experiment.p is None else percent(value)


def inputs(experiment: asymptotic.Experiment, units: Units) -> Bullets:
    if experiment.p is None:
        metric = (
            f"a mean, with a standard deviation of {_level(experiment.sd or 0, experiment, units)}"
        )
        metric += " for one visitor"
    else:
        metric = f"a rate near {percent(experiment.p)}"
    sizes = "; ".join(f"{size:,}" for size in experiment.size)
    items = [
        f"{units.period.capitalize()}s: {experiment.periods:,}",
        f"Visitors in a {units.period}: {sizes}"
        + (", in turn" if len(experiment.size) > 1 else ""),
        f"Metric: {metric}; {'lower' if experiment.lower_is_better else 'higher'} is better",
        f"The plan covers {share_rule.plausible(experiment, units)}",
    ]
    if experiment.option_count == 2:
        shares = ", ".join(map(percent, experiment.shares))
        items.append(f"Shares that the new option may get: {shares}")
    if experiment.delay:
        items.append(
            f"Delay until outcomes are complete: {counted(experiment.delay, units.period)}"
        )
    if experiment.mean is not None:
        items.append(f"Lifts are parts of a mean of {_level(experiment.mean, experiment, units)}")
    if experiment.baseline is not None:
        items.append(f"The old option's mean: {_level(experiment.baseline, experiment, units)}")
    if experiment.baseline_trials:
        items.append(f"That mean was estimated from {experiment.baseline_trials:,} visitors")
    if experiment.worthwhile:
        gain = share_rule.effect(experiment.sign * experiment.worthwhile, experiment, units)
        items.append(f"The least {share_rule.effect_name(experiment)} worth a switch: {gain}")
    return Bullets(tuple(f"{item}." for item in items))


def _values(result: asymptotic.PlanEvaluation) -> dict[str, Any]:
    return {
        "rows": [asdict(row) for row in result.rows],
        "comparison": [attributes(rule, RIVAL_KEYS) for rule in result.comparison],
        "detect": result.detect,
    }


def assumptions(plan: asymptotic.AnyPlan) -> Paragraph:
    experiment = plan.experiment
    if experiment.baseline is None:
        level = "Weekends and trends that move the options alike cancel."
    elif experiment.baseline_trials is None:
        mean = f"[[{experiment.baseline:g}|{_level(experiment.baseline, experiment)}]]"
        level = f"The old option's mean must be exactly {mean} throughout."
    else:
        level = (
            "The old option's mean must not move. The loss is averaged over the error of its "
            f"estimate from {experiment.baseline_trials:,} visitors."
        )
    return Paragraph(
        (
            "This assumes that each visitor counts once, that the effect itself is constant, and "
            "that a period has enough outcomes for its means to be about normal. ",
            level,
        )
    )


def _comparison(result: asymptotic.PlanEvaluation, units: Units) -> tuple[Block, ...]:
    if result.detect is None:
        return ()
    plan, experiment = _plan(result), result.plan.experiment
    share = rivals.even_share(experiment.model)
    even = f"{100 * share:g}/{100 * (1 - share):g}"
    *bounded, thompson = result.comparison
    fixed, conventional = ((test.test_periods or 0) + experiment.delay for test in bounded[1:])
    names = (
        evaluation.PLAN,
        f"{even} for {counted(fixed, units.period)}, then the leader",
        f"conventional test of {counted(conventional, units.period)}",
        "Thompson sampling (simulated)",
    )
    worst = [at_most(rule.worst_regret) for rule in bounded]
    worst.append(wording.simulated(thompson.worst_regret, thompson.standard_error or 0))
    where = [
        share_rule.effect(rule.worst_effect, experiment, units, 2) for rule in result.comparison
    ]
    notes = ["The figure after ± is the simulation's standard error."]
    notes.append("The conventional test switches only if the new option wins significantly.")
    if conventional >= experiment.periods:
        notes.append(f"The conventional test does not finish in time, so it stays at {even}.")
    if experiment.baseline is not None and min(x.worst_regret for x in bounded) < plan.guarantee:
        notes.append("A rival does better without using the baseline, so plan without it.")
    headers = "rule", "worst cost", f"worst {share_rule.effect_name(experiment)}"
    rows = tuple(zip(names, map(units.amount, worst), where, strict=True))
    return (Table(headers, rows, note=" ".join(notes)),)


def _by_effect(result: asymptotic.PlanEvaluation, units: Units) -> Table:
    experiment, others = result.plan.experiment, result.comparison[1:]
    places = wording.places(_plan(result).guarantee or experiment.loss_unit, 3)
    rows = tuple(
        (
            share_rule.effect(row.effect, experiment, units),
            f"{row.regret:,.{places}f}",
            "" if row.ends_on_better is None else _chance(row.ends_on_better),
            f"{row.periods_split:.1f}",
            *(f"{rule.regrets[i]:,.{places}f}" for rule in others),
        )
        for i, row in enumerate(result.rows)
    )
    headers = (
        f"true\n{share_rule.effect_name(experiment)}",
        "expected\ncost",
        "picks the\nbetter",
        f"{units.period}s of\ntesting",
        *(SHORT_NAMES[rule.name] for rule in others),
    )
    caption = "What to expect of the plan" + (
        ", and what its rivals would cost:" if others else ":"
    )
    note = (
        f"A {units.period} of testing has a share other than {' or '.join(_extremes(experiment))}."
    )
    return Table(headers, rows, caption, note=note)


def _has_holdout(experiment: asymptotic.Experiment) -> bool:
    return (experiment.shares[0], experiment.shares[-1]) != (0, 1)


def _extremes(experiment: asymptotic.Experiment) -> tuple[str, str]:
    return percent(experiment.shares[0]), percent(experiment.shares[-1])


def _chance(chance: float) -> str:
    """A chance that only rounds to certainty is not shown as certain."""
    return ">99%" if chance > 0.99 else "<1%" if chance < 0.01 else f"{chance:.0%}"


def summary(
    plan: asymptotic.Plan, units: Units, result: asymptotic.PlanEvaluation | None = None
) -> tuple[str, ...]:
    """Without a `result`, which has the rivals, it compares the plan with the best possible."""
    lines = share_rule.opening(plan, units), share_rule.guarantee(plan, units)
    if not share_rule.adapts(plan.table):
        return *lines, share_rule.why_fixed(plan)
    if result is None or result.detect is None:
        return *lines, _lower_bound(plan, units)
    *_, conventional, thompson = result.comparison
    mean = f"{thompson.worst_regret:,.{wording.places(thompson.worst_regret, 3)}f}"
    return *lines, (
        f"At worst Thompson sampling would cost about {units.amount(mean)} (simulated), and a "
        f"conventional test {units.amount(at_most(conventional.worst_regret))}."
    )


def _small_print(result: asymptotic.PlanEvaluation, units: Units) -> tuple[Block, ...]:
    return (
        _rivals(result),
        Paragraph((_lower_bound(_plan(result), units),)),
        assumptions(_plan(result)),
    )


def _lower_bound(plan: asymptotic.Plan, units: Units) -> str:
    kind = " that relies on this baseline alone" if plan.experiment.baseline_trials else ""
    least = units.amount(at_least(plan.lower))
    return f"No plan with these shares{kind} can promise less than {least}."


def _rivals(result: asymptotic.PlanEvaluation) -> Paragraph:
    experiment = result.plan.experiment
    if result.detect is None:
        return Paragraph(())
    sized = share_rule.effect(result.detect, experiment, PLAIN).removeprefix("+")
    name = share_rule.effect_name(experiment)
    article = "an" if name == "effect" else "a"
    notes = [
        "The rivals have the same traffic and delay, and the fixed test has the best length.",
        f"The conventional test has {POWER:.0%} power for "
        f"{article} {name} of {sized}[[, which `detect` changes|]]. "
        f"It keeps the old option unless the new one wins at the {SIGNIFICANCE:.0%} level.",
        "Thompson sampling's worst cost is the largest mean among the effects simulated.",
    ]
    if _has_holdout(experiment):
        notes.append(f"All keep the new option's share from {' to '.join(_extremes(experiment))}.")
    if experiment.baseline is not None:
        notes.append("The rivals do not use the baseline.")
    return Paragraph(tuple(notes))
