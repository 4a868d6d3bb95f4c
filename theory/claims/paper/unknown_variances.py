"""Section A.4: Theorems A.1 and A.2, and equations (13) and (14)."""

import sympy as sp
from sympy import Eq, Limit, Max, exp, log, sqrt

from pibp.theory.claims.checks import at, diverging, grid, on_grid, symbolically
from pibp.theory.claims.paper.contraction import ENOUGH, ibp_radius, truths
from pibp.theory.claims.paper.prior_mass import DESIGN
from pibp.theory.claims.paper.symbols import (
    K0,
    NONNEGATIVE,
    POSITIVE,
    Z0,
    C,
    Cp,
    Ks,
    L,
    M,
    Z,
    alpha,
    c_any,
    epsilon,
    eta,
    half,
    j,
    m,
    n,
    n_is_even,
    p,
    q,
    tau,
    var_a,
    var_x,
)
from pibp.theory.claims.quantities.contraction import (
    covariance_miss,
    doubled_column_miss,
    twin_miss,
    twin_test_error,
)
from pibp.theory.claims.quantities.divergences import (
    covariance_distance,
    divergence,
    ratio_variance,
    relative_distance,
)
from pibp.theory.claims.quantities.matrices import all_matrices, columns, gram_size, rows
from pibp.theory.claims.quantities.one_row import errors_with_noise, neighbourhood_mass, posterior_with_noise
from pibp.theory.claims.record import Claim
from pibp.theory.claims.terms import Parameter

ratio = Parameter("l", domain=POSITIVE)
B = Parameter("B", domain=sp.Interval(1, sp.oo))
reach = Parameter("d", domain=NONNEGATIVE)
variance = sp.Symbol("t", positive=True)

pair = (Z0, Z, var_a, var_x)
PAIRS = grid({Z0: all_matrices(2, 2), Z: all_matrices(2, 3)}) + grid(
    {Z0: ["10;10;01;01", "111;110;011;000"], Z: all_matrices(4, 1)}
)
MODELS = grid(PAIRS, [{var_a: 1, var_x: 1}, {var_a: 3, var_x: 0.25}])
least_ratio = sp.Rational(3163, 10000)
small_enough = epsilon <= sp.Rational(48, 100)

posterior_bound = posterior_with_noise(K0, p, reach, var_x) <= Cp / (p * epsilon**2)
MASS_AND_TEST = [
    neighbourhood_mass(K0, epsilon, var_x) >= exp(-C * p * epsilon**2),
    errors_with_noise(K0, p, tau, reach, var_x) <= exp(-(C + 4) * p * epsilon**2),
]
TWINS = {n: 2 * j, K0: 2, var_a: half, p: 4 * j**2}
twin_constants = {M: 4 * ENOUGH * log(5), Cp: 1}
loading_interval = sqrt(2) * epsilon / (n * sqrt(K0) * B * (1 + epsilon / sqrt(2 * n)))

