"""Properties of the prior on random trees."""

import math
from collections import Counter
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from pibp import Tree, log_prior_mass
from pibp.theory.balls import ball
from pibp.theory.column_rate import column_shape, switched_on
from pibp.theory.enumeration import all_patterns, enumerate_classes
from pibp.theory.prior_draws import draw_buffet, draw_poisson, draw_stick_breaking
from pibp.theory.prior_mass import harmonic, log_rate_balls

# Each χ² test below has this false-alarm rate; there are fewer than 50 of them.
LEVEL = 1e-6


@st.composite
def trees(draw, most=5):
    """Any shape, with polytomies, and with ties in height so that symmetries are common."""
    n = draw(st.integers(2, most))
    parent, height, roots = [-1] * n, [0] * n, list(range(n))
    while len(roots) > 1:
        roots = draw(st.permutations(roots))
        size = draw(st.integers(2, len(roots)))
        for child in roots[:size]:
            parent[child] = len(parent)
        height.append(max(height[child] for child in roots[:size]) + draw(st.sampled_from([1, 1, 2, 7, 100])))
        roots = [*roots[size:], len(parent)]
        parent.append(-1)
    if draw(st.booleans()):
        parent[-1:], height = [len(parent), -1], [*height, height[-1] + 3]
    return Tree.from_parents(parent, [height[v] - height[u] if v >= 0 else 0 for u, v in enumerate(parent)])


def matrices(n):
    return st.lists(st.integers(0, 2**n - 1), max_size=4).map(
        lambda codes: (np.array(codes, int) >> np.arange(n)[:, None]) & 1
    )


def column_probability(z, tree, p):
    shape, lengths = column_shape(z == 1, tree), [ball(t) for t in tree.exact_lengths.values]
    gamma, off = -arb(-p).log1p(), sum(lengths[t] * count for t, count in shape.off)
    return float(switched_on(shape, lengths)(gamma) * (-gamma * off).exp())


def rates(tree):
    return np.array(
        [float(rate.exp()) for rate in log_rate_balls(all_patterns(tree.n_leaves) == 1, tree, 13)]
    )


@given(trees(), st.floats(1e-6, 1 - 1e-6))
def test_column_probabilities_sum_to_one_and_each_leaf_has_marginal_p(tree, p):
    patterns = np.vstack([np.zeros(tree.n_leaves, int), all_patterns(tree.n_leaves)])
    probabilities = np.array([column_probability(z, tree, p) for z in patterns])
    assert probabilities.sum() == pytest.approx(1, abs=1e-12)
    assert probabilities @ patterns == pytest.approx(p, rel=1e-12)


@given(trees())
def test_rates_sum_to_the_harmonic_number_of_the_total_length(tree):
    assert rates(tree).sum() == pytest.approx(float(harmonic(tree.total_length)), rel=1e-12)


@given(st.lists(st.integers(0, 2), min_size=1, max_size=6), st.data())
def test_groups_of_no_strength_are_the_ibp(groups, data):
    Z = data.draw(matrices(len(groups)))
    n, ones = len(groups), [m for m in Z.sum(axis=0) if m]
    copies = Counter(map(tuple, Z.T[Z.any(axis=0)])).values()
    # Griffiths and Ghahramani's formula at α = 2.
    mass = 2 ** len(ones) * math.exp(-2 * sum(1 / i for i in range(1, n + 1)))
    mass *= math.prod(1 / (m * math.comb(n, m)) for m in ones) / math.prod(map(math.factorial, copies))
    for tree in None, Tree.from_groups(groups, 0), Tree.from_groups(groups, "1e-30"):
        assert float(log_prior_mass(Z, tree, alpha=2, digits=13)) == pytest.approx(math.log(mass), rel=1e-12)


@given(trees(), st.data())
def test_column_order_never_matters(tree, data):
    Z = data.draw(matrices(tree.n_leaves))
    order = list(data.draw(st.permutations(range(Z.shape[1]))))
    assert abs(log_prior_mass(Z, tree) - log_prior_mass(Z[:, order], tree)) < 1e-28


@given(st.integers(1, 7), st.data())
def test_the_ibp_is_exchangeable(n, data):
    Z, order = data.draw(matrices(n)), data.draw(st.permutations(range(n)))
    assert abs(log_prior_mass(Z) - log_prior_mass(Z[list(order)])) < 1e-28


