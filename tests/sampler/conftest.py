import numpy as np
import pandas as pd
import pytest

from pibp import Tree
from pibp.theory.factor_model import simulate_data


@pytest.fixture
def problem():
    """Labelled data with a diffuse posterior, more columns than rows and some missing cells, and its tree."""
    rng = np.random.default_rng(5)
    X = simulate_data(rng.random((9, 3)) < 0.4, 14, 2.0, 2.0, rng)
    X[[0, 3, 3, 8], [2, 2, 11, 5]] = np.nan
    frame = pd.DataFrame(X).add_prefix("row ", axis=0).add_prefix("gene ", axis=1)
    return frame, Tree.from_groups([0, 0, 0, 1, 1, 1, 1, 2, 2], 0.3, list(frame.index))


@pytest.fixture
def assert_same_draws():
    def check(first, second):
        for name in ("n_factors", "alpha", "sigma_a", "sigma_x", "log_density"):
            np.testing.assert_array_equal(getattr(first, name), getattr(second, name))
        np.testing.assert_array_equal(first.similarity(), second.similarity())
        np.testing.assert_array_equal(first.imputed(), second.imputed())
        assert first.acceptance() == second.acceptance()

    return check
