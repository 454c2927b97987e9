"""Design a rule against a known rate: `asymptotic design`."""

import asymptotic
from asymptotic.core import faults
from asymptotic.core.types import Progress
from asymptotic.web.fields import (
    COUNT,
    COUNTS,
    NUMBER,
    RANGE,
    RATE,
    RATES,
    TICK,
    Field,
    Form,
    rarely,
)
from asymptotic.web.part import DESIGN, SAVED, TABLE, Extra, Part, Solution, call

FIELDS = (
    Field("p", "Known rate", RATE, "30", hint="How often the old option succeeds.", required=True),
    Field(
        "horizon",
        "Trials in all",
        COUNT,
        "200",
        hint="Patients, visitors or items that the choice affects, in the test and after it.",
        required=True,
    ),
    Field("within", "Plausible rates", RANGE, hint="Of the new option. If blank: any rate."),
    Field("batch", "Trials between looks", COUNT, hint="If blank, you look after every trial."),
    *rarely(
        Field(
            "lower_is_better",
            "Lower is better",
            TICK,
            hint="The rates are of a bad event, such as a defect.",
        ),
        Field(
            "looks",
            "Looks",
            COUNTS,
            hint="Look only after these numbers of trials, such as 20, 50.",
        ),
        Field("delay", "Delay", COUNT, hint="Outcomes arrive so many trials late."),
        Field(
            "until", "Last look", COUNT, hint="In outcomes known. Passing it adopts the new option."
        ),
        Field(
            "type_1_error",
            "Type I error",
            RATE,
            hint="The most chance of adopting an option that is no better, such as 5%.",
        ),
        Field(
            "at",
            "True rates to check",
            RATES,
            hint="What the rule does at each. With a last look, that includes its power.",
        ),
        Field(
            "baseline_trials", "Trials behind the known rate", COUNT, hint="If it is an estimate."
        ),
        Field(
            "randomised",
            "Draw the table at random",
            TICK,
            hint="Picking one of a few can cost less.",
        ),
        Field("seed", "Seed", COUNT, hint="For that draw. If blank: a fresh one."),
        Field(
            "tol", "Tolerance", NUMBER, hint="The relative gap between the bounds, such as 1e-4."
        ),
    ),
)


def solve(form: Form, progress: Progress) -> Solution:
    from asymptotic.answers.results import answer_for

    rates = form.take("at")
    problem, words = dict(form.values), form.words()
    with faults.all_reported(problem):
        design = asymptotic.design(**problem, progress=progress)
    if design.draw and "seed" not in problem:  # only the same seed gives the same table again
        problem["seed"] = design.draw.seed
        words += ["--seed", str(design.draw.seed)]
    asymptotic.save_design(design, "design.json")
    asymptotic.save_table(design, "design.csv")
    extras, further = [], []
    if rates:
        checked = asymptotic.evaluate(design, at=rates, progress=progress)
        command = ["evaluate", "design.json", "--at", ",".join(map(str, rates))]
        extras.append(Extra(answer_for(checked), command, "Report on those rates"))
        further.append(f"checked = {call('evaluate', 'result', at=rates)}")
    return Solution(
        answer_for(design),
        ["design", *words, "--out", "design.json", "--table", "design.csv"],
        [
            f"result = {call('design', **problem)}",
            "asymptotic.save_design(result, 'design.json')",
            "asymptotic.save_table(result, 'design.csv')",
            *further,
        ],
        {SAVED: "design.json", TABLE: "design.csv"},
        extras=extras,
    )


PART = Part(
    "design",
    DESIGN,
    "The old option's rate is known. When should you give up on the new one?",
    "Design the rule",
    FIELDS,
    solve,
)
