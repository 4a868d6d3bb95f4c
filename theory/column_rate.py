"""λ(z) = ∫ P(z | p) dp/p on any tree, to any number of digits.

With γ = −log(1 − p), P(z | p) = e^(−γL) F(γ). L is the length of the edges that have a 0 below them, and
F is the probability that every clade of ones is switched on. F rises with γ and the rest of the integrand
falls, which brackets the integral over any interval, so no peak can hide from the quadrature.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from flint import arb
from numpy.typing import NDArray

from pibp.theory.tree import Tree

Counts = tuple[tuple[int, int], ...]


class ColumnShape(NamedTuple):
    """All that λ(z) depends on, with equal subtrees stored once. Lengths index `Tree.exact_lengths`."""

    off: Counts  # (length, how many) of the edges that have a 0 below them
    clades: tuple[tuple[int, Counts], ...]  # (length, children) of each subtree of ones, children first
    tops: Counts  # (clade, how many) of the maximal ones


def column_shape(z: NDArray[np.bool_], tree: Tree) -> ColumnShape:
    """Reduce a column. Only inner nodes are visited one by one, so a group may have a million leaves."""
    n, (values, index) = tree.n_leaves, tree.exact_lengths
    above, root = tree.parent[n:].tolist(), len(tree.parent) - 1
    is_off = np.zeros(root + 1, bool)
    is_off[:n], is_off[tree.parent[:n][~z]], is_off[root] = ~z, True, True
    off = is_off[n:].tolist()
    for inner in range(root - n):
        off[above[inner] - n] |= off[inner]
    is_off[n:] = off

    clades: dict[tuple[int, Counts], int] = {}
    children: defaultdict[int, Counter[int]] = defaultdict(Counter)

    def attach(node: int, length: int, below: Counts, count: int) -> None:
        children[root if off[node - n] else node][clades.setdefault((length, below), len(clades))] += count

    for key, count in _tally(tree.parent[:n][z] * len(values) + index[:n][z]):
        attach(*divmod(key, len(values)), (), count)
    for inner, length in enumerate(index[n:root].tolist()):
        if not off[inner]:
            attach(above[inner], length, tuple(sorted(children.pop(n + inner).items())), 1)
    return ColumnShape(_tally(index[is_off]), tuple(clades), tuple(children[root].items()))


def _tally(keys: NDArray[np.int64]) -> Counts:
    values, counts = np.unique(keys, return_counts=True)
    return tuple(zip(values.tolist(), counts.tolist(), strict=True))


def switched_on(shape: ColumnShape, lengths: Sequence[arb]) -> Callable[[arb], arb]:
    """F as a function of γ: the pass up the tree. It adds and multiplies positive numbers only."""
    used = {length: lengths[length] for length, _ in shape.clades}

    def F(gamma: arb) -> arb:
        minus_gamma = -gamma
        on = {length: -(minus_gamma * t).expm1() for length, t in used.items()}
        full: list[arb] = []
        for length, children in shape.clades:
            value = on[length]
            if children:
                below = 1 - value
                for child, count in children:
                    below *= full[child] if count == 1 else full[child] ** count
                value += below
            full.append(value)
        return math.prod((full[clade] ** count for clade, count in shape.tops), start=arb(1))

    return F


class _Point(NamedTuple):
    t: float
    gamma: arb
    rising: arb  # F(γ)
    falling: arb  # e^(−γL)/(e^γ − 1)
    value: arb  # the integrand in t


def integrate(F: Callable[[arb], arb], L: arb, tree: Tree, digits: int) -> arb:
    """∫ F(γ) e^(−γL) dγ/(e^γ − 1) with a relative error under 10^−digits.

    The rule is the trapezoid in t, where logit p = t − e^(first − t) + e^(t − last), so that both tails
    fall doubly exponentially. The step is halved, on the intervals that can matter, until two sums agree.
    """
    first, last = -math.log1p(tree.total_length) - 1, math.log(tree.n_leaves) + 2
    tolerance = arb(10) ** -digits

    def point(t: float) -> _Point:
        left, right = (arb(first) - t).exp(), (arb(t) - last).exp()
        odds = (t - left + right).exp()
        gamma = odds.log1p()
        rising, falling = F(gamma).mid(), (-gamma * L).exp() / odds
        return _Point(t, gamma, rising, falling, rising * falling * (1 + left + right) * odds / (1 + odds))

    # Beyond these ends the integrand is under 10^−digits of the total; see docs/model.md.
    reach = math.log((digits + 5) * math.log(10) + 3 * last) + 1
    step = 2.0
    points = [
        point(step * k) for k in range(math.floor((first - reach) / 2), math.ceil((last + reach) / 2) + 1)
    ]
    live, total = list(pairwise(points)), sum((p.value for p in points), arb(0))
    while True:
        floor = max((a.rising * b.falling * (b.gamma - a.gamma)).mid() for a, b in live)
        negligible = floor * tolerance * step / 1000
        live = [(a, b) for a, b in live if b.rising * a.falling * (b.gamma - a.gamma) > negligible]
        # A peak at γ is at least about √(γ/(L + 1)) wide, so these steps cannot pass over one.
        resolved = all((b.gamma - a.gamma) ** 2 * (L + 1) < 4 * b.gamma for a, b in live)
        step /= 2
        middles = [point(a.t + step) for a, _ in live]
        added = sum((p.value for p in middles), arb(0))
        if resolved and abs(added - total) < tolerance * total:
            return (total + added) * step
        total += added
        live = [
            pair for (a, b), middle in zip(live, middles, strict=True) for pair in ((a, middle), (middle, b))
        ]
