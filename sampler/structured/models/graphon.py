"""Graphon estimation: block models of an undirected graph, averaged over resolutions.

One posterior settles on one coarse grid of blocks, whose steps are most of its error. Grids of several sizes
from separate starts have their steps in different places, so their average is smooth.
"""

from functools import partial
from typing import Any, Unpack

import numpy as np

from pibp.sampler.structured.chains import Chain, Chains, Part
from pibp.sampler.structured.driver import Options, Weight, sample
from pibp.sampler.structured.graphs import as_graph
from pibp.sampler.structured.model import Judge, State
from pibp.sampler.structured.models.block_model import BlockModel, BlockPosterior, block_model
from pibp.sampler.structured.node_moves import ordered_pairs
from pibp.sampler.structured.partition_moves import block_sums
from pibp.sampler.structured.partition_search import k_means, ward_levels
from pibp.theory.structured.prior import Prior

GRIDS, FINEST = 20, 3.0
"""Each chain's grids have from 1 to FINEST times the blocks that its search finds under the paper's prior."""


class Graphon(BlockModel):
    def resolutions(self, chains: Chains, judge: Judge, warmup: int, draws: int) -> list[Part]:
        """An equal share of the draws at each resolution."""
        shares = [len(share) for share in np.array_split(np.arange(draws), min(GRIDS, draws))]
        by_chain = chains.each(self._refine, judge, warmup, shares)
        return [Part(judge.prior, list(states)) for states in zip(*by_chain, strict=True)]

    def prior_for_estimated_noise(self, prior: Prior, start: State) -> Prior:
        """No move here changes the number of blocks, so it needs no bound."""
        return prior

    def relabel(self, state: State, judge: Judge, power: float, rng: np.random.Generator) -> State:
        """A Gibbs sweep with k fixed, under the weights' own likelihood raised to `power`.

        The rate of each cell has a flat prior. It is drawn first, and then the labels given the rates.
        """
        if not self._counts_edges:
            return self.nodes.gibbs(state, power * judge.target(state, rng).precision, rng)[0]
        sums, sizes = block_sums(state.cache[0], state.structure)
        once = power * (1 - np.eye(len(sizes)) / 2)
        pairs = once * ordered_pairs(sizes)
        events = np.maximum(once * sums / self._typical_weight, 0)
        if self._binary:
            rates = rng.beta(1 + events, 1 + pairs - events)
            natural, cumulant = np.log(rates / (1 - rates)), -np.log1p(-rates)
        else:
            rates = rng.gamma(1 + events) / pairs
            natural, cumulant = np.log(rates), rates
        upper = np.tri(len(sizes), dtype=bool).T
        natural, cumulant = (power * np.where(upper, cells, cells.T) for cells in (natural, cumulant))
        return self.nodes.gibbs_given(state, natural / self._typical_weight, cumulant, rng)

    def _refine(self, chain: Chain, judge: Judge, warmup: int, shares: list[int]) -> list[list[State]]:
        """Finer grids have more room to fit noise, so their likelihood is tempered."""
        found, states = chain.state.tau[0], []
        for multiple, draws in zip(np.linspace(1, FINEST, len(shares)), shares, strict=True):
            if multiple > 1:
                chain.state = self._grid(chain.state, round(multiple * found), chain.rng)
            sweep = partial(self.relabel, judge=judge, power=multiple**-0.5, rng=chain.rng)
            states.append(chain.run(judge, warmup, draws, sweep))
        return states

    def _grid(self, state: State, k: int, rng: np.random.Generator) -> State:
        """A fresh partition into at most k blocks. Merging down from more keeps k-means from missing one."""
        points = self.nodes.points(state)
        fine = k_means(points, min(k + (k + 1) // 2, len(points) // 2), rng)
        levels = ward_levels(points, fine, self.nodes.smallest)
        return self.nodes.relabelled(state, next(labels for labels in levels if labels.max() < k))


def graphon(
    adjacency: Any,
    seed: int = 0,
    *,
    nodes: Any = None,
    sigma: float | None = None,
    lam: float = 0.1,
    D: Weight = "auto",
    **options: Unpack[Options],
) -> BlockPosterior:
    """Estimate the edge probabilities f(ξ_i, ξ_j) of an undirected graph. They are the result's `mean()`.

    A number for D gives the paper's posterior, which is that of `block_model`.
    """
    if not isinstance(D, str):
        return block_model(adjacency, seed, directed=False, nodes=nodes, sigma=sigma, lam=lam, D=D, **options)
    graph = as_graph(adjacency, False, nodes)
    model = Graphon(graph)
    options.setdefault("draws", 100)
    options.setdefault("warmup", 8)  # for each grid
    return BlockPosterior(sample(model, sigma, lam, D, seed, mixer=model.resolutions, **options), graph)
