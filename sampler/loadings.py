"""Draws of the loadings A, and of what is conjugate given them."""

import math

import numpy as np
from numpy.random import Generator

from pibp.sampler.loops import add_scaled, as_floats, copy_into, dot, overlap
from pibp.sampler.singletons import draw_singleton_count, draw_singleton_gamma
from pibp.sampler.state import PRIOR_SCALE_A, PRIOR_SCALE_X, Factors, Parameters, Target
from pibp.theory.jit import kernel
from pibp.theory.tree_pass import Bits, Floats, Ints


@kernel
def clear_missing(R: Floats, i: int, start: Ints, column: Ints) -> None:
    for cell in range(start[i], start[i + 1]):
        R[i, column[cell]] = 0.0


@kernel
def _cholesky(M: Floats) -> Floats:
    """Unlike LAPACK's, it takes a pivot that rounding has made negative for zero, and goes on."""
    root = np.zeros(M.shape)
    for k in range(len(M)):
        for l in range(k):
            root[k, l] = (M[k, l] - dot(root[k, :l], root[l, :l])) / root[l, l] if root[l, l] > 0 else 0.0
        root[k, k] = math.sqrt(max(M[k, k] - dot(root[k, :k], root[k, :k]), 0.0))
    return root


@kernel
def draw_loadings(
    target: Target, factors: Factors, theta: Parameters, rng: Generator
) -> tuple[Floats, Floats]:
    """Draw A, and return it with the residual X − ZA, which is zero in the missing cells.

    The p − d measurements that were rotated to zero matter only through their part of AAᵀ. That is Wishart,
    so Bartlett's triangle stands for them in at most K columns.
    """
    X, (K, d) = target.X, factors.W.shape
    spare = target.p - d
    noise = np.zeros((K, d + int(min(spare, K))))
    for k in range(K):
        for j in range(min(d + k, noise.shape[1])):
            noise[k, j] = rng.standard_normal()
        if d + k < noise.shape[1]:
            noise[k, d + k] = math.sqrt(2 * rng.standard_gamma(0.5 * (spare - k)))
    A = np.zeros(noise.shape)
    root = _cholesky(factors.M)
    for k in range(K):
        copy_into(A[k], factors.W[k])
        for l in range(k + 1):
            add_scaled(A[k], math.sqrt(theta.var_x) * root[k, l], noise[l])
    R = np.dot(as_floats(factors.Z).T, A)
    for i in range(len(X)):
        for j in range(R.shape[1]):
            R[i, j] = -R[i, j]
        add_scaled(R[i], 1.0, X[i])
        clear_missing(R, i, target.missing_start, target.missing_column)
    return A, R


@kernel
def _draw_variance(prior_scale: float, values: Floats, count: float, rng: Generator) -> float:
    squares = 0.0
    for row in range(len(values)):
        squares += dot(values[row], values[row])
    return (prior_scale + 0.5 * squares) / rng.standard_gamma(1 + 0.5 * count)


@kernel
def draw_variances(target: Target, A: Floats, R: Floats, theta: Parameters, rng: Generator) -> Parameters:
    alpha, var_a, var_x = theta
    if target.samples_var_a:
        var_a = _draw_variance(PRIOR_SCALE_A, A, len(A) * target.p, rng)
    if target.samples_var_x:
        var_x = _draw_variance(PRIOR_SCALE_X, R, len(R) * target.p - len(target.missing_column), rng)
    return Parameters(alpha, var_a, var_x)


@kernel
def redraw_private_parts(
    target: Target,
    Z: Bits,
    gamma: Floats,
    A: Floats,
    R: Floats,
    theta: Parameters,
    imputed_sum: Floats,
    rng: Generator,
) -> tuple[Bits, Floats]:
    """Redraw each row's singleton columns and missing cells jointly, given the shared columns' loadings.

    Missing cells are written to `target.X`, and their means added to `imputed_sum`. A and R are used up.
    """
    X, start, column = target.X, target.missing_start, target.missing_column
    K, n = Z.shape
    shared, n_shared = np.empty(K, np.int64), 0
    for k in range(K):
        if overlap(Z[k], Z[k]) > 1:
            shared[n_shared] = k
            n_shared += 1
            continue
        for i in range(n):
            if Z[k, i]:
                add_scaled(R[i], 1.0, A[k])
                clear_missing(R, i, start, column)
    counts, total = np.empty(n, np.int64), n_shared
    for i in range(n):
        mean, cells = theta.alpha * target.singleton_rate[i], target.p - (start[i + 1] - start[i])
        counts[i] = draw_singleton_count(mean, dot(R[i], R[i]), cells, theta.var_x, theta.var_a, rng)
        total += counts[i]
        for cell in range(start[i], start[i + 1]):
            value = 0.0
            for s in range(n_shared):
                value += Z[shared[s], i] * A[shared[s], column[cell]]
            imputed_sum[cell] += value
            X[i, column[cell]] = (
                value + math.sqrt(theta.var_x + counts[i] * theta.var_a) * rng.standard_normal()
            )
    new_Z, new_gamma = np.zeros((total, n), np.uint8), np.empty(total)
    for s in range(n_shared):
        copy_into(new_Z[s], Z[shared[s]])
        new_gamma[s] = gamma[shared[s]]
    for i in range(n):
        for _ in range(counts[i]):
            total -= 1
            new_Z[total, i], new_gamma[total] = 1, draw_singleton_gamma(target.tree, i, rng)
    return new_Z, new_gamma
