"""Evaluating whichever kind of rule is given."""

from numpy.typing import ArrayLike

from asymptotic.core.errors import InputError
from asymptotic.core.types import Progress, silent
from asymptotic.one_armed import evaluation
from asymptotic.one_armed.design import Design
from asymptotic.one_armed.table import StoppingTable
from asymptotic.traffic.evaluation import PlanEvaluation, evaluate_plan
from asymptotic.traffic.plan import Plan
from asymptotic.traffic.table import ShareTable


def evaluate(
    rule: Design | StoppingTable | Plan | ArrayLike,
    p: float | None = None,
    horizon: int | None = None,
    *,
    at: ArrayLike | None = None,
    within: tuple[float, float] | None = None,
    seed: int = 0,
    detect: float | None = None,
    progress: Progress = silent,
) -> evaluation.Evaluation | PlanEvaluation:
    """Evaluate a design, or a table with its `p` and `horizon`, at the true rates `at`.

    Arguments that are given override a design's own. A randomised design is evaluated over its
    draw. `seed` is for simulating Thompson sampling.

    For a plan, `at` lists true effects, and `detect` is the size of effect that the conventional
    test among its rivals is made for: by default, half the favourable end of the range.
    """
    if isinstance(rule, ShareTable):
        raise InputError("a plan's table does not say what it is for; give the whole plan")
    if isinstance(rule, Plan):
        for name, value in (("p", p), ("horizon", horizon), ("within", within)):
            if value is not None:
                raise InputError(f"`{name}` goes with a design or a table; a plan has its own")
        return evaluate_plan(rule, at, detect, seed, progress)
    if detect is not None:
        raise InputError("`detect` goes with a plan, not with a design or a table")
    return evaluation.evaluate(rule, p, horizon, at=at, within=within, seed=seed, progress=progress)
