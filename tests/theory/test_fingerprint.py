import pytest

from pibp.theory.fingerprint import imported_modules


@pytest.mark.parametrize(
    ("name", "line", "reaches"),
    [
        ("bare_task", "import pibp", True),
        ("named_task", "from pibp import fit", True),
        ("narrow_task", "from pibp.theory.tree import Tree", False),
    ],
)
def test_a_task_depends_on_the_sampler_if_it_can_reach_it(name, line, reaches, tmp_path, monkeypatch):
    (tmp_path / f"{name}.py").write_text(line + "\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert ("pibp.sampler.fit" in imported_modules(name)) == reaches
