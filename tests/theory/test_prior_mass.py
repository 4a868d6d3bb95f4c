import math
from decimal import Decimal

import mpmath
import numpy as np
import pandas as pd
import pytest
from flint import arb

from pibp import InputError, Tree, log_prior_mass
from pibp.theory import column_rate, group_mass, prior_mass
from pibp.theory.balls import midpoint, working_digits
from pibp.theory.group_mass import Columns, certified_least_log_mass, certified_log_mass, certified_log_rate
from pibp.theory.prior_draws import draw_buffet, draw_poisson
from pibp.theory.prior_mass import harmonic, log_rate

NESTED = Tree.from_newick("(((a:0.25,b:0.25):0.25,c:0.5):0.5,d:1);")
ALMOST_1 = "0." + "9" * 40


def ladder(n):
    heights = np.sort(np.random.default_rng(0).random(n - 1))
    return Tree.from_linkage([[n + i - 1 if i else 0, i + 1, h, i + 2] for i, h in enumerate(heights)])


@pytest.fixture(autouse=True)
def _many_digits():
    with mpmath.workdps(400):
        yield


@pytest.fixture
def general_rule_only(monkeypatch):
    monkeypatch.setattr(prior_mass, "_as_groups", lambda tree: None)


@pytest.mark.parametrize("digits", [3, 30, 120])
@pytest.mark.parametrize(
    "tree",
    [
        NESTED,
        Tree.from_groups([0, 0, 1, 1], 0.8),
        Tree.from_groups([0, 0, 0, 1], "1e-40"),
        Tree.from_groups([0, 0, 0, 1], ALMOST_1),
        Tree.from_newick(f"(((a:1e-40,b:1e-40):1e-25,c:1e-3):{ALMOST_1},d:1);"),
        Tree.from_newick("((a:22.1,b:22.1):5.9,(c:0.3,d:0.3):27.7);"),
    ],
    ids=["nested", "groups", "weak", "strong", "tiny edges", "rescaled"],
)
def test_rates_are_correct_to_the_digits_asked_for(tree, digits, closed_form_rate):
    for z in [1, 0, 0, 0], [1, 1, 0, 0], [1, 0, 1, 1], [1, 1, 1, 1]:
        assert abs(log_rate(z, tree, digits) - mpmath.log(closed_form_rate(z, tree))) < 10.0**-digits


def test_lengths_and_alpha_are_the_decimals_that_were_written():
    psi, T = mpmath.digamma, mpmath.mpf("2.4")
    rate = psi(T + 1) - psi(T + 1 - mpmath.mpf("0.2"))
    expected = mpmath.log(rate / 10) - (psi(T + 1) + mpmath.euler) / 10
    newick = "((a:0.2,b:0.2):0.8,(c:0.2,d:0.2):0.8);"
    for tree in Tree.from_groups(["x", "x", "y", "y"], 0.8), Tree.from_newick(newick):
        for alpha in 0.1, "0.1", Decimal("0.1"):
            assert abs(log_prior_mass([[1], [0], [0], [0]], tree, alpha, 100) - expected) < 1e-100


def test_many_columns_keep_their_digits(closed_form_rate):
    columns, copies = [[1, 1, 0, 0], [0, 1, 1, 1]], [20_000, 3]
    K, H = sum(copies), harmonic("2.75", 60)
    expected = mpmath.loggamma(K + 1) - (K + 1) * mpmath.log1p(H)
    for z, count in zip(columns, copies, strict=True):
        expected += count * mpmath.log(closed_form_rate(z, NESTED)) - mpmath.loggamma(count + 1)
    assert abs(log_prior_mass(np.repeat(columns, copies, axis=0).T, NESTED) / expected - 1) < 1e-30


def test_the_result_keeps_its_digits_at_the_default_precision_of_mpmath():
    with mpmath.workdps(15):
        assert mpmath.nstr(harmonic(2.75), 30) == "1.75975305351332908924802359566"


def test_columns_of_zeros_and_no_columns():
    for Z in np.zeros((4, 0)), np.zeros((4, 3)):
        assert abs(log_prior_mass(Z, NESTED) + mpmath.log1p(harmonic(2.75))) < 1e-30
        assert abs(log_prior_mass(Z, alpha=1e-50) * 12 / mpmath.mpf("25e-50") + 1) < 1e-30


def test_rows_of_a_data_frame_are_matched_by_label_and_pruning_is_reported(caplog):
    Z = pd.DataFrame({"f": [0, 1, 1], "g": [1, 0, 0]}, index=["d", "b", "a"])
    pruned = Tree.from_newick("((a:0.25,b:0.25):0.75,d:1);")
    assert abs(log_prior_mass(Z, NESTED) - log_prior_mass([[1, 0], [1, 0], [0, 1]], pruned)) < 1e-29
    assert "Pruned 1" in caplog.text
    assert abs(log_rate(Z["f"], NESTED) - log_rate([1, 1, 0], pruned)) < 1e-29


