"""Heuristic laws that are sharper than the theorems, each set against the curves."""

from math import log

import pandas as pd

from pibp.experiments.contraction.study import DESIGN
from pibp.experiments.rate_fits import NoFit, fit_power_law, fit_threshold

# An exponent agrees with a law if it lies this near. The laws ignore logarithms, so no test can be exact.
TOLERANCE = 0.3
# For a Z₀ of copies of the groups' indicators: the formula, the range of p, and the exponents.
COPY_LAWS = {
    "IBP": (
        f"{log(2) ** 2 / 4} * n**4 * K0**4 / p**2",
        "n * K0 <= p <= n * K0**2",
        {"n": 4, "K0": 4, "p": -2},
    ),
    "pIBP": ("n**2 * K0**2 / p", "p <= K0**2", {"n": 2, "K0": 2, "p": -1}),
}
_COPY_LAW_TEXTS = {"IBP": "(log 2)² n⁴K₀⁴/(4p²) for nK₀ ≤ p ≤ nK₀²", "pIBP": "n²K₀²/p for p ≤ K₀²"}
_LATE = {"IBP": ("2 * p == n * K0**2", "p = nK₀²/2"), "pIBP": ("p == K0**2", "p = K₀²")}


def _row(law: str, evidence: str, agrees: bool) -> dict[str, str]:
    return {"law": law, "evidence": evidence, "verdict": "agrees" if agrees else "does not agree"}


def _stated(name: str, value: float, limits: tuple[float, float]) -> str:
    return f"{name.replace('K0', 'K₀')}: {value:.2f} [{limits[0]:.2f}, {limits[1]:.2f}]".replace("-", "−")


def copy_laws(sums: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for prior, (formula, window, expected) in COPY_LAWS.items():
        part = sums[sums["prior"] == prior].query(window)
        fit = fit_power_law(part, "summed", list(expected), ["n", "K0"])
        ratio = part.eval(f"summed / ({formula})").groupby([part[name] for name in expected]).mean()
        stated = ", ".join(_stated(name, fit.exponents[name], fit.intervals[name]) for name in expected)
        late = ratio[ratio.index.to_frame().eval(_LATE[prior][0])]
        rows.append(
            _row(
                f"{prior}: the error is about {_COPY_LAW_TEXTS[prior]}",
                f"Exponents {stated}. The error is {ratio.min():.2g} to {ratio.max():.2g} times the law, "
                f"and {late.min():.2g} to {late.max():.2g} times at {_LATE[prior][1]}.",
                all(abs(fit.exponents[name] - value) <= TOLERANCE for name, value in expected.items()),
            )
        )
    return pd.DataFrame(rows)


def family_laws(chains: pd.DataFrame) -> pd.DataFrame:
    """The laws for random columns and for nested clades."""
    random = chains.query("family == 'random' and prior == 'IBP'")
    points = random.groupby(["n", "K0", "p"])["error"].agg(["mean", "sem"]).reset_index()
    envelope = points.eval("n**2 * K0 * 0.8 ** (p / 2)")
    above = points["mean"] - 2 * points["sem"] > envelope
    rows = [
        _row(
            "Random columns, IBP: the error is under n²K₀(5/4)^(−p/2)",
            f"{above.sum()} of {len(points)} points lie over it by more than two standard errors.",
            above.mean() <= 0.025,
        )
    ]
    nested = "family == 'nested' and K0 > 2 and prior == "
    for law, where, expected in (
        (
            "Random columns, IBP: p* is of order log(nK₀)",
            "family == 'random' and prior == 'IBP'",
            {"n": 0, "K0": 0},
        ),
        ("Nested clades, IBP: p* is of order n", nested + "'IBP'", {"n": 1}),
        ("Nested clades, pIBP: p* is of order log n", nested + "'pIBP'", {"n": 0}),
    ):
        try:
            fit = fit_threshold(chains.query(where), "exact", "p", ["n", "K0"], DESIGN)
        except NoFit as reason:
            rows.append({"law": law, "evidence": str(reason), "verdict": "undecided"})
            continue
        stated = ", ".join(_stated(name, fit.exponents[name], fit.intervals[name]) for name in expected)
        agrees = all(abs(fit.exponents[name] - value) <= TOLERANCE for name, value in expected.items())
        rows.append(_row(law, f"Exponent of {stated}.", agrees))
    return pd.DataFrame(rows)
