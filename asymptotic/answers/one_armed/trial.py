"""A rule with a last look: its type I error, power, early stopping and enrolment."""

from asymptotic.answers.answer import Table
from asymptotic.one_armed.rule.performance import Trial, TrialRow

HEADERS = ("adopts (power)", "stops early", "expected enrolment")


def type_1_error(trial: Trial) -> str:
    return (
        f"It adopts an option that is no better {percent(trial.type_1_error)} of the time "
        "(the type I error)."
    )


def percent(chance: float) -> str:
    return f"{100 * chance:.3g}%"


def cells(row: TrialRow) -> tuple[str, str, str]:
    return (
        f"{row.power:.1%}",
        f"{row.early_stop_probability:.1%}",
        f"{row.expected_enrolment:,.1f}",
    )


def table(trial: Trial, over_draw: bool = False) -> Table:
    caption = type_1_error(trial)
    if over_draw:
        caption += " This and the figures below are averages over the draw."
    return Table(
        ("true rate", *HEADERS),
        tuple((f"{row.rate:.12g}", *cells(row)) for row in trial.rows),
        caption,
        note=_note(trial),
    )


def _note(trial: Trial) -> str:
    last, delay = trial.last_look, trial.most_enrolled - trial.last_look
    early = f"Early is before the last look, at {last:,}"
    if not delay:
        return f"{early}; enrolment counts up to it."
    example = f": `until` {last - delay:,} enrols at most {last:,}" if last > delay else ""
    return (
        f"{early} outcomes. With the {delay:,} under way by then, enrolment can reach "
        f"{trial.most_enrolled:,}. To keep to a cap, design the last look {delay:,} below "
        f"it{example}."
    )
