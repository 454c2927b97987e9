"""Several rules in one and the same problem."""

from collections.abc import Mapping
from typing import Any

from asymptotic.core.errors import InputError
from asymptotic.core.types import Progress, stretch
from asymptotic.one_armed.evaluate.evaluation import Evaluation, as_rule, evaluate, problem_of
from asymptotic.one_armed.rule.design import Design

_SHARED = ("p", "horizon", "within", "delay", "baseline_trials")  # facts, whatever the rule


def evaluate_several(
    rules: Mapping[str, Any], given: Mapping[str, Any], at: Any, seed: int, progress: Progress
) -> dict[str, Evaluation]:
    """Each rule's evaluation at the same rates. What is not `given` comes from the designs."""
    if not rules:
        raise InputError("there is no rule to evaluate")
    rules = {name: as_rule(rule) for name, rule in rules.items()}
    given = dict(given)
    problems = [rule.problem for rule in rules.values() if isinstance(rule, Design)]
    for name in _SHARED:
        values = {getattr(problem, name) for problem in problems}
        if given[name] is None and values:
            if len(values) > 1:
                raise InputError(f"the designs differ in `{name}`; give the one to compare them at")
            given[name] = values.pop()
    own = {  # a design has its own last look
        name: given | {"until": None} if isinstance(rule, Design) else given
        for name, rule in rules.items()
    }
    if len({problem_of(rule, **own[name]).lower_is_better for name, rule in rules.items()}) > 1:
        raise InputError("lower is better for only some of these rules, so they do not compare")

    found: dict[str, Evaluation] = {}
    for i, (name, rule) in enumerate(rules.items()):
        part = stretch(progress, i / len(rules), (i + 1) / len(rules), "")
        found[name] = evaluate(rule, own[name], at, seed, part)
        at = [row.rate for row in found[name].rows]
    return found
