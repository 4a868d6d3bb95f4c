"""Compare chains from cold starts with chains started at the truth, on the same data.

If both have forgotten their start, their errors are exchangeable, so the differences are symmetric about 0.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

FALSE_ALARM = 0.05


def pair_starts(cold: pd.DataFrame, truth: pd.DataFrame, design: Sequence[str]) -> pd.DataFrame:
    """One row for each data set and prior on which both starts ran."""
    keys = list(dict.fromkeys([*design, "prior", "p", "replicate"]))
    columns = [*keys, "error", "log_density"]
    return cold[columns].merge(truth[columns], on=keys, suffixes=("_cold", "_truth"), validate="1:1")


def compare_starts(pairs: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """A signed-rank test for each group, with Holm's correction: a false alarm in any has probability 5%."""
    # The logarithm lets the points at large p, where errors are small, count as much as the others.
    excess = np.log1p(pairs["error_cold"]) - np.log1p(pairs["error_truth"])
    pairs = pairs.assign(
        excess=excess,
        difference=pairs["error_cold"] - pairs["error_truth"],
        density_gap=pairs["log_density_cold"] - pairs["log_density_truth"],
    )
    groups = pairs.groupby(list(by), sort=False)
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
