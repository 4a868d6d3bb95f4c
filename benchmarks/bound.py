"""How tight `pibp.bound` is, and its CPU time. Run `python benchmarks/bound.py`; it takes about a minute."""

import time
from typing import Any

import numpy as np

from pibp import Tree, bound
from pibp.theory.enumeration import enumerate_classes
from pibp.theory.factor_model import simulate_gram

DATA_SETS = 4000


def report(title: str, *truth: Any, **counts: Any) -> None:
    start = time.process_time()
    result = bound(*truth, **counts)
    print(f"  {title:<42} p = {result.p:>11,}   {result.method:<12}{time.process_time() - start:6.2f} s")


def main() -> None:
    print("Least certified p for a miss of 0.05 at radius 0")
    for n in 4, 16, 1024:
        groups = np.arange(n) * 2 // n
        for eta in 0, 0.5:
            report(
                f"two group indicators, n = {n}, η = {eta}", np.eye(2)[groups], Tree.from_groups(groups, eta)
            )
    for shared, eta in (30, 0), (3, 0.5), (0, 0.5):
        report(f"n = 5000, K₀ = 30, K₀* = {shared}, η = {eta}", n=5000, k0=30, shared=shared, eta=eta)

    print(
        f"Two group indicators, n = 4, IBP: the posterior over K ≤ 6 on {DATA_SETS} data sets, and the bound"
    )
    Z0, classes, rng = np.eye(2)[[0, 0, 1, 1]], enumerate_classes(4, 6), np.random.default_rng(0)
    wrong = (classes.grams != Z0 @ Z0.T).any(axis=(1, 2))
    for p in 100, 140, 160, 200:
        grams = np.array([simulate_gram(Z0, p, rng=rng) for _ in range(DATA_SETS)])
        miss = np.concatenate([classes.posterior(batch, p) @ wrong for batch in np.split(grams, 40)])
        print(
            f"  p = {p}   {miss.mean():.4f} ± {miss.std() / DATA_SETS**0.5:.4f}   {bound(Z0, p=p).miss:.4f}"
        )


if __name__ == "__main__":
    main()
