import numpy as np
import pytest
from scipy import stats

import pibp
from pibp.theory.factor_model import log_likelihood


def every_draw(post):
    return [np.asarray(post.factors(*place)) for place in np.ndindex(post.n_factors.shape)]


def test_summaries_match_the_draws(problem):
    post, Z0 = pibp.fit(*problem, chains=2, draws=40), np.tri(9, 3)
    grams = np.array([Z @ Z.T for Z in every_draw(post)])
    assert len(np.unique(grams, axis=0)) > 10
    np.testing.assert_allclose(post.similarity(), grams.mean(axis=0))
    np.testing.assert_allclose(post.similarity_sd([7, 2]), grams.std(axis=0)[[7, 2]][:, [7, 2]], atol=1e-7)
    np.testing.assert_allclose(post.similarity_norm().ravel(), np.linalg.norm(grams, axis=(1, 2)))
    np.testing.assert_array_equal(
        post.squared_error(Z0).ravel(), np.square(grams - Z0 @ Z0.T).sum(axis=(1, 2))
    )
    assert post.truncated_n_factors(3).ravel().tolist() == [
        (Z.sum(axis=0) >= 3).sum() for Z in every_draw(post)
    ]


@pytest.mark.parametrize("complete", [False, True])
@pytest.mark.parametrize("alpha", [None, 1.7])
def test_best_ranks_by_the_exact_density(problem, alpha, complete):
    X, tree = problem
    X = X.fillna(1) if complete else X
    post = pibp.fit(X, tree, chains=2, draws=6, alpha=alpha, scale=3)
    expected = [
        float(pibp.log_prior_mass(Z, tree, alpha, digits=12))
        + log_likelihood(Z, X, a, x)
        + stats.invgamma(1, scale=9).logpdf(a**2)
        + stats.invgamma(1, scale=0.09).logpdf(x**2)
        + np.log(a**2 * x**2)
        for Z, a, x in zip(every_draw(post), post.sigma_a.flat, post.sigma_x.flat, strict=True)
    ]
    np.testing.assert_allclose(post.log_density.ravel(), expected, atol=1e-5, rtol=0)
    np.testing.assert_array_equal(post.best(), every_draw(post)[np.argmax(expected)])


def test_loadings_are_the_ridge_solution_on_the_observed_cells(problem):
    X, tree = problem
    post = pibp.fit(X, tree, chains=1, draws=20, sigma_a=2, sigma_x=1)
    assert post.best().shape[1] > 0
    for gene, x in X.items():
        Z = post.best()[x.notna()].to_numpy()
        expected = np.linalg.solve(Z.T @ Z + np.eye(Z.shape[1]) / 4, Z.T @ x.dropna())
        np.testing.assert_allclose(post.loadings()[gene], expected, atol=1e-7)


def test_imputation_keeps_the_observed_cells(problem):
    X, tree = problem
    filled = pibp.fit(X, tree, chains=1, draws=20).imputed()
    assert filled.notna().all(axis=None) and filled.where(X.notna()).equals(X)
