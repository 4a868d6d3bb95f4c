"""Conditions (5) and (7), for the complexity of each family."""

import math
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from itertools import product
from typing import Any

import sympy as sp
from flint import arb
from sympy import Le, binomial, log

from pibp.theory.claims.checks import grid, on_grid, symbolically
from pibp.theory.claims.record import Claim
from pibp.theory.claims.terms import quantity, refuse_above
from pibp.theory.structured import families
from pibp.theory.structured.claims.symbols import K, d, dimension, epsilon, k, l, m, n, p, s

SIZES = [1, 2, 5, 30, 300]
SUPPORT_SIZES = grid({p: [1, 2, 3, 10, 100, 10**4, 10**8], s: [1, 2, 3, 5, 10, 50, 100, 5000, 10**4]})


@quantity(r"\sum_{j \leq #2} \binom{#1}{j} 2^j")
def sparse_columns(atoms: int, sparsity: int) -> int:
    """The number of vectors of 0 and ±1 with at most s of their p entries not zero."""
    refuse_above(1000, s=sparsity)
    return sum(math.comb(atoms, j) * 2**j for j in range(sparsity + 1))


def condition_5(name: str, log_size: Any, points: list[Any] | None = None) -> Claim:
    return Claim(
        id=f"slm-equation-5/{name}",
        title=f"ε is at least ℓ + log|𝒵|: {name.replace('-', ' ')}",
        place="Condition (5)",
        statement=Le(dimension(name) + log_size, epsilon(name), evaluate=False),
        hypotheses=[s <= p] if points else [],
        reconstructed=True,
        checks=[on_grid(points) if points else symbolically()],
    )


def condition_7(
    name: str, build: Callable[..., families.Family], *sizes: sp.Symbol, most: int = 300, limit: int = 1000
) -> Claim:
    """The grid's sizes go up to `most`, and a user's up to `limit`."""

    def crowding(*values: int) -> Fraction:
        """The largest share of its allowance t that any interval (t − 1, t] of complexities takes."""
        refuse_above(limit, size=max(values))
        family, counts = build(*values), Counter[int]()
        for tau in filter(family.__contains__, product(*(range(1, top + 1) for top in family.largest))):
            exact: Any = (
                tuple(map(arb, tau)) if isinstance(family, families.Supports | families.SparseCodes) else tau
            )
            value = arb(family.complexity(exact, lambda x: arb(x).log()))
            # A ball that straddles an integer counts on both sides of it.
            counts.update({round(float(end.ceil())) for end in (value.lower(), value.upper())})
        return max((Fraction(count, t) for t, count in counts.items()), default=Fraction(0))

    crowding.__name__ = f"crowding_{name.replace('-', '_')}"
    tex = r"\max_t \frac{\lvert\{\tau : t - 1 < \epsilon_\tau \leq t\}\rvert}{t}"
    return Claim(
        id=f"slm-equation-7/{name}",
        title=f"At most t indices have ε in (t − 1, t]: {name.replace('-', ' ')}",
        place="Condition (7)",
        statement=Le(quantity(tex)(crowding)(*sizes), 1, evaluate=False),
        reconstructed=True,
        checks=[on_grid(grid({size: [min(value, most) for value in SIZES] for size in sizes}))],
    )


CLAIMS = [
    condition_5("block-model", log(k**n)),
    condition_5("undirected", log(k**n)),
    condition_5("biclustering", log(k**n) + log(l**m)),
    condition_5("sparse-regression", log(binomial(p, s)), SUPPORT_SIZES),
    condition_5("group-sparsity", log(binomial(p, s)), grid(SUPPORT_SIZES, {m: [1, 100]})),
    condition_5("multi-task", log(k**m)),
    condition_5(
        "dictionary",
        d * log(sparse_columns(p, s)),
        grid({p: [1, 2, 10, 300], s: [1, 2, 5, 10, 200, 300], n: [1, 300], d: [1, 10**6]}),
    ),
    condition_5("aggregation", 0),
    condition_5("binary-factors", log(2 ** (n * K))),
    condition_7("block-model", lambda n: families.Blocks(n, True), n),
    condition_7("undirected", lambda n: families.Blocks(n, False), n),
    condition_7("biclustering", families.Biclusters, n, m, most=60, limit=200),
    condition_7("sparse-regression", lambda p: families.Supports(p, p), p),
    condition_7("group-sparsity", lambda p, m: families.GroupSupports(p, p, m), p, m),
    condition_7("multi-task", families.TaskClusters, p, m),
    condition_7("dictionary", families.SparseCodes, n, d, most=60, limit=200),
    condition_7("aggregation", lambda p, n: families.Aggregates(p, min(n, p)), p, n),
    condition_7("binary-factors", families.BinaryFactors, n, p),
]
