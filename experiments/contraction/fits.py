"""Fits to the contraction curves, for each family and prior."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import t

from pibp.experiments import rate_fits
from pibp.experiments.contraction.rates import THEOREM_43, THEOREM_44
from pibp.experiments.contraction.study import DESIGN, log2_thresholds
from pibp.experiments.designs.families import GROUP_FAMILIES
from pibp.experiments.rate_fits import Floats, NoFit, PowerLaw

# K₀^(2β), the factor between the two rates.
GAIN = "gain"


def _estimate(name: str, resampled: Floats) -> dict[str, float]:
    low, high = rate_fits.interval(resampled[1:])
    return {name: resampled[0], f"{name}_low": low, f"{name}_high": high}


def _exponents(fit: Callable[[], PowerLaw]) -> dict[str, Any]:
    try:
        law = fit()
    except NoFit as reason:
        return {"note": str(reason)}
    row: dict[str, Any] = {"constant": law.constant, "misfit": law.misfit, "note": ""}
    for name, resampled in zip(law.predictors, law.coefficients.T[1:], strict=True):
        row |= _estimate(name, resampled)
    return row


def _by_family(chains: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, list[str]]]:
    for family, part in chains.groupby("family", sort=False):
        predictors = ["n", "K0", GAIN] if family in GROUP_FAMILIES else ["n", "K0"]
        yield family, part.assign(**{GAIN: part["K0"] ** (2 * part["beta"])}), predictors


def fit_both_rates(chains: pd.DataFrame) -> pd.DataFrame:
    """One M for each rate, family and prior; and the held-out loss of the first rate less the second's."""
    rows = []
    for (family, prior), part in chains.groupby(["family", "prior"], sort=False):
        weights, error = rate_fits.resampling_weights(part, DESIGN), part["error"].to_numpy()
        first, second = THEOREM_43.at(part), THEOREM_44.at(part)
        row = {"family": family, "prior": prior}
        row |= _estimate("M_4.3", rate_fits.fit_constant(error, first, weights))
        if family in GROUP_FAMILIES:
            row |= _estimate("M_4.4", rate_fits.fit_constant(error, second, weights))
            for axis in ("K0", "beta"):
                loss = partial(rate_fits.held_out_loss, error, level=part[axis].to_numpy(), weights=weights)
                row |= _estimate(f"held_out_{axis}", loss(first) - loss(second))
        rows.append(row)
    return pd.DataFrame(rows)


def fit_free_exponents(chains: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The hurdle model: the mean error of a draw that is wrong, and the p* at which half the draws are."""
    sizes, thresholds = [], []
    for family, part, predictors in _by_family(chains.assign(wrong=1 - chains["exact"])):
        for prior, curves in part.groupby("prior", sort=False):
            key = {"family": family, "prior": prior}
            size = partial(rate_fits.fit_power_law, curves, "error", [*predictors, "p"], DESIGN, "wrong")
            threshold = partial(rate_fits.fit_threshold, curves, "exact", "p", predictors, DESIGN)
            sizes.append(key | _exponents(size))
            thresholds.append(key | _exponents(threshold))
    return pd.DataFrame(sizes), pd.DataFrame(thresholds).drop(columns="misfit", errors="ignore")


def fit_error_ratio(chains: pd.DataFrame) -> pd.DataFrame:
    """IBP error ÷ pIBP error. The two rates would give K₀^(2β) the exponent 1, and n, K₀ and p each 0."""
    rows = []
    for family, part, predictors in _by_family(chains):
        keys = list(dict.fromkeys([*DESIGN, *predictors, "p", "replicate"]))
        wide = part.drop_duplicates([*keys, "prior"]).pivot(index=keys, columns="prior", values="error")
        wide = wide.dropna(subset=["IBP", "pIBP"])
        fit = partial(rate_fits.fit_ratio, wide.reset_index(), "IBP", "pIBP", [*predictors, "p"], DESIGN)
        rows.append({"family": family} | _exponents(fit))
    return pd.DataFrame(rows).drop(columns="misfit", errors="ignore")


def geometric_means(log2_values: pd.Series, name: str) -> pd.DataFrame:
    """The geometric mean over the index level "replicate", with its 95% interval."""
    groups = log2_values.groupby([level for level in log2_values.index.names if level != "replicate"])
    mean, half = groups.mean(), groups.sem() * t.ppf(0.975, groups.size() - 1)
    return np.exp2(pd.DataFrame({name: mean, f"{name}_low": mean - half, f"{name}_high": mean + half}))


def thresholds(chains: pd.DataFrame) -> pd.DataFrame:
    """p* for each design and prior, and the factor by which the prior saves on the IBP's p*.

    A curve is "censored" if it is mostly exact at its first p or mostly wrong at its last.
    """
    keys, chains = [*DESIGN, "prior"], chains.drop_duplicates([*DESIGN, "prior", "p", "replicate"])
    each = log2_thresholds(chains, keys)
    saved = (each.xs("IBP", level="prior") - each).reorder_levels(each.index.names)
    exact = chains[~chains["stuck"]].groupby([*keys, "p"])["exact"].mean().groupby(keys)
    censored = ((exact.first() > 0.5) | (exact.last() < 0.5)).rename("censored")
    parts = [geometric_means(each, "threshold"), geometric_means(saved, "saving"), censored]
    return pd.concat(parts, axis=1).reset_index()
