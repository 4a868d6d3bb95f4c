"""Theorems 4.3 and 4.4, and section 4.5: contraction with explicit constants.

A finite sample has no o(1), so each side condition is a lower bound on p with a stated constant.
"""

from collections.abc import Sequence
from typing import Any

import sympy as sp
from sympy import Eq, exp, log, sqrt

from pibp.theory.claims.checks import at, diverging, grid, on_grid, symbolically
from pibp.theory.claims.evaluation import Point
from pibp.theory.claims.paper.prior_mass import DESIGN, EFFECTIVE, effective_exponent
from pibp.theory.claims.paper.symbols import (
    K0,
    Cp,
    Ks,
    L,
    M,
    beta,
    c0,
    c_any,
    c_whole,
    eta,
    half,
    j,
    m,
    n,
    n_is_even,
    p,
    r,
    three_quarters,
)
from pibp.theory.claims.quantities.contraction import TILT, contrast_transform, miss
from pibp.theory.claims.record import Claim

# Chernoff's exponent at half the radius outweighs twice the prior cost once p is this many times the cost.
ENOUGH = 209
ibp_radius = n**3 * K0**4 / p
tree_radius = n**3 * K0 ** (4 - 2 * beta) / p
tree_tail = exp(-Cp * effective_exponent)
tree_constants = {M: 8 * ENOUGH * c_whole, Cp: 1}
enough_for_tree = p >= 2 * ENOUGH * c_whole * effective_exponent
sharp_cost = c_any * n * Ks + (K0 - Ks) * log(5 * n**2 / (4 * eta)) + 2 * log(n + 1)


def error_above(squared_radius: sp.Expr, ones: sp.Expr = m, strength: Any = eta) -> sp.Expr:
    return miss(n, K0, Ks, ones, strength, p, squared_radius)


