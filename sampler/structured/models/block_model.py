"""The stochastic block model."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy.special import entr

from pibp.sampler.arrays import check_cells
from pibp.sampler.structured.driver import Options, Run, sample
from pibp.sampler.structured.graphs import Graph, as_graph
from pibp.sampler.structured.model import Judge, State
from pibp.sampler.structured.node_moves import Nodes, ordered_pairs
from pibp.sampler.structured.partition_moves import PartitionModel, block_sums, indicators
from pibp.sampler.structured.partition_posterior import PartitionPosterior
from pibp.sampler.structured.partition_search import embed, search_partition
from pibp.sampler.structured.projection import Projection
from pibp.theory.errors import InputError
from pibp.theory.structured.families import Blocks
from pibp.theory.structured.prior import Prior

SPARSE = 0.1
MOST_NODES_IN_TABLES = 2000


class CellMeans(Projection):
    """Q is k × k. An undirected graph has coordinates for its upper triangle only."""

    def __init__(self, state: State, directed: bool) -> None:
        self._labels, self._directed = state.structure, directed
        sums, sizes = block_sums(state.cache[0], state.structure)
        self._free = np.ones(sums.shape, bool) if directed else np.tri(len(sums), dtype=bool).T
        once = 1.0 if directed else 1 - np.eye(len(sums)) / 2
        self._roots = np.sqrt(once * ordered_pairs(sizes))[self._free]
        self.coordinates = (once * sums)[self._free] / self._roots

    def parameter(self, coordinates: np.ndarray) -> np.ndarray:
        Q = np.zeros(self._free.shape)
        Q[self._free] = coordinates / self._roots
        return Q if self._directed else Q + np.triu(Q, 1).T

    def signal(self, Q: np.ndarray) -> np.ndarray:
        check_cells("the matrix of node pairs", 2 * self._labels.shape)
        signal = Q[:, self._labels][self._labels]
        np.fill_diagonal(signal, 0.0)
        return signal


class BlockModel(PartitionModel):
    def __init__(self, graph: Graph) -> None:
        edges, n = graph.edges, graph.edges.shape[0]
        weights, self._directed, self._density = edges.data, graph.directed, edges.nnz / (n * (n - 1))
        self._binary = self._density < 1 and np.ptp(weights) == 0
        self._counts_edges = self._binary or (self._density < 0.5 and weights.min() > 0)
        self._typical_weight = weights @ weights / weights.sum() if self._counts_edges else 1.0
        # The embedding only steers proposals, so it need not vary with the seed.
        rows, columns = embed(edges, np.random.default_rng(0))
        self.nodes = Nodes(edges, graph.directed, np.hstack([rows, columns]) if graph.directed else rows)
        self.partitions, self.work = [self.nodes], 100 * n
        self.family = Blocks(n, graph.directed)
        self.size = n * (n - 1) // (1 if graph.directed else 2)
        self.total = self.spread = self.nodes.total
        self._last = self.nodes.one_block

    def project(self, structure: np.ndarray) -> CellMeans:
        self._last = self.nodes.relabelled(self._last, structure)
        return CellMeans(self._last, self._directed)

    def search(self, judge: Judge, rng: np.random.Generator) -> State:
        flat = self.nodes.one_block
        return search_partition(self.nodes, flat, self.nodes.points(flat), judge, rng)

    def evidence(self, state: State) -> float:
        if not self._counts_edges:
            return super().evidence(state)
        pairs = ordered_pairs(np.bincount(state.structure))
        return self._log_likelihood(state) - self.family.dimension(state.tau) * np.log(pairs).mean() / 2

    def noise_variance(self, state: State) -> float:
        """The variance at which the Gaussian likelihood ratio of these blocks to one is the edges' own.

        The pooled variance would be too small, since it is the denser cells that tell blocks apart.
        """
        pooled, flat = super().noise_variance(state), self.nodes.one_block
        gain = self._log_likelihood(state) - self._log_likelihood(flat) if self._counts_edges else 0.0
        return max(pooled, (flat.residual - state.residual) / (2 * gain)) if gain > 1e-3 else pooled

    def noise_judge(self, prior: Prior) -> Judge:
        """Blocks explain little of the variance of edges, so a light penalty would gain nothing."""
        return Judge(self, prior, None)

    def candidates(self, prior: Prior, variance: float | None, rng: np.random.Generator) -> list[State]:
        return [self.search(Judge(self, prior, variance), rng)]

    def prior_for_estimated_noise(self, prior: Prior, start: State) -> Prior:
        """In a sparse graph, the number of blocks that the search found also bounds the chains.

        Rare edges are far from sub-Gaussian at their own variance, so without the bound the posterior would
        give each hub and each chance triangle a block.
        """
        return replace(prior, most=start.tau[0]) if self._density < SPARSE else prior

    def _log_likelihood(self, state: State) -> float:
        """Bernoulli if all weights are equal, and otherwise quasi-Poisson."""
        sums, sizes = block_sums(state.cache[0], state.structure)
        pairs = ordered_pairs(sizes)
        rates = np.maximum(sums / (pairs * self._typical_weight), 0)
        entropy = entr(rates) + (entr(1 - np.minimum(rates, 1)) if self._binary else 0)
        return -float(np.sum(pairs * entropy)) / (1 if self._directed else 2)


class BlockPosterior(PartitionPosterior):
    """The signal is the n × n matrix of edge probabilities, or of mean weights, with a zero diagonal."""

    def __init__(self, run: Run, graph: Graph) -> None:
        run.settings["directed"] = graph.directed
        super().__init__(run, graph.axes, [graph.axes.rows])

    def sd(self) -> Any:
        squares = self._over_pairs((Z, Q**2 / self._count) for Z, Q in self.parameter_draws())
        mean = self._over_pairs((Z, Q / self._count) for Z, Q in self.parameter_draws())
        return self.axes.label(np.sqrt(np.maximum(squares - mean**2, 0.0)))

    def connectivity(self) -> np.ndarray:
        """The k × k posterior mean of Q, given `labels()`."""
        labels = self._labels[0]
        return self._conditional_mean(State((labels.max() + 1,), labels, np.nan))[1]

    def tables(self) -> dict[str, pd.DataFrame]:
        return super().tables() | {"connectivity": pd.DataFrame(self.connectivity())}

    def _signal_tables(self) -> dict[str, pd.DataFrame]:
        return super()._signal_tables() if len(self._labels[0]) <= MOST_NODES_IN_TABLES else {}

    def _mean(self) -> np.ndarray:
        return self._over_pairs((state.structure, weight * Q) for weight, state, _, Q in self._means())

    def _over_pairs(self, terms: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        """The sum of Q[z(i), z(j)] over terms (z, Q), as a few large matrix products."""
        shape, terms = 2 * self.run.states[0].structure.shape, iter(terms)
        check_cells("the matrix of node pairs", shape)
        total = np.zeros(shape)
        while batch := list(islice(terms, 50)):
            total += np.hstack([Q[z] for z, Q in batch]) @ np.hstack([indicators(z) for z, _ in batch]).T
        np.fill_diagonal(total, 0.0)
        return total


def block_model(
    adjacency: Any,
    seed: int = 0,
    *,
    directed: bool | None = None,
    nodes: Any = None,
    sigma: float | None = None,
    lam: float = 0.1,
    D: float = 0.5,
    **options: Unpack[Options],
) -> BlockPosterior:
    """Find the blocks of a graph, and how many there are. The matrix may be sparse, and may hold weights.

    `nodes` names the rows of a matrix that is not a DataFrame.
    """
    if isinstance(D, str):
        raise InputError(f"D must be a number, not {D!r}; for 'auto', estimate the graph as a graphon")
    graph = as_graph(adjacency, directed, nodes)
    model = BlockModel(graph)
    options.setdefault("draws", 100)
    run = sample(model, sigma, lam, D, seed, **options)
    run.settings["most_blocks"] = min(run.judge.prior.most, *model.family.largest)
    return BlockPosterior(run, graph)
