import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import arb
from scipy import stats

from pibp import InputError, Tree, bound
from pibp.theory import near_grams
from pibp.theory.enumeration import enumerate_classes
from pibp.theory.factor_model import simulate_gram
from pibp.theory.near_grams import NearGrams, gram_masses
from pibp.theory.variance_tests import chi_square_tail, ruled_out

PAIRS = np.eye(2, dtype=int)[[0, 0, 1, 1]]
CHERRY = Tree.from_newick("((a:0.2,b:0.2):0.8,c:1);")
# A simulated mean may exceed a true bound by this many standard errors about 3 times in 100,000.
Z_SCORE = 4


def least_plausible_miss(Z0, tree, p, radius=0, alpha=None, sigma_a=1.0, sigma_x=1.0):
    """The enumerated posterior's miss, less its sampling error. Leaving classes out can only lower it."""
    classes, rng = (
        enumerate_classes(tree or len(Z0), 8 if len(Z0) < 4 else 4, alpha),
        np.random.default_rng(0),
    )
    outside = ((classes.grams - Z0 @ Z0.T) ** 2).sum(axis=(1, 2)) > radius**2
    grams = [simulate_gram(Z0, p, sigma_a, sigma_x, rng) for _ in range(600)]
    miss = classes.posterior(grams, p, sigma_a, sigma_x) @ outside
    return miss.mean() - Z_SCORE * stats.sem(miss)


@pytest.mark.parametrize(
    ("Z0", "tree", "options"),
    [
        (PAIRS, None, {}),
        (np.array([[1, 1], [1, 1], [0, 1]]), CHERRY, {"alpha": 2}),
        (np.array([[1], [0], [1]]), CHERRY, {"sigma_a": 2, "sigma_x": 0.7}),
        (np.ones((2, 2), int), None, {"radius": 2}),
        (np.zeros((2, 0), int), None, {"sigma_a": 0.5}),
    ],
)
def test_the_enumerated_posterior_obeys_the_bound_and_comes_near_it(Z0, tree, options, monkeypatch):
    result = bound(Z0, tree, miss=0.3, **options)
    assert 0.3 / 20 < least_plausible_miss(Z0, tree, result.p, **options) < result.miss <= 0.3
    monkeypatch.setattr(near_grams, "MAX_LEAVES", 0)
    by_tests = bound(Z0, tree, miss=0.3, **options)
    assert by_tests.method == "tests" and by_tests.p >= result.p
    assert least_plausible_miss(Z0, tree, by_tests.p, **options) < by_tests.miss


def test_a_planted_doubling_of_the_exponent_is_noticed():
    Z0 = np.array([[1], [1], [0]])
    assert bound(Z0, p=2 * 60).miss < least_plausible_miss(Z0, None, 60) < bound(Z0, p=60).miss


def test_two_pairs_are_certified_within_a_factor_of_3_of_the_enumerated_150():
    assert bound(PAIRS, Tree.from_groups([0, 0, 1, 1])).p <= 450


def test_gram_masses_are_sums_over_the_enumerated_classes():
    classes, limits = enumerate_classes(CHERRY, 7), np.array([3, 2, 2])
    masses = gram_masses(CHERRY, limits, None)
    inside = (np.einsum("cii->ci", classes.grams) <= limits).all(axis=1)
    expected = {}
    for gram, log_prior in zip(
        classes.grams[inside].astype(np.uint8), classes.log_prior[inside], strict=True
    ):
        expected[gram.tobytes()] = expected.get(gram.tobytes(), 0) + math.exp(log_prior)
    assert {gram: float(mass) for gram, mass in masses.items()} == pytest.approx(expected)


