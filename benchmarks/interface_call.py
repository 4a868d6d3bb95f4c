"""Print what one call of interface_rows.py costs: `python interface_call.py timing|refusal ROW`."""

import contextlib
import io
import json
import re
import resource
import sys
import time
from importlib import import_module
from pathlib import Path

# Past this, start-up is a small part of a call, and a second one would tell little more.
LONGEST_REPEATED_SECONDS = 8
MEMORY_CAP = 4 << 30


def call(row: str) -> None:
    import pibp

    if row.startswith("pibp "):
        from pibp.cli import app

        with contextlib.redirect_stdout(io.StringIO()):
            app(row.split()[1:], standalone_mode=False)
        return
    import numpy as np

    if module := re.match(r"theory\.\w+", row):
        import_module(f"pibp.{module[0]}")
    names = {"pibp": pibp, "theory": import_module("pibp.theory"), "np": np, "Path": Path}
    names |= {"csv": lambda name: pibp.read_matrix(f"{name}.csv"), "npy": lambda name: np.load(f"{name}.npy")}
    eval(row, names)


def seconds(row: str) -> float:
    began = time.perf_counter()
    call(row)
    return time.perf_counter() - began


def peak_megabytes() -> float:
    """Linux starts this count afresh for each program, whereas `ru_maxrss` starts at the parent's."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def timing(row: str) -> list[float | None]:
    """A first call, which includes the imports, and a second."""
    first = seconds(row)
    return [first, seconds(row) if first < LONGEST_REPEATED_SECONDS else None, peak_megabytes()]


def refusal(row: str) -> list[float | str]:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    began = time.perf_counter()
    from pibp import InputError

    try:
        call(row)
    except InputError as error:
        return [time.perf_counter() - began, peak_megabytes(), str(error)]
    sys.exit("It was not refused.")


if __name__ == "__main__":
    print(json.dumps({"timing": timing, "refusal": refusal}[sys.argv[1]](sys.argv[2])))
