"""What does a short memory cost, by discount?"""

from __future__ import annotations

import asymptotic
from asymptotic.answers.answer import (
    Answer,
    Table,
)
from asymptotic.core.text import digits, rounded_down, rounded_up


def answer(price: asymptotic.MemoryPrice) -> Answer:
    found = price.thresholds
    return Answer(
        title="The price of a short memory",
        lead="Each of these holds up to the discount beside it:",
        blocks=(_thresholds(found), _worst_cases(price)),
        method="exact games and search",
        values={
            "thresholds": {"rules": found.rules, "prior": found.prior, "error": found.error},
            "rows": [
                {
                    "discount": row.discount,
                    "lower": row.lower,
                    "upper": row.upper,
                    "named": row.named,
                    "best_found": row.best_found,
                }
                for row in price.rows
            ],
        },
        panels=(lambda ax: asymptotic.plots.memory_price(price, ax),),
    )


def _thresholds(found: asymptotic.Thresholds) -> Table:
    claims = {f"the {name} rule is minimax": limit for name, limit in found.rules.items()}
    claims["the prior on (0, 1) and (1, 0) is least favourable"] = found.prior
    rows = tuple((claim, digits(limit, 10 * found.error)) for claim, limit in claims.items())
    return Table(("", "up to δ"), rows)


def _worst_cases(price: asymptotic.MemoryPrice) -> Table:
    names = list(price.thresholds.rules)
    headers = ["δ", "lower", "upper"]
    for name in names:
        headers += [name.replace("-", "\n"), "best\nfound"]
    rows = []
    for row in price.rows:
        cells = [f"{row.discount:g}", rounded_down(row.lower), rounded_up(row.upper)]
        for name in names:
            cells += [rounded_up(row.named[name], 4), rounded_up(row.best_found[name], 4)]
        rows.append(tuple(cells))
    caption = "Bounds on the minimax regret per round, and the rules' worst cases:"
    return Table(tuple(headers), tuple(rows), caption)
