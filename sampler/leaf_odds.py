"""P(z_ik | the rest of column k, p_k) by sum-product, with messages that a flip updates along one path."""

from typing import NamedTuple

import numpy as np

from pibp.sampler.loops import copy_into
from pibp.theory.jit import kernel
from pibp.theory.tree_pass import (
    Bits,
    FlatTree,
    Floats,
    Ints,
    log_all_ones,
    log_children_all_ones,
    mixed_children,
)


class Messages(NamedTuple):
    mixed: Ints  # by column and node: children that have a zero below
    log_g: Floats  # by column and kind: all leaves are 1, given that the parent is 0
    log_filled: Floats  # by column and kind: all leaves are 1, given that the node is 0


@kernel
def pass_messages(tree: FlatTree, Z: Bits, gamma: Floats) -> Messages:
    K, kinds = len(Z), len(tree.length)
    mixed = np.empty((K, len(tree.parent)), np.int64)
    log_g, log_filled = np.empty((K, kinds)), np.empty((K, kinds))
    for k in range(K):
        copy_into(mixed[k], mixed_children(tree.parent, Z[k]))
        for kind in range(kinds):
            log_filled[k, kind] = log_children_all_ones(tree.child_start, tree.children, log_g[k], kind)
            log_g[k, kind] = log_all_ones(gamma[k] * tree.length[kind], log_filled[k, kind])
    return Messages(mixed, log_g, log_filled)


@kernel
def leaf_log_odds(tree: FlatTree, messages: Messages, gamma: Floats, leaf: int, odds: Floats) -> None:
    """Write each column's prior log odds that `leaf` is 1 into `odds`."""
    parent, kind, length = tree.parent, tree.kind, tree.length
    mixed, log_g, log_filled = messages
    for k in range(len(gamma)):
        # Climb while every other leaf below is 1. Above that point the state is 0 either way.
        node, own = leaf, mixed[k, leaf]
        log_zero = -gamma[k] * length[kind[leaf]]
        while mixed[k, parent[node]] == own:
            above = kind[parent[node]]
            log_zero += log_filled[k, above] - log_g[k, kind[node]] - gamma[k] * length[above]
            node = parent[node]
        odds[k] = log_g[k, kind[node]] - log_zero


@kernel
def record_flip(parent: Ints, mixed: Ints, leaf: int) -> None:
    change = 1 - 2 * mixed[leaf]
    node = leaf
    while True:
        mixed[node] += change
        if mixed[node] != max(change, 0):
            return
        node = parent[node]
