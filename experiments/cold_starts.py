"""Compare chains from cold starts with chains started at the truth, on the same data.

If both have forgotten their start, their errors are exchangeable, so the differences are symmetric about 0.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

FALSE_ALARM = 0.05


def pair_starts(cold: pd.DataFrame, truth: pd.DataFrame, design: Sequence[str]) -> pd.DataFrame:
    """One row for each data set and prior on which both starts ran."""
    keys = list(dict.fromkeys([*design, "prior", "p", "replicate"]))
    columns = [*keys, "error", "log_density"]
    return cold[columns].merge(truth[columns], on=keys, suffixes=("_cold", "_truth"), validate="1:1")


def _with_gaps(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs.assign(
        # The logarithm lets the points at large p, where errors are small, count as much as the others.
        excess=np.log1p(pairs["error_cold"]) - np.log1p(pairs["error_truth"]),
        difference=pairs["error_cold"] - pairs["error_truth"],
        density_gap=pairs["log_density_cold"] - pairs["log_density_truth"],
    )


def suspects(pairs: pd.DataFrame, by: Sequence[str], count: int) -> list[dict[str, Any]]:
    """The `count` groups whose errors differ most surely, and the `count` whose cold chains lie lowest.

    Some groups stand out by chance, so they must be tested on other data.
    """
    groups = _with_gaps(pairs).groupby(list(by))
    sureness = (groups["excess"].mean() / groups["excess"].sem()).abs()
    chosen = sureness.nlargest(count).index.union(groups["density_gap"].mean().nsmallest(count).index)
    return chosen.to_frame(index=False).to_dict("records")


def compare_starts(pairs: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """A signed-rank test for each group, with Holm's correction: a false alarm in any has probability 5%."""
    groups = _with_gaps(pairs).groupby(list(by), sort=False)
    table = groups.agg(
        pairs=("excess", "size"),
        cold=("error_cold", "mean"),
        truth=("error_truth", "mean"),
        difference_se=("difference", "sem"),
        density_gap=("density_gap", "mean"),
        p_value=("excess", _signed_rank),
    )
    ordered = table["p_value"].sort_values()
    table["adjusted"] = (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1)
    differs, too_few = (
        table["adjusted"] < FALSE_ALARM,
        len(table) * 2.0 ** (1 - table["pairs"]) >= FALSE_ALARM,
    )
    conditions = [differs & (groups["excess"].mean() > 0), differs, too_few]
    verdict = np.select(conditions, ["cold errs more", "cold errs less", "too few pairs"], "agree")
    return table.assign(verdict=verdict).reset_index()


def _signed_rank(excess: pd.Series) -> float:
    unequal = excess[excess != 0]
    # Given ties, scipy's default would permute, which is slow.
    return (
        wilcoxon(unequal, method="exact" if len(unequal) <= 50 else "approx").pvalue if len(unequal) else 1.0
    )
