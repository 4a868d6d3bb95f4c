"""The families of structures: for each index τ, the dimension ℓ, the complexity ε and the counts.

The structures and ℓ are the paper's. Every ε is reconstructed, since our copy lacks its displayed equations.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from pibp.theory.structured.counts import (
    full_rank_binary,
    full_rank_one_sparse,
    log_binomial,
    log_labellings,
)

Index = tuple[int, ...]
Log = Callable[[Any], Any]


class Family(ABC):
    """The sets 𝒵_τ. `complexity` takes its logarithm as an argument so that it also runs on symbols."""

    names: ClassVar[tuple[str, ...]]
    """What each entry of τ counts."""

    @property
    @abstractmethod
    def largest(self) -> Index:
        """Each entry of τ runs from 1 to its entry here."""

    def __contains__(self, tau: Index) -> bool:
        return all(1 <= entry <= limit for entry, limit in zip(tau, self.largest, strict=True))

    @abstractmethod
    def dimension(self, tau: Index) -> int:
        """ℓ, the number of entries of Q."""

    @abstractmethod
    def log_size(self, tau: Index) -> float:
        """log |𝒵_τ|."""

    def complexity(self, tau: Index, log: Log = math.log) -> float:
        """ε, which condition (5) wants no smaller than this default."""
        return self.dimension(tau) + self.log_size(tau)

    def log_full_rank(self, tau: Index) -> float:
        """log |Z̄_τ|. Where that is not known, log |𝒵_τ| gives the prior with a slightly larger ε."""
        return self.log_size(tau)

    def log_copies(self, tau: Index) -> float:
        """Log of the number of structures that one state of the sampler stands for."""
        return 0.0


@dataclass(frozen=True)
class Blocks(Family):
    """Labels of n nodes. With no self-loops, a block needs two nodes to give a design of full rank."""

    n: int
    directed: bool
    names: ClassVar[tuple[str, ...]] = ("blocks",)

    @property
    def largest(self) -> Index:
        return self.index(self.n // 2)

    def index(self, k: int) -> Index:
        """τ for k blocks with a free mean in each cell."""
        return (k,) * len(self.names)

    def dimension(self, tau: Index) -> int:
        k = tau[-1]
        return k * k if self.directed else k * (k + 1) // 2

    def log_size(self, tau: Index) -> float:
        return self.n * math.log(tau[0])

    def complexity(self, tau: Index, log: Log = math.log) -> float:
        return self.dimension(tau) + self.n * log(tau[0])

    def log_full_rank(self, tau: Index) -> float:
        return log_labellings(self.n, tau[0], smallest=2)

    def log_copies(self, tau: Index) -> float:
        return math.lgamma(tau[0] + 1)


@dataclass(frozen=True)
class SmoothBlocks(Blocks):
    """Ordered blocks, over which Q is a polynomial with k terms a side. This family is not the paper's.

    With as many terms as blocks, Q is free and the order does not matter.
    """

    names = ("blocks", "terms")

    def log_copies(self, tau: Index) -> float:
        return super().log_copies(tau) if tau[0] == tau[1] else 0.0


@dataclass(frozen=True)
class Biclusters(Family):
    """Labels of n rows and of m columns."""

    n: int
    m: int
    names = ("row_blocks", "column_blocks")

    @property
    def largest(self) -> Index:
        return self.n, self.m

    def dimension(self, tau: Index) -> int:
        return tau[0] * tau[1]

    def log_size(self, tau: Index) -> float:
        return self.n * math.log(tau[0]) + self.m * math.log(tau[1])

    def complexity(self, tau: Index, log: Log = math.log) -> float:
        k, l = tau
        return k * l + self.n * log(k) + self.m * log(l)

    def log_full_rank(self, tau: Index) -> float:
        return log_labellings(self.n, tau[0]) + log_labellings(self.m, tau[1])

    def log_copies(self, tau: Index) -> float:
        return math.lgamma(tau[0] + 1) + math.lgamma(tau[1] + 1)


@dataclass(frozen=True)
class TaskClusters(Family):
    """Labels of m tasks, which share a design of rank p."""

    p: int
    m: int
    names = ("clusters",)

    @property
    def largest(self) -> Index:
        return (self.m,)

    def dimension(self, tau: Index) -> int:
        return self.p * tau[0]

    def log_size(self, tau: Index) -> float:
        return self.m * math.log(tau[0])

    def complexity(self, tau: Index, log: Log = math.log) -> float:
        return self.dimension(tau) + self.m * log(tau[0])

    def log_full_rank(self, tau: Index) -> float:
        return log_labellings(self.m, tau[0])

    def log_copies(self, tau: Index) -> float:
        return math.lgamma(tau[0] + 1)


@dataclass(frozen=True)
class Supports(Family):
    """Sets of s among p columns, with s no larger than `rank`."""

    p: int
    rank: int
    names = ("columns",)

    @property
    def largest(self) -> Index:
        return (self.rank,)

    def dimension(self, tau: Index) -> int:
        return tau[0]

    def log_size(self, tau: Index) -> float:
        return log_binomial(self.p, tau[0])

    def complexity(self, tau: Index, log: Log = math.log) -> float:
        (s,) = tau
        return 2 * s * (1 + log(self.p / s))


@dataclass(frozen=True)
class GroupSupports(Supports):
    """Supports that m responses share."""

    m: int

    def dimension(self, tau: Index) -> int:
        return self.m * tau[0]

    def complexity(self, tau: Index, log: Log = math.log) -> float:
        (s,) = tau
        return s * (self.m + 1 + log(self.p / s))


@dataclass(frozen=True)
class Aggregates(Supports):
    """Supports below the rank of the design, and one basis of all its columns."""

    def log_size(self, tau: Index) -> float:
        return 0.0 if tau == self.largest else super().log_size(tau)

    def complexity(self, tau: Index, log: Log = math.log) -> float:
        return 2 * self.rank if tau == self.largest else super().complexity(tau, log)


@dataclass(frozen=True)
class SparseCodes(Family):
    """Codes of 0 and ±1 for d signals of length n, each using at most s of p atoms."""

    n: int
    d: int
    names = ("atoms", "sparsity")

    @property
    def largest(self) -> Index:
        return min(self.n, self.d), min(self.n, self.d)

    def __contains__(self, tau: Index) -> bool:
        return 1 <= tau[1] <= tau[0] <= self.largest[0]

    def dimension(self, tau: Index) -> int:
        return self.n * tau[0]

    def log_size(self, tau: Index) -> float:
        p, s = tau
        return self.d * math.log(sum(math.comb(p, j) * 2**j for j in range(s + 1)))

    def complexity(self, tau: Index, log: Log = math.log) -> float:
        p, s = tau
        return 3 * (self.n * p + self.d * s * (1 + log(p / s)))

    def log_full_rank(self, tau: Index) -> float:
        return math.log(full_rank_one_sparse(tau[0], self.d)) if tau[1] == 1 else self.log_size(tau)


@dataclass(frozen=True)
class BinaryFactors(Family):
    """n × K matrices of 0 and 1, with loadings on p columns."""

    n: int
    p: int
    names = ("factors",)

    @property
    def largest(self) -> Index:
        return (self.n,)

    def dimension(self, tau: Index) -> int:
        return tau[0] * self.p

    def log_size(self, tau: Index) -> float:
        return self.n * tau[0] * math.log(2)

    def complexity(self, tau: Index, log: Log = math.log) -> float:
        return self.dimension(tau) + self.n * tau[0] * log(2)

    def log_full_rank(self, tau: Index) -> float:
        count = full_rank_binary(self.n, tau[0])
        return math.log(count) if count else self.log_size(tau)
