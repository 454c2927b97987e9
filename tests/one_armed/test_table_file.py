"""The Markdown export."""

import re

import pytest

import asymptotic
from asymptotic.core.text import at_most
from asymptotic.io import kinds


@pytest.mark.parametrize(("p", "lower"), [(0.005, True), (0.995, False), (0.4, False)])
def test_ranges_spell_out_the_whole_table(tmp_path, p, lower):
    design, path = asymptotic.design(p, 1000, lower_is_better=lower), tmp_path / "t.md"
    asymptotic.save_table(design, path)
    text = path.read_text("utf-8")
    assert kinds.saved_kind(path) == kinds.TABLE
    assert f"rate: {100 * p:g}%" in text and f"at most {at_most(design.guarantee)} expected" in text
    found = re.findall(r"\| (\d+)(?: to (\d+))? \| (trials − )?(\d+) \|", text.replace(",", ""))
    rows = [
        [n, n - int(count) if failures else int(count)]
        for first, last, failures, count in found
        for n in range(int(first), int(last or first) + 1)
    ]
    assert rows == design.table.tolist()
    assert p == 0.4 or len(found) < 10
