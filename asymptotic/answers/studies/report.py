"""What did the main job find, and where did it write it?"""

from __future__ import annotations

import asymptotic
from asymptotic.answers.answer import (
    Answer,
    Display,
    Paragraph,
    Verbatim,
)
from asymptotic.answers.limit import baseline, constant
from asymptotic.answers.studies import convergence
from asymptotic.core.text import digits, rounded_up


def answer(report: asymptotic.Report) -> Answer:
    worst, regret, validation = report.worst, report.regret, report.validation
    curve = report.by_history
    folder = Verbatim(str(report.files[0].parent))
    return Answer(
        title="The minimax constant, and the evidence for it",
        lead=constant.LEAD,
        blocks=(
            Display((constant.formula(worst), constant.formula(report.check))),
            *constant.prior(worst),
            Paragraph(("Its rule's regret over √(pqN), by gap (θ − p)/√(pq/N):",)),
            _peaks_and_tails(regret),
            *convergence.blocks(validation, caption="The exact Bayes risk at that prior:"),
            baseline.side_by_side(worst, report.steady, report.drifting),
            Paragraph(((f"Wrote {len(report.files)} files to ", folder),)),
        ),
        method=worst.method,
        values={
            **constant.values(worst),
            "check": constant.values(report.check),
            "regret": baseline.regret_values(regret),
            "steady": constant.values(report.steady),
            "drifting": constant.values(report.drifting),
            "by_history": [
                {"history": history, "constant": value, "error": error}
                for history, value, error in zip(
                    curve.history, curve.constant, curve.error, strict=True
                )
            ],
            **convergence.values(validation),
            "files": [str(path) for path in report.files],
        },
        panels=(
            lambda ax: asymptotic.plots.regret_by_drift(regret, ax),
            lambda ax: asymptotic.plots.convergence(validation, ax),
        ),
    )


def _peaks_and_tails(regret: asymptotic.LimitRegret) -> Display:
    peaks = " and ".join(
        f"{digits(peak.regret, regret.error)} at {peak.gap:.4f}" for peak in regret.peaks
    )
    assert regret.left_bound is not None and regret.right_bound is not None  # p is known
    left = f"below {rounded_up(regret.left_bound, 3)} left of −{regret.tail:g}"
    right = f"below {rounded_up(regret.right_bound, 2)} right of {regret.tail:g}"
    return Display((f"peaks: {peaks}", f"tails: {left}, {right}"))
