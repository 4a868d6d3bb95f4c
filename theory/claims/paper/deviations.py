"""Lemma B.1: large deviations of a mean of products of normals."""

import sympy as sp
from sympy import Eq, Min, exp, log, sqrt

from pibp.theory.claims.checks import at, diverging, grid, on_grid, symbolically
from pibp.theory.claims.paper.symbols import C, c0, epsilon, h, half, j, p, rho, t
from pibp.theory.claims.quantities.products import product_tail
from pibp.theory.claims.record import Claim
from pibp.theory.claims.terms import Parameter

U, V, Z = Parameter("U"), Parameter("V"), Parameter("Z")

TAILS = [
    *grid({p: [2, 10, 100, 1000], rho: [-0.9, 0, 0.5, 1], epsilon: [0.001, 0.01, 0.1, 0.3, 0.6, 1, 2]}),
    *grid({p: [1, 3], rho: [0, 0.5, 1], epsilon: [0.01, 1, 10]}),
    *grid({p: [2], rho: [0, 0.5, 1], epsilon: [10, 100, 250]}),
    *grid({p: [4000], rho: [1], epsilon: [0.1, 0.3, 0.6, 1]}),
]
three_tails = product_tail(1, 1, t / 3) + product_tail(1, 0, t / (3 * sqrt(2))) + product_tail(1, 0, t / 3)

CLAIMS = [
    Claim(
        id="lemma-b.1",
        title="A mean of products of normals has sub-exponential tails",
        place="Appendix B",
        statement=product_tail(p, rho, epsilon) <= exp(-C * p * Min(epsilon, epsilon**2)),
        constants={C: c0},
        depends_on=["lemma-b.1/expansion", "lemma-b.1/negative-correlation", "lemma-b.1/three-tails"],
        checks=[on_grid(TAILS, along=epsilon)],
        note="The Bernstein inequality that the proof cites has a factor 2, which the lemma drops. The exact "
        "tail obeys the lemma all the same, and at ρ = ε = 1 it leaves almost no room for a larger C.",
    ),
    Claim(
        id="lemma-b.1/chernoff",
        title="The tail of a mean of products, by Chernoff's method with no unknown constant",
        place="Appendix B",
        statement=product_tail(p, rho, epsilon) <= 2 * exp(-p * h(epsilon)),
        depends_on=["lemma-b.1/generating-function"],
        checks=[on_grid(TAILS, along=epsilon)],
    ),
    Claim(
        id="lemma-b.1/generating-function",
        kind="step",
        title="No product has a larger centred generating function than a square",
        place="Appendix B",
        statement=-rho * t - log(1 - (1 + rho) * t) / 2 - log(1 + (1 - rho) * t) / 2
        <= -t - log(1 - 2 * t) / 2,
        hypotheses=[t < half],
        checks=[symbolically(t)],
        note="The left side is the logarithm of E exp(t(W₁W₂ − ρ)).",
    ),
    Claim(
        id="lemma-b.1/exponent",
        kind="step",
        title="Chernoff's exponent is at least a multiple of min(ε, ε²)",
        place="Appendix B",
        statement=c0 * Min(epsilon, epsilon**2) <= h(epsilon),
        checks=[symbolically(epsilon, split={epsilon: [half, 1]})],
    ),
    Claim(
        id="lemma-b.1/expansion",
        kind="step",
        title="The product expands in three independent normals",
        place="Proof of Lemma B.1",
        statement=Eq(
            (sqrt(rho) * Z + sqrt(1 - rho) * U) * (sqrt(rho) * Z + sqrt(1 - rho) * V) - rho,
            rho * (Z**2 - 1) + sqrt(rho * (1 - rho)) * (Z * U + Z * V) + (1 - rho) * U * V,
        ),
        hypotheses=[rho >= 0],
        checks=[symbolically()],
    ),
    Claim(
        id="lemma-b.1/negative-correlation",
        kind="step",
        title="For ρ < 0, changing the sign of W₂ gives covariance ρ",
        place="Proof of Lemma B.1",
        statement=Eq(sqrt(rho) * -sqrt(rho), rho),
        hypotheses=[rho < 0],
        corrected_by=["lemma-b.1/absolute-correlation"],
        checks=[at({rho: -0.5})],
        note="A slip of notation: the square roots should be of |ρ|.",
    ),
    Claim(
        id="lemma-b.1/absolute-correlation",
        kind="step",
        title="For ρ < 0, roots of |ρ| and a change of sign give covariance ρ",
        place="Proof of Lemma B.1",
        statement=Eq(sqrt(sp.Abs(rho)) * -sqrt(sp.Abs(rho)), rho),
        hypotheses=[rho < 0],
        checks=[symbolically()],
    ),
    Claim(
        id="lemma-b.1/three-tails",
        kind="step",
        title="The three tails sum to at most exp(−Ct)",
        place="Proof of Lemma B.1",
        statement=three_tails <= exp(-C * t),
        constants={C: sp.Rational(1, 10)},
        corrected_by=["lemma-b.1/three-tails-with-factor"],
        checks=[diverging({t: 1 / j**2}, j, [2, 4, 8], floor=3 - 5 * sqrt(t))],
        note="Each tail tends to 1 as t falls. A sub-exponential norm allows a factor in front.",
    ),
    Claim(
        id="lemma-b.1/three-tails-with-factor",
        kind="step",
        title="The three tails sum to at most 3 exp(−Ct)",
        place="Proof of Lemma B.1",
        statement=three_tails <= 3 * exp(-C * t),
        constants={C: sp.Rational(1, 10)},
        checks=[on_grid(grid({t: [0.25, 1, 3, 10, 30, 100]}), along=t)],
    ),
]
