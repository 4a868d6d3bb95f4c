"""Log-rank tests of many factors against one endpoint, corrected for their number."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

MIN_GROUP = 5
PERMUTATIONS = 20_000


def censored(follow_up: pd.DataFrame) -> stats.CensoredData:
    return stats.CensoredData.right_censored(follow_up["years"], ~follow_up["event"])


def logrank_scores(years: NDArray[np.float64], event: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Each sample's events less its Nelson–Aalen hazard. A group's sum is the log-rank O − E."""
    times, at, leaving = np.unique(years, return_inverse=True, return_counts=True)
    at_risk = np.cumsum(leaving[::-1])[::-1]
    return event - np.cumsum(np.bincount(at, event, len(times)) / at_risk)[at]


def corrected_p_values(
    Z: NDArray[np.float64], scores: NDArray[np.float64], rng: np.random.Generator, permutations: int
) -> NDArray[np.float64]:
    """For each column, how often permuted outcomes give some column as small a permutation p-value.

    This is Westfall and Young's single-step correction. Unlike Bonferroni's on the χ² p-values, it stays
    valid with few events and small groups.
    """
    outcomes = np.vstack([scores, rng.permuted(np.tile(scores, (permutations, 1)), axis=1)])
    as_extreme = stats.rankdata(-np.abs(outcomes @ Z).round(9), method="max", axis=0)
    return (as_extreme.min(axis=1)[:, None] <= as_extreme[0]).mean(axis=0)


def survival_tests(factors: pd.DataFrame, follow_up: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Test each factor that at least 5 followed samples hold and 5 lack. One row a factor, best first."""
    Z = factors.loc[follow_up.index].astype(bool)
    Z = Z.loc[:, Z.sum().between(MIN_GROUP, len(Z) - MIN_GROUP)]
    if Z.empty:
        return pd.DataFrame(columns=["holders", "events", "expected", "p", "p_bonferroni", "p_permutation"])
    event, matrix = follow_up["event"].to_numpy(), Z.to_numpy(float)
    scores = logrank_scores(follow_up["years"].to_numpy(), event)
    with np.errstate(invalid="ignore"):  # Holders may all be censored before the first event.
        p = [stats.logrank(censored(follow_up[Z[k]]), censored(follow_up[~Z[k]])).pvalue for k in Z]
    tests = pd.DataFrame({"holders": Z.sum(), "events": (event @ matrix).astype(int)})
    tests["expected"] = (event - scores) @ matrix
    tests["p"] = np.nan_to_num(p, nan=1.0)
    tests["p_bonferroni"] = np.minimum(tests["p"] * len(tests), 1)
    tests["p_permutation"] = corrected_p_values(matrix, scores, np.random.default_rng(seed), PERMUTATIONS)
    return tests.sort_values("p", kind="stable")
