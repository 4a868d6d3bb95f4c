"""Numbers as people and spreadsheets spell them."""

import math
import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

MISSING = frozenset({"", ".", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none"})
_WORDS = dict.fromkeys(MISSING, math.nan) | {"true": 1.0, "false": 0.0}
_WORDS |= {sign + word: math.inf for sign in ("", "+", "-") for word in ("inf", "infinity")}
_USUAL_WORDS = {
    case(word): str(_WORDS[word]) for word in _WORDS for case in (str.lower, str.upper, str.title)
}
_GROUPING = {".": ", '’\xa0\u202f", ",": ". '’\xa0\u202f"}
_NUMERAL = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?"
    )
    for mark, grouping in _GROUPING.items()
}
_PLAIN = {mark: str.maketrans(mark, ".", grouping) for mark, grouping in _GROUPING.items()}


def number(cell: str, decimal: str = ".") -> float | None:
    """The value of a cell: NaN if it is missing, and None if it is text."""
    cell = cell.strip().lower().replace("−", "-")
    if _NUMERAL[decimal].fullmatch(cell):
        return float(cell.translate(_PLAIN[decimal]))
    return _WORDS.get(cell)


def is_text(cell: str) -> bool:
    return number(cell, ".") is None and number(cell, ",") is None


def is_whole(cell: str) -> bool:
    return cell.strip().isdecimal()


def numbers(cells: list[str], decimal: str = ".") -> NDArray[np.float64] | None:
    """The values of a row, or None if any cell is text."""
    joined = "\0".join(cells)
    # float() reads 1_2 as 12.
    if "_" not in joined and (decimal == "." or "." not in joined):
        plain = cells if decimal == "." or not cells else joined.replace(",", ".").split("\0")
        for spelling in (plain, map(_USUAL_WORDS.get, plain, plain)):
            try:
                return np.fromiter(map(float, spelling), float, len(plain))
            except ValueError:
                pass
    values = [number(cell, decimal) for cell in cells]
    return None if None in values else np.array(values, float)


def decimal_mark(cells: Iterable[str]) -> tuple[str | None, str]:
    """The mark that the first unambiguous cell shows. Failing that, None and a cell such as 1,234."""
    doubtful = ""
    for cell in cells:
        if "." in cell or "," in cell:
            point, comma = number(cell, "."), number(cell, ",")
            if (point is None) != (comma is None):
                return "." if comma is None else ",", ""
            if point is not None and not math.isnan(point) and "," not in doubtful:
                doubtful = cell
    return None, doubtful
