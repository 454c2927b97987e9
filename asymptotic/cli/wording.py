"""The sentences that several commands share, so that they say the same thing the same way."""

from __future__ import annotations

import math
import textwrap

import asymptotic

_ROWS = 8
_SMALL_P = 0.25


def paragraphs(*sentences: str) -> str:
    return "\n".join(textwrap.fill(s, 80, break_on_hyphens=False) for s in sentences)


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def rate(value: float, p: float) -> str:
    """A rate, with three digits of its distance from p."""
    gap = min(abs(value - p), value or 1)
    places = 3 - math.ceil(math.log10(gap)) if gap else 12
    return f"{value:.{places}f}".rstrip("0").rstrip(".")


def loss(lower_is_better: bool) -> str:
    return "expected extra events" if lower_is_better else "expected successes"


def plausible(within: tuple[float, float]) -> str:
    return "any true rate" + ("" if within == (0, 1) else " from {:g} to {:g}".format(*within))


def payoff(payoffs: tuple[float, float], discounted: bool) -> str:
    if discounted:
        return "in discounted payoff per round"
    return loss(False) if payoffs == (0, 1) else "in expected payoff"


def promise(rates: str, regret: float, unit: str, significant: int = 5) -> str:
    from asymptotic.core.text import rounded_up

    return (
        f"Guarantee: at {rates}, this costs at most {rounded_up(regret, significant)} {unit} "
        "compared with knowing the better option from the start."
    )


def guarantee(problem: asymptotic.Problem, regret: float) -> str:
    return promise(plausible(problem.within), regret, loss(problem.lower_is_better))


def minimax(design: asymptotic.Design | asymptotic.TwoArmDesign) -> str:
    from asymptotic.core.text import rounded_down, rounded_up

    digits = max(7, 1 - round(math.log10(design.tol)))
    if design.upper == 0:
        return "There is nothing to learn: one option is never worse than the other."
    return (
        f"Minimax: the best that any rule can promise is between "
        f"{rounded_down(design.lower, digits)} and {rounded_up(design.upper, digits)}."
    )


def horizon(trials: int) -> str:
    return f"N = {trials:,} counts all trials, including those after giving up."


def rule(table: asymptotic.StoppingTable, p: float) -> str:
    """The rule in a sentence, and its first rows."""
    import numpy as np

    from asymptotic.core import text

    if not table.starts:
        return "Do not try the new option: stay with the known one."
    if len(table) == 0:
        return "Use the new option for every trial: there is no point at which to give up."
    n, threshold = table.trials, table.thresholds
    if table.lower_is_better:
        when, headers = "it has more events than allowed", ("after trials", "events allowed")
        first = np.flatnonzero(np.diff(threshold, prepend=-2))[: _ROWS + 1]
        last = np.r_[first[1:], len(n)][:_ROWS] - 1
        rows = [
            (f"{n[i]:,}" + (f" to {n[j]:,}" if j > i else ""), f"{threshold[i]:,}")
            for i, j in zip(first, last, strict=False)
        ]
        cut = last[-1] < len(n) - 1
    else:
        rows = [(f"{a:,}", f"{b:,}") for a, b in zip(n[:_ROWS], threshold, strict=False)]
        when, headers = "it has fewer successes than needed", ("after trials", "successes needed")
        if p <= _SMALL_P and (np.diff(threshold, prepend=0) == 1).all():
            when, headers = "a success is overdue", ("success number", "is needed by trial")
            rows = [(b, a) for a, b in rows]
        cut = len(n) > _ROWS
    more = f"\n  … --table FILE.csv exports all {len(table):,} rows" if cut else ""
    sentence = f"Try the new option, and give up for good as soon as {when}:"
    return f"{paragraphs(sentence)}\n\n{text.table(rows, headers)}{more}"
