"""A plan's rule in a sentence and a few periods of its table, for the answers that give one."""

from __future__ import annotations

from itertools import groupby, takewhile

import asymptotic
from asymptotic.answers import wording
from asymptotic.answers.answer import Block, Display, Paragraph, Table
from asymptotic.answers.wording import PLAIN, Units
from asymptotic.core.text import at_most, counted, listed, percent, signed
from asymptotic.traffic.rule.table import SAME_SPREAD
from asymptotic.traffic.rule.table_file import least_leads, table_shares

_SHOWN_PERIODS = (0, 0.1, 0.3, 0.6, 1)  # of the way through those that depend on the lead
_HOW_TO_READ = "Find today's lead in the table: the highest number that it has reached."
_VARIED = 0.05  # past shares that differ by more were changed on purpose
_LINE = 78  # characters across a printed page; a wider table is cut into several


def adapts(table: asymptotic.ShareTable) -> bool:
    return any(bands.cuts for bands in table.periods)


def describe(plan: asymptotic.Plan, units: Units, note: str = "") -> tuple[Block, ...]:
    """How to follow the plan by hand. The `note` says where to find the other periods."""
    return (*_lead(plan, units), _table(plan.table, units, note)) if adapts(plan.table) else ()


def whole(table: asymptotic.ShareTable, units: Units = PLAIN) -> list[Table]:
    """A row for each run of like periods, in as many tables as the shares need."""
    rows, last = [], table.first - 1
    for _, run in groupby(table.periods):
        first, last = last + 1, last + len(list(run))
        span = f"{first}" if first == last else f"{first} to {last}"
        rows.append((span, *least_leads(table, first, "any")))
    headers = (units.period, *map(percent, table_shares(table)))
    widest = max(len(cell) for row in (headers, *rows) for cell in row[1:])
    across = _LINE // (widest + 2)
    return [
        Table(
            (headers[0], *headers[i : i + across]),
            tuple((row[0], *row[i : i + across]) for row in rows),
            f"{_HOW_TO_READ} Its column gives the share." if i == 1 else "The larger shares:",
        )
        for i in range(1, len(headers), across)
    ]


def opening(plan: asymptotic.Plan, units: Units) -> str:
    """What to do in the periods whose shares are settled before any outcome is in."""
    if plan.experiment.past:
        return (
            f"Send {percent(plan.first_share)} of visitors to the new option in {units.period} "
            f"{plan.table.first} of {plan.experiment.periods}. "
            "[[`monitor`|The rule]] gives the later shares."
        )
    settled = takewhile(lambda bands: not bands.cuts, plan.table.periods)
    runs = [(share, len([*run])) for share, run in groupby(bands.shares[0] for bands in settled)]
    (first, last), *later = runs
    words = f"{percent(first)} of visitors on the new option"
    for share, length in later:
        words += f", then {percent(share)} from {units.period} {last + 1}"
        last += length
    if adapts(plan.table):
        then = f"[[`monitor`|The rule]] gives the share from {units.period} {last + 1}."
        return f"Start with {words}. {then}"
    return f"Put {words}{'' if later else ' throughout'}."


def waves(experiment: asymptotic.Experiment, units: Units) -> str:
    sizes = listed([f"{size:,.0f}" for size in experiment.sizes])
    return f"Use {counted(experiment.periods, units.period)} of {sizes} visitors."


def meaning_of_cost(experiment: asymptotic.Experiment, units: Units) -> tuple[str, ...]:
    sentences = [wording.COST]
    if experiment.worthwhile:
        gain = effect(experiment.sign * experiment.worthwhile, experiment, units)
        sentences.append(
            f"The worthwhile {effect_name(experiment)} of {gain} counts as a cost of switching, "
            "for each visitor on the new option. That option is the better one only beyond it."
        )
    if experiment.past:
        past = counted(len(experiment.past), units.period)
        sentences.append(
            f"The guarantee leaves out the {past} before the plan. It is an average over all that "
            "the past might have shown, with its shares taken as set in advance."
        )
        shares = [row / row.sum() for row in experiment.past_rows[:, ::2] if row.any()]
        if any(abs(row - shares[0]).max() > _VARIED for row in shares):
            sentences.append(
                "Those shares varied. If they followed the results, it is approximate."
            )
    return tuple(sentences)