@pytest.mark.parametrize("p", [1, 3, 40, 2000])
@pytest.mark.parametrize(("other", "odds"), [(0, 5.0), (2, 0.25), (4, 1.0)])
def test_one_rival_against_its_exact_expected_posterior_mass(p, other, odds):
    # With one sample, the true variance is 2 and the rival's is 1 + other.
    ratio = (1 + other) / 2
    x = np.exp(np.linspace(-40, 12, 200_001))
    log_R = math.log(odds) - p / 2 * math.log(ratio) + x / 2 * (1 - 1 / ratio)
    weights = np.exp(stats.chi2.logpdf(x, p) - np.logaddexp(0, -log_R)) * x
    true = np.trapezoid(weights, np.log(x))
    masses = {bytes([1]): arb(0.1), bytes([other]): arb(0.1 * odds)}
    near = NearGrams(masses, np.array([[1]]), 1, Fraction(1))
    assert true < float(near.certify(p, 0)) < true * (1.5 if p == 2000 else 3)
    assert near.estimate(p, 0) == pytest.approx(min(float(near.certify(p, 0)), 1))
    assert true < float(ruled_out(p, arb(ratio), 1, arb(odds).log()))


@pytest.mark.parametrize("p", [1, 2, 3, 50, 5000])
def test_chi_square_tails_are_bounded_closely(p):
    for t in 0.01, 0.5, 0.9, 1.1, 2.0, 30.0:
        limits = (p * t / 2, mpmath.inf) if t > 1 else (0, p * t / 2)
        true = arb(str(mpmath.gammainc(p / 2, *limits, regularized=True)))
        assert 1 - 1e-9 < chi_square_tail(p, arb(t)) / true < 3


def test_some_direction_changes_its_variance_as_much_as_the_proof_needs():
    grams = enumerate_classes(3, 5).grams
    eye, (i, j) = np.eye(3), np.triu_indices(3, 1)
    directions = np.vstack([eye, eye[i] + eye[j], eye[i] - eye[j]])
    variances = np.einsum("vi,cij,vj->cv", directions, grams + eye, directions)
    for truth in range(0, len(grams), 13):
        change = np.abs(variances / variances[truth] - 1).max(axis=1)
        needed = np.abs(grams - grams[truth]).max(axis=(1, 2)) / (1 + grams[truth].max())
        assert (change >= needed - 1e-12).all()


def test_the_three_questions_have_consistent_least_answers():
    design = {"n": 2000, "k0": 20, "shared": 2, "eta": 0.5}
    p = bound(**design, radius=10_000, miss=0.01).p
    assert bound(**design, radius=10_000, p=p).miss <= 0.01 < bound(**design, radius=10_000, p=p - 1).miss
    assert bound(**design, p=p, miss=0.01).radius == 10_000
    assert bound(**design, p=p - 1, miss=0.01).radius == 12_000
    assert bound(**design, p=1).miss == 1
    assert 0 < bound(**design, p=10**30).miss < 1e-300


@pytest.mark.parametrize("alpha", [None, 3])
def test_with_almost_no_data_the_radius_comes_from_the_tail_of_the_prior(alpha):
    result = bound(n=10, k0=2, alpha=alpha, p=1, miss=0.05)
    row = stats.poisson(alpha) if alpha else stats.nbinom(1, 0.5)
    log_odds = math.log(10) + row.logsf(result.radius / 10) - result.log_prior_mass
    assert log_odds < 0 and result.radius < 10**5


def test_counts_cover_every_truth_with_those_counts():
    rng, groups = np.random.default_rng(0), np.arange(30) // 15
    covering = bound(n=30, k0=4, shared=2, eta=0.5)
    for _ in range(5):
        Z0 = np.hstack([np.eye(2)[groups][:, rng.integers(2, size=2)], rng.random((30, 2)) < 0.5])
        one = bound(Z0, Tree.from_groups(groups))
        assert one.p <= covering.p and one.log_prior_mass >= covering.log_prior_mass
    assert covering.p < bound(n=30, k0=4).p


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "n and k0"),
        ({"Z0": PAIRS, "eta": 0.5}, "not both"),
        ({"tree": CHERRY}, "needs Z0"),
        ({"n": 10, "k0": 2, "shared": 3}, "shared must be"),
        ({"n": 10, "k0": 2, "eta": 1}, "eta must be"),
        ({"n": 10, "k0": 2, "p": 0.5}, "p must be"),
        ({"n": 10, "k0": 2, "miss": 5}, "miss must be"),
        ({"n": 10, "k0": 2, "radius": -1}, "radius must be"),
        ({"n": 10, "k0": 2, "p": 1, "radius": 1, "miss": 0.1}, "at most two"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        bound(**options)
