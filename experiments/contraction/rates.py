"""The rates, where each is claimed, and whether the posterior keeps to it there."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pibp.experiments.contraction.study import DESIGN
from pibp.experiments.designs.design import PRIORS
from pibp.experiments.rate_fits import Floats, interval, resampling_weights

# 836 c(η) at η = 0, the least of the constants that the explicit proof of Theorem 4.3 gives.
EXPLICIT_M = math.ceil(836 * math.log(5))
# The M that a bound needs is called steady while it changes by less than this factor across the grid.
STEADY = 2
# "margin" is how far p is past the least that a hypothesis allows, rounded down to a power of 2.
AXES = ("n", "K0", "margin")


@dataclass(frozen=True)
class Rate:
    """A squared radius, claimed for p ≫ `least_p`. The formulas are expressions in a table's columns."""

    name: str
    text: str
    formula: str
    least_p: str
    priors: tuple[str, ...] = PRIORS
    side_conditions: str = "n > 0"

    def at(self, points: pd.DataFrame) -> Floats:
        return points.eval(self.formula).to_numpy(float)

    def margin(self, points: pd.DataFrame) -> pd.Series:
        return points["p"] / points.eval(self.least_p)

    def covers(self, points: pd.DataFrame) -> pd.Series:
        """Whether every hypothesis but the one on p is met."""
        return points.eval(self.side_conditions) & points["prior"].isin(self.priors)

    def applies(self, points: pd.DataFrame) -> pd.Series:
        return self.covers(points) & (self.margin(points) > 1)


THEOREM_43 = Rate("Theorem 4.3", "n³K₀⁴/p", "n**3 * K0**4 / p", "n * K0**2")
THEOREM_44 = Rate(
    "Theorem 4.4",
    "n³K₀^(4−2β)/p",
    "n**3 * K0**(4 - 2 * beta) / p",
    "n * K0**(2 - 2 * beta)",
    ("pIBP",),
    # Strays make the approximate family's columns shared, so that it is left to Theorem 7.1.
    "K0**(2 * beta) <= n and family in ['repeated', 'distinct']",
)
SHARPER = Rate("Sharper rate", "n³K₀³/p", "n**3 * K0**3 / p", "n * K0")
RATES = (THEOREM_43, THEOREM_44, SHARPER)


def mean_curves(chains: pd.DataFrame) -> pd.DataFrame:
    """Each point's mean over replicates, with the paper's two rates and whether their hypotheses hold."""
    groups = chains.groupby([*DESIGN, "beta", "prior", "p"], sort=False, dropna=False)
    points = groups.agg(
        replicates=("error", "size"),
        error=("error", "mean"),
        error_se=("error", "sem"),
        exact=("exact", "mean"),
        stuck=("stuck", "sum"),
    ).reset_index()
    for number, rate in (("4.3", THEOREM_43), ("4.4", THEOREM_44)):
        points[f"rate_{number}"], points[f"meets_{number}"] = rate.at(points), rate.applies(points)
    return points


def needed_constants(chains: pd.DataFrame, rate: Rate, prior: str) -> dict[str, pd.DataFrame]:
    """At each level of each axis, the largest mean error ÷ rate among the points of the hypotheses.

    Columns are levels. Row 0 is the estimate, and the others are resamples. Stuck chains are left out, since
    their error is the sampler's and not the posterior's.
    """
    inside = chains[(chains["prior"] == prior) & rate.applies(chains)]
    inside = inside.assign(margin=np.exp2(np.floor(np.log2(rate.margin(inside)))))
    points = inside.set_index([*DESIGN, "beta", "p", "margin"]).index
    weights = resampling_weights(inside, DESIGN) * ~inside["stuck"].to_numpy()
    total, count = (
        pd.DataFrame(each.T, points).groupby(points.names, dropna=False).sum()
        for each in (weights * (inside["error"].to_numpy() / rate.at(inside)), weights)
    )
    return {axis: (total / count).groupby(axis).max().T for axis in AXES}


def trend(needed: pd.DataFrame) -> tuple[str, float, float, float]:
    """How the M needed changes from the first level to the last: a word, the factor and its interval."""
    factor = (needed.iloc[:, -1] / needed.iloc[:, 0]).to_numpy()
    low, high = interval(factor[1:])
    if not needed.iloc[0, [0, -1]].any():
        word = "zero"
    elif low > STEADY:
        word = "grows"
    elif high < 1 / STEADY:
        word = "falls"
    else:
        word = "steady" if low >= 1 / STEADY and high <= STEADY else "unclear"
    return word, factor[0], low, high


def judge_bounds(chains: pd.DataFrame) -> pd.DataFrame:
    """One row for each rate and each prior that it is claimed for, from the points of its hypotheses."""
    rows = []
    for rate in RATES:
        for prior in rate.priors:
            inside = chains[(chains["prior"] == prior) & rate.applies(chains)]
            errors, radius = np.array(inside["errors"].tolist()), EXPLICIT_M * rate.at(inside)
            needed = needed_constants(chains, rate, prior)
            distinct = inside.drop_duplicates([*DESIGN, "p", "replicate"])
            row = {
                "bound": rate.name,
                "rate": rate.text,
                "prior": prior,
                "chains": len(distinct),
                "stuck": distinct["stuck"].sum(),
                "exact": distinct["exact"].mean(),
                "mass_outside": (errors > radius[:, None]).mean(),
                "ball_holds_empty_Z": (radius >= inside["signal"]).mean(),
                "M_for_mean": needed["n"].iloc[0].max(),
                "M_for_every_draw": (errors.max(axis=1) / rate.at(inside)).max(),
            }
            for axis, levels in needed.items():
                names = (f"trend_{axis}", f"growth_{axis}", f"growth_{axis}_low", f"growth_{axis}_high")
                row |= dict(zip(names, trend(levels), strict=True))
            rows.append(row)
    return pd.DataFrame(rows)
