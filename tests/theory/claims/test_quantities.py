"""Each quantity against something that does not share its derivation."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy.special import chdtr, chdtrc, logsumexp

from pibp.theory.claims.evaluation import enclosure, precision
from pibp.theory.claims.quantities import contraction, masses, one_row, products, simulated, sticks

HALF = Fraction(1, 2)
TWO_GROUPS = ((1, 0), (1, 0), (0, 1), (0, 1))


@pytest.fixture(autouse=True)
def _working_precision():
    with precision():
        yield


@pytest.mark.parametrize("p", [1, 4, 301, 10**5])
@pytest.mark.parametrize("ratio", [0.9, 1, 1.1])
def test_chi_square_tails_agree_with_scipy(p, ratio):
    assert float(products.chi_square_below(p, p * ratio)) == pytest.approx(chdtr(p, p * ratio), rel=1e-9)
    assert float(products.chi_square_above(p, p * ratio)) == pytest.approx(chdtrc(p, p * ratio), rel=1e-9)


@pytest.mark.parametrize(("p", "rho"), [(5, 0.6), (6, -0.3)])
def test_the_exact_tail_agrees_with_simulation_from_the_definition(p, rho):
    """False alarms have probability 1e-6."""
    first, other = np.random.default_rng(0).standard_normal((2, 100_000, p))
    means = (first * (rho * first + np.sqrt(1 - rho**2) * other)).mean(axis=1)
    interval = simulated.confidence_interval(np.mean(np.abs(means - rho) > 0.5), len(means))
    assert interval.overlaps(products.product_tail.compute(p, rho, HALF))
    assert not interval.overlaps(products.product_tail.compute(p, 0, HALF))


@pytest.mark.parametrize(("p", "epsilon"), [(2, 200), (3, 140), (100, 5)])
def test_the_exact_tail_keeps_its_digits_below_1e_minus_100(p, epsilon):
    low, high = enclosure(products.product_tail.compute(p, HALF, epsilon))
    assert 0 < high < 1e-100
    assert high / low - 1 < 1e-8
    assert abs(products.product_tail.reference(p, HALF, epsilon) / high - 1) < 1e-8


@pytest.mark.parametrize("m", [1, 2, 3])
@pytest.mark.parametrize("eta", [0, HALF])
def test_the_nested_design_has_no_other_factorisation(m, eta):
    shared, specific = [1, 1, 0, 1, 1, 0], [int(row < m) for row in range(6)]
    Z0 = tuple(zip(shared, shared, specific, specific, strict=True))
    assert masses.gram_cost.compute(Z0, eta).overlaps(masses.prior_cost.compute(6, 4, 2, m, eta))


def test_the_mass_of_a_similarity_matrix_adds_its_factorisations():
    # Three pairs, or one triple and three singletons; the IBP's rates are 1/6, 1/3 and 1/3.
    scale = 1 + Fraction(11, 6)
    mass = 6 * Fraction(1, 6) ** 3 / scale**4 + 24 * Fraction(1, 3) ** 4 / scale**5
    cost = masses.gram_cost.compute(((1, 1, 0), (1, 0, 1), (0, 1, 1)), 0)
    assert float(cost) == pytest.approx(-np.log(float(mass)), rel=1e-14)


def test_the_orders_of_one_column_add_up_to_its_exact_mass():
    orders = [-float(sticks.ordered_cost.compute(4, 1, 0, kappa, HALF)) for kappa in range(25)]
    assert -logsumexp(orders) == pytest.approx(float(masses.prior_cost.compute(4, 1, 0, 2, HALF)), rel=3e-5)


def test_the_series_for_the_later_columns_is_their_product():
    direct = -mpmath.nsum(lambda k: mpmath.log(1 - mpmath.mpf(0.75) * mpmath.mpf(0.5) ** k), [1, mpmath.inf])
    assert float(sticks.later_cost.compute(Fraction(3, 4), HALF)) == pytest.approx(float(direct), rel=1e-12)


@pytest.mark.parametrize("p", [10, 40])
def test_the_one_row_enclosures_meet_the_simulated_intervals(p):
    """False alarms have probability 3e-6."""
    Z0, other = ((1, 1),), ((1, 1, 1, 1, 1, 1),)
    exact = one_row.one_row_posterior.compute(Z0, Z0, 0, p, 2)
    assert exact.overlaps(simulated.enumerated_posterior.compute(Z0, Z0, 0, p, 2))
    assert not exact.overlaps(simulated.enumerated_posterior.compute(other, Z0, 0, p, 2))
    assert one_row.one_row_type_one.compute(Z0, p, HALF).overlaps(simulated.type_one.compute(Z0, p, HALF))
    assert one_row.one_row_type_two.compute(Z0, p, HALF, 1).overlaps(
        simulated.type_two.compute(Z0, p, HALF, 1)
    )


def test_the_miss_enclosure_covers_the_enumerated_posterior():
    Z0 = ((1,), (1,), (0,), (0,))
    for p in (30, 100, 600):
        truth = enclosure(simulated.enumerated_posterior.compute(Z0, Z0, HALF, p, 1))
        low, high = enclosure(contraction.miss.compute(4, 1, 0, 2, HALF, p, 0))
        assert low <= truth.high and truth.low <= high
    assert high < 0.5


def test_the_posterior_undercounts_copies_where_the_enclosure_says_so():
    n, K0, m, p = 4000, 1000, 1000, 2000
    radius = K0 * m // 4
    assert contraction.miss.compute(n, K0, 0, m, HALF, p, radius**2) > 0.99
    # Among matrices of k copies, at the data's expected sum of squares.
    copies = np.arange(1, K0 + 1)
    costs = [float(masses.prior_cost.compute(n, int(k), 0, m, HALF)) for k in copies]
    fit = -p / 2 * ((1 + K0 * m) / (1 + copies * m) + np.log(1 + copies * m))
    assert (K0 - copies[np.argmax(fit - costs)]) * m > radius
    assert contraction.miss.compute(n, K0, 0, m, HALF, 10**13, radius**2) < 0.01
