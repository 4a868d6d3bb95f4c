"""The baseline for the sampler's benchmarks: pgfa if it can be imported, and otherwise `miller`."""

import math
import time
from importlib.util import find_spec
from typing import Any

import numpy as np

import pibp

BASELINE = "pgfa" if find_spec("pgfa") else "miller"


def _pgfa_chain(X: np.ndarray, Z: np.ndarray, sigma_x: float, sweeps: int, seed: int) -> dict[str, Any]:
    vars(np).update(int=int, float=float, math=math)  # pgfa needs these aliases, which NumPy has removed
    from pgfa.feature_allocation_distributions import IndianBuffetProcessDistribution
    from pgfa.models import linear_gaussian
    from pgfa.updates import GibbsUpdater
    from pgfa.utils import set_seed

    set_seed(seed)  # NumPy's generator and numba's
    A = np.linalg.lstsq(Z, X)[0]
    start = linear_gaussian.Parameters(1, np.ones(2), 1, np.ones(2), sigma_x**-2, np.ones(2), A, Z)
    model = linear_gaussian.Model(X, IndianBuffetProcessDistribution(), params=start)
    updater = linear_gaussian.ModelUpdater(
        GibbsUpdater(singletons_updater=linear_gaussian.CollapsedSingletonsUpdater())
    )
    updater.update(model)
    seconds, K, norm = 0.0, [], []
    for _ in range(sweeps):
        began = time.process_time()
        updater.update(model)
        seconds += time.process_time() - began
        draw = model.params.Z[:, model.params.Z.any(axis=0)].astype(float)
        K.append(draw.shape[1])
        norm.append(np.linalg.norm(draw.T @ draw))
    return {"seconds": seconds, "n_factors": np.array(K), "similarity_norm": np.array(norm)}


def timed_chain(method: str, X: Any, Z: np.ndarray, sigma_x: float, sweeps: int, seed: int) -> dict[str, Any]:
    """CPU seconds and traces of a chain that starts at Z, so that every method works with the same K."""
    if method == "pgfa":
        return _pgfa_chain(X, Z, sigma_x, sweeps, seed)
    began = time.process_time()
    post = pibp.fit(X, chains=1, draws=sweeps, seed=seed, init=Z, warmup=0, method=method)
    seconds = time.process_time() - began
    return {"seconds": seconds, "n_factors": post.n_factors[0], "similarity_norm": post.similarity_norm()[0]}
