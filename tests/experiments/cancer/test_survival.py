from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from pibp.experiments.cancer import survival


def test_log_rank_against_its_definition():
    rng = np.random.default_rng(0)
    years, event, holds = rng.integers(0, 8, 40).astype(float), rng.random(40) < 0.6, np.arange(40) < 15
    expected = variance = 0
    for time in np.unique(years[event]):
        at_risk, deaths = years >= time, (event & (years == time)).sum()
        n, share = at_risk.sum(), holds[at_risk].mean()
        expected += deaths * share
        variance += deaths * share * (1 - share) * (n - deaths) / max(n - 1, 1)
    factors = pd.DataFrame({"tested": holds, "too rare": np.arange(40) < 4, "other": np.arange(40) % 2})
    tests = survival.survival_tests(factors, pd.DataFrame({"years": years, "event": event}))
    assert sorted(tests.index) == ["other", "tested"]
    z = abs(event[holds].sum() - expected) / np.sqrt(variance)
    assert tests.loc["tested", "expected"] == pytest.approx(expected)
    assert tests.loc["tested", "p"] == pytest.approx(survival.stats.norm.sf(z) * 2)
    assert tests.loc["tested", "p_bonferroni"] == min(1, 2 * tests.loc["tested", "p"])


def test_the_correction_against_all_permutations():
    # The tolerance is 4 standard errors. The uncorrected values miss it.
    scores = survival.logrank_scores(np.arange(6.0), np.array([1, 1, 1, 0, 1, 0], bool))
    Z = np.array([[1, 1, 1, 0, 0, 0], [1, 0, 0, 0, 0, 1], [0, 1, 0, 1, 0, 1]], float).T
    sizes = np.abs(np.array(list(permutations(scores))) @ Z)
    p = (sizes[None] >= sizes[:, None] - 1e-9).mean(axis=1)
    exact = (p.min(axis=1)[:, None] <= p[0]).mean(axis=0)
    ours = survival.corrected_p_values(Z, scores, np.random.default_rng(0), 40_000)
    np.testing.assert_allclose(ours, exact, atol=0.01)
    assert np.abs(p[0] - exact).max() > 0.1