CLAIMS = [
    Claim(
        id="equation-14",
        kind="step",
        title="The mean and variance of the log likelihood ratio are at most ‖(Σ − Σ₀)Σ⁻¹‖²/2",
        place="Proof of Theorem A.1",
        statement=Max(divergence(*pair), ratio_variance(*pair)) <= relative_distance(*pair) / 2,
        corrected_by=["equation-14/variance", "equation-14/close-covariances", "equation-14/unit-noise"],
        checks=[at({Z0: "1;", Z: "111111;", var_a: 1, var_x: 1})],
        note="The bound on the mean fails when Σ is much larger than Σ₀. Here Σ₀ = 2 and Σ = 7.",
    ),
    Claim(
        id="equation-14/variance",
        kind="step",
        title="The variance of the log likelihood ratio is at most ‖(Σ − Σ₀)Σ⁻¹‖²/2",
        place="Proof of Theorem A.1",
        statement=ratio_variance(*pair) <= relative_distance(*pair) / 2,
        checks=[on_grid(MODELS)],
    ),
    Claim(
        id="equation-14/close-covariances",
        kind="step",
        title="The bound on the mean holds if no eigenvalue of Σ⁻¹Σ₀ is below 0.3163",
        place="Proof of Theorem A.1",
        statement=(ratio - 1 - log(ratio)) / 2 <= (ratio - 1) ** 2 / 2,
        hypotheses=[ratio >= least_ratio],
        checks=[symbolically(ratio, split={ratio: [half, 1]})],
        note="The two sides are what one eigenvalue l adds to the mean and to the variance.",
    ),
    Claim(
        id="equation-14/unit-noise",
        kind="step",
        title="With unit variances, the mean is at most a quarter of ‖Σ − Σ₀‖²",
        place="Proof of Lemma A.2",
        statement=divergence(Z0, Z, 1, 1) <= covariance_distance(Z0, Z, 1, 1) / 4,
        checks=[on_grid(PAIRS)],
    ),
    Claim(
        id="equation-13",
        kind="step",
        title="The distance in (13) dominates the one in (14)",
        place="Theorem A.1",
        statement=relative_distance(*pair) / 2 <= covariance_distance(*pair) / (2 * var_x**2),
        checks=[on_grid(MODELS)],
        note="Equation (13) is a hypothesis. This is the step by which the proof uses it.",
    ),
    Claim(
        id="theorem-a.1",
        title="Prior mass near the truth and a test give posterior mass of order 1/(pε²), for any ε",
        place="Section A.4",
        statement=posterior_bound,
        hypotheses=MASS_AND_TEST,
        constants={Cp: 2},
        depends_on=["equation-13", "equation-14"],
        corrected_by=["theorem-a.1/small-radius"],
        checks=[
            diverging(
                {p: j, K0: 1, var_x: 10**6, epsilon: sp.Rational(71, 100), C: 1, tau: 38, reach: 0},
                j,
                [10, 100, 1000, 10**4],
                floor=1,
            )
        ],
        note="For ε² just above 1/2, the set in (13) holds models with an arbitrarily large noise variance. "
        "A prior that sits there meets both hypotheses with U the whole space. The paper applies the "
        "theorem only with ε → 0.",
    ),
    Claim(
        id="theorem-a.1/small-radius",
        title="Prior mass near the truth and a test give posterior mass of order 1/(pε²), for ε ≤ 0.48",
        place="Section A.4",
        statement=posterior_bound,
        hypotheses=[small_enough, *MASS_AND_TEST],
        constants={Cp: 2},
        depends_on=[
            "equation-13",
            "equation-14/variance",
            "equation-14/close-covariances",
            "theorem-a.1/eigenvalues",
        ],
        checks=[
            on_grid(
                grid(
                    {K0: [1], var_x: [1, 1.05], epsilon: [0.07, 0.1], C: [1], p: [300, 1000, 3000]},
                    [{tau: 1.5, reach: 5}, {tau: 1, reach: 3}],
                ),
                along=p,
            )
        ],
    ),
    Claim(
        id="theorem-a.1/eigenvalues",
        kind="step",
        title="For ε ≤ 0.48, the set in (13) keeps every eigenvalue of Σ⁻¹Σ₀ above 0.3163",
        place="Proof of Theorem A.1",
        statement=least_ratio <= 1 - sqrt(2) * epsilon,
        hypotheses=[small_enough],
        checks=[symbolically()],
    ),
    Claim(
        id="theorem-a.2",
        title="Theorems 4.3 and 4.4 still hold with unknown variances",
        place="Section A.4",
        statement=twin_miss(n, K0, var_a, M * ibp_radius) <= exp(-Cp * n),
        hypotheses=[log(p) <= n, p >= n * K0**2, var_a > 1 / sp.S(3), var_a < 3],
        constants=twin_constants,
        depends_on=[
            "theorem-a.1",
            "theorem-4.3",
            "section-2.3/identifiable",
            "theorem-a.2/test",
            "theorem-a.2/gram-norm",
            "theorem-a.2/noise-interval",
            "theorem-a.2/loading-interval",
        ],
        corrected_by=["theorem-a.2/covariance"],
        checks=[diverging(TWINS, j, [10**5, 10**6, 10**7], floor=half - sqrt(M * ibp_radius) / n)],
        note="One column with σ_A² = 1 and two copies of it with σ_A² = 1/2 give the same law. Both meet the "
        "hypotheses with B = 3, and the posterior cannot contract on both similarity matrices. The statement "
        "here has the larger radius and the larger tail of the two.",
    ),
    Claim(
        id="theorem-a.2/exponential-tail",
        title="With unknown variances, the tail is still exponential",
        place="Section A.4",
        statement=doubled_column_miss(n, M * n**3 / p) <= exp(-Cp * n),
        hypotheses=[n_is_even, log(p) <= n],
        constants=twin_constants,
        depends_on=["theorem-a.1"],
        corrected_by=["theorem-a.2/covariance"],
        checks=[
            diverging(
                {n: 2 * j, p: 16 * j**4},
                j,
                [10**3, 10**4, 10**5],
                floor=(1 - M * n**3 / p) / (1 + 2 * n * (2 + log(n))),
            )
        ],
        note="Theorem A.1 gives only a polynomial tail. Even for the truth that the prior favours, its "
        "doubled twin keeps posterior odds of about 1/(2n log n).",
    ),
    Claim(
        id="theorem-a.2/covariance",
        title="With unknown variances, the covariance contracts at the rate n³K₀⁴/p, with a polynomial tail",
        place="Section A.4",
        statement=covariance_miss(n, K0, Ks, m, eta, p, M * ibp_radius) <= Cp / (n * K0**2),
        hypotheses=[*DESIGN, m <= n / 2, log(p) <= n, p >= ENOUGH * (c_any + 4) * n * K0**2],
        constants={M: 4 * ENOUGH * (c_any + 4), Cp: 3},
        depends_on=[
            "theorem-a.1/small-radius",
            "theorem-a.2/gram-norm-squared",
            "theorem-a.2/noise-interval",
            "theorem-4.2/any-columns",
            "lemma-4.1/sup-norm-type-ii",
        ],
        checks=[
            on_grid(
                grid(
                    truths((1, 1), (10, 0), (100, 100), sizes=(20, 100, 10**4)),
                    {eta: [0, 0.5], p: [10**6, 10**8, 10**12]},
                ),
                along=p,
            )
        ],
    ),
    Claim(
        id="theorem-a.2/test",
        kind="step",
        title="Lemma 4.1 supplies the test when the variances are unknown",
        place="Proof of Theorem A.2",
        statement=twin_test_error(n, K0, var_a, M * ibp_radius) <= exp(-Cp * n),
        constants=twin_constants,
        depends_on=["lemma-4.1"],
        corrected_by=["theorem-a.2/covariance"],
        checks=[diverging(TWINS, j, [10**5, 10**6, 10**7], floor=1 - sqrt(M * ibp_radius) / n)],
        note="That lemma fixes both variances. Here the alternative holds a model with the law of the truth.",
    ),
    Claim(
        id="theorem-a.2/gram-norm",
        kind="step",
        title="‖Z₀Z₀ᵀ‖² ≤ n²K₀",
        place="Proof of Theorem A.2",
        statement=gram_size(Z0) <= n**2 * K0,
        where={n: rows(Z0), K0: columns(Z0)},
        corrected_by=["theorem-a.2/gram-norm-squared"],
        checks=[at({Z0: "11;"}, {Z0: "11;11"}, {Z0: "11;11;10"})],
        note="The change to n²K₀² alters only a logarithm later in the proof.",
    ),
    Claim(
        id="theorem-a.2/gram-norm-squared",
        kind="step",
        title="‖Z₀Z₀ᵀ‖² ≤ n²K₀²",
        place="Proof of Theorem A.2",
        statement=gram_size(Z0) <= n**2 * K0**2,
        where={n: rows(Z0), K0: columns(Z0)},
        checks=[on_grid(grid({Z0: all_matrices(2, 4) + all_matrices(3, 3)}))],
    ),
    Claim(
        id="theorem-a.2/noise-interval",
        kind="step",
        title="The interval for σ_X² has length at least of order ε/√n",
        place="Proof of Theorem A.2",
        statement=2 * q / B <= var_x / (1 - q) - var_x / (1 + q),
        hypotheses=[var_x >= 1 / B],
        checks=[symbolically()],
        note="Here q = ε/√(2n).",
    ),
    Claim(
        id="theorem-a.2/loading-interval",
        kind="step",
        title="The interval for σ_A² keeps a constant length unless ε → 0",
        place="Proof of Theorem A.2",
        statement=loading_interval >= C,
        constants={C: sp.Rational(1, 10)},
        corrected_by=["theorem-a.2/loading-interval-shrinks"],
        checks=[diverging({n: j, K0: 1, B: 2, epsilon: 1}, j, [10, 100, 1000])],
        note="A side remark, which the proof does not need.",
    ),
    Claim(
        id="theorem-a.2/loading-interval-shrinks",
        kind="step",
        title="The interval for σ_A² has length at least of order ε/(n√K₀)",
        place="Proof of Theorem A.2",
        statement=epsilon / (sqrt(2) * n * sqrt(K0) * B) <= loading_interval,
        hypotheses=[epsilon <= sqrt(2 * n)],
        checks=[symbolically()],
    ),
    Claim(
        id="theorem-a.2/inverse-gamma",
        title="The hypothesis on the prior densities excludes every inverse-gamma prior",
        place="Section A.4",
        statement=Eq(Limit(variance ** (-alpha - 1) * exp(-L / variance), variance, 0), 0),
        checks=[symbolically()],
        note="The theorem wants densities bounded below on (0, 2B). Its proof uses them only near the true "
        "variances.",
    ),
]
