"""How good is a rule that remembers little, and which is the best with that memory?"""

from __future__ import annotations

import asymptotic
from asymptotic.answers import wording
from asymptotic.answers.answer import (
    Answer,
    Paragraph,
    Table,
)
from asymptotic.core.text import digits


def answer(result: asymptotic.MemoryEvaluation, searched_from: str | None = None) -> Answer:
    """`searched_from` names the rule whose memory was searched, if this is the best found."""
    lead, *sentences = _verdict(result, searched=searched_from is not None)
    rule, tables = result.rule.to_dict(), []
    if searched_from and rule == asymptotic.named_rule(searched_from).to_dict():
        sentences.append(f"It is the {searched_from} rule itself.")
    elif searched_from:
        tables.append(_chances_of_staying(result.rule))
    return Answer(
        title="A rule with a finite memory",
        lead=lead,
        blocks=(Paragraph(tuple(sentences)), *tables),
        method="linear solve and Bernstein enclosure",
        values={
            "rule": rule,
            "discount": result.discount,
            "payoffs": result.payoffs,
            "worst_regret": result.worst_regret,
            "worst_rates": result.worst_rates,
            "payoff": None if result.payoff is None else float(result.payoff),
            "regret": None if result.regret is None else float(result.regret),
            "error": result.error,
            "guarantee": result.guarantee,
            "meets_lower_bound": bool(result.meets_lower_bound),
        },
    )


def _verdict(result: asymptotic.MemoryEvaluation, searched: bool) -> list[str]:
    lines = []
    if result.guarantee and result.worst_rates:
        unit = wording.payoff(result.payoffs, True)
        lines.append(wording.promise("any true rates", result.guarantee, unit, 8))
        lines.append("The worst rates are {:.4f} and {:.4f}.".format(*result.worst_rates))
    else:
        lines.append(
            f"This is for {result.rule.arms} arms; the worst case is bounded only for two."
        )
    if result.meets_lower_bound:
        lines.append("It is minimax to within 1e-11, even among rules with any memory.")
    elif searched:
        lines.append("It is the best that a search found; a better one is not ruled out.")
    if result.payoff is not None and result.regret is not None:
        payoff, regret = (digits(float(x), result.error) for x in (result.payoff, result.regret))
        scaled = "" if result.payoffs == (0, 1) else ", for payoffs scaled to 0 to 1"
        lines.append(f"At the rates given it earns {payoff} and loses {regret} per round{scaled}.")
    return lines


def _chances_of_staying(rule: asymptotic.MemoryRule) -> Table:
    """A searched rule treats its arms alike, so the first arm's states say everything."""
    on_first_arm = rule.plays == 0
    after_failure, after_success = rule.moves[:, on_first_arm] @ on_first_arm
    rows = tuple(
        (name.removeprefix("0 "), f"{lost:.4f}", f"{won:.4f}")
        for name, lost, won in zip(rule.names, after_failure, after_success, strict=False)
    )
    return Table(("state", "stays after a failure", "after a success"), rows)
