"""Exact functions of small binary matrices, and the matrices that the checks run through."""

from itertools import combinations_with_replacement

import numpy as np

from pibp.theory.claims.quantities.masses import Rows
from pibp.theory.claims.terms import quantity, refuse_above
from pibp.theory.enumeration import all_patterns
from pibp.theory.errors import InputError

LARGEST_MATRIX = 60


def all_matrices(n: int, most: int) -> list[Rows]:
    """One matrix from each class with n rows and from 1 to `most` columns."""
    patterns = all_patterns(n).tolist()
    chosen = (c for K in range(1, most + 1) for c in combinations_with_replacement(patterns, K))
    return [tuple(zip(*columns, strict=True)) for columns in chosen]


def gram(Z: Rows) -> np.ndarray:
    refuse_above(LARGEST_MATRIX, rows=len(Z))
    return np.array(Z) @ np.array(Z).T


def same_rows(Z: Rows, other: Rows) -> None:
    if len(Z) != len(other):
        raise InputError(f"The two matrices need the same number of rows, not {len(Z)} and {len(other)}.")


@quantity(r"\operatorname{rows}(#1)")
def rows(Z: Rows) -> int:
    """The number of rows."""
    return len(Z)


@quantity(r"\operatorname{columns}(#1)")
def columns(Z: Rows) -> int:
    """The number of columns that are not all zero."""
    return int(np.any(Z, axis=0).sum())