def why_fixed(plan: asymptotic.Plan) -> str:
    """Why a plan ignores the outcomes."""
    experiment, model = plan.experiment, plan.experiment.model
    if model.low == model.high == 0:
        return "There is nothing to test: in your range the options are equal."
    if model.low >= 0 or model.high <= 0:
        better = "new" if model.low >= 0 else "old"
        edge = "the worthwhile gain" if experiment.worthwhile else "0"
        return (
            f"There is nothing to test: in your range, which lies on one side of {edge}, the "
            f"{better} option is never worse."
        )
    if model.blind == model.periods:
        return "No outcome is complete before the last period starts, so none can change the plan."
    if table_shares(plan.table) == [0]:
        verdict = "Stop" if experiment.past else "Do not start"
        return f"{verdict}: in your range, a test would risk more than it could win."
    return "With this traffic and range, no plan was found that gains by looking at the outcomes."


def _lead(plan: asymptotic.Plan, units: Units) -> tuple[Block, ...]:
    experiment, handicap = plan.experiment, plan.table.handicap
    total = what_is_summed(experiment, units)
    if experiment.baseline is None:
        terms = (f"new {total} × old visitors", f"old {total} × new visitors")
        lines = [f"({' − '.join(terms[:: experiment.sign])})", "/ all visitors"]
        weight = "old visitors × new visitors / all visitors"
    else:
        old = f"{experiment.baseline:.12g}"
        old, weight = f"({old})" if experiment.baseline < 0 else old, "new visitors"
        lines = [" − ".join((f"new {total}", f"{old} × {weight}")[:: experiment.sign])]
    if handicap:
        lines.append(f"{'−' if handicap > 0 else '+'} {abs(handicap):g} × {weight}")
    periods = f"the {units.period}s so far"
    if experiment.delay:
        latest = "one" if experiment.delay == 1 else counted(experiment.delay, units.period)
        periods += f" (except the latest {latest}, whose outcomes are not all in)"
    sentence = f"The share depends on the new option's lead. To find it, add up over {periods}:"
    blocks = Paragraph((sentence,)), Display(tuple(lines))
    if plan.table.spread is None:
        return blocks
    planned = units.amount(
        f"{plan.table.spread:,.3g}" if plan.table.spread < 100 else f"{plan.table.spread:,.0f}"
    )
    if experiment.p is not None:
        planned = f"that of a rate of {percent(experiment.p)}"
    scaling = (
        "If one visitor's outcome turns out to have a standard deviation more than "
        f"{SAME_SPREAD:.0%} away from {planned}, "
        "[[`monitor` and the workbook scale the lead|the lead is scaled]] to match."
    )
    return *blocks, Paragraph((scaling,))


def _table(table: asymptotic.ShareTable, units: Units, note: str) -> Table:
    adapting = [period for period, bands in enumerate(table.periods, table.first) if bands.cuts]
    shown = sorted({adapting[round(part * (len(adapting) - 1))] for part in _SHOWN_PERIODS})
    columns = [least_leads(table, period, "any") for period in shown]
    rows = tuple(zip(map(percent, table_shares(table)), *columns, strict=True))
    return Table(
        ("share", *(f"{units.period} {period}" for period in shown)),
        tuple(row for row in reversed(rows) if any(row[1:])),
        f"{_HOW_TO_READ} Its row gives the share.",
        note=note,
    )


def guarantee(plan: asymptotic.Plan, units: Units) -> str:
    experiment = plan.experiment
    amount = cost(experiment, plan.guarantee, units)
    if experiment.p is not None and not experiment.lower_is_better:
        expected = experiment.p * experiment.sizes[len(experiment.past) :].sum()
        amount += f" of about {signed(expected).removeprefix('+')}"
    return wording.promise(amount + periods_covered(plan, units), plausible(experiment, units))


def periods_covered(plan: asymptotic.AnyPlan, units: Units) -> str:
    return f" from {units.period} {plan.table.first} on" if plan.experiment.past else ""


def plausible(experiment: asymptotic.Experiment, units: Units) -> str:
    low, high = (effect(end, experiment, units) for end in experiment.effect)
    return f"any {effect_name(experiment)} from {low} to {high}"


def effect_name(experiment: asymptotic.Experiment) -> str:
    return "lift" if experiment.p or experiment.mean else "effect"


def effect(
    size: float, experiment: asymptotic.Experiment, units: Units, significant: int = 3
) -> str:
    """New minus old, or the lift for a rate and for amounts with a mean."""
    if effect_name(experiment) == "effect":
        return units.amount(signed(size, significant))
    return f"{signed(100 * size / experiment.level, significant)}%"


def cost(experiment: asymptotic.Experiment, bound: float, units: Units) -> str:
    return units.amount(at_most(bound), what_is_lost(experiment))


def what_is_summed(experiment: asymptotic.Experiment, units: Units) -> str:
    outcomes = units.metric or ("events" if experiment.lower_is_better else "conversions")
    return "total" if experiment.p is None else outcomes


def what_is_lost(experiment: asymptotic.Experiment) -> str:
    counts = "extra events" if experiment.lower_is_better else "conversions"
    return counts if experiment.p else "in the metric's units"
