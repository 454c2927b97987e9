"""How good is this plan: at worst, beside what people do now, and by true effect?"""

from __future__ import annotations

import math
from dataclasses import asdict
from typing import Any

import asymptotic
from asymptotic.answers.answer import Answer, Block, Bullets, Paragraph, Protocol, Table
from asymptotic.answers.traffic import share_rule
from asymptotic.answers.wording import counted
from asymptotic.core.text import rounded_down, rounded_up
from asymptotic.core.types import Rival
from asymptotic.traffic.evaluate import evaluation, rivals
from asymptotic.traffic.rule.table_file import percent

_RIVAL_KEYS = "name worst_regret worst_effect regrets test_periods standard_error standard_errors"
_FINEST_SHOWN = 1e-4
_QUESTION = (
    "An old and a new option share the traffic. How much of it should the new one get in each "
    "period, and how much can that lose at worst?"
)
_SHORT_NAMES = {
    evaluation.FIXED: "fixed\ntest",
    evaluation.CONVENTIONAL: "conven-\ntional",
    evaluation.THOMPSON: "Thompson\n(simul.)",
}


def answer(result: asymptotic.PlanEvaluation) -> Answer:
    plan = result.plan
    promise, *rest = guarantee(plan)
    return Answer(
        title="How good the plan is",
        lead=promise,
        blocks=(Paragraph(tuple(rest)), *comparison(result), by_effect(result), assumptions(plan)),
        method="forward recursion in the normal model",
        values={
            "experiment": asdict(plan.experiment),
            "guarantee": plan.guarantee,
            "lower": plan.lower,
            "worst_effect": plan.worst_effect,
            **values(result),
        },
        panels=(lambda ax: asymptotic.plots.loss_by_effect(result, ax),),
        protocol=lambda: protocol(result),
    )


def protocol(result: asymptotic.PlanEvaluation, *about_the_rule: Block) -> Protocol:
    plan = result.plan
    rule = share_rule.describe(plan, "Every period is in the table at the end of this report.")
    return Protocol(
        question=(Paragraph((_QUESTION,)), _inputs(plan.experiment)),
        rule=(Paragraph((share_rule.opening(plan),)), *rule, *about_the_rule),
        guarantee=(Paragraph(tuple(guarantee(plan))),),
        assumptions=(assumptions(plan),),
        characteristics=(by_effect(result), *comparison(result)),
        table=tuple(share_rule.whole(plan.table)),
    )


def _inputs(experiment: asymptotic.Experiment) -> Bullets:
    if experiment.p is None:
        metric = f"a mean, with a standard deviation of {experiment.sd:.12g} for one visitor"
    else:
        metric = f"a rate near {experiment.p:.12g}"
    sizes = "; ".join(f"{size:,}" for size in experiment.size)
    items = [
        f"Periods: {experiment.periods:,}",
        f"Visitors in a period: {sizes}" + (", in turn" if len(experiment.size) > 1 else ""),
        f"Metric: {metric}; {'lower' if experiment.lower_is_better else 'higher'} is better",
        "True effect, new minus old: from {:g} to {:g}".format(*experiment.effect),
        f"Shares that the new option may get: {', '.join(map(percent, experiment.shares))}",
    ]
    if experiment.delay:
        items.append(f"Delay until outcomes are complete: {counted(experiment.delay, 'period')}")
    if experiment.baseline is not None:
        items.append(f"The old option's mean: {experiment.baseline:.12g}")
    return Bullets(tuple(f"{item}." for item in items))


def values(result: asymptotic.PlanEvaluation) -> dict[str, Any]:
    return {
        "rows": [asdict(row) for row in result.rows],
        "comparison": [
            {key: getattr(rule, key) for key in _RIVAL_KEYS.split()} for rule in result.comparison
        ],
        "detect": result.detect,
    }


def guarantee(plan: asymptotic.Plan) -> list[str]:
    experiment = plan.experiment
    low, high = experiment.effect
    effects = f"effect from {low:g} to {high:g}"
    unit = "in the metric's units"
    if experiment.p is not None:
        effects += f" (a lift of {_lift(low, experiment.p)} to {_lift(high, experiment.p)})"
        unit = "extra events" if experiment.lower_is_better else "conversions"
    if plan.guarantee == 0:
        return [f"Guarantee: at any true {effects}, this loses nothing."]
    promise = (
        f"Guarantee: at any true {effects}, the expected loss over all "
        f"{experiment.trials:,.0f} visitors is at most {rounded_up(plan.guarantee, 4)} {unit}, "
        "compared with knowing the better option from the start."
    )
    kind = "with these shares"
    if experiment.baseline_trials:
        kind += " that relies on this baseline alone"
    return [promise, f"No plan {kind} can promise less than {rounded_down(plan.lower, 4)}."]


def assumptions(plan: asymptotic.Plan) -> Paragraph:
    experiment = plan.experiment
    if experiment.baseline is None:
        level = "Weekends and trends that move both options alike cancel."
    elif experiment.baseline_trials is None:
        level = f"The old option's mean must be exactly {experiment.baseline:g} throughout."
    else:
        level = (
            "The old option's mean must not move. The loss is averaged over the error of its "
            f"estimate from {experiment.baseline_trials:,} visitors."
        )
    return Paragraph(
        (
            "This assumes that each visitor counts once, that the effect itself is constant, and "
            f"that a period's means are about normal. {level}",
        )
    )


