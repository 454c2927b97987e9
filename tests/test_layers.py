"""Imports point one way."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "asymptotic"
# A part may import only from the layers before its own.
LAYERS = [
    {"errors", "base", "compiled", "free_memory"},
    {"checks", "text"},
    {"rules", "data"},
    {"limit", "lattice"},
    {"game"},
    {"validation", "accuracy_map", "evaluation", "monitoring", "comparison", "memory_cost"},
    {"files", "replay"},
    {"plots"},
    {"reporting"},
    {"cli"},
    {"__main__", "__init__"},
]
LEVEL = {part: level for level, layer in enumerate(LAYERS) for part in layer}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        yield from (name.split(".")[1] for name in names if name.startswith("asymptotic."))


@pytest.mark.parametrize(
    "part", sorted(p.stem for p in PACKAGE.glob("[a-z]*") if p.suffix != ".typed")
)
def test_part_imports_only_lower_layers(part):
    files = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/*.py")]
    used = {other for file in files for other in imported_parts(file)} - {part, "__version__"}
    used -= {"files"} if part == "data" else set()  # for files.output, which imports no rule
    assert {other for other in used if LEVEL[other] >= LEVEL[part]} == set()
