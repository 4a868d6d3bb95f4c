"""Each check raises a false alarm with probability about 1e-4, so under 0.5% for the whole file."""

import pytest

from pibp.experiments.exactness.cases import TREES
from pibp.experiments.exactness.joint import check_calibration, check_geweke
from pibp.experiments.exactness.methods import check_method
from pibp.experiments.exactness.moves import check_move
from pibp.sampler.moves.step import MOVES
from pibp.sampler.settings import METHODS

LEVEL = 1e-4
STARTS = 20_000
SYMMETRIC = ("xor", "complement", "xor_walk")


@pytest.mark.parametrize("tree", TREES)
@pytest.mark.parametrize("move", MOVES)
def test_move_keeps_the_enumerated_posterior(move, tree):
    result = check_move(1, move, tree, STARTS)
    assert result["accepted_a_start"] > 0.3
    assert result["p_value"] > LEVEL


@pytest.mark.parametrize("move", MOVES)
def test_wrong_hastings_term_is_caught(move):
    error = "tilt" if move in SYMMETRIC else "drop hastings"
    assert check_move(1, move, "unbalanced", STARTS, error)["p_value"] < LEVEL


@pytest.mark.parametrize(
    ("tree", "p", "options"),
    [
        ("star", 3, {}),
        ("two groups", 7, {"alpha": None}),
        ("unbalanced", 3, {}),
        ("unbalanced", 8, {"missing": 3}),
    ],
)
@pytest.mark.parametrize("method", METHODS)
def test_method_agrees_with_the_enumerated_posterior(method, tree, p, options):
    assert check_method(2, method, tree, p, 2000, **options)["p_value"] > LEVEL


def test_enumeration_catches_a_wrong_alpha():
    assert check_method(2, "auto", "unbalanced", 3, 2000, alpha_error=1.2)["p_value"] < LEVEL


@pytest.mark.parametrize(("method", "p"), [("auto", 2), ("auto", 6), ("miller", 3)])
def test_geweke(method, p):
    assert check_geweke(3, method, "unbalanced", p, 1200)["p_value"] > LEVEL


def test_geweke_catches_a_wrong_noise_level():
    assert check_geweke(3, "auto", "unbalanced", 3, 3000, noise_error=1.03)["p_value"] < LEVEL


def test_calibration():
    assert check_calibration(4, "auto", "two groups", 200, 40)["p_value"] > LEVEL


def test_calibration_catches_a_wrong_noise_level():
    assert check_calibration(4, "auto", "two groups", 100, 40, noise_error=2)["p_value"] < LEVEL
