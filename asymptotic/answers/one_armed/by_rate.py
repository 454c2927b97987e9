"""What to expect of a rule against a known rate, at each true rate."""

from __future__ import annotations

import math
from collections.abc import Sequence

import asymptotic
from asymptotic.answers.answer import Block, Paragraph, Table
from asymptotic.answers.one_armed import trial
from asymptotic.one_armed.evaluate.evaluation import RateRow, rows_at
from asymptotic.one_armed.evaluate.rivals import default_rates, trial_rates
from asymptotic.one_armed.rule.performance import RulePerformance, as_trial
from asymptotic.one_armed.rule.table import Mixture

HEADERS = ("true rate", "regret", "gives up", "trials on new option")
KEY = Paragraph(
    (
        "Regret is the expected loss that the guarantee bounds. The other figures are chances and "
        "expected numbers of trials, if the rule is followed with its planned looks.",
    )
)


def table(rows: Sequence[RateRow], worst_regret: float) -> Table:
    return Table(HEADERS, tuple(cells(row, worst_regret) for row in rows))


def cells(row: RateRow, worst_regret: float) -> tuple[str, ...]:
    places = max(3, 2 - math.floor(math.log10(worst_regret or 1)))
    return (
        f"{row.rate:.12g}",
        f"{row.regret:,.{places}f}",
        f"{row.stop_probability:.1%}",
        f"{row.expected_trials:,.1f}",
    )


def characteristics(
    problem: asymptotic.Problem, followed: Mixture, worst_regret: float, is_trial: bool
) -> tuple[Block, ...]:
    """The first tables of `evaluate`, without the cost of its scenarios and rivals."""
    rates = trial_rates(problem) if is_trial else default_rates(problem)
    performance = RulePerformance.of(problem, followed)
    by_rate = table(rows_at(performance, rates, performance.regret(rates)), worst_regret)
    if not is_trial:
        return KEY, by_rate
    return KEY, by_rate, trial.table(as_trial(problem, followed, rates), len(followed) > 1)
