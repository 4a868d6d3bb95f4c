"""Imports point down the layers only."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ("theory", "sampler", "experiments", "paper_figures")


def upward_imports(source, layer):
    allowed = tuple(f"pibp.{name}." for name in LAYERS[: LAYERS.index(layer) + 1])
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return [name for name in names if name.split(".")[0] == "pibp" and not f"{name}.".startswith(allowed)]


@pytest.mark.parametrize("layer", LAYERS)
def test_layer_imports_nothing_above_it(layer):
    files = list((ROOT / layer).rglob("*.py"))
    assert len(files) > 5
    found = {str(path): upward_imports(path.read_text(encoding="utf-8"), layer) for path in files}
    assert {name: imports for name, imports in found.items() if imports} == {}


@pytest.mark.parametrize(
    "line", ["import pibp", "from pibp import fit", "def f():\n import pibp.experiments.runner"]
)
def test_an_upward_import_is_seen(line):
    assert upward_imports(line, "sampler")


def test_help_loads_no_heavy_library():
    script = (
        "import sys, pibp.cli; print({'numpy', 'numba', 'pandas', 'sympy', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
