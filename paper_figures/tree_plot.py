"""A tree drawn beside a factor matrix, with each row level with its leaf."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from pibp.theory.tree import Tree

MAX_NAMED_LEAVES = 60
# More rows than this cannot be told apart in print, so they are drawn in bands.
_MAX_BANDS = 1500
_INK = "#222222"


def leaf_order(tree: Tree, Z: ArrayLike | None = None) -> NDArray[np.int64]:
    """The leaves from top to bottom. The tree leaves siblings in any order; `Z` puts like rows together."""
    n, parent = tree.n_leaves, tree.parent.tolist()
    rank = np.arange(n)
    if Z is not None and np.shape(Z)[1]:
        rank = np.argsort(np.lexsort(np.packbits(np.asarray(Z)[:, :64] == 0, axis=1).T[::-1]))
    size, total = [1] * n + [0] * (len(parent) - n), rank.tolist() + [0] * (len(parent) - n)
    for node, above in enumerate(parent[:-1]):
        size[above] += size[node]
        total[above] += total[node]
    siblings = np.lexsort((np.divide(total, size), parent))[1:]
    start = [0] * len(parent)
    end = {len(parent) - 1: n}
    for node in siblings[::-1].tolist():
        end[node] = end[parent[node]]
        start[node] = end[parent[node]] = end[node] - size[node]
    return np.argsort(start[:n])


def draw_tree(axes: Axes, tree: Tree, order: ArrayLike | None = None) -> None:
    """Draw the root at the left and leaf `order[i]` at height i from the top. `order` is a `leaf_order`."""
    n, parent, length = tree.n_leaves, tree.parent.tolist(), tree.length.tolist()
    height = np.argsort(leaf_order(tree) if order is None else order).tolist()
    low, high = height + [n] * (len(parent) - n), height + [-1] * (len(parent) - n)
    for node, above in enumerate(parent[:-1]):
        middle = (low[node] + high[node]) / 2
        low[above], high[above] = min(low[above], middle), max(high[above], middle)
    depth = [0.0] * len(parent)
    for node in range(len(parent) - 2, -1, -1):
        depth[node] = depth[parent[node]] + length[node]
    x, y = np.array(depth), np.add(low, high) / 2
    edges = np.column_stack([x - length, y, x, y])[:-1]
    segments = np.vstack([edges, np.column_stack([x, low, x, high])[n:]])
    if n > _MAX_BANDS:
        cell = np.array([1 / 200, n / _MAX_BANDS] * 2)
        shape = (202, _MAX_BANDS + 2) * 2
        distinct = np.unique(np.ravel_multi_index(np.rint(segments / cell).astype(int).T, shape))
        segments = np.column_stack(np.unravel_index(distinct, shape)) * cell
    points = np.column_stack([segments, np.full((len(segments), 2), np.nan)]).reshape(-1, 2)
    axes.plot(*points.T, color=_INK, linewidth=np.clip(50 / n, 0.15, 0.9), clip_on=False, snap=False)
    axes.set(xlim=(-0.02, 1), ylim=(n - 0.5, -0.5))
    axes.set_axis_off()


def draw_factors(axes: Axes, Z: ArrayLike, labels: Sequence[str] | None = None) -> None:
    """Draw Z with a dark cell for each 1, its columns numbered from 1, and `labels` if they fit."""
    Z = np.asarray(Z)
    n, K = Z.shape
    if K:
        starts = np.arange(0, n, -(-n // _MAX_BANDS))
        shade = np.add.reduceat(Z, starts, dtype=float) / np.diff(starts, append=n)[:, None]
        extent = (0.5, K + 0.5, n - 0.5, -0.5)
        axes.imshow(shade, "Greys", vmin=-0.08, vmax=1.15, aspect="auto", interpolation="none", extent=extent)
    axes.set(xlim=(0.5, max(K, 1) + 0.5), ylim=(n - 0.5, -0.5), xlabel="factor", yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    axes.grid(False)
    axes.spines[:].set_visible(False)
    if labels is not None and n <= MAX_NAMED_LEAVES:
        # As ticks, the names would cost more than the rest of the figure.
        beside, size = axes.get_yaxis_transform(), min(8, 300 / n)
        for row, label in enumerate(labels):
            name = label if len(label) <= 30 else f"{label[:29]}…"
            axes.text(1.008, row, name, transform=beside, size=size, va="center_baseline", parse_math=False)
