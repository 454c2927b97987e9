"""Any plan's shares of traffic, and those as the whole numbers that a feature flag takes."""

import math
from collections.abc import Collection, Mapping
from fractions import Fraction

import numpy as np

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.text import percent
from asymptotic.core.types import Floats
from asymptotic.traffic.rule.many_plan import ManyPlan
from asymptotic.traffic.rule.plan import Plan


def leads_after(plan: Plan | ManyPlan, rows: Floats, squares: Floats | None) -> Floats:
    """What the plan goes by: the new option's lead, or with more options each one's."""
    if isinstance(plan, ManyPlan):
        return plan.leads(rows, squares)
    return np.array(plan.lead(rows, squares))


def shares_at(plan: Plan | ManyPlan, period: int, leads: Floats) -> Floats:
    """Each option's share, the old one first. After the last period, that period's rule holds."""
    period = min(period, plan.experiment.periods)
    if isinstance(plan, ManyPlan):
        return plan.shares_at(period, leads)
    share = plan.table.bands(period).share(float(leads))
    return np.array([round(1 - share, 12), share])


def whole_weights(
    allocation: Mapping[str, float], total: int, may_vanish: Collection[str] = ()
) -> dict[str, int]:
    """Each share of the total is rounded down, and the largest remainders get what is left.
    Only the shares of the labels in `may_vanish` may round to 0."""
    total = checks.count("weights", total, 1, checks.MAX_COUNT)
    shares = {label: Fraction(f"{share:.12f}") for label, share in allocation.items()}
    exact = {label: total * share / sum(shares.values()) for label, share in shares.items()}
    weights = {label: math.floor(part) for label, part in exact.items()}
    by_remainder = sorted(exact, key=lambda label: weights[label] - exact[label])
    for label in by_remainder[: total - sum(weights.values())]:
        weights[label] += 1
    for label, share in allocation.items():
        if share and not weights[label] and label not in may_vanish:
            raise InputError(
                f"with `weights` {total}, the share of {percent(share)} for {label!r} would round "
                f"to 0; give at least {math.ceil(1 / share)}"
            )
    return weights
