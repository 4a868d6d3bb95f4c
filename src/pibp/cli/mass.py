from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pibp.cli._truth import Alpha, Transpose, TreeFile, TreeIndex, read_factors, read_tree


def command(
    factors: Annotated[Path, Argument(metavar="Z", help="A table of 0 and 1, one row a sample.")],
    tree: TreeFile = None,
    tree_index: TreeIndex = None,
    transpose: Transpose = False,
    alpha: Alpha = None,
    digits: Annotated[int, Option(metavar="D", help="Significant digits.")] = 30,
) -> None:
    """Print log Π([Z]), the natural logarithm of the exact prior mass of Z up to column order.

    Labelled rows are matched to the tree's leaves. Unlabelled rows follow its leaves from left to right.
    """
    import mpmath

    from pibp.theory.prior_mass import log_prior_mass

    log_mass = log_prior_mass(read_factors(factors, transpose), read_tree(tree, tree_index), alpha, digits)
    print(mpmath.nstr(log_mass, digits, strip_zeros=False))
