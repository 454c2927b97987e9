"""The table and the figures of docs/how-to/two-arms.md: python validation/two_arm_values.py"""

from functools import partial
from pathlib import Path

import asymptotic
from asymptotic.core.text import rounded_down, rounded_up, table

HORIZONS = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 400)
COMPARED = (10, 20, 50, 100, 200)


def main() -> None:
    designs = {n: asymptotic.two_arm(n, tol=1e-7 if n <= 20 else 1e-5) for n in HORIZONS}
    rows = [
        (n, rounded_down(d.lower, 8), rounded_up(d.upper, 8), f"{d.upper / n**0.5:.4f}")
        for n, d in designs.items()
    ]
    print(table(rows, ("N", "lower", "upper", "over √N"), "pipe") + "\n")

    rows = []
    for n in COMPARED:
        rivals = asymptotic.compare_strategies(n)
        worst = [designs[n].upper, *(rule.worst_regret for rule in rivals.values())]
        rows.append((n, *(rounded_up(regret, 4) for regret in worst)))
    names = ["test, then commit" if "commit" in name else name for name in rivals]
    print(table(rows, ("N", "minimax", *names), "pipe"))

    asymptotic.plots.save(
        Path(__file__).parents[1] / "docs/images/two-arms.png",
        partial(asymptotic.plots.regret_surface, designs[20]),
        partial(asymptotic.plots.regret_growth, list(designs.values())),
    )


if __name__ == "__main__":
    main()
