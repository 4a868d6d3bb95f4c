import numpy as np
import pytest
from scipy import stats

from pibp import InputError, Tree, log_prior_mass
from pibp.theory.enumeration import binary_factorisations, enumerate_classes
from pibp.theory.factor_model import (
    decompose,
    degrees,
    log_likelihood,
    prototypes,
    similarity,
    simulate_data,
    simulate_gram,
)

Z = np.array([[1, 0, 1, 0, 0], [1, 1, 1, 0, 0], [0, 0, 1, 1, 0], [0, 0, 0, 1, 0]])
GROUPS = ["x", "x", "y", "y"]
COVARIANCE = 4 * Z @ Z.T + 0.25 * np.eye(4)


def test_similarity_degrees_and_prototypes():
    assert similarity(Z).tolist() == [[2, 2, 1, 0], [2, 3, 1, 0], [1, 1, 2, 1], [0, 0, 1, 1]]
    assert degrees(Z).tolist() == [3, 3, 3, 1]
    assert prototypes(Z, GROUPS) == {"x": 0, "y": 2}
    assert prototypes(Z[::-1], GROUPS) == {"x": 1, "y": 2}


def test_the_two_readings_of_a_group_specific_factor():
    assert decompose(Z, GROUPS) == ((1, 1), 2)
    assert decompose(Z, GROUPS, "inside") == ((2, 1), 1)


def test_the_likelihood_is_the_normal_density_of_the_observed_cells():
    X = simulate_data(Z, 5, 2, 0.5, rng=0)
    X[0, 1] = X[2:, 2] = X[:, 3] = np.nan
    expected = sum(
        stats.multivariate_normal(cov=COVARIANCE[np.ix_(seen, seen)]).logpdf(x[seen])
        for x, seen in zip(X.T, ~np.isnan(X.T), strict=True)
        if seen.any()
    )
    assert log_likelihood(Z, X, 2, 0.5) == pytest.approx(expected)
    assert log_likelihood(Z[:, :0], X, 2, 0.5) == pytest.approx(np.nansum(stats.norm(0, 0.5).logpdf(X)))


@pytest.mark.parametrize(("p", "through_data"), [(2, True), (2, False), (5, False), (10**12, False)])
def test_quadratic_forms_of_simulated_data_are_chi_square(p, through_data):
    """Three Kolmogorov–Smirnov tests, each with a false-alarm rate of 1e-5."""
    rng = np.random.default_rng(0)
    if through_data:
        grams = [(X := simulate_data(Z, p, 2, 0.5, rng)) @ X.T for _ in range(600)]
    else:
        grams = [simulate_gram(Z, p, 2, 0.5, rng) for _ in range(600)]
    assert np.linalg.matrix_rank(grams[0]) == min(p, 4)
    for v in np.array([[1, 0, 0, 0], [0, 0, 0, 1], [1, -1, 2, -2]]):
        forms = grams @ v @ v / (v @ COVARIANCE @ v)
        assert stats.kstest(forms, stats.chi2(float(p)).cdf).pvalue > 1e-5
        assert stats.kstest(forms * 1.5, stats.chi2(float(p)).cdf).pvalue < 1e-5


def test_the_enumerated_posterior_is_prior_times_likelihood():
    tree, X = Tree.from_groups(GROUPS, 0.3), simulate_data(Z, 3, rng=1)
    classes = enumerate_classes(tree, 3, alpha=2)
    assert len(np.unique(classes.counts, axis=0)) == len(classes.counts) == 816
    chosen = [0, 17, 400, 815]
    assert [classes.index(classes.factors(c)[:, ::-1]) for c in chosen] == chosen
    joint = [
        float(log_prior_mass(F, tree, 2)) + log_likelihood(F, X, 2, 0.5) for F in map(classes.factors, chosen)
    ]
    assert (classes.log_prior + classes.log_likelihood(X @ X.T, 3, 2, 0.5))[chosen] == pytest.approx(joint)
    assert classes.posterior([X @ X.T] * 2, 3).sum(axis=1) == pytest.approx([1, 1])
    with pytest.raises(InputError, match="too many"):
        enumerate_classes(8, 8)


def test_factorisations_are_the_enumerated_classes_with_that_gram_matrix():
    classes = enumerate_classes(4, 7)
    small = np.flatnonzero(np.einsum("cii->c", classes.grams) <= 7)
    triangle = np.pad(np.ones((3, 3)) + np.eye(3), (0, 1))
    assert len(binary_factorisations(triangle)) == 2
    for gram in triangle, *classes.grams[np.random.default_rng(0).choice(small, 100)]:
        found = sorted(classes.index(F) for F in binary_factorisations(gram))
        assert found == small[(classes.grams[small] == gram).all(axis=(1, 2))].tolist()
    assert binary_factorisations([[1, 1, 0], [1, 1, 1], [0, 1, 1]]) == []
    for entry in 10**6, np.inf:
        with pytest.raises(InputError, match="entries up to"):
            binary_factorisations([[entry]])


def test_the_enumeration_takes_alpha_as_text_like_the_prior_mass():
    assert enumerate_classes(2, 0, "0.5").log_prior == pytest.approx([-0.5 * 1.5])


@pytest.mark.parametrize(
    ("X", "cause"), [([["a"], ["b"]], "matrix of numbers"), ([[1], [np.inf]], "infinite")]
)
def test_likelihood_names_what_is_wrong_with_the_data(X, cause):
    with pytest.raises(InputError, match=cause):
        log_likelihood([[1], [0]], X)


def test_a_missing_group_is_refused():
    with pytest.raises(InputError, match="none missing"):
        decompose([[1], [0]], ["a", None])
