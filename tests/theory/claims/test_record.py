import pytest
import sympy as sp

from pibp.theory.claims.record import Claim, Evidence, Method, Result

CLAIM = Claim(id="x", title="", place="", statement=sp.true, checks=[])
PROOF, BALLS, DRAWS = Method


def evidence(method, holds, vacuous=False):
    return Evidence(method, holds, "", vacuous)


@pytest.mark.parametrize(
    ("found", "label"),
    [
        ([evidence(PROOF, True), evidence(DRAWS, True)], "proved"),
        ([evidence(DRAWS, True), evidence(BALLS, True)], "certified"),
        ([evidence(DRAWS, True)], "supported"),
        ([evidence(DRAWS, True), evidence(BALLS, False)], "refuted"),
        ([evidence(DRAWS, False)], "open"),
        ([evidence(BALLS, True), evidence(DRAWS, False)], "open"),
        ([evidence(BALLS, True), evidence(PROOF, None)], "open"),
        ([evidence(BALLS, True, vacuous=True)], "open (vacuous)"),
        ([evidence(BALLS, None, vacuous=True), evidence(DRAWS, True)], "supported"),
        ([], "open"),
    ],
)
def test_the_verdict_follows_from_the_evidence(found, label):
    assert Result(CLAIM, tuple(found)).label == label
