"""Reading a factor matrix and its tree, for the commands that take both."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from pibp.theory.errors import InputError

if TYPE_CHECKING:
    from pibp.theory.tree import Tree

TreeFile = Annotated[
    Path | None, Option("--tree", metavar="FILE", help="Newick, NEXUS or NHX.  [default: the IBP]")
]
Alpha = Annotated[str | None, Option(metavar="A", help="Fix α.  [default: a Gamma(1, 1) prior]")]
SigmaA = Annotated[float, Option(metavar="S", help="Standard deviation of the loadings.")]
SigmaX = Annotated[float, Option(metavar="S", help="Standard deviation of the noise.")]


def read_tree(path: Path | None, index: int | None) -> "Tree | None":
    """Read a tree, and say how it was converted."""
    from pibp.theory.tree import Tree

    if path is None:
        if index is not None:
            raise InputError("--tree-index needs --tree.")
        return None
    tree = Tree.read(path, index)
    for note in tree.notes:
        logging.getLogger("pibp").info(note)
    return tree


def read_factors(path: Path, transpose: bool | None, **layout: Any) -> Any:
    """Z as a DataFrame, or as an array if the file gives its samples no labels."""
    import pandas as pd

    from pibp.experiments.matrices import read_matrix
    from pibp.theory.factor_model import binary_matrix

    Z = read_matrix(path, bool(transpose), **layout)
    try:
        factors = binary_matrix(Z)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return factors if isinstance(Z.index, pd.RangeIndex) else Z
