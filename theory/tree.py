"""Rooted trees whose leaves all lie at depth 1."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pibp.theory.errors import InputError


@dataclass(frozen=True, eq=False)
class Tree:
    """A rooted tree with every leaf at depth 1 and every edge positive. Use a constructor to build one.

    Nodes 0 to n − 1 are the leaves, in the order of `labels`. Every node comes before its parent, so the
    root is last, with parent −1 and length 0. `notes` says how the input was converted, if it was.
    """

    parent: NDArray[np.int64]
    length: NDArray[np.float64]
    labels: tuple[str, ...]
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.labels:
            raise InputError("A tree needs at least one leaf.")
        if repeated := [label for label, count in Counter(self.labels).items() if count > 1]:
            raise InputError(f"The leaf label {repeated[0]!r} occurs more than once; give each leaf its own.")

    @property
    def n_leaves(self) -> int:
        return len(self.labels)

    @property
    def total_length(self) -> float:
        """T, the sum of all edge lengths."""
        return float(self.length.sum())

    @classmethod
    def star(cls, leaves: int | Iterable[Hashable]) -> Self:
        """The tree of the IBP, from a number of leaves or their labels."""
        labels = tuple(map(str, range(leaves) if isinstance(leaves, int | np.integer) else leaves))
        n = len(labels)
        return cls(np.append(np.full(n, n), -1), np.append(np.ones(n), 0.0), labels)

    @classmethod
    def from_groups(
        cls, groups: ArrayLike, eta: float = 0.5, labels: Sequence[Hashable] | None = None
    ) -> Self:
        """Join each leaf to its group's node by an edge 1 − η, and each group to the root by an edge η."""
        if not 0 <= eta < 1:
            raise InputError(f"eta must be at least 0 and below 1, not {eta}.")
        names, group = np.unique(np.asarray(groups), return_inverse=True)
        n, count = len(group), len(names)
        star = cls.star(n if labels is None else labels)
        if eta == 0:
            return star
        parent = np.concatenate([n + group, np.full(count, n + count), [-1]])
        length = np.concatenate([np.full(n, 1 - eta), np.full(count, eta), [0.0]])
        return cls(parent, length, star.labels)

    def restricted_to(self, labels: Sequence[str]) -> Self:
        """The tree of the given leaves, in the given order. Paths from the root keep their length."""
        position = {label: leaf for leaf, label in enumerate(self.labels)}
        leaves = [position[label] for label in labels]
        parent, length = self.parent.copy(), self.length.copy()
        root = len(parent) - 1
        children = np.zeros(root + 1, np.int64)
        children[leaves] = 2
        for node in range(root):
            children[parent[node]] += children[node] > 0
        for node in range(root - 1, -1, -1):
            above = parent[node]
            if above != root and children[above] == 1:
                parent[node], length[node] = parent[above], length[node] + length[above]
        kept = np.array([*leaves, *(v for v in range(self.n_leaves, root) if children[v] > 1), root])
        renumbered = np.full(root + 2, -1)
        renumbered[kept] = np.arange(len(kept))
        return type(self)(renumbered[parent[kept]], length[kept], tuple(labels), self.notes)
