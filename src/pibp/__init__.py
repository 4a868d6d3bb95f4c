"""The phylogenetic Indian buffet process: exact prior, sampler, and checks of its contraction theory."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `import pibp` and `pibp --help` do not wait for numba.
_HOMES = {
    "Gram": "pibp.sampler.data",
    "Posterior": "pibp.sampler.posterior",
    "fit": "pibp.sampler.fit",
    "load": "pibp.sampler.loading",
    "InputError": "pibp.theory.errors",
    "Tree": "pibp.theory.tree",
    "bound": "pibp.theory.bound",
    "check_claim": "pibp.experiments.verification.registry",
    "dendrogram_tree": "pibp.experiments.side_trees",
    "logic_tree": "pibp.experiments.side_trees",
    "with_strength": "pibp.experiments.side_trees",
    "compare": "pibp.experiments.comparison",
    "preprocess": "pibp.experiments.preprocessing",
    "read_matrix": "pibp.experiments.matrices",
    "log_prior_mass": "pibp.theory.prior_mass",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "structured":
        return import_module("pibp.structured")
    if name not in _HOMES:
        raise AttributeError(f"module 'pibp' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "structured"]
