"""Rounds of proposing columns, choosing among them and refitting the rows."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pibp.sampler.collapsed import collapse
from pibp.sampler.density import log_prior
from pibp.sampler.search import candidates
from pibp.sampler.search.blend import blend
from pibp.sampler.search.climb import climb
from pibp.sampler.search.pool import ROUGH, pool_of
from pibp.sampler.search.spectrum import Spectrum, spectrum
from pibp.sampler.state import Parameters, Schedule, Target
from pibp.sampler.sticks import likely_sticks
from pibp.sampler.sweeps import default_schedule, run
from pibp.theory.tree_pass import Bits, log_column_rates

MAX_ROUNDS = 30
PATIENCE = 10
RUGGED = 32  # with more factors than this, the greedy steps leave much for annealing to gain


class Found(NamedTuple):
    score: float
    wobble: float  # how much the score varies from sweep to sweep
    Z: Bits
    theta: Parameters


def _relaxed(target: Target, Z: Bits, theta: Parameters, rng: Generator) -> Found:
    schedule = Schedule(len(Z), min(len(target.X), 2000))
    imputed = np.zeros(len(target.missing_column))
    result = run(target, Z, likely_sticks(target.tree, Z), theta, schedule, False, 4, imputed, rng)
    columns, members = candidates.distinct(result.Z)
    prior = log_prior(target, result.trace[-1:], members, log_column_rates(target.tree, columns, ROUGH))[0]
    return Found(prior + result.trace[-1, -1], 3 + np.ptp(result.trace[1:, -1]), result.Z, result.theta)


def _annealed(target: Target, start: Found, rng: Generator) -> Found:
    """Inflate the noise and lower it slowly, so that the strong factors settle before the weak ones form."""
    Z, gamma, theta = start.Z.copy(), likely_sticks(target.tree, start.Z), start.theta
    held, imputed = target._replace(samples_var_x=False), np.zeros(len(target.missing_column))
    for coolness in np.linspace(0.3, 1, 40).tolist():
        theta, schedule = theta._replace(var_x=start.theta.var_x / coolness), default_schedule(*Z.shape)
        Z, gamma, theta = run(held, Z, gamma, theta, schedule, False, 20, imputed, rng)[:3]
    Z, _, theta = run(target, Z, gamma, theta, schedule, False, 100, imputed, rng)[:3]
    return _relaxed(target, Z, theta, rng)


def _candidates(target: Target, signal: Spectrum, current: Found, support: Bits, rng: Generator) -> Bits:
    Z, theta, basis = current.Z, current.theta, signal.basis
    known = np.vstack([Z, support])
    combined = candidates.combinations(candidates.distinct(known)[0], 40, rng)
    factors = collapse(target.X, target.p, Z, np.ones(len(Z)), theta)[0]
    residual = candidates.from_residual(target, factors, theta.var_x / theta.var_a, 16, rng)
    near = candidates.polished(np.vstack([Z, combined, residual]), basis, 3)
    rank, n = basis.shape
    pure = candidates.in_subspace(basis, 20 * rank, 4 * rank, rng)
    if n <= min(4 * rank, 64):
        pure = np.vstack([pure, candidates.of_low_leverage(signal, target.p, 6 * rank, rng)])
    return np.vstack([known, pure, combined, residual, near, candidates.clades(target, 30, rng)])


def search(target: Target, theta: Parameters, rng: Generator) -> tuple[Bits, Parameters]:
    """A start of high posterior density."""
    signal = spectrum(target, theta)
    best = current = Found(-np.inf, 0.0, np.zeros((0, len(target.X)), np.uint8), signal.theta)
    support, confidence = best.Z, 0.0
    total_rate = target.total_rate if target.samples_alpha else 0.0
    for turn in range(MAX_ROUNDS):
        columns, places = candidates.distinct(_candidates(target, signal, current, support, rng))
        pool, theta, held = pool_of(target, columns), current.theta, places[: len(current.Z)]
        weights = blend(pool, signal, theta, (turn % 2) * 2 / target.p, places[: len(held) + len(support)])
        support = columns[np.argsort(-weights)[: min((weights > 0.02).sum(), 3 * len(held) + 10)]]
        rounded = np.repeat(
            np.arange(len(columns)), np.minimum(weights + rng.uniform(0.3, 0.7), 100).astype(int)
        )
        fresh, kept = (
            np.sort(climb(pool, start, target.p, theta, total_rate, PATIENCE)) for start in (rounded, held)
        )
        current = rival = _relaxed(target, columns[fresh], theta, rng)
        if not np.array_equal(fresh, kept):
            current = max(rival, _relaxed(target, columns[kept], theta, rng), key=lambda found: found.score)
        # Stop soon once fresh starts keep reaching the record, and later if they scatter.
        if current.score > best.score + current.wobble:
            confidence = 0.0
        else:
            confidence += 0.5 if rival.score > best.score - rival.wobble else 0.17
        best = max(best, current, key=lambda found: found.score)
        if confidence >= 1:
            break
    if len(best.Z) > RUGGED:
        best = max(best, _annealed(target, best, rng), key=lambda found: found.score)
    return best.Z, best.theta
