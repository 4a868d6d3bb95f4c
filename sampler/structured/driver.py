"""The one MCMC driver: find a start and the noise scale, then alternate κ and the model's moves."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import TypedDict

import numpy as np

from pibp.sampler.structured.model import Judge, Model, State
from pibp.theory.errors import InputError
from pibp.theory.scalars import whole
from pibp.theory.structured.prior import Prior

MOST_DRAWS = 1_000_000


class Options(TypedDict, total=False):
    """The settings of `sample` that every model passes on."""

    chains: int
    draws: int
    warmup: int
    corrected: bool


@dataclass(frozen=True)
class Run:
    """The states that the chains visited. `visits[chain, draw]` is a position in `states`."""

    judge: Judge
    states: list[State]
    visits: np.ndarray
    settings: dict[str, float | bool]


def sample(
    model: Model,
    sigma: float | None = None,
    lam: float = 0.1,
    D: float = 0.5,
    seed: int = 0,
    *,
    chains: int = 2,
    draws: int = 200,
    warmup: int = 20,
    corrected: bool = True,
) -> Run:
    """Sample the posterior of (τ, Z), with Q integrated out. `sigma=None` estimates the noise scale."""
    if sigma is not None and not (isinstance(sigma, Real) and 1e-150 < float(sigma) < 1e150):
        raise InputError(f"sigma must be a positive number, or left out to be estimated, not {sigma!r}")
    seed, chains = whole(seed, "seed"), whole(chains, "chains", 1, 100)
    draws, warmup = whole(draws, "draws", 1, MOST_DRAWS), whole(warmup, "warmup", 0, MOST_DRAWS)
    prior, variance = Prior(model.family, lam, D, corrected), None if sigma is None else float(sigma) ** 2
    if variance is not None and model.spread > 1e16 * variance:
        raise InputError(f"sigma = {sigma:g} is below the rounding error of the data; check its units")
    smallest = model.family.dimension((1,) * len(model.family.names))
    if sigma is None and (model.total == 0 or smallest >= model.size):
        cause = "are all zero" if model.total == 0 else "are too few"
        raise InputError(f"the noise scale cannot be estimated, since the data {cause}; give sigma")
    search_rng, *chain_rngs = np.random.default_rng(seed).spawn(chains + 1)
    start, variance = model.start(prior, variance, search_rng)
    judge = Judge(model, prior, variance)

    states: list[State] = []
    positions: dict[tuple[tuple[int, ...], bytes], int] = {}
    visits = np.empty((chains, draws), dtype=np.int64)
    for chain, rng in enumerate(chain_rngs):
        state = start
        for draw in range(-warmup, draws):
            state = model.sweep(state, judge.target(state, rng), rng)
            if draw >= 0:
                key = state.tau, state.structure.tobytes()
                visits[chain, draw] = positions.setdefault(key, len(states))
                if len(positions) > len(states):
                    states.append(State(state.tau, state.structure, state.residual))
    settings = {
        "sigma": math.sqrt(variance),
        "sigma_estimated": sigma is None,
        "lam": float(lam),
        "D": float(D),
    }
    counts = {"seed": seed, "chains": chains, "draws": draws, "warmup": warmup}
    return Run(judge, states, visits, settings | counts | {"corrected": bool(corrected)})
