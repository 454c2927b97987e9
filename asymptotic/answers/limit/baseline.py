"""What does it cost not to know the old option's rate, and are two gaps enough?"""

from __future__ import annotations

from typing import Any

import asymptotic
from asymptotic.answers.answer import Answer, Block, Display, Paragraph, Table
from asymptotic.answers.limit import constant
from asymptotic.core.text import digits, rounded_up

_TIMES = (0, 0.25, 0.5, 0.75, 0.9)
_SCORES = (0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4)
PRIOR = "Least favourable prior on the gap new − old, in units of σ/√N:"


def answer(
    worst: asymptotic.MinimaxConstant,
    known: asymptotic.MinimaxConstant,
    regret: asymptotic.LimitRegret,
    share: asymptotic.OptimalShare | None = None,
) -> Answer:
    """`share` is the rule of a drifting baseline."""
    values = {
        **constant.values(worst),
        "ratio_to_known": worst.constant / known.constant,
        "regret": regret_values(regret),
    }
    blocks: list[Block] = [
        Display((constant.formula(worst),)),
        Paragraph(
            (
                f"That is {_ratio(worst, known)} times the {known.constant:.5f} of a known rate.",
                PRIOR,
            )
        ),
        prior(worst),
        *_two_gaps(regret),
    ]
    if share:
        shares = [share(t, _SCORES).tolist() for t in _TIMES]
        values["share"] = {"t": _TIMES, "z": _SCORES, "share": shares, "error": share.error}
        blocks.append(_share_table(shares, share.error))

    def panel(ax: Any) -> object:
        if share:
            return asymptotic.plots.optimal_share(share, ax)
        return asymptotic.plots.regret_by_gap({worst.baseline: regret}, ax)

    return Answer(
        title="The minimax constant when the old option is not known",
        lead=lead(worst),
        blocks=tuple(blocks),
        method=worst.method,
        values=values,
        panels=(panel,),
    )


def lead(worst: asymptotic.MinimaxConstant) -> str:
    return (
        f"If the old option's rate is {described(worst.baseline, worst.history)}, the minimax "
        "regret for large N is C·σ√N, where σ is an outcome's standard deviation, with"
    )


def described(baseline: str, history: float | None) -> str:
    if history:
        return f"steady, and seen in {history:g}·N past trials"
    return {"known": "known", "steady": "steady but unknown", "drifting": "free to drift"}[baseline]


def regret_values(regret: asymptotic.LimitRegret) -> dict[str, Any]:
    return {
        "peaks": [[peak.gap, peak.regret] for peak in regret.peaks],
        "tail": regret.tail,
        "left_bound": regret.left_bound,
        "right_bound": regret.right_bound,
        "left_limit": regret.left_limit,
        "right_limit": regret.right_limit,
        "error": regret.error,
    }


def side_by_side(known: asymptotic.MinimaxConstant, *others: asymptotic.MinimaxConstant) -> Table:
    rows = tuple(
        (described(each.baseline, each.history), constant.value(each), _ratio(each, known))
        for each in (known, *others)
    )
    return Table(
        ("the old option's rate", "C", "over known"),
        rows,
        caption="What it costs not to know p, with estimated errors:",
    )


def _ratio(worst: asymptotic.MinimaxConstant, known: asymptotic.MinimaxConstant) -> str:
    error = max(worst.error / known.constant, 1e-3)  # a finer ratio tells the reader no more
    return digits(worst.constant / known.constant, error)


def prior(worst: asymptotic.MinimaxConstant) -> Display:
    error = worst.parameter_error
    points = " and ".join(
        f"{digits(weight, error)} on {digits(gap, error)}" for gap, weight in worst.gaps
    )
    return Display((f"weight {points}  (each ± {_error(error)})",))


def _two_gaps(regret: asymptotic.LimitRegret) -> list[Block]:
    """`minimax_constant` gives no result if the regret rises above the constant."""
    peaks = " and ".join(
        f"{digits(peak.regret, regret.error)} near {peak.gap:.1f}" for peak in regret.peaks
    )
    # An extrapolated limit is no better than its distance from the last value solved for.
    left, right = (
        digits(limit, regret.error + abs(limit - float(regret(end))))
        for limit, end in ((regret.left_limit, -regret.tail), (regret.right_limit, regret.tail))
    )
    return [
        Paragraph(("Two gaps are enough, since their rule's regret nowhere rises above C:",)),
        Display(
            (
                f"peaks: {peaks}  (each ± {_error(regret.error)})",
                f"far tails: about {left} on the left and {right} on the right",
            )
        ),
        Paragraph(
            (
                "These are estimates, not bounds. Errors come from the change between grids, and "
                f"beyond gaps of ±{regret.tail:g} the regret is extrapolated.",
            )
        ),
    ]


def _share_table(shares: list[list[float]], error: float) -> Table:
    return Table(
        ("t", *(f"z = {z:g}" if z == _SCORES[0] else f"{z:g}" for z in _SCORES)),
        tuple(
            (f"{t:.2f}", *(f"{share:.2f}" for share in row))
            for t, row in zip(_TIMES, shares, strict=True)
        ),
        caption="The new option's share of the trials, by the time elapsed t and the score z:",
        note=f"At −z the old option gets that share. Each is right to {rounded_up(error, 1)} in z.",
    )


def _error(error: float) -> str:
    return f"{float(rounded_up(error, 1)):.0e}"
