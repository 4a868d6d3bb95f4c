"""The posterior mass that χ² tests of the variance along fixed directions rule out. See docs/bound.md."""

import math

from flint import arb
from scipy.optimize import minimize_scalar


def chi_square_tail(p: int, t: arb) -> arb:
    """An upper bound on the probability that χ²_p/p lies beyond t, on the side away from 1."""
    a = arb(p) / 2
    chernoff = (a * (1 - t + t.log())).exp()
    x = a * t
    leading = (a * x.log() - x - a.lgamma()).exp()
    if t > 1:
        return chernoff.min(leading / (x - a + min(p, 2) / 2))
    if t < 1:
        return chernoff.min(leading * (a + 1) / (a * (a + 1 - x)))
    return arb(1)


def ruled_out(p: int, ratio: arb, directions: int, log_odds: arb) -> arb:
    """Bound the expected posterior mass of a set whose prior odds against the truth are e^log_odds or less.

    Each member must multiply the true variance, along one of some fixed directions, by `ratio` or by a
    factor that is further from 1 on the same side.
    """
    log_ratio, odds = ratio.log(), log_odds.exp()

    def errors(share: float) -> arb:
        type_1 = chi_square_tail(p, (log_ratio * share).exp())
        type_2 = chi_square_tail(p, (log_ratio * (arb(share) - 1)).exp())
        return directions * type_1 + odds * type_2

    def loss(share: float) -> float:
        return math.asinh(min(float(errors(share).log()), 1e300))

    # Any threshold between the two variances gives a bound, so floating point may choose it.
    return errors(minimize_scalar(loss, bounds=(0, 1), method="bounded", options={"xatol": 1e-8}).x)
