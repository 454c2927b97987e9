"""When does the limit give up on the new option?"""

from __future__ import annotations

import numpy as np

import asymptotic
from asymptotic.answers.answer import (
    Answer,
    Paragraph,
    Table,
)
from asymptotic.core.text import digits


def answer(curve: asymptotic.SwitchingCurve) -> Answer:
    solution = curve.solution
    shares, thresholds = np.ravel(curve.t).tolist(), np.ravel(curve.lam_hat).tolist()
    rows = tuple(
        (f"{share:g}", digits(threshold, curve.error))
        for share, threshold in zip(shares, thresholds, strict=True)
    )
    stakes = f"(α = {solution.alpha:.6g}, β = {solution.beta:.6g}; each row ± {curve.error:.0e}):"
    return Answer(
        title="The limit's switching curve",
        lead="Give up once the posterior chance of the good rate falls to this threshold",
        blocks=(Paragraph((stakes,)), Table(("share elapsed", "threshold"), rows)),
        method=solution.method,
        values={
            "t": shares,
            "lam_hat": thresholds,
            "error": curve.error,
            "alpha": solution.alpha,
            "beta": solution.beta,
        },
        panels=(lambda ax: asymptotic.plots.switching_curve(solution, ax=ax),),
    )
