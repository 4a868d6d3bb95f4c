"""Rounds of proposing columns, choosing among them greedily and refitting the rows."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pibp.sampler.collapsed import collapse
from pibp.sampler.density import log_prior
from pibp.sampler.search import candidates
from pibp.sampler.search.climb import Pool
from pibp.sampler.search.spectrum import spectrum
from pibp.sampler.state import Parameters, Schedule, Target
from pibp.sampler.sticks import likely_sticks
from pibp.sampler.sweeps import run
from pibp.theory.tree_pass import Bits, log_column_rates


class Found(NamedTuple):
    score: float
    Z: Bits
    theta: Parameters


def _relaxed(target: Target, Z: Bits, theta: Parameters, rng: Generator) -> Found:
    schedule = Schedule(len(Z), min(len(target.X), 2000))
    imputed = np.zeros(len(target.missing_column))
    result = run(target, Z, likely_sticks(target.tree, Z), theta, schedule, False, 4, imputed, rng)
    columns, members = candidates.distinct(result.Z)
    prior = log_prior(target, result.trace[-1:], members, log_column_rates(target.tree, columns, 0.1))[0]
    return Found(prior + result.trace[-1, -1], result.Z, result.theta)


def search(target: Target, theta: Parameters, rng: Generator) -> tuple[Bits, Parameters]:
    basis, guess = spectrum(target, theta)
    rank, n = basis.shape
    best = current = Found(-np.inf, np.zeros((0, n), np.uint8), guess)
    idle = 0
    for _ in range(40):
        Z, theta = current.Z, current.theta
        pure = candidates.in_subspace(basis, 20 * rank, 4 * rank, rng) if rank else Z[:0]
        combined = candidates.combinations(Z, 40, rng)
        factors = collapse(target.X, target.p, Z, np.ones(len(Z)), theta)[0]
        residual = candidates.from_residual(target, factors, theta.var_x / theta.var_a, 16, rng)
        near = candidates.polished(np.vstack([Z, combined, residual]), basis, 3)
        columns, places = candidates.distinct(
            np.vstack([Z, pure, combined, residual, near, candidates.clades(target, 30, rng)])
        )
        pool = Pool(target, columns)
        current = _relaxed(target, columns[pool.climb(places[: len(Z)], theta)], theta, rng)
        idle = 0 if current.score > best.score + 3 else idle + 1
        best = max(best, current, key=lambda found: found.score)
        if idle >= 3:
            break
    return best.Z, best.theta
