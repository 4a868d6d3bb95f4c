"""Make worker processes take turns in numba's compiler, so that one compiles and the rest load its cache."""

import getpass
import hashlib
import tempfile
from pathlib import Path

from filelock import FileLock
from numba.core import event

_INSTALLATION = hashlib.sha256(f"{getpass.getuser()} {__file__}".encode()).hexdigest()[:16]
_LOCK = FileLock(Path(tempfile.gettempdir()) / f"pibp-compile-{_INSTALLATION}.lock")


class _TakeTurns(event.Listener):
    """numba holds its own lock from the cache look-up to the cache write; this extends it over processes."""

    def on_start(self, _: event.Event) -> None:
        _LOCK.acquire()

    def on_end(self, _: event.Event) -> None:
        _LOCK.release()


event.register("numba:compiler_lock", _TakeTurns())
