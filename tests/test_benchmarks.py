"""The benchmark of the interfaces leaves none out."""

import inspect
import runpy
from pathlib import Path

import typer

import pibp
from pibp.cli import app

ROWS = "\n".join(runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "interface_rows.py"))["ROWS"])


def commands(command, name):
    below = getattr(command, "commands", {})
    return [each for word in below for each in commands(below[word], f"{name} {word}")] or [f"{name} "]


def test_each_command_and_public_function_has_a_row():
    calls = [
        f"{module.__name__}.{name}("
        for module in (pibp, pibp.structured)
        for name in module.__all__
        if inspect.isfunction(getattr(module, name))
    ]
    for kind in pibp.Tree, pibp.Posterior:
        calls += [f".{name}(" for name in vars(kind) if name[0] != "_" and callable(getattr(kind, name))]
    wanted = [*calls, *commands(typer.main.get_command(app), "pibp")]
    assert {"pibp.fit(", ".star(", ".loadings(", "pibp tree groups "} < set(wanted)
    assert [name for name in wanted if name not in ROWS] == []
