from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pibp.cli import _options as options
from pibp.cli._truth import Alpha, TreeFile, read_factors, read_tree


def command(
    factors: Annotated[Path, Argument(metavar="Z", help="A table of 0 and 1, one row a sample.")],
    tree: TreeFile = None,
    tree_index: options.TreeIndex = None,
    transpose: options.Transpose = None,
    header: options.Header = None,
    labels: options.Labels = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    ignore: options.Ignore = None,
    alpha: Alpha = None,
    digits: Annotated[int, Option(metavar="D", help="Significant digits.")] = 30,
) -> None:
    """Print log Π([Z]), the natural logarithm of the exact prior mass of Z up to column order.

    Labelled rows are matched to the tree's leaves. Unlabelled rows follow its leaves from left to right.
    """
    import mpmath

    from pibp.theory.prior_mass import log_prior_mass

    Z = read_factors(
        factors, transpose, header=header, labels=labels, decimal=decimal, sheet=sheet, ignore=ignore or ()
    )
    log_mass = log_prior_mass(Z, read_tree(tree, tree_index), alpha, digits)
    print(mpmath.nstr(log_mass, digits, strip_zeros=False))
