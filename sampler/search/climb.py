"""Greedy choice of columns from a pool, by the posterior density."""

import math

import numpy as np

from pibp.sampler.collapsed import pivot_gain, solve
from pibp.sampler.loops import add_scaled, copy_into, dot
from pibp.sampler.state import Parameters, Target
from pibp.theory.jit import kernel
from pibp.theory.tree_pass import Bits, Floats, Ints, log_column_rates


@kernel
def _best_step(
    overlaps: Floats,
    sums: Floats,
    log_rates: Floats,
    members: Ints,
    p: float,
    theta: Parameters,
    log_birth: Floats,
) -> tuple[int, int]:
    """The place in `members` to drop and the pool's column to add that gain most; −1 stands for none."""
    q, K, r = len(overlaps), len(members), theta.var_x / theta.var_a
    S, W, V = np.empty((K, K)), np.empty((K, sums.shape[1])), np.empty((q, K))
    add_prior = np.empty(q)
    for c in range(q):
        copies = 0
        for k in range(K):
            V[c, k] = overlaps[members[k], c]
            copies += members[k] == c
        add_prior[c] = log_rates[c] - math.log(copies + 1)
    for k in range(K):
        copy_into(S[k], V[members[k]])
        copy_into(W[k], sums[members[k]])
    solve(S, W, p, theta)
    H, E = np.dot(V, S), np.dot(V, W)  # H is −VM
    for c in range(q):
        add_scaled(E[c], -1.0, sums[c])  # E is minus the loadings' residual sums
    cross = np.dot(E, W.T)
    best, drop, add = 1e-6, -1, -1
    norms, dropping = np.empty(K), np.empty(K)
    for k in range(K):
        copies = 0
        for other in members:
            copies += other == members[k]
        norms[k] = dot(W[k], W[k])
        dropping[k] = pivot_gain(S[k, k], norms[k], p, theta) - log_rates[members[k]] + math.log(copies)
        if dropping[k] - log_birth[0] > best:
            best, drop = dropping[k] - log_birth[0], k
    if drop >= 0:  # pruning first keeps the table small
        return drop, add
    for c in range(q):
        pivot, squares = r + max(overlaps[c, c] + dot(H[c], V[c]), 0.0), dot(E[c], E[c])
        gain = pivot_gain(pivot, squares, p, theta) + add_prior[c] + log_birth[1]
        if gain > best:
            best, drop, add = gain, -1, c
        for k in range(K):
            share = H[c, k] / S[k, k]
            freed = squares - 2 * share * cross[c, k] + share**2 * norms[k]
            gain = dropping[k] + add_prior[c]
            # The logarithm in the gain can only lower it, and most pairs fail without it.
            if members[k] != c and gain + 0.5 * freed / ((pivot - share * H[c, k]) * theta.var_x) > best:
                gain += pivot_gain(pivot - share * H[c, k], freed, p, theta)
                if gain > best:
                    best, drop, add = gain, k, c
    return drop, add


class Pool:
    """Candidate columns, reduced to what the density needs, so that a step does not depend on n."""

    def __init__(self, target: Target, columns: Bits) -> None:
        self.target, self.columns = target, columns
        values = columns.astype(np.float32)  # counts below 2²⁴ are exact
        self.overlaps = (values @ values.T).astype(float)
        self.sums = np.vstack(
            [part @ target.X for part in np.array_split(columns, 1 + columns.size // 2**22)]
        )
        self.log_rates = log_column_rates(target.tree, columns, 0.1)

    def climb(self, start: Ints, theta: Parameters) -> Ints:
        """Add, drop or swap one column at a time while that raises the density."""
        target, members = self.target, start.tolist()
        for _ in range(200 + 4 * len(start)):
            log_birth = np.full(2, math.log(theta.alpha))
            if target.samples_alpha:
                log_birth = np.log(
                    np.array([max(len(members), 1), len(members) + 1]) / (1 + target.total_rate)
                )
            drop, add = _best_step(
                self.overlaps,
                self.sums,
                self.log_rates,
                np.array(members, np.int64),
                target.p,
                theta,
                log_birth,
            )
            if drop < 0 and add < 0:
                break
            members = [c for k, c in enumerate(members) if k != drop] + [add] * (add >= 0)
        return np.array(members, np.int64)
