"""The examples at the end of a command's help run as they are shown."""

import re
from pathlib import Path

import pytest


def run_examples(run, command):
    lines = re.findall(r"^ +asymptotic (.*)", run(f"{command} --help")[1], re.M)
    assert lines
    for line in lines:
        status, _, err = run(line)
        assert status == 0, err


@pytest.mark.parametrize("command", ["design", "split"])
def test_examples_that_need_no_files(run, command):
    run_examples(run, command)


def test_examples_of_monitor(run):
    run("split --p 3% --size 5000 --periods 4 --lift -20%,20% --out plan.json")
    run("design --p 30% --horizon 100 --out design.json")
    Path("daily.csv").write_text(
        "date,variant,visitors,conversions\n2026-03-10,A,2500,70\n2026-03-10,B,2500,80\n"
    )
    Path("lots.csv").write_text("trials,successes\n10,4\n10,3\n")
    run_examples(run, "monitor")
