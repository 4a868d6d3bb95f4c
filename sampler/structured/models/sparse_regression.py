"""Linear regression with a sparse, or nearly sparse, vector of coefficients."""

from typing import Any, Unpack

from pibp.sampler.structured.design import Design
from pibp.sampler.structured.driver import Options, sample
from pibp.sampler.structured.regression_posterior import SupportPosterior
from pibp.sampler.structured.support_model import SupportModel
from pibp.theory.structured.families import Supports


def sparse_regression(
    X: Any,
    y: Any,
    sigma: float | None = None,
    lam: float = 0.1,
    D: float = 0.5,
    seed: int = 0,
    *,
    intercept: bool = False,
    **options: Unpack[Options],
) -> SupportPosterior:
    """Fit y = Xβ + noise, where few entries of β matter.

    The same posterior serves β in a weak ℓ_q ball, and needs neither q nor the radius.
    """
    design = Design(X, y, intercept, one_response=True)
    p = len(design.columns)
    model = SupportModel(design, Supports(p, min(p, design.free_rows)))
    options.setdefault("draws", 500)
    return SupportPosterior(sample(model, sigma, lam, D, seed, **options), design)
