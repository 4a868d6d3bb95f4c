"""The paper's symbols, and the explicit constants that stand in for its "some C"."""

import sympy as sp

from pibp.theory.claims.terms import Parameter

POSITIVE = sp.Interval.open(0, sp.oo)
NONNEGATIVE = sp.Interval(0, sp.oo)
UNIT = sp.Interval(0, 1)
half = sp.Rational(1, 2)
three_quarters = sp.Rational(3, 4)

n = Parameter("n", domain=sp.Naturals)
p = Parameter("p", domain=sp.Naturals)
K0 = Parameter("K0", domain=sp.Naturals)
Ks = Parameter("Kstar", "K_0^{*}", sp.Naturals0)
m = Parameter("m", domain=sp.Naturals)
j = Parameter("j", domain=sp.Naturals)
k = Parameter("k", domain=NONNEGATIVE)
kappa = Parameter("kappa", domain=NONNEGATIVE)
eta = Parameter("eta", domain=sp.Interval.Ropen(0, 1))
beta = Parameter("beta", domain=sp.Interval.open(0, 1))
rho = Parameter("rho", domain=sp.Interval(-1, 1))
alpha, epsilon, r, t, tau, d, L = (
    Parameter(name, domain=POSITIVE) for name in ("alpha", "epsilon", "r", "t", "tau", "d", "L")
)
D = Parameter("D", domain=sp.Naturals0)
x = Parameter("x")
q = Parameter("q", domain=sp.Interval.open(0, 1))
T = Parameter("T", domain=sp.Interval(1, sp.oo))
var_a, var_x = (Parameter(f"var_{name}", rf"\sigma_{name.upper()}^2", POSITIVE) for name in "ax")
Z, Z0, Zs = Parameter("Z", domain=None), Parameter("Z0", domain=None), Parameter("Zstar", "Z^{*}", None)
C, C1, C2, M = (Parameter(name, domain=POSITIVE) for name in ("C", "C1", "C2", "M"))
Cp = Parameter("Cprime", "C'", POSITIVE)

tree_length = 2 * eta + n * (1 - eta)
n_is_even = sp.Contains(n / 2, sp.Naturals, evaluate=False)


def h(deviation: sp.Expr) -> sp.Expr:
    """The large-deviation rate of a chi-square mean."""
    return (deviation - sp.log(1 + deviation)) / 2


c0 = h(sp.Integer(1))
# A column costs at most this much prior mass for each row, whatever its pattern.
c_any = sp.log(5 * (1 + 2 * eta) / (1 - eta))
c_whole = sp.Max(c_any, sp.log(5 / (4 * eta)))
