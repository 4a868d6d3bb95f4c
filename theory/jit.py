"""The one way to compile a function."""

import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler_lock import global_compiler_lock
from numba.core.types import unliteral

from pibp.theory.fingerprint import source_digest

F = TypeVar("F", bound=Callable[..., Any])


@cache
def _announce() -> None:
    logging.getLogger("pibp").warning("Compiling kernels. This happens once and takes about a minute.")


class _ImportAwareCache(FunctionCache):
    """numba's cache watches one file, so an edited callee elsewhere would leave stale code in its callers."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = source_digest(function.__module__)
        self._cache_file = IndexDataCacheFile(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        loaded = super().load_overload(sig, target_context)
        if loaded is None:
            _announce()
        return loaded


@cache
def _process_lock() -> FileLock:
    """Processes take turns between cache look-up and cache write, so one compiles and the rest load."""
    return FileLock(Path(FunctionCache(kernel).cache_path) / "compile.lock")


def _compile(function: F, **options: Any) -> F:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    options.setdefault("_nrt", True)  # or a callee would inherit its caller's choice
    dispatcher: Any = numba.njit(**options)(function)
    dispatcher._cache = _ImportAwareCache(function)
    # numba would compile a callee once more for each constant that it is called with.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: template(tuple(map(unliteral, args)), kws)
    compile_alone = dispatcher.compile

    def compile_in_turn(signature: Any) -> Any:
        with global_compiler_lock, _process_lock():
            return compile_alone(signature)

    dispatcher.compile = compile_in_turn
    return cast(F, dispatcher)


def kernel(function: F) -> F:
    """Compile `function` on first use, release the GIL while it runs, and cache it on disk."""
    return _compile(function)


def inner_kernel(function: F) -> F:
    """A `kernel` that makes no array and calls for none, and so skips the counting of references."""
    return _compile(function, _nrt=False)


def vector_kernel(function: F) -> F:
    """A `kernel` whose sums may be reordered, which lets its loops use SIMD. Infinities still work."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})
