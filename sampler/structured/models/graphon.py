"""Graphon estimation: the block model, with as many blocks as the smoothness of the graphon calls for."""

from typing import Any, Unpack

from pibp.sampler.structured.driver import Options
from pibp.sampler.structured.models.block_model import BlockPosterior, block_model


def graphon(
    adjacency: Any,
    seed: int = 0,
    *,
    nodes: Any = None,
    sigma: float | None = None,
    lam: float = 0.1,
    D: float = 0.5,
    **options: Unpack[Options],
) -> BlockPosterior:
    """Estimate the edge probabilities f(ξ_i, ξ_j) of an undirected graph. They are the result's `mean()`."""
    return block_model(adjacency, seed, directed=False, nodes=nodes, sigma=sigma, lam=lam, D=D, **options)