def comparison(result: asymptotic.PlanEvaluation) -> tuple[Block, ...]:
    if result.detect is None:
        return ()
    plan, experiment = result.plan, result.plan.experiment
    share = rivals.even_share(experiment.model)
    even = f"{100 * share:g}/{100 * (1 - share):g}"
    _, fixed, conventional, thompson = result.comparison
    names = (
        evaluation.PLAN,
        f"{even} for {_waits(fixed, experiment)}, then the leader",
        f"conventional test of {_waits(conventional, experiment)}",
        "Thompson sampling (simulated)",
    )
    worst = [rounded_up(rule.worst_regret, 4) for rule in (result.comparison[:-1])]
    worst.append(_simulated(thompson))
    where = [_effect(rule.worst_effect, experiment, 2) for rule in result.comparison]

    sized = f"{result.detect:g}"
    if experiment.p is not None:
        sized += f" ({100 * result.detect / experiment.p:.3g}% of the rate)"
    notes = [
        f"The {even} test has the best length. The conventional one has {rivals.POWER:.0%} power "
        f"for an effect of {sized}, which `detect` changes, and keeps the old option unless the "
        f"new one wins at {rivals.SIGNIFICANCE:.0%} significance."
    ]
    if (conventional.test_periods or 0) + experiment.delay >= experiment.periods:
        notes.append(f"It does not fit: it stays at {even} through all your periods.")
    notes.append("Thompson sampling shows the largest mean seen, ± its standard error.")
    if _has_holdout(experiment):
        notes.append(f"All stay from {' to '.join(_extremes(experiment))}.")
    if experiment.baseline is not None:
        notes.append("The rivals do not use the baseline.")
        if min(fixed.worst_regret, conventional.worst_regret) < plan.guarantee:
            notes.append("One still does better, so plan without it.")
    return (
        Table(
            ("rule", "worst loss", "at effect" if experiment.p is None else "at lift"),
            tuple(zip(names, worst, where, strict=True)),
            "Beside what people do now, with the same periods and delay:",
            note=" ".join(notes),
        ),
    )


def by_effect(result: asymptotic.PlanEvaluation) -> Table:
    experiment, others = result.plan.experiment, result.comparison[1:]
    places = _places(result.plan.guarantee or experiment.loss_unit, 3)
    is_rate = experiment.p is not None
    rows = tuple(
        (
            f"{row.effect:.6g}",
            *([_effect(row.effect, experiment, 3)] if is_rate else []),
            f"{row.regret:.{places}f}",
            "" if row.ends_on_better is None else _chance(row.ends_on_better),
            f"{row.periods_split:.1f}",
            *(f"{rule.regrets[i]:.{places}f}" for rule in others),
        )
        for i, row in enumerate(result.rows)
    )
    headers = (
        "true\neffect",
        *(["\nlift"] if is_rate else []),
        "\nloss",
        "ends on\nbetter",
        "periods\nsplit",
        *(_SHORT_NAMES[rule.name] for rule in others),
    )
    caption = "What to expect of the plan" + (", and the rivals' losses:" if others else ":")
    end = "all traffic is on one option"
    if _has_holdout(experiment):
        end = f"the share is {' or '.join(_extremes(experiment))}"
    note = f"Periods split: those until {end}, and any in which the plan splits it again."
    return Table(headers, rows, caption, note=note)


def _simulated(rule: Rival) -> str:
    """To the first digit of its error, but no finer than the bounds beside it."""
    error = rule.standard_error or 0
    places = _places(max(error, _FINEST_SHOWN * rule.worst_regret), 1)
    return f"{rule.worst_regret:.{places}f} ± {error:.{places}f}"


def _waits(test: Rival, experiment: asymptotic.Experiment) -> str:
    """With the periods in which its last outcomes are pending."""
    return counted((test.test_periods or 0) + experiment.delay, "period")


def _has_holdout(experiment: asymptotic.Experiment) -> bool:
    return (experiment.shares[0], experiment.shares[-1]) != (0, 1)


def _extremes(experiment: asymptotic.Experiment) -> tuple[str, str]:
    return percent(experiment.shares[0]), percent(experiment.shares[-1])


def _effect(effect: float, experiment: asymptotic.Experiment, significant: int) -> str:
    if experiment.p is None:
        return f"{float(f'{effect:.{significant}g}'):+g}"
    return _lift(effect, experiment.p, significant)


def _lift(effect: float, p: float, significant: int = 3) -> str:
    return f"{float(f'{100 * effect / p:.{significant}g}'):+g}%" if effect else "0%"


def _chance(chance: float) -> str:
    """A chance that only rounds to certainty is not shown as certain."""
    return ">99%" if chance > 0.99 else "<1%" if chance < 0.01 else f"{chance:.0%}"


def _places(value: float, significant: int) -> int:
    return max(significant - 1 - math.floor(math.log10(value)), 0)
