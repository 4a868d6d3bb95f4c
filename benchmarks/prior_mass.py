"""CPU time of the exact prior mass: beside plain `mpmath.quad`, and on the largest trees.

Run `python benchmarks/prior_mass.py`. It takes about two minutes.
"""

import time
from collections.abc import Callable
from functools import partial

import mpmath
import numpy as np
from numpy.typing import NDArray

from pibp import Tree
from pibp.theory import group_mass
from pibp.theory.prior_mass import log_rate

DIGITS = 30


def plain_log_rate(z: NDArray[np.bool_], tree: Tree) -> mpmath.mpf:
    """The obvious way: `mpmath.quad` over p, with one pass up the whole tree at each point."""
    parent, length = tree.parent.tolist(), [mpmath.mpf(str(t)) for t in tree.length.tolist()]
    inner = [1] * (len(parent) - len(z))

    def integrand(p: mpmath.mpf) -> mpmath.mpf:
        if_off, if_on = [*(1 - z).tolist(), *inner], [*(1 * z).tolist(), *inner]
        for node, above in enumerate(parent[:-1]):
            stays = (1 - p) ** length[node]
            if_off[above] *= stays * if_off[node] + (1 - stays) * if_on[node]
            if_on[above] *= if_on[node]
        return if_off[-1] / p

    return mpmath.log(mpmath.quad(integrand, [0, 1]))


def timed(run: Callable[[], mpmath.mpf], repeats: int = 1) -> tuple[mpmath.mpf, float]:
    start = time.process_time()
    for _ in range(repeats):
        group_mass._log_rate.cache_clear()
        value = run()
    return value, (time.process_time() - start) / repeats


def columns(n: int) -> dict[str, NDArray[np.bool_]]:
    return {
        "first half": np.arange(n) < n // 2,
        "random": np.random.default_rng(0).random(n) < 0.5,
        "all ones": np.ones(n, bool),
    }


def two_groups(n: int) -> Tree:
    return Tree.from_groups(np.arange(n) * 2 // n, 0.5)


def dendrogram(n: int, ladder: bool) -> Tree:
    """A ladder or a balanced tree with random heights, so that no two subtrees are alike."""
    heights = np.sort(np.random.default_rng(1).random(n - 1))
    pairs = [(n + i - 1 if i else 0, i + 1) if ladder else (2 * i, 2 * i + 1) for i in range(n - 1)]
    return Tree.from_linkage([[*pair, height, 0] for pair, height in zip(pairs, heights, strict=True)])


def main() -> None:
    mpmath.mp.dps = DIGITS
    print(f"One column on two groups, n = 1000, {DIGITS} digits")
    tree = two_groups(1000)
    for name, z in columns(1000).items():
        ours, fast = timed(partial(log_rate, z, tree, DIGITS), repeats=20)
        plain, slow = timed(partial(plain_log_rate, z, tree))
        print(
            f"  {name:<11} pibp {1000 * fast:5.1f} ms   mpmath.quad {slow:5.1f} s   {slow / fast:6.0f} times"
            f"   difference in log λ {mpmath.nstr(abs(ours - plain), 2)}"
        )
    print("Seconds for one column at 6, 15 and 30 digits")
    large = {
        "two groups, n = 10⁶": two_groups(10**6),
        "ladder, n = 10⁴": dendrogram(10**4, ladder=True),
        "balanced, n = 10⁴": dendrogram(10**4, ladder=False),
    }
    log_rate(np.ones(1000), dendrogram(1000, ladder=True), 3)  # Load the compiled pass.
    for title, tree in large.items():
        for name, z in columns(tree.n_leaves).items():
            seconds = [timed(partial(log_rate, z, tree, digits))[1] for digits in (6, 15, DIGITS)]
            print(f"  {title:<20} {name:<11}" + "".join(f"{s:8.2f}" for s in seconds))


if __name__ == "__main__":
    main()
