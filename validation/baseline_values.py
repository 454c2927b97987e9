"""The baselines' table and figures in the docs: python validation/baseline_values.py"""

from functools import partial
from pathlib import Path

import asymptotic
from asymptotic import plots
from asymptotic.answers.limit import value
from asymptotic.core.text import digits, table

DOCS = Path(__file__).parents[1] / "docs/images"
HISTORIES = (0, 0.01, 0.1, 1, 10, 100)


def main() -> None:
    steady = {h: asymptotic.minimax_constant(baseline="steady", history=h) for h in HISTORIES}
    rows = [
        (h, value(w), *(digits(x, max(w.parameter_error, 0.01)) for x in (-w.alpha, w.beta, w.lam)))
        for h, w in steady.items()
    ]
    print(table(rows, ("H", "C", "lower gap", "upper gap", "weight of the upper"), "pipe"))

    constants = (
        asymptotic.minimax_constant(method="integral"),
        steady[0],
        asymptotic.minimax_constant(baseline="drifting"),
    )
    figures = {
        "regret-by-gap": partial(
            plots.regret_by_gap, {w.baseline: asymptotic.limit_regret(w) for w in constants}
        ),
        "optimal-share": partial(plots.optimal_share, asymptotic.optimal_share()),
        "steady-convergence": partial(plots.steady_convergence, asymptotic.validate_steady()),
    }
    for name, panel in figures.items():
        plots.save(DOCS / f"{name}.png", panel)


if __name__ == "__main__":
    main()
