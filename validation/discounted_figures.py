"""The figures of docs/mathematics/discounting.md: python validation/discounted_figures.py"""

from functools import partial
from pathlib import Path

import asymptotic
from asymptotic import plots

DOCS = Path(__file__).parents[1] / "docs/images"


def main() -> None:
    studies = [asymptotic.validate_discounted(baseline=b) for b in ("known", "steady", "drifting")]
    constants = [study.worst for study in studies]
    plots.save(DOCS / "discounted-regret.png", partial(plots.discounted_regret, constants))
    panels = [partial(plots.discounted_convergence, study) for study in studies]
    plots.save(DOCS / "discounted-convergence.png", *panels)


if __name__ == "__main__":
    main()
