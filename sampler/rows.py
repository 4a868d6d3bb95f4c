"""Single-site Gibbs updates of whole rows, with A integrated out."""

import math

import numpy as np
from numpy.random import Generator

from pibp.sampler.collapsed import collapse, edited
from pibp.sampler.leaf_odds import leaf_log_odds, pass_messages, record_flip
from pibp.sampler.loops import add_scaled, copy_into, dot, overlap, shuffled, toss
from pibp.sampler.singletons import draw_singleton_count, draw_singleton_gamma
from pibp.sampler.state import Factors, Parameters, Target
from pibp.theory.jit import kernel, vector_kernel
from pibp.theory.tree_pass import Bits, Floats, Ints


@kernel
def predict(Z: Bits, M: Floats, W: Floats, x: Floats, i: int, h: Floats, residual: Floats) -> float:
    """For row i's pattern z, write h = Mz and the residual x − zW, and return zᵀMz."""
    copy_into(residual, x)
    for k in range(len(Z)):
        h[k] = 0.0
    for k in range(len(Z)):
        if Z[k, i]:
            add_scaled(h, 1.0, M[k])
            add_scaled(residual, -1.0, W[k])
    leverage = 0.0
    for k in range(len(Z)):
        leverage += Z[k, i] * h[k]
    return leverage


@vector_kernel
def absorb(M: Floats, W: Floats, h: Floats, residual: Floats, weight: float) -> None:
    """The rank-one change that puts a row into the posterior of A, or with a negative weight takes it out."""
    for k in range(len(h)):
        factor = weight * h[k]
        for l in range(len(h)):
            M[k, l] -= factor * h[l]
        for j in range(len(residual)):
            W[k, j] += factor * residual[j]


@vector_kernel
def _shifted_squares(residual: Floats, step: float, W: Floats, k: int) -> float:
    total = 0.0
    for j in range(len(residual)):
        total += (residual[j] - step * W[k, j]) ** 2
    return total


@kernel
def _sizes(Z: Bits) -> Ints:
    sizes = np.empty(len(Z), np.int64)
    for k in range(len(Z)):
        sizes[k] = overlap(Z[k], Z[k])
    return sizes


@kernel
def update_rows(target: Target, factors: Factors, theta: Parameters, rows: Ints, rng: Generator) -> Factors:
    """For each given row, Gibbs-sample its entry in each column that another row holds, then its singletons.

    With row i left out, x_i is normal about zW with variance σ_X² (1 + zᵀMz) in each cell.
    `factors` is used up.
    """
    X, p, tree = target.X, target.p, target.tree
    residual, done = np.empty(X.shape[1]), 0
    while done < len(rows):
        Z, gamma, M, W = factors
        messages, sizes = pass_messages(tree, Z, gamma), _sizes(Z)
        h, odds = np.empty(len(Z)), np.empty(len(Z))
        # An order that followed the columns' ages would bias the chain.
        order = shuffled(len(Z), rng)
        change = 0
        while done < len(rows) and change == 0:
            i = rows[done]
            done += 1
            slack = 1 - predict(Z, M, W, X[i], i, h, residual)
            if slack > 1e-4:
                absorb(M, W, h, residual, -1 / slack)
            else:  # with next to no noise the rank-one formula would lose its digits
                others = Z.copy()
                for k in range(len(Z)):
                    others[k, i] = 0
                _, _, M, W = collapse(X, p, others, gamma, theta)[0]
                factors = Factors(Z, gamma, M, W)
            spread = 1 + predict(Z, M, W, X[i], i, h, residual)
            squares, held = dot(residual, residual), 0
            cost = p * math.log(spread) + squares / (theta.var_x * spread)
            leaf_log_odds(tree, messages, gamma, i, odds)
            for k in order:
                if sizes[k] == Z[k, i]:
                    held += Z[k, i]
                    continue
                step = 1.0 - 2.0 * Z[k, i]
                new_spread = spread + 2 * step * h[k] + M[k, k]
                new_squares = _shifted_squares(residual, step, W, k)
                new_cost = p * math.log(new_spread) + new_squares / (theta.var_x * new_spread)
                if toss(step * odds[k] + 0.5 * (cost - new_cost), rng):
                    spread, squares, cost = new_spread, new_squares, new_cost
                    Z[k, i] ^= 1
                    sizes[k] += int(step)
                    add_scaled(h, step, M[k])
                    add_scaled(residual, -step, W[k])
                    record_flip(tree.parent, messages.mixed[k], i)
            absorb(M, W, h, residual, 1 / spread)
            variance = max(theta.var_x * spread - held * theta.var_a, theta.var_x)
            mean = theta.alpha * target.singleton_rate[i]
            change = draw_singleton_count(mean, squares, p, variance, theta.var_a, rng) - held
            if change:
                factors = _change_singletons(target, factors, theta, sizes, i, change, rng)
    return factors


@kernel
def _change_singletons(
    target: Target, factors: Factors, theta: Parameters, sizes: Ints, i: int, change: int, rng: Generator
) -> Factors:
    born = np.zeros((max(change, 0), len(target.X)), np.uint8)
    gamma = np.empty(len(born))
    for k in range(len(born)):
        born[k, i], gamma[k] = 1, draw_singleton_gamma(target.tree, i, rng)
    held, count = np.empty(len(sizes), np.int64), 0
    for k in shuffled(len(sizes), rng):
        if count < -change and sizes[k] == 1 and factors.Z[k, i]:
            held[count] = k
            count += 1
    return edited(target.X, target.p, factors, theta, held[:count], born, gamma)
