"""The framework's formulas against quadrature. Each statistical test has a false-alarm rate of 1e-4."""

import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from pibp import InputError
from pibp.theory.structured.families import Blocks, Supports
from pibp.theory.structured.marginal import draw_coordinates, draw_shrinkage, log_marginal_and_shrinkage
from pibp.theory.structured.prior import Prior, draw_laplace, log_laplace_density

DESIGN = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]])
POINTS = [(1, 0, 1), (1, 3, 0.1), (2, 1, 30), (10, 5, 0.01), (100, 30, 2), (2000, 1, 0.1), (3, 1e4, 1)]


@pytest.mark.parametrize(("ell", "r", "lam"), POINTS)
def test_marginal_matches_the_noncentral_chi_integral(ell, r, lam):
    def integrand(x):
        series = mpmath.hyp0f1(ell / 2, (r * x) ** 2 / 4) / mpmath.gamma(ell / 2)
        return (
            2 * (x * x / 2) ** (ell / 2) / x * mpmath.exp(-(x * x + r * r) / 2 - lam * (x - centre)) * series
        )

    centre = math.sqrt(ell + r * r)
    with mpmath.workdps(20):
        cuts = sorted({max(centre + step, 0) for step in (-15, -5, -2, 0, 4, 12)})
        expected = float(mpmath.log(mpmath.quad(integrand, cuts, method="gauss-legendre"))) - lam * centre
    assert log_marginal_and_shrinkage(float(ell), float(r * r), float(lam))[0] == pytest.approx(
        expected, 1e-10
    )


@given(st.integers(1, 10**6), st.floats(0, 1e5), st.floats(1e-3, 30))
def test_marginal_obeys_jensen(ell, r, lam):
    log_marginal, shrinkage = log_marginal_and_shrinkage(float(ell), r * r, lam)
    assert -lam * math.sqrt(r * r + ell) * (1 + 1e-12) <= log_marginal < 0
    assert 0 < shrinkage < 1


@pytest.mark.parametrize(("ell", "r", "lam"), [*POINTS, (1, 0, 30)])
def test_shrinkage_draws_follow_the_mixing_density(ell, r, lam):
    t = np.linspace(-35, 25, 200_001)
    v = np.exp(t)
    log_density = (
        stats.gamma.logpdf(v, (ell + 1) / 2, scale=2 / lam**2)
        + t
        - ell / 2 * np.log1p(v)
        - r * r / 2 / (1 + v)
    )
    cdf = integrate.cumulative_trapezoid(np.exp(log_density - log_density.max()), initial=0)
    rng = np.random.default_rng(0)

    def p_value(rate):
        kappa = np.array([draw_shrinkage(float(ell), float(r * r), float(rate), rng) for _ in range(4000)])
        return stats.kstest(np.interp(np.log(kappa / (1 - kappa)), t, cdf / cdf[-1]), "uniform").pvalue

    assert p_value(lam) > 1e-4 > p_value(1.3 * lam)


def test_prior_and_posterior_of_Q_match_integrals_over_the_plane():
    y, lam, rng = np.array([1.0, -0.5, 2.0]), 0.8, np.random.default_rng(0)
    basis, triangle = np.linalg.qr(DESIGN)
    radii, weights = np.polynomial.legendre.leggauss(80)
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    inside = (20 * (radii + 1))[:, None, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    Q = inside.reshape(-1, 2) @ np.linalg.inv(triangle).T
    areas = np.repeat(400 * weights * (radii + 1), 40) * 2 * np.pi / 40 / abs(np.linalg.det(triangle))
    prior = areas * np.exp([log_laplace_density(point, DESIGN, lam) for point in Q])
    assert prior.sum() == pytest.approx(1, abs=1e-9)

    joint = prior * np.exp(-np.sum((y - Q @ DESIGN.T) ** 2, axis=1) / 2)
    observed, model = basis.T @ y, Prior(Supports(2, 2), lam)
    log_marginal = log_marginal_and_shrinkage(2.0, observed @ observed, lam)[0]
    assert model.log_index_weight((2,)) + math.log(2 * joint.sum()) + y @ y / 2 == pytest.approx(
        model.log_weight((2,)) + observed @ observed / 2 + log_marginal
    )

    posterior_draws = np.linalg.solve(
        triangle, np.transpose([draw_coordinates(observed, lam, rng) for _ in range(5000)])
    ).T
    prior_draws = np.array([draw_laplace(DESIGN, lam, rng) for _ in range(5000)])
    for draws, mass in ((posterior_draws, joint / joint.sum()), (prior_draws, prior)):
        for power in (1, 2):
            assert stats.ttest_1samp(draws**power, mass @ Q**power).pvalue.min() > 1e-4 / 8
        assert stats.ttest_1samp((1.15 * draws) ** 2, mass @ Q**2).pvalue.max() < 1e-4


def test_dropping_the_correction_costs_the_gamma_ratio():
    family = Blocks(100, directed=True)
    loss = Prior(family).log_weight((5,)) - Prior(family, corrected=False).log_weight((5,))
    assert loss == pytest.approx(float(mpmath.log(mpmath.gamma(25) / mpmath.gamma(12.5))))


@pytest.mark.parametrize(
    "settings", [{"lam": 0}, {"lam": math.nan}, {"lam": "1"}, {"D": -1}, {"D": math.inf}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=f"^{next(iter(settings))} must"):
        Prior(Supports(3, 3), **settings)