def truths(*counts: tuple[int, int], sizes: Sequence[int] = (4, 100, 10**4)) -> list[Point]:
    """Truths with (K₀, K₀*) columns, whose group-specific ones hold half of a group."""
    return grid([{n: size, m: size // 4} for size in sizes], [{K0: K, Ks: shared} for K, shared in counts])


def without(symbol: sp.Symbol, points: Sequence[Point]) -> list[Point]:
    return [{other: value for other, value in point.items() if other != symbol} for point in points]


COLUMNS = {p: [10**5, 10**7, 10**9, 10**11, 10**13, 10**15]}
ANY_TRUTHS = grid(truths((1, 1), (10, 0), (1000, 1000)), {eta: [0, 0.5]}, COLUMNS)
GROUPED_TRUTHS = grid(truths((1, 0), (16, 1), (1000, 0), sizes=(4, 100, 10**6)), {eta: [0.5]}, COLUMNS)

# K₀ copies of a column on half of a group, with nK₀^(2−2β) ≪ p ≪ nK₀.
UNDERCOUNT = {n: 4 * j**12, K0: j**8, Ks: 0, m: j**12, eta: half, beta: three_quarters, p: j**18}
UNDERCOUNT_AT = [10**4, 10**5, 10**6]


def undercount_floor(squared_radius: sp.Expr) -> sp.Expr:
    """The lower end of `miss` along UNDERCOUNT, with j⁷ copies as the rival."""
    exponent = p * K0 / j**7 + c_any * n * j**7 - sp.Rational(TILT) * (K0 * m - 2 * sqrt(squared_radius))
    return sp.Rational(9, 10) - 2 * exp(exponent)


CLAIMS = [
    Claim(
        id="theorem-4.3",
        title="The posterior contracts at the rate n³K₀⁴/p",
        place="Section 4.5",
        statement=error_above(M * ibp_radius) <= exp(-Cp * n * K0**2),
        hypotheses=[*DESIGN, m <= n / 2, p >= ENOUGH * c_any * n * K0**2],
        constants={M: 4 * ENOUGH * c_any, Cp: 1},
        depends_on=[
            "theorem-4.1",
            "lemma-4.1",
            "equation-6",
            "equation-6/wrong-tree",
            "theorem-4.3/rate",
            "theorem-4.3/assembly",
        ],
        checks=[on_grid(ANY_TRUTHS, along=p)],
    ),
    Claim(
        id="theorem-4.3/sharp",
        title="The posterior contracts at the rate n³K₀³/p",
        place="Section 4.5",
        statement=error_above(M * n**3 * K0**3 / p) <= 2 * exp(-c_any * n * K0),
        hypotheses=[*DESIGN, m <= n / 2, p >= ENOUGH * c_any * n * K0],
        constants={M: 4 * ENOUGH * c_any},
        depends_on=["theorem-4.1", "lemma-4.1", "theorem-4.2/any-columns", "theorem-4.3/sharper-rate"],
        checks=[on_grid(ANY_TRUTHS, along=p)],
    ),
    Claim(
        id="theorem-4.3/exact-recovery",
        title="The error is exactly 0 once p is of order nK₀³",
        place="Section 4.5",
        statement=error_above(sp.S.Zero) <= 2 * exp(-c_any * n * K0),
        hypotheses=[*DESIGN, m <= n / 2, p >= 8 / c0 * (K0 + 2) ** 2 * c_any * n * K0],
        depends_on=["theorem-4.1", "lemma-4.1", "theorem-4.2/any-columns"],
        checks=[on_grid(ANY_TRUTHS, along=p)],
        note="ZZᵀ has integer entries. The printed radius falls below 1 only at p of order n³K₀⁴, so for "
        "bounded K₀ the rate is not attained: the theorem's own side condition already gives no error at "
        "all.",
    ),
    Claim(
        id="theorem-4.4",
        title="With an effective tree and any columns inside the groups, the rate is n³K₀^(4−2β)/p",
        place="Section 4.5",
        reading="A",
        statement=error_above(M * tree_radius) <= tree_tail,
        hypotheses=[*EFFECTIVE, m <= n / 2, enough_for_tree],
        constants=tree_constants,
        depends_on=[
            "theorem-4.1",
            "lemma-4.1",
            "equation-7/weaker",
            "theorem-4.4/rate",
            "theorem-4.3/assembly",
        ],
        corrected_by=["theorem-4.4/whole-groups", "theorem-4.4/small-beta"],
        checks=[diverging(UNDERCOUNT, j, UNDERCOUNT_AT, floor=undercount_floor(M * tree_radius))],
        note="For β > 1/2 the theorem allows p ≪ nK₀. Then K₀ copies of a column on half of a group cost "
        "more prior mass than the data can repay, the posterior keeps a vanishing share of them, and the "
        "squared error stays of order n²K₀². Along the family, nK₀^(2−2β)/p = 4/j² tends to 0 as the "
        "theorem asks. The counterexample is asymptotic, and needs sizes far beyond any data set. It does "
        "not need the columns to be equal: giving each a row of its own changes only constants.",
    ),
    Claim(
        id="theorem-4.4/contrast",
        kind="step",
        title="The prior rarely separates two halves of a group, as the counterexample needs",
        place="Counterexample to Theorem 4.4",
        statement=contrast_transform(n, m, eta, sp.Rational(TILT)) <= half,
        hypotheses=[n_is_even, m <= n / 4],
        checks=[on_grid(grid([{n: 4 * ones, m: ones} for ones in (1, 2, 3)], {eta: [0, 0.5]}), along=n)],
    ),
    Claim(
        id="theorem-4.4/whole-groups",
        title="With whole-group columns, the rate is n³K₀^(4−2β)/p",
        place="Section 4.5",
        reading="B",
        statement=error_above(M * tree_radius, n / 2) <= tree_tail,
        hypotheses=[*EFFECTIVE, enough_for_tree],
        constants=tree_constants,
        depends_on=["theorem-4.1", "lemma-4.1", "equation-7/weaker-whole-groups", "theorem-4.4/rate"],
        checks=[on_grid(grid(without(m, GROUPED_TRUTHS), {beta: [0.25, 0.75]}), along=p)],
    ),
    Claim(
        id="theorem-4.4/small-beta",
        title="For β ≤ 1/2, the rate is n³K₀^(4−2β)/p for any truth, with the tree or without",
        place="Section 4.5",
        reading="A",
        statement=error_above(M * tree_radius) <= tree_tail,
        hypotheses=[*DESIGN, m <= n / 2, beta <= half, p >= ENOUGH * c_any * effective_exponent],
        constants={M: 4 * ENOUGH * c_any, Cp: 1},
        depends_on=["theorem-4.3/sharp"],
        checks=[on_grid(grid(ANY_TRUTHS, {beta: [0.5]}), along=p)],
    ),
    Claim(
        id="theorem-4.4/sharp",
        title="With whole-group columns, the rate is n²K₀²(nK₀* + K₀ log n)/p",
        place="Section 4.5",
        reading="B",
        statement=error_above(M * n**2 * K0**2 * L / p, n / 2) <= 2 * exp(-L),
        where={L: sharp_cost},
        hypotheses=[*DESIGN, eta > 0, p >= ENOUGH * L],
        constants={M: 4 * ENOUGH},
        depends_on=["theorem-4.1", "lemma-4.1", "theorem-4.2/sharp", "theorem-4.4/sharper-rate"],
        checks=[on_grid(without(m, GROUPED_TRUTHS), along=p)],
    ),
    Claim(
        id="section-4.5/two-bounds",
        title="The bound of Theorem 4.4 is smaller than that of Theorem 4.3 by a factor K₀^(2β)",
        place="Section 4.5",
        statement=Eq(ibp_radius, K0 ** (2 * beta) * tree_radius, evaluate=False),
        depends_on=["theorem-4.3/rate", "theorem-4.4/rate"],
        checks=[symbolically()],
    ),
    Claim(
        id="section-4.5/advantage",
        title="Any effective tree makes the posterior more accurate than the IBP's",
        place="Sections 1 and 4.5",
        reading="B",
        statement=error_above(r**2, n / 2) <= error_above(r**2, n / 2, 0),
        hypotheses=EFFECTIVE,
        depends_on=["section-4.5/two-bounds"],
        corrected_by=["section-4.5/advantage-large-n"],
        checks=[at({n: 100, K0: 16, Ks: 4, eta: 0.5, beta: 0.5, p: 10**6, r: 100})],
        note="The paper compares two upper bounds, and proves no lower bound for the IBP. For β ≤ 1/2 the "
        "IBP itself attains the rate of Theorem 4.4.",
    ),
    Claim(
        id="section-4.5/advantage-large-n",
        title="With whole-group columns and K₀ log n ≪ p ≪ nK₀, the pIBP contracts and the IBP does not",
        place="Section 4.5",
        reading="B",
        statement=miss(n, K0, 0, n / 2, eta, p, r**2) + sp.Rational(99, 100)
        <= miss(n, K0, 0, n / 2, 0, p, r**2),
        where={r: n * K0 / 8},
        hypotheses=[n_is_even, eta >= half, K0 >= 100, p >= 5000 * K0 * log(n), p <= n * K0 / 1000],
        depends_on=["theorem-4.4/sharp", "theorem-4.4/contrast"],
        checks=[
            on_grid(grid({n: [10**9, 10**11], K0: [100, 10**4], eta: [0.5], p: [10**8, 10**10, 10**11]}))
        ],
        note="The radius r is a quarter of the norm of the true similarity matrix.",
    ),
]