@given(trees())
def test_the_pibp_is_invariant_under_exactly_the_symmetries_of_its_tree(tree):
    n, length = tree.n_leaves, tree.exact_lengths.by_node()

    def path(node):
        return {node} | path(tree.parent[node]) if node >= 0 else set()

    shared = np.array([[sum(length[v] for v in path(i) & path(j)) for j in range(n)] for i in range(n)])
    patterns, rate = all_patterns(n), rates(tree)
    for order in map(list, permutations(range(n))):
        moved = patterns[:, order] @ (1 << np.arange(n)) - 1
        is_symmetry = (shared[np.ix_(order, order)] == shared).all()
        assert np.allclose(rate[moved], rate, rtol=1e-11, atol=0) == is_symmetry


@given(trees(), st.data())
def test_dropping_a_leaf_gives_the_prior_of_the_pruned_tree(tree, data):
    # Independent Poisson counts add, so the laws agree exactly when the rates do.
    n = tree.n_leaves
    kept = list(data.draw(st.permutations(range(n))))[1:]
    merged = np.bincount(all_patterns(n)[:, kept] @ (1 << np.arange(n - 1)), rates(tree))[1:]
    assert merged == pytest.approx(rates(tree.matched_to([tree.labels[i] for i in kept])), rel=1e-11)


@given(trees(most=4), st.floats(0.1, 5))
def test_the_number_of_columns_is_poisson_given_alpha_and_geometric_without(tree, alpha):
    H, K = float(harmonic(tree.total_length)), np.arange(4)
    for value, law in (alpha, stats.poisson(alpha * H)), (None, stats.nbinom(1, 1 / (1 + H))):
        classes = enumerate_classes(tree, 3, value)
        assert np.bincount(classes.n_factors, np.exp(classes.log_prior)) == pytest.approx(
            law.pmf(K), rel=1e-10
        )


def p_value(observed, probabilities):
    """A χ² test, with the cells that expect fewer than 10 pooled with all that is not listed."""
    expected = probabilities * len(observed)
    large = np.flatnonzero(expected >= 10)
    counts = np.bincount(observed[observed >= 0], minlength=len(expected))[large]
    return stats.chisquare(
        [*counts, len(observed) - counts.sum()], [*expected[large], len(observed) - expected[large].sum()]
    ).pvalue


def pattern_p_value(draw, drawn_on, tree):
    """Given α the patterns' counts are independent and Poisson, so one draw at a large α tests them all."""
    Z, expected = draw(drawn_on, 3000, rng=1), 3000 * rates(tree)
    counts = np.bincount((1 << np.arange(tree.n_leaves)) @ Z, minlength=len(expected) + 1)
    assert counts[0] == 0
    tails = np.minimum(stats.poisson.cdf(counts[1:], expected), stats.poisson.sf(counts[1:] - 1, expected))
    return 2 * len(expected) * tails.min()


@settings(max_examples=12)
@given(trees())
def test_the_constructions_give_each_pattern_its_exact_rate(tree):
    star = Tree.star(tree.n_leaves)
    for draw, on in (draw_poisson, tree), (draw_stick_breaking, tree), (draw_buffet, star):
        assert pattern_p_value(draw, on, on) > LEVEL


@pytest.mark.parametrize("draw", [draw_poisson, draw_stick_breaking, draw_buffet])
@pytest.mark.parametrize("alpha", [None, 0.7])
def test_the_constructions_give_each_class_its_exact_mass(draw, alpha):
    tree = Tree.star(3) if draw is draw_buffet else Tree.from_newick("((a:0.3,b:0.3):0.7,c:1);")
    classes, rng = enumerate_classes(tree, 4, alpha), np.random.default_rng(2)
    drawn = np.array([classes.index(draw(tree, alpha, rng)) for _ in range(3000)])
    assert p_value(drawn, np.exp(classes.log_prior)) > LEVEL
    # Planted: the hyperprior mistaken for its mean, or the other way round.
    assert p_value(drawn, np.exp(enumerate_classes(tree, 4, None if alpha else 1).log_prior)) < LEVEL


@pytest.mark.parametrize("draw", [draw_poisson, draw_stick_breaking])
def test_a_planted_wrong_strength_is_noticed(draw):
    drawn_on, tree = (Tree.from_groups([0, 0, 1, 1], Fraction(eta, 10)) for eta in (5, 7))
    assert pattern_p_value(draw, drawn_on, tree) < LEVEL
