"""A digest of a module's code, so that caches notice an edit to anything that it imports."""

import hashlib
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_IMPORT = re.compile(r"^\s*(?:from|import) (pibp\.[\w.]+)(?: import (\([^)]*\)|.*))?", re.MULTILINE)
_PACKAGE_IMPORT = re.compile(r"^\s*(?:from|import) pibp(?![\w.])", re.MULTILINE)


@cache
def _source_file(module: str) -> Path | None:
    """Locate a module without importing it or its packages."""
    if module.count(".") < 2 or not module.startswith("pibp."):
        spec = find_spec(module)
        return Path(spec.origin) if spec and spec.origin else None
    package, _, name = module.rpartition(".")
    parent = _source_file(package)
    if parent is None or parent.name != "__init__.py":
        return None
    candidates = (parent.with_name(f"{name}.py"), parent.parent / name / "__init__.py")
    return next((path for path in candidates if path.exists()), None)


@cache
def _source(module: str) -> str:
    path = _source_file(module)
    return path.read_text(encoding="utf-8") if path else ""


@cache
def imported_modules(module: str) -> frozenset[str]:
    """The modules of this package that `module` names in its import statements."""
    found = set()
    if _PACKAGE_IMPORT.search(_source(module)):  # the package names its modules in strings, to load them late
        found.update(re.findall(r'"(pibp\.[\w.]+)"', _source("pibp")))
    for base, names in _IMPORT.findall(_source(module)):
        found.add(base)
        found.update(f"{base}.{name}" for name in re.findall(r"\w+", names))
    return frozenset(name for name in found if _source_file(name))


@cache
def source_digest(module: str) -> str:
    """Hash the source of `module` and of every pibp module that it imports, at any depth."""
    reached, pending = {module}, [module]
    while pending:
        new = imported_modules(pending.pop()) - reached
        reached |= new
        pending.extend(new)
    return hashlib.sha256("\0".join(_source(name) for name in sorted(reached)).encode()).hexdigest()
