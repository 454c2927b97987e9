"""Every example in the README and docs/ runs, and prints what the page shows."""

import doctest
import re
from pathlib import Path

import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(pycon|console)\n(.*?)^```", re.M | re.S)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples(page, run):
    names = {}
    for kind, block in BLOCK.findall(page.read_text("utf-8")):
        if kind == "pycon":
            example, said = doctest.DocTestParser().get_doctest(block, names, page.name, "", 0), []
            runner = doctest.DocTestRunner(optionflags=FLAGS, verbose=False)
            assert not runner.run(example, out=said.append, clear_globs=False).failed, "".join(said)
            names = example.globs
            continue
        for example in block.split("$ asymptotic ")[1:]:
            line, shown = example.split("\n", 1)
            status, out, err = run(line)
            assert status == 0, err
            assert doctest.OutputChecker().check_output(shown or "...", out, FLAGS), out
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
