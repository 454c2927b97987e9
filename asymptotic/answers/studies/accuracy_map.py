"""Where in (N, p) can the limit stand in for the exact game? The answer is a picture."""

import asymptotic
from asymptotic.answers.answer import Panel
from asymptotic.studies.limit_table import AccuracyMap


def panels(found: AccuracyMap) -> tuple[Panel, ...]:
    return (
        lambda ax: asymptotic.plots.limit_accuracy(found, "value", ax),
        lambda ax: asymptotic.plots.limit_accuracy(found, "rule", ax),
        lambda ax: asymptotic.plots.limit_accuracy(found, "corrected_rule", ax),
    )
