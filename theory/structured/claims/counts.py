"""The counts of full-rank structures that the sampler divides by, against enumeration."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import combinations, product
from typing import Any

import numpy as np
from flint import fmpz_mat
from sympy import Eq

from pibp.theory.claims.checks import grid, on_grid
from pibp.theory.claims.record import Claim
from pibp.theory.claims.terms import quantity, refuse_above
from pibp.theory.structured import families
from pibp.theory.structured.claims.symbols import K, d, k, l, m, n, p, s

MOST_STRUCTURES = 200_000
LARGEST_SIZE = 12


def _full_rank(designs: Iterable[Sequence[Sequence[int]]], structures: int) -> int:
    refuse_above(MOST_STRUCTURES, structures=structures)
    return sum(fmpz_mat(rows).rank() == len(rows[0]) for rows in designs)


def _units(size: int) -> list[list[int]]:
    return np.eye(size, dtype=int).tolist()


def _labellings(items: int, labels: int) -> Iterable[tuple[int, ...]]:
    return product(range(labels), repeat=items)


def _block_model(n: int, k: int) -> int:
    pairs, unit = list(product(range(n), repeat=2)), _units(k**2)
    designs = ([unit[z[i] * k + z[j]] for i, j in pairs if i != j] for z in _labellings(n, k))
    return _full_rank(designs, k**n)


def _biclustering(n: int, m: int, k: int, l: int) -> int:
    unit = _units(k * l)
    designs = ([unit[a * l + b] for a in y for b in z] for y in _labellings(n, k) for z in _labellings(m, l))
    return _full_rank(designs, k**n * l**m)


def _multi_task(m: int, k: int) -> int:
    unit = _units(k)
    return _full_rank(([unit[a] for a in z] for z in _labellings(m, k)), k**m)


def _sparse_regression(p: int, s: int) -> int:
    designs = ([[j**i for j in S] for i in range(s)] for S in combinations(range(1, p + 1), s))
    return _full_rank(designs, math.comb(p, s))


def _dictionary(p: int, d: int) -> int:
    codes = [[0] * p, *_units(p), *(-np.eye(p, dtype=int)).tolist()]
    return _full_rank(product(codes, repeat=d), len(codes) ** d)


def _binary_factors(n: int, K: int) -> int:
    return _full_rank(product(product((0, 1), repeat=K), repeat=n), 2 ** (n * K))


def count_claim(
    name: str, listed: Any, build: Any, sizes: dict[Any, list[int]], hypotheses: list[Any], note: str
) -> Claim:
    """`build` gives the sampler's family and index from the same sizes that `listed` takes."""

    def used(*values: int) -> int:
        """The count that the sampler divides by."""
        refuse_above(LARGEST_SIZE, size=max(values))
        family, tau = build(*values)
        return round(math.exp(family.log_full_rank(tau)))

    def enumerated(*values: int) -> int:
        """The number of structures whose design has full rank, by exact elimination on each."""
        refuse_above(LARGEST_SIZE, size=max(values))
        return listed(*values)

    for function in (used, enumerated):
        function.__name__ += "_" + name.replace("-", "_")
    left = quantity(r"\lvert\{Z : \det(X_Z^T X_Z) > 0\}\rvert")(enumerated)(*sizes)
    return Claim(
        id=f"slm-full-rank/{name}",
        title=f"The number of full-rank structures: {name.replace('-', ' ')}",
        place="Section 3",
        kind="step",
        statement=Eq(left, quantity(r"\lvert\bar{\mathcal{Z}}_\tau\rvert")(used)(*sizes), evaluate=False),
        hypotheses=hypotheses,
        reconstructed=True,
        note=note,
        checks=[on_grid(grid(sizes))],
    )


@quantity(r"\operatorname{mean}_{Z \sim Z_0} \lVert ZZ^T - Z_0Z_0^T \rVert_F^2")
def tied_error(half: int) -> Fraction:
    """The mean error of ZZᵀ over binary bases Z of the span of Z₀, which marks two halves of m rows."""
    refuse_above(6, m=half)
    Z0 = np.repeat(np.eye(2, dtype=int), half, axis=0)
    inside = [z for z in product((0, 1), repeat=2 * half) if fmpz_mat([*Z0.T.tolist(), z]).rank() == 2]
    bases = [np.transpose(pair) for pair in combinations(inside, 2) if fmpz_mat(pair).rank() == 2]
    return Fraction(sum(int(np.sum((Z @ Z.T - Z0 @ Z0.T) ** 2)) for Z in bases), len(bases))


CLAIMS = [
    count_claim(
        "block-model",
        _block_model,
        lambda n, k: (families.Blocks(n, True), (k,)),
        {n: [2, 4, 6, 7], k: [1, 2, 3]},
        [n >= 2 * k],
        "With no self-loops a block needs two nodes, so this is k! times an associated Stirling number.",
    ),
    count_claim(
        "biclustering",
        _biclustering,
        lambda n, m, k, l: (families.Biclusters(n, m), (k, l)),
        {n: [3, 4], m: [2, 3], k: [1, 3], l: [2, 3]},
        [k <= n, l <= m],
        "A product of two counts of surjections.",
    ),
    count_claim(
        "multi-task",
        _multi_task,
        lambda m, k: (families.TaskClusters(1, m), (k,)),
        {m: [1, 4, 5], k: [1, 2, 3, 4]},
        [k <= m],
        "k! times a Stirling number of the second kind, once the design is replaced by a basis of "
        "its columns.",
    ),
    count_claim(
        "sparse-regression",
        _sparse_regression,
        lambda p, s: (families.Supports(p, p), (s,)),
        {p: [3, 9], s: [1, 3, 5]},
        [s <= p],
        "For a design in general position, here a Vandermonde matrix. Other designs use this count "
        "too, which raises ε.",
    ),
    count_claim(
        "dictionary",
        _dictionary,
        lambda p, d: (families.SparseCodes(p, d), (p, 1)),
        {p: [1, 2, 3], d: [3, 4]},
        [p <= d],
        "For s = 1, by inclusion and exclusion. At larger s the sampler divides by |𝒵|, which raises ε.",
    ),
    count_claim(
        "binary-factors",
        _binary_factors,
        lambda n, K: (families.BinaryFactors(n, 1), (K,)),
        {n: [1, 2, 3, 4, 5], K: [1, 2, 3]},
        [n >= K, K <= 3],
        "Above three factors the sampler divides by |𝒵|, which is under four times as large.",
    ),
    Claim(
        id="slm-binary-factors/ties",
        title="The structured prior cannot recover ZZᵀ: tied bases keep an error of n²/2",
        place="Binary factor model",
        statement=Eq(tied_error(m), (2 * m) ** 2 / 2, evaluate=False),
        reconstructed=True,
        note="This example is ours. The posterior sees Z only through its span, so these bases tie "
        "on all data.",
        checks=[on_grid(grid({m: [1, 2, 3, 5]}))],
    ),
]
