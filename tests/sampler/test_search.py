import numpy as np
import pytest

import pibp
from pibp.experiments.exactness.cases import target_for
from pibp.sampler.search import anneal
from pibp.sampler.search.spectrum import misfit, spectrum
from pibp.sampler.state import Parameters
from pibp.theory.factor_model import simulate_data

UNIT = Parameters(1.0, 1.0, 1.0)


def star_target(X):
    return target_for(X, pibp.Tree.star(len(X)), None, 1.0, 1.0)


def test_misfit_is_standard_for_the_truth_and_large_for_one_wrong_entry():
    """Were the 30 misfits standard normal, the two bounds would fail with probability under 1e-3."""
    rng, true, wrong = np.random.default_rng(0), [], []
    for _ in range(30):
        Z = (rng.random((6, 24)) < 0.4).astype(np.uint8)
        target = star_target(simulate_data(Z.T, 1000, rng=rng))
        true.append(misfit(target, Z, UNIT))
        Z[0, 0] ^= 1
        wrong.append(misfit(target, Z, UNIT))
    assert abs(np.mean(true)) < 0.7 and 0.55 < np.std(true) < 1.5
    assert min(wrong) > 5


@pytest.mark.parametrize("shape", [(200, 20), (20, 100_000)])
def test_spectrum_is_that_of_the_singular_values(shape):
    """A blank in every column keeps a wide X wide, and its 100,000² products would not fit in memory."""
    (n, p), rng = shape, np.random.default_rng(1)
    X = simulate_data(rng.random((n, 3)) < 0.5, p, 2.0, rng=rng)
    X[rng.integers(n, size=p), np.arange(p)] = np.nan
    target = star_target(X)
    basis, variances, _ = spectrum(target, UNIT)
    U, singular, _ = np.linalg.svd(target.X, full_matrices=False)
    np.testing.assert_allclose(variances[:3], singular[:3] ** 2 / p)
    np.testing.assert_allclose(np.abs(basis[:3] @ U[:, :3]), np.eye(3), atol=1e-8)


@pytest.mark.parametrize(("sigma_a", "stages"), [(3.0, 1), (0.3, len(anneal.INFLATIONS))])
def test_annealing_goes_on_only_if_factors_melt(monkeypatch, sigma_a, stages):
    rng, runs, run = np.random.default_rng(2), [], anneal.run
    Z = (rng.random((4, 30)) < 0.4).astype(np.uint8)
    X = simulate_data(Z.T, 20, sigma_a, rng=rng)
    monkeypatch.setattr(anneal, "run", lambda *arguments: runs.append(1) or run(*arguments))
    target = target_for(X, pibp.Tree.star(30), None, sigma_a, None)
    anneal.annealed(target, Z, UNIT._replace(var_a=sigma_a**2), rng)
    assert len(runs) == stages
