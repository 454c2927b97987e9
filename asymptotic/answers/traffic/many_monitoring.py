"""The parts of `monitor`'s answer that differ for three or more options."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import asymptotic
from asymptotic.answers import wording
from asymptotic.answers.answer import Table, Text, Verbatim, attributes
from asymptotic.answers.traffic import share_rule
from asymptotic.answers.wording import Units
from asymptotic.core.text import counted, listed, percent, rounded_up, signed
from asymptotic.traffic.follow.effect import Effect

_MOST_NAMED = 3  # options in one line


def decision(monitor: asymptotic.PlanMonitor, units: Units, when: str) -> Text:
    last, allocation = monitor.plan.experiment.periods, monitor.allocation
    if monitor.finished:
        leader = Verbatim(repr(monitor.leader)) if monitor.leader else "no option"
        return f"Finished: all {counted(last, units.period)} have run, and ", leader, " leads."
    if monitor.settled:
        winner = Verbatim(repr(max(allocation, key=allocation.__getitem__)))
        since = f" from {units.period} {monitor.period} of {last} on."
        return "The test is over: send all visitors to ", winner, since
    return f"Split the visitors as in the table {when}."


def cost(monitor: asymptotic.PlanMonitor, plan: asymptotic.ManyPlan, units: Units) -> str:
    if monitor.changes:
        return "The test has departed from the plan, so its expected cost is no longer known."
    experiment, covered = plan.experiment, ""
    if experiment.past:
        covered = f" from {units.period} {plan.table.first} on"
    if plan.guarantee is not None:
        bound = share_rule.cost(experiment, plan.guarantee, units)
        return wording.promise(bound + covered, share_rule.plausible(experiment, units))
    amount, error = share_rule.cost(experiment, plan.worst_regret, units), plan.standard_error
    return (
        f"Expected cost of testing{covered}: about {amount} in the worst case found "
        f"(simulated, standard error {rounded_up(error, 1)})."
    )


def who_is_out(monitor: asymptotic.PlanMonitor) -> Text:
    out = monitor.out
    if not out:
        return "No option is out."
    who = listed([*map(repr, out)]) if len(out) <= _MOST_NAMED else f"{len(out)} options"
    if monitor.settled or monitor.period == monitor.plan.experiment.periods:
        return "Out for good: ", Verbatim(who), "."
    return "Out for now: ", Verbatim(who), f". {'They' if out[1:] else 'It'} can come back."


def table(monitor: asymptotic.PlanMonitor, units: Units) -> Table:
    """A row for each option. It has effects for lifts while only the effects have intervals."""
    effects, lifts, experiment = monitor.effects, monitor.lifts, monitor.plan.experiment
    as_lifts = all(
        lift and (lift.low is not None or effect.low is None)
        for effect, lift in zip(effects.values(), lifts.values(), strict=True)
        if effect
    )
    if as_lifts:
        name, scale, sign = "lift", 100, "%"
    elif experiment.p is not None:
        name, scale, sign = "effect, points", 100, ""
    else:
        name, scale, sign = f"effect, {units.metric}" if units.metric else "effect", 1, ""
    old, shown = monitor.labels[0], lifts if as_lifts else effects
    columns = {
        "option": [x if x.isprintable() else repr(x) for x in monitor.labels],
        "last rule's share" if monitor.finished else "share": [
            *map(_share, monitor.allocation.values())
        ],
    }
    if monitor.weights:
        columns["weight"] = [*map(str, monitor.weights.values())]
    if any(effects.values()):
        cells = [_estimate(shown[x], scale, sign) for x in monitor.labels if x != old]
        columns[name] = ["(old)", *(estimate for estimate, _ in cells)]
        columns["95% interval"] = ["", *(interval for _, interval in cells)]
    return Table(tuple(columns), tuple(zip(*columns.values(), strict=True)))


def _share(share: float) -> str:
    if share == 0:
        return "out"
    return "under 0.1%" if share < 0.001 else percent(round(share, 3))


def _estimate(found: Effect | None, scale: float, sign: str) -> tuple[str, str]:
    if found is None:
        return "not compared", ""
    if found.low is None or found.high is None:
        return signed(scale * found.estimate) + sign, "none yet"
    figures = [scale * x for x in (found.estimate, found.low, found.high)]
    centre, low, high = (x + sign for x in wording.interval(figures, "+z,"))
    return centre, f"{low} to {high}"


def notes(monitor: asymptotic.PlanMonitor) -> Iterator[str]:
    if not any(monitor.effects.values()):
        return
    yield "Each estimate is the plain one, against the old option while both ran."
    if monitor.plan.experiment.lower_is_better:
        yield "Lower is better."
    yield "The intervals hold together, however often you look."
    if any(ran[0] == 0 and ran.any() for ran in monitor.ran[: monitor.complete]):
        yield "The shares also rest on how the others did while the old option was out."
    elif not monitor.settled:
        yield "A share is not a verdict: it follows the evidence so far, and can move back."


def values(monitor: asymptotic.PlanMonitor) -> dict[str, Any]:
    """The plan's own simulated figures, which do not allow for any `changes`."""
    if not isinstance(monitor.plan, asymptotic.ManyPlan):
        return {}
    found = attributes(monitor.plan, "worst_regret standard_error")
    return {f"planned_{name}": value for name, value in found.items()}
