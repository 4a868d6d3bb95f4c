import subprocess
import sys

CALLEE = "from pibp.theory.jit import kernel\n@kernel\ndef value():\n    return {}\n"
CALLER = """from pibp.theory.jit import kernel
from pibp.callee import value
@kernel
def doubled():
    return 2 * value()
"""


def test_cache_is_reused_until_a_callee_in_another_file_changes(tmp_path):
    def run():
        script = f"import pibp; pibp.__path__.append({str(tmp_path)!r})\n"
        script += "from pibp.caller import doubled; print(doubled())"
        done = subprocess.run(
            [sys.executable, "-B", "-c", script], capture_output=True, text=True, check=True
        )
        return int(done.stdout), "Compiling" in done.stderr

    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    assert run() == (2, True)
    assert run() == (2, False)
    (tmp_path / "callee.py").write_text(CALLEE.format(5))
    assert run() == (10, True)