@pytest.mark.parametrize(
    ("ones", "sizes", "eta"),
    [
        ((500_000, 0), (500_000, 500_000), 0.5),
        ((250_000, 7), (500_000, 500_000), 0.8),
        ((2000, 2000), (2000, 2000), 0.5),
        ((3000, 0), (6000, 2), "0.999999"),
        # Two peaks far apart, of nearly equal mass and of very unequal mass.
        ((60, 0), (60, 60), "1e-36"),
        ((60, 0), (60, 60), "1e-12"),
        ((60, 0), (60, 60), "1e-60"),
        ((5, 6, 7, 0), (5, 6, 7, 300), 0.01),
    ],
)
def test_the_general_rule_agrees_with_the_certified_one(ones, sizes, eta, general_rule_only):
    tree = Tree.from_groups(np.repeat(np.arange(len(sizes)), sizes), eta)
    z = np.concatenate([np.arange(size) < m for m, size in zip(ones, sizes, strict=True)])
    certified = certified_log_rate(ones, sizes, eta, 32)
    assert certified.rad() < 1e-32
    assert abs(log_rate(z, tree) - midpoint(certified)) < 1e-30


@pytest.mark.parametrize("digits", [1, 2, 5, 40])
def test_certified_balls_hold_the_true_rate(digits, closed_form_rate):
    tree = Tree.from_groups([0, 0, 0, 1, 1, 2], 0.3)
    for z, ones in ([1, 1, 1, 1, 1, 0], (3, 2, 0)), ([0, 1, 0, 0, 0, 0], (1, 0, 0)), ([1] * 6, (3, 2, 1)):
        with working_digits(80):
            true = arb(mpmath.nstr(mpmath.log(closed_form_rate(z, tree)), 80))
        assert certified_log_rate(ones, (3, 2, 1), 0.3, digits).contains(true)


def test_a_mass_from_counts_is_that_of_a_matrix_with_those_counts():
    Z = np.array([[1, 1, 1, 0, 0], [1, 1, 1, 0, 0], [1, 0, 0, 1, 0], [0, 1, 0, 0, 1]]).T
    from_counts = certified_log_mass([Columns((3, 0), copies=2), Columns((1, 1), patterns=2)], (3, 2), 0.4)
    assert abs(midpoint(from_counts) - log_prior_mass(Z, Tree.from_groups([0, 0, 0, 1, 1], 0.4))) < 1e-19


@pytest.mark.parametrize("eta", [0, 0.1, 0.3])
def test_the_least_mass_is_under_that_of_every_column_and_close_to_the_rarest(eta):
    masses = [
        float(certified_log_mass([Columns((a, b), copies=2), Columns((5, 0))], (5, 4), eta))
        for a in range(6)
        for b in range(5)
        if (a, b) not in [(0, 0), (5, 0), (0, 4)]
    ]
    assert -0.5 < float(certified_least_log_mass(9, 1, 2, eta, None)) - min(masses) < 1e-12


def test_too_many_kinds_of_full_group_are_refused(monkeypatch):
    monkeypatch.setattr(group_mass, "MAX_TERMS", 5)
    with pytest.raises(InputError, match="too many groups"):
        certified_log_rate((1, 2, 4), (1, 2, 4), 0.123)


def test_a_ladder_of_ten_thousand_leaves():
    tree = ladder(10_000)
    z = np.arange(10_000) == 9000
    T, t = mpmath.mpf(tree.total_length), tree.length[9000]
    assert abs(log_rate(z, tree, 15) - mpmath.log(mpmath.digamma(T + 1) - mpmath.digamma(T - t + 1))) < 1e-13
    # Summing over one leaf's value must give the rate on the tree without it.
    rest = np.random.default_rng(1).random(9999) < 0.5
    both = sum(mpmath.exp(log_rate(np.append(rest, bit), tree, 15)) for bit in (0, 1))
    assert abs(mpmath.log(both) - log_rate(rest, tree.matched_to(tree.labels[:-1]), 15)) < 1e-15


@pytest.mark.parametrize("ones", [150, 300])
def test_using_doubles_where_they_suffice_loses_no_digit(ones, monkeypatch):
    tree, z = ladder(300), np.arange(300) < ones
    monkeypatch.setattr(column_rate, "LARGE_SHAPE", math.inf)
    slow = log_rate(z, tree, 25)
    monkeypatch.setattr(column_rate, "LARGE_SHAPE", 0)
    for digits in 9, 24:
        assert abs(log_rate(z, tree, digits) - slow) < 10.0**-digits


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: log_prior_mass([[1, 2]]), "row 0, column 1 is 2"),
        (lambda: log_prior_mass(pd.DataFrame({"f": [np.nan]}, ["a"])), "row 'a', column 'f' is nan"),
        (lambda: log_prior_mass([[1], [1, 0]]), "rectangular"),
        (lambda: log_prior_mass([1, 0]), "one row a sample"),
        (lambda: log_prior_mass([[1]], NESTED), "1 rows but the tree has 4"),
        (lambda: log_prior_mass([[1]], "(a);"), "pibp.Tree"),
        (lambda: log_prior_mass([[1]], alpha=0), "alpha must be positive"),
        (lambda: log_prior_mass([[1]], digits=10**6), "from 1 to 1,000"),
        (lambda: log_rate([0, 0]), "zeros"),
        (lambda: certified_log_rate((3, 0), (2, 2)), "from 0 to 2"),
        (lambda: draw_poisson(100, 1e12), "too many columns"),
        (lambda: draw_buffet(NESTED), "IBP only"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
