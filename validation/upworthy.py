"""Plans against Thompson sampling on real tests: python validation/upworthy.py FILE

FILE has the columns test, option and rate, from the Upworthy Research Archive (Matias, Munger,
Aubin Le Quere and Ebersole, 2021, doi:10.1038/s41597-021-00934-7). Every plan has the same inputs,
which were set before any result was seen: a rate of 1.5%, lifts of ±50%, and 20 equal periods.
"""

import sys

import asymptotic
from asymptotic.core.text import table

PERIODS, VISITORS, RUNS = 20, (20_000, 100_000, 500_000), 20_000
RULES = ("plan", "thompson", "test-and-roll")


def row(path, options, visitors):
    plan = asymptotic.split(
        PERIODS, visitors // PERIODS, p=0.015, lift=(-0.5, 0.5), options=options
    )
    result = asymptotic.simulate(plan, experiments=path, runs=RUNS)
    rows = {row.name: row for row in result.rows}
    losses = [f"{rows[name].mean:.1f} ± {rows[name].standard_error:.1f}" for name in RULES]
    saved = 1 - rows["plan"].mean / rows["thompson"].mean
    return str(options), f"{result.tests:,}", f"{visitors:,}", *losses, f"{saved:.0%}"


def main(path):
    rows = []
    for options in range(2, 11):
        try:
            rows += [row(path, options, visitors) for visitors in VISITORS]
        except asymptotic.InputError as error:
            print(f"{options} options: {error}", file=sys.stderr)
    headers = "options", "tests", "visitors", "plan", "Thompson", "Test & Roll", "below Thompson"
    print(table(rows, headers, "pipe"))


if __name__ == "__main__":
    main(sys.argv[1])
