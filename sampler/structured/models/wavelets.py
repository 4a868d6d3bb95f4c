"""Wavelet denoising: sparse regression with an identity design, separately at each level."""

import math
from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np
import pandas as pd
import pywt
from scipy.special import ndtri

from pibp.sampler.structured.driver import Options, sample
from pibp.sampler.structured.inputs import Axes, as_matrix
from pibp.sampler.structured.model import Judge, Model, State, Target
from pibp.sampler.structured.posterior import Estimate, Posterior
from pibp.sampler.structured.projection import Projection
from pibp.theory.errors import InputError
from pibp.theory.jit import kernel
from pibp.theory.scalars import whole
from pibp.theory.structured.families import Supports

MOST_POINTS = 2**22


@kernel
def _toggle(
    squares: np.ndarray,
    included: np.ndarray,
    s: int,
    log_prior: np.ndarray,
    per_column: float,
    precision: float,
    logistic: np.ndarray,
) -> None:
    for j in range(len(squares)):
        others = s - included[j]
        if others:
            log_odds = precision * squares[j] + log_prior[others + 1] - log_prior[others] + per_column
            included[j] = logistic[j] < log_odds
            s = others + included[j]


class _Entries(Projection):
    def __init__(self, y: np.ndarray, support: np.ndarray) -> None:
        self.coordinates, self._support, self._length = y[support], support, len(y)

    def parameter(self, coordinates: np.ndarray) -> np.ndarray:
        return coordinates

    def signal(self, Q: np.ndarray) -> np.ndarray:
        signal = np.zeros(self._length)
        signal[self._support] = Q
        return signal


class Sequence(Model):
    """y = θ + noise, with θ sparse."""

    def __init__(self, y: np.ndarray) -> None:
        self._y, self._squares = y, y * y
        self.family, self.size = Supports(len(y), len(y)), len(y)
        self.total, self.spread = float(y @ y), 0.0

    def project(self, structure: np.ndarray) -> Projection:
        return _Entries(self._y, structure)

    def search(self, judge: Judge, rng: np.random.Generator) -> State:
        order = np.argsort(-self._squares)
        gains = np.cumsum(self._squares[order]) / (2 * (judge.variance or 1.0))
        s = int(np.argmax(gains + judge.prior.log_weights[1:])) + 1
        return State((s,), np.sort(order[:s]), float(self._squares[order[s:]].sum()))

    def sweep(self, state: State, target: Target, rng: np.random.Generator) -> State:
        included, p = np.zeros(self.size, dtype=np.bool_), self.size
        included[state.structure] = True
        if state.tau == (1,):  # the only member cannot leave, so let it trade places
            included[state.structure] = False
            included[np.argmax(target.precision * self._squares + rng.gumbel(size=p))] = True
        settings = target.prior.log_weights, target.log_root_kappa, target.precision
        _toggle(self._squares, included, state.tau[0], *settings, rng.logistic(size=p))
        support = np.flatnonzero(included)
        return State((len(support),), support, float(self._squares @ ~included))


class WaveletPosterior(Estimate):
    """`levels` holds a posterior for the scaling coefficient, then one for each level from coarse to fine."""

    def __init__(
        self, levels: list[Posterior], wavelet: str, n: int, axes: Axes, settings: dict[str, Any]
    ) -> None:
        self.levels, self._wavelet, self._n, self.axes, self.settings = levels, wavelet, n, axes, settings

    def coefficients(self) -> list[np.ndarray]:
        """The posterior means, in the layout of `pywt.wavedec` with mode "periodization"."""
        return [level.mean() for level in self.levels]

    def inclusion(self) -> list[np.ndarray]:
        """The posterior probability that each coefficient is not zero."""
        return [level.frequency_of_members(level.model.size) for level in self.levels]

    def signal_draws(self) -> Iterator[np.ndarray]:
        return map(self._inverse, zip(*(level.signal_draws() for level in self.levels), strict=True))

    def traces(self) -> dict[str, np.ndarray]:
        traces = [level.traces() for level in self.levels]
        return {name: np.sum([trace[name] for trace in traces], axis=0) for name in traces[0]}

    def tables(self) -> dict[str, pd.DataFrame]:
        pairs = enumerate(zip(self.coefficients(), self.inclusion(), strict=True), start=-1)
        levels = {j: pd.DataFrame({"mean": mean, "inclusion": inclusion}) for j, (mean, inclusion) in pairs}
        return super().tables() | {"coefficients": pd.concat(levels, names=["level", "position"])}

    def _structure_groups(self) -> dict[str, dict[str, Any]]:
        return {
            f"structures_{j}": level._structure_groups()["structures"] for j, level in enumerate(self.levels)
        }

    def _mean(self) -> np.ndarray:
        return self._inverse(self.coefficients())

    def _inverse(self, coefficients: Any) -> np.ndarray:
        return pywt.waverec(list(coefficients), self._wavelet, mode="periodization")[: self._n]


def wavelets(
    y: Any,
    sigma: float | None = None,
    lam: float = 0.1,
    D: float = 0.5,
    seed: int = 0,
    *,
    wavelet: str = "sym8",
    **options: Unpack[Options],
) -> WaveletPosterior:
    """Denoise a signal sampled at equal steps. σ is estimated by the median size of the finest details."""
    data = as_matrix(np.transpose(y) if getattr(y, "shape", ())[:1] == (1,) else y, "y")
    n = data.values.size
    if data.values.shape[1] != 1 or not 2 <= n <= MOST_POINTS:
        raise InputError(
            f"y must be one column of 2 to {MOST_POINTS:,} points, but has shape {data.values.shape}"
        )
    if (
        wavelet not in pywt.wavelist(kind="discrete")
        or not pywt.Wavelet(wavelet).orthogonal
        or wavelet == "dmey"
    ):
        raise InputError(f"{wavelet!r} is not an orthogonal wavelet; try haar, db4, sym8 or coif3")
    coefficients = [data.values[:, 0].copy()]
    while len(coefficients[0]) > 1:
        coefficients[:1] = pywt.dwt(coefficients[0], wavelet, mode="periodization")
    scale = sigma
    if scale is None:
        if not data.values.any():
            raise InputError("the noise scale cannot be estimated, since the data are all zero; give sigma")
        scale = max(
            np.median(np.abs(coefficients[-1])) / ndtri(0.75),
            1e-12 * math.sqrt(n) * np.abs(data.values).max(),
        )
    seed = whole(seed, "seed")
    options.setdefault("draws", 100)
    levels = [
        Posterior(sample(Sequence(level), scale, lam, D, 64 * seed + j, **options))
        for j, level in enumerate(coefficients)
    ]
    settings = levels[0].settings | {"seed": seed, "sigma_estimated": sigma is None, "wavelet": wavelet}
    return WaveletPosterior(levels, wavelet, n, Axes(data.axes.rows), settings)
