"""The steps of the counterexample to Theorem 4.4 in docs/enclosures.md, each from the model's definition."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import integrate, stats

from pibp.theory.claims.evaluation import precision
from pibp.theory.claims.quantities.contraction import TILT, contrast_transform
from pibp.theory.factor_model import log_likelihood, simulate_data


def contrast_sum(m, eta, theta):
    """∫ (E exp(θW²/m) − 1) dq/q, where W is 0 or a difference of two binomial counts."""
    counts = np.arange(m + 1)
    gain = np.expm1(theta * np.subtract.outer(counts, counts) ** 2 / m)

    def integrand(q):
        law = stats.binom.pmf(counts, m, 1 - (1 - q) ** (1 - eta))
        return (1 - q) ** eta * (law @ gain @ law) / q

    return integrate.quad(integrand, 0, 1, epsabs=1e-6)[0]


def test_the_contrast_integral_is_the_sum_over_all_columns():
    with precision():
        summed = contrast_transform.compute(8, 2, Fraction(1, 2), TILT)
    assert contrast_sum(2, 0.5, float(TILT)) == pytest.approx(float(summed), rel=1e-5)


@pytest.mark.parametrize("m", [1, 10, 300])
def test_the_contrast_sum_is_at_most_a_half_and_a_larger_tilt_breaks_that(m):
    assert all(contrast_sum(m, eta, float(TILT)) < 0.5 for eta in (0, 0.5, 0.9))
    assert contrast_sum(m, 0, 0.45) > 0.5


@pytest.mark.parametrize("distinct", [False, True])
@pytest.mark.parametrize("k", [1, 3, 6])
def test_a_few_copies_fit_as_well_as_the_argument_says(k, distinct):
    K, m, p = 12, 40, 50
    z, private = np.arange(2 * m)[:, None] < m, np.eye(2 * m, K, -m) * distinct
    Z0, Z1 = z + private, np.hstack([np.repeat(z, k, axis=1), private])
    X = simulate_data(Z0, p, rng=0)
    # Whitened under the truth, the data's squares along these directions have the χ² law of the argument.
    span = np.hstack([z, private.sum(axis=1, keepdims=True)])[:, : 1 + distinct]
    covariance = span.T @ (Z0 @ Z0.T + np.eye(2 * m)) @ span
    chi_square = np.sum(span.T @ X * np.linalg.solve(covariance, span.T @ X))
    log_ratio = log_likelihood(Z0, X) - log_likelihood(Z1, X)
    assert 0 < log_ratio < K / k * chi_square / 2
    if k == 1:
        assert log_ratio > K / k * chi_square / 8
