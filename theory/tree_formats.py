"""Newick, NHX and NEXUS text."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from io import StringIO
from pathlib import Path
from typing import Any

from pibp.theory.errors import InputError
from pibp.theory.scalars import whole

MAX_BYTES = 100 * 2**20
MAX_LEAVES = 200_000


def parse(text: str, index: int | None) -> tuple[list[int], list[str | None], list[str]]:
    """The parents, edge lengths as written, and leaf labels of one tree, from left to right."""
    if not text.strip():
        raise InputError("The tree is empty; give Newick or NEXUS text such as ((a,b),c);")
    chosen, count = None, 0
    index = None if index is None else whole(index, "The index of the tree")
    for count, tree in enumerate(_trees(text), 1):
        if count - 1 == (index or 0):
            chosen = tree
            if index is not None:
                break
    if count == 0:
        raise InputError("No tree was found; give Newick text, or NEXUS with a TREES block.")
    if chosen is None or (index is None and count > 1):
        found = "is 1 tree" if count == 1 else f"are {count} trees"
        raise InputError(f"There {found}; choose one by its index, from 0 to {count - 1}.")
    nodes = list(chosen.preorder_node_iter())
    number = {id(node): position for position, node in enumerate(nodes)}
    labels = [node.taxon.label if node.taxon else node.label for node in nodes if node.is_leaf()]
    if unnamed := [leaf for leaf, label in enumerate(labels, 1) if not label]:
        raise InputError(f"Leaf {unnamed[0]} from the left has no label; name every leaf.")
    return [number.get(id(node.parent_node), -1) for node in nodes], [n.edge.length for n in nodes], labels


def _trees(text: str) -> Iterator[Any]:
    import dendropy

    is_nexus = text.lstrip()[:6].upper() == "#NEXUS"
    with _nesting(text.count("(")):
        try:
            yield from dendropy.Tree.yield_from_files(
                [StringIO(text)],
                schema="nexus" if is_nexus else "newick",
                taxon_namespace=dendropy.TaxonNamespace(is_case_sensitive=True),
                case_sensitive_taxon_labels=True,
                preserve_underscores=True,
                suppress_leaf_node_taxa=not is_nexus,
                extract_comment_metadata=False,
                edge_length_type=str,
            )
        except dendropy.utility.error.DataParseError as error:
            cause = str(error.message).split("\n")[0][:200]
            raise InputError(
                f"Not valid {'NEXUS' if is_nexus else 'Newick'} at line {error.line_num}, "
                f"column {error.col_num}: {cause}"
            ) from None


@contextmanager
def _nesting(depth: int) -> Iterator[None]:
    """DendroPy's parser calls itself once for each level of a tree."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + depth)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def newick(parent: Sequence[int], length: Sequence[Fraction], labels: Sequence[str]) -> str:
    """Write a tree that has `Tree`'s layout. Each clade's children are in the order of their first leaves."""
    root = len(parent) - 1
    first = list(range(root + 1))
    children: list[list[int]] = [[] for _ in parent]
    for node in range(root):
        children[parent[node]].append(node)
        first[parent[node]] = min(first[parent[node]], first[node])
    pieces: list[str] = []
    pending: list[int | str] = [root]
    while pending:
        if isinstance(item := pending.pop(), str):
            pieces.append(item)
            continue
        end = ";" if item == root else f":{_decimal(length[item])}"
        if item < len(labels):
            pieces.append(_quoted(labels[item]) + end)
            continue
        pending.append(")" + end)
        for child in sorted(children[item], key=first.__getitem__, reverse=True):
            pending += [child, ","]
        pending[-1] = "("
    return "".join(pieces)


def _decimal(length: Fraction) -> str:
    """All the digits of a length that has at most 28, and double precision otherwise."""
    decimal = Decimal(length.numerator) / length.denominator
    return f"{decimal:g}" if decimal == length else repr(float(length))


def _quoted(label: str) -> str:
    return label if re.fullmatch(r"[A-Za-z0-9.@-]+", label) else "'" + label.replace("'", "''") + "'"


def read_text(path: Path) -> str:
    """The text of a tree file."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"A tree file may have {MAX_BYTES // 2**20} MB at most; save one tree on its own.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("This is not UTF-8 text; save the tree as plain Newick or NEXUS in UTF-8.") from None
