from fractions import Fraction
from itertools import product

import mpmath
import pytest


@pytest.fixture(scope="session")
def closed_form_rate():
    """λ(z) with no quadrature: inclusion and exclusion over the ones, then Gauss's integral for ψ."""

    def rate(z, tree):
        length, parent = tree.exact_lengths.by_node(), tree.parent.tolist()

        def path(node):
            return {node} | path(parent[node]) if node >= 0 else set()

        zeros = set().union(*(path(leaf) for leaf, bit in enumerate(z) if not bit))
        ones = [path(leaf) for leaf, bit in enumerate(z) if bit]
        total = 0
        for chosen in product((0, 1), repeat=len(ones)):
            edges = zeros.union(*(edges for edges, off in zip(ones, chosen, strict=True) if off))
            span = sum((length[node] for node in edges), Fraction(1))
            total -= (-1) ** sum(chosen) * mpmath.digamma(mpmath.mpf(span.numerator) / span.denominator)
        return total

    return rate
