"""The paper's symbols, and each family's own ε written in them."""

from typing import Any

import sympy as sp

from pibp.theory.structured import families

n, m, p, d, k, l, s, K = sp.symbols("n m p d k l s K", integer=True, positive=True)
C = sp.Symbol("C", positive=True)

FAMILIES: dict[str, tuple[families.Family, tuple[Any, ...]]] = {
    "block-model": (families.Blocks(n, directed=True), (k,)),
    "undirected": (families.Blocks(n, directed=False), (k,)),
    "biclustering": (families.Biclusters(n, m), (k, l)),
    "sparse-regression": (families.Supports(p, p), (s,)),
    "group-sparsity": (families.GroupSupports(p, p, m), (s,)),
    "multi-task": (families.TaskClusters(p, m), (k,)),
    "dictionary": (families.SparseCodes(n, d), (p, s)),
    "aggregation": (families.Aggregates(p, k), (k,)),
    "binary-factors": (families.BinaryFactors(n, p), (K,)),
}


def epsilon(name: str, *tau: Any) -> sp.Expr:
    """The complexity that the sampler uses, at `tau` or at the family's usual symbols."""
    family, usual = FAMILIES[name]
    return _without_floor(family.complexity(tau or usual, sp.log))


def dimension(name: str) -> sp.Expr:
    family, tau = FAMILIES[name]
    return _without_floor(family.dimension(tau))


def _without_floor(expression: Any) -> sp.Expr:
    """The only floor is that of k(k+1)/2, which is whole."""
    return sp.sympify(expression).replace(sp.floor, lambda inside: inside)
