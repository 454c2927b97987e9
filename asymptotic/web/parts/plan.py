"""Plan an A/B test: `asymptotic split`."""

import asymptotic
from asymptotic.core import faults
from asymptotic.core.types import Progress, stretch
from asymptotic.web.fields import (
    CHOICE,
    COUNT,
    EFFECT,
    EFFECTS,
    LIFTS,
    NUMBER,
    RATE,
    RATES,
    REAL,
    SIZES,
    TICK,
    Field,
    Form,
    rarely,
)
from asymptotic.web.part import PLAN, SAVED, TABLE, Part, Solution, call

_RATE, _AMOUNT = ("metric", "rate"), ("metric", "amount")
FIELDS = (
    Field(
        "metric",
        "What you measure",
        CHOICE,
        "rate",
        options={"rate": "A rate, such as conversions", "amount": "An amount, such as revenue"},
    ),
    Field(
        "p", "Usual rate", RATE, "3%", hint="Of the old option, roughly.", required=True, when=_RATE
    ),
    Field(
        "lift",
        "Plausible lift",
        LIFTS,
        "-20%,20%",
        hint="Of the new option, in % of the usual rate.",
        required=True,
        when=_RATE,
    ),
    Field(
        "sd",
        "Standard deviation",
        REAL,
        "12",
        hint="Of one visitor's amount, in its own units.",
        required=True,
        when=_AMOUNT,
    ),
    Field(
        "effect",
        "Plausible difference",
        EFFECTS,
        "-0.4,0.4",
        hint="New minus old, for each visitor, in the same units.",
        required=True,
        when=_AMOUNT,
    ),
    Field(
        "periods",
        "Number of periods",
        COUNT,
        "14",
        hint="Days or weeks that the choice affects in all.",
        required=True,
    ),
    Field(
        "size",
        "Visitors in a period",
        SIZES,
        "20,000",
        hint="On both options together. A list repeats, as for a week.",
        required=True,
    ),
    Field("delay", "Delay", COUNT, "1", hint="Periods until outcomes are complete."),
    *rarely(
        Field("lower_is_better", "Lower is better", TICK, hint="For a cost or a bad event."),
        Field(
            "shares",
            "Allowed shares",
            RATES,
            hint="Of traffic for the new option. If blank: 0, 10%, …, 100%.",
        ),
        Field(
            "baseline",
            "Known baseline",
            NUMBER,
            hint="The old option's mean, if it is known and steady.",
        ),
        Field("baseline_trials", "Visitors behind the baseline", COUNT),
        Field(
            "detect",
            "Effect to detect",
            EFFECT,
            hint="New minus old, or with % a lift. It sizes the conventional test to compare with.",
        ),
    ),
)


def solve(form: Form, progress: Progress) -> Solution:
    from asymptotic.answers.traffic.plan import answer
    from asymptotic.traffic.evaluate.evaluation import evaluate_plan

    form.take("metric")
    experiment = dict(form.values)
    detect = experiment.pop("detect", None)
    with faults.all_reported(form.values):
        plan = asymptotic.split(**experiment, progress=stretch(progress, 0, 0.7, "planning"))
    result = evaluate_plan(plan, detect=detect, progress=stretch(progress, 0.7, 1, "comparing"))
    rival = {"detect": result.detect} if detect else {}
    asymptotic.save_plan(plan, "plan.json")
    asymptotic.save_table(plan, "plan.csv")
    return Solution(
        answer(result, experiment.get("shares")),
        ["split", *form.words(), "--out", "plan.json", "--table", "plan.csv"],
        [
            f"plan = {call('split', **experiment)}",
            f"result = {call('evaluate', 'plan', **rival)}",
            "asymptotic.save_plan(plan, 'plan.json')",
            "asymptotic.save_table(plan.table, 'plan.csv')",
        ],
        {SAVED: "plan.json", TABLE: "plan.csv"},
    )


def save_example(path: str, progress: Progress) -> None:
    form = PART.example()
    form.take("metric")
    asymptotic.save_plan(asymptotic.split(**form.values, progress=progress), path)


PART = Part(
    "plan",
    PLAN,
    "How much of each day's traffic should the new option get?",
    "Make the plan",
    FIELDS,
    solve,
)
