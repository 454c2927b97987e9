"""Imports point one way. docs/code-map.md says what each part is for."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "asymptotic"
# A part may import only from the layers before its own.
LAYERS = [
    {"core"},
    {"minimax", "data"},
    {"limit"},
    {"one_armed", "two_armed", "finite_memory", "traffic"},
    {"studies", "any_rule"},
    {"plots"},
    {"answers"},
    {"main_job"},
    {"cli"},
]
LEVEL = {part: level for level, layer in enumerate(LAYERS) for part in layer}
# A notebook asks a result itself for its summary, so one method calls on a later layer.
NOTEBOOK_HOOK = "asymptotic.answers.notebook.summary"


def imported_by(pattern):
    """The dotted names that the files matching a pattern import."""
    files = list(PACKAGE.glob(pattern))
    assert files, pattern
    names = set()
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_text("utf-8")))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
    return names


def parts_of_ours(names):
    return {name.split(".")[1] for name in names if name.startswith("asymptotic.")}


def test_every_part_has_a_layer():
    assert {p.stem for p in PACKAGE.glob("[a-z]*") if p.suffix != ".typed"} == set(LEVEL)


@pytest.mark.parametrize("part", sorted(LEVEL))
def test_part_imports_only_lower_layers(part):
    pattern = f"{part}/**/*.py" if (PACKAGE / part).is_dir() else f"{part}.py"
    excused = {NOTEBOOK_HOOK} if part == "core" else set()
    used = parts_of_ours(imported_by(pattern) - excused) - {part, "__version__"}
    assert {other for other in used if LEVEL[other] >= LEVEL[part]} == set()


def test_the_notebook_hook_is_imported_in_one_method_and_nowhere_else():
    files = [
        f.name for f in PACKAGE.glob("core/*.py") if NOTEBOOK_HOOK in imported_by(f"core/{f.name}")
    ]
    assert files == ["notebook.py"]
    tree = ast.parse((PACKAGE / "core/notebook.py").read_text("utf-8"))
    owners = [
        getattr(node, "name", "the module")
        for node in ast.walk(tree)
        for child in ast.iter_child_nodes(node)
        if isinstance(child, ast.ImportFrom) and child.module.startswith("asymptotic.answers")
    ]
    assert owners == ["_repr_html_"]


@pytest.mark.parametrize("pattern", ["one_armed/recursions/*.py", "two_armed/*.py"])
def test_exact_recursions_do_not_import_the_limit(pattern):
    """That is what makes their agreement evidence."""
    assert "limit" not in parts_of_ours(imported_by(pattern))


def test_answers_know_no_front_end():
    libraries = {name.split(".")[0] for name in imported_by("answers/**/*.py")}
    assert not libraries & {"click", "shiny", "tqdm"}
