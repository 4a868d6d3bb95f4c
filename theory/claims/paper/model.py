"""Sections 2, 3 and 4.3: the model, the prior and the decomposition of the factors."""

import sympy as sp
from sympy import Eq, Integral, Sum, erf, exp, factorial, harmonic, log, oo, sqrt

from pibp.theory.claims.checks import at, grid, on_grid, symbolically
from pibp.theory.claims.paper.symbols import Z0, T, Z, alpha, eta, j, m, n, q, t, tree_length, var_a, var_x, x
from pibp.theory.claims.quantities.divergences import covariance_distance
from pibp.theory.claims.quantities.matrices import (
    all_matrices,
    columns,
    decomposed_inside,
    decomposed_whole,
    gram_distance,
    miscounted_factors,
    ones,
    projected_size,
    rows,
)
from pibp.theory.claims.quantities.simulated import projection_cdf
from pibp.theory.claims.quantities.sticks import column_chance, total_rate
from pibp.theory.claims.record import Claim
from pibp.theory.claims.terms import Parameter

u = Parameter("u", domain=None)
gamma = Parameter("gamma")
xi, xi0 = Parameter("xi", r"\xi_{ij}"), Parameter("xi0", r"\xi_{0,ij}")
entry, entry0 = Parameter("Sigma", r"\Sigma_{ij}"), Parameter("Sigma0", r"\Sigma_{0,ij}")
delta = Parameter("delta", r"\delta_{ij}")
index, position = sp.Symbol("i", integer=True, nonnegative=True), sp.Symbol("s", positive=True)

SMALL = all_matrices(2, 3) + all_matrices(4, 2)


def stick_density(rank: sp.Expr, depth: sp.Expr) -> sp.Expr:
    """The density of −log p_k at `depth`, for k = rank + 1."""
    return alpha * (alpha * depth) ** rank * exp(-alpha * depth) / factorial(rank)


CLAIMS = [
    Claim(
        id="equation-1",
        title="Each column of X is normal with covariance σ_A² ZZᵀ + σ_X² I",
        place="Section 2.2",
        statement=Eq(
            projection_cdf(Z, u, var_a, var_x, x),
            (1 + erf(x / sqrt(2 * (var_a * projected_size(Z, u) + var_x * ones(u))))) / 2,
        ),
        hypotheses=[Eq(columns(u), 1)],
        checks=[
            on_grid(
                grid(
                    {Z: ["110;011;001"], u: ["1;0;0", "1;1;0", "1;0;1", "1;1;1"], x: [-4, -1, 2]},
                    [{var_a: 1, var_x: 1}, {var_a: 4, var_x: 0.25}],
                ),
                along=x,
            )
        ],
        note="A sum of independent normals. The check compares the law of sums of rows with that of X = ZA "
        "+ E.",
    ),
    Claim(
        id="section-2.3/shared-factors",
        title="ZZᵀ counts shared factors, in any order of the columns",
        place="Section 2.3",
        statement=Eq(miscounted_factors(Z), 0),
        checks=[on_grid(grid({Z: SMALL}))],
    ),
    Claim(
        id="section-2.3/identifiable",
        title="The law of X determines ZZᵀ",
        place="Section 2.3",
        statement=Eq(gram_distance(Z0, Z), 0),
        hypotheses=[Eq(covariance_distance(Z0, Z, var_a, var_x), 0)],
        depends_on=["equation-1"],
        corrected_by=["section-2.3/known-variances"],
        checks=[
            at(
                {Z0: "1;1", Z: "11;11", var_a: 0.5, var_x: 1},
                {Z0: "110;101", Z: "1;1", var_a: 1, var_x: 2},
            )
        ],
        note="With unknown variances, doubling every column and halving σ_A² changes nothing, and neither "
        "does trading one private factor for each row against σ_X². Section 4 takes the variances as known.",
    ),
    Claim(
        id="section-2.3/known-variances",
        title="With known variances, each entry of the covariance determines that of ZZᵀ",
        place="Section 2.3",
        statement=Eq(sp.Abs(entry - entry0) / var_a, sp.Abs(xi - xi0), evaluate=False),
        where={entry: var_a * xi + var_x * delta, entry0: var_a * xi0 + var_x * delta},
        checks=[symbolically()],
    ),
    Claim(
        id="equation-2",
        title="The stick-breaking weights have intensity α dq/q",
        place="Section 3.2",
        statement=Eq(Sum(stick_density(index, t), (index, 0, oo)), alpha),
        depends_on=["equation-2/next-stick"],
        checks=[symbolically()],
        note="The terms are the densities of t = −log p_k. The equation is a definition; this is the "
        "consequence on which the exact prior mass rests.",
    ),
    Claim(
        id="equation-2/next-stick",
        kind="step",
        title="Multiplying by a Beta(α, 1) weight takes the density of one stick to that of the next",
        place="Section 3.2",
        statement=Eq(
            Integral(
                sp.powsimp(stick_density(index, position) * stick_density(0, t - position)), (position, 0, t)
            ),
            stick_density(index + 1, t),
        ),
        checks=[symbolically()],
    ),
    Claim(
        id="section-3.2/factor-count",
        title="Under the IBP, the number of factors has mean α(1 + 1/2 + … + 1/n)",
        place="Section 3.2",
        statement=Eq(total_rate(n, 0), harmonic(n)),
        hypotheses=[n >= 2],
        depends_on=["equation-2"],
        checks=[on_grid(grid({n: [2, 3, 10, 40]}), along=n)],
        note="It is Poisson given α, as a sum of independent Poisson counts. With the hyperprior it is "
        "geometric.",
    ),
    Claim(
        id="section-3.3/factor-count",
        title="On a tree, the total edge length takes the place of n",
        place="Section 3.3",
        statement=Eq(total_rate(n, eta), harmonic(T)),
        where={T: tree_length},
        hypotheses=[n >= 2],
        depends_on=["equation-2"],
        checks=[on_grid(grid({n: [2, 4, 10], eta: [0.1, 0.5]}), along=n)],
    ),
    Claim(
        id="section-3.3/marginal",
        title="Each leaf has the factor with probability p_k",
        place="Section 3.3",
        statement=Eq(1 - exp(-gamma * eta) + exp(-gamma * eta) * (1 - exp(-gamma * (1 - eta))), q),
        where={gamma: -log(1 - q)},
        checks=[symbolically()],
    ),
    Claim(
        id="section-4.3/no-groups",
        title="With η = 0, the pIBP is the IBP",
        place="Section 4.3",
        statement=Eq(
            column_chance((m, j), n / 2, 0, q), q ** (m + j) * (1 - q) ** (n - m - j), evaluate=False
        ),
        hypotheses=[m <= n / 2, j <= n / 2],
        checks=[symbolically()],
    ),
    Claim(
        id="equation-5",
        title="Each factor lies inside one group or is shared",
        place="Section 4.3",
        reading="A",
        statement=Eq(columns(Z0), decomposed_inside(Z0)),
        hypotheses=[rows(Z0) >= 2],
        checks=[on_grid(grid({Z0: SMALL}))],
        note="The two readings give different K₀*. That K₀* = K₀ under the IBP is a convention.",
    ),
    Claim(
        id="equation-5/whole-groups",
        title="Each factor is a whole group or is counted as shared",
        place="Section 4.3",
        reading="B",
        statement=Eq(columns(Z0), decomposed_whole(Z0)),
        hypotheses=[rows(Z0) >= 2],
        checks=[on_grid(grid({Z0: SMALL}))],
    ),
]
