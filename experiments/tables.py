"""Read users' matrices and tables, and write CSV in which their text stays text."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pibp.experiments import layout
from pibp.experiments.layout import Grid, cut_grid
from pibp.experiments.numerals import is_text, number, numbers
from pibp.experiments.sheet import Row, check_cells, open_sheet, signature
from pibp.theory.atomic import replacing
from pibp.theory.errors import InputError

_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def read_matrix(
    path: str | Path,
    transpose: bool = False,
    *,
    header: bool | None = None,
    labels: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    ignore: Collection[str] = (),
) -> pd.DataFrame:
    """Read a matrix of numbers from CSV, TSV, either gzipped, .xlsx or .npy. Missing cells are NaN.

    Labels are text. An axis that the file does not label has a `RangeIndex`. Whether the file has a
    `header` row and a first column of `labels`, and its `decimal` mark, are read from it unless given; where
    it could be read two ways, InputError says so. `ignore` names columns of the file to leave out.
    The cell above the labels is kept as `attrs["label_heading"]`.
    """
    path = Path(path)
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    if signature(path).startswith(b"\x93NUMPY"):
        frame = _read_array(path)
        if ignore:
            raise InputError(f"{path} has no column names, so none can be ignored.")
    else:
        with open_sheet(path, sheet) as source:
            grid = cut_grid(source)
            header = layout.has_header(grid) if header is None else header
            label_column = 0 if (layout.has_labels(grid, header) if labels is None else labels) else None
            if header and labels is None and label_column is None:
                label_column = layout.later_label_column(grid)
            frame = _read_numbers(grid, header, label_column, decimal, ignore)
    return frame.T if transpose else frame


def read_table(
    path: str | Path, sheet: str | None = None, only: Collection[str] | None = None
) -> pd.DataFrame:
    """Read a table that has a header, with every cell as text. The index holds the line numbers.

    Given `only`, columns of other names are not kept.
    """
    with open_sheet(Path(path), sheet) as source:
        grid = cut_grid(source)
        names = [_label(cell) for cell in grid.head[0].cells]
        wanted = set(map(column_key, names if only is None else only))
        columns = [j for j, name in enumerate(names) if column_key(name) in wanted] or list(range(len(names)))
        body = {row.line: [_label(row.cells[j]) for j in columns] for row in grid.rows(1)}
    if not body:
        raise source.error("there are no rows under the header.")
    return pd.DataFrame(list(body.values()), list(body), [names[j] for j in columns], dtype=object)


def read_rows_of(path: Path, keys: Sequence[str], columns: Sequence[str]) -> pd.DataFrame:
    """The numbers in the named columns. A row's label, which may repeat, is its first cell among `keys`."""
    with open_sheet(path) as source:
        grid = cut_grid(source)
        names = [_label(cell) for cell in grid.head[0].cells]
        key_columns = [
            j for key in keys for j, name in enumerate(names) if column_key(name) == column_key(key)
        ]
        if absent := [name for name in columns if name not in names] or keys[: not key_columns]:
            raise source.error(f"there is no column {absent[0]!r}.")
        chosen = [names.index(name) for name in columns]
        labels, rows = [], []
        for row in grid.rows(1):
            known = [_label(row.cells[j]) for j in key_columns if row.cells[j].strip() not in ("", "NA")]
            if (values := numbers([row.cells[j] for j in chosen])) is None:
                raise _text_error(grid, row, names, chosen, ".")
            labels.append(known[0] if known else f"line {row.line}")
            rows.append(values)
    return pd.DataFrame(np.reshape(rows, (len(rows), len(chosen))), labels, columns)


def find_column(table: pd.DataFrame, path: str | Path, *names: str) -> pd.Series:
    """The column with the first of `names` that occurs, whatever its letter case, spaces or underscores."""
    keys = [column_key(column) for column in table.columns]
    for name in names:
        if keys.count(column_key(name)) > 1:
            raise InputError(f"{path} has more than one column {name!r}; delete or rename the others.")
        if column_key(name) in keys:
            return table.iloc[:, keys.index(column_key(name))]
    shown = ", ".join(map(repr, table.columns[:12])) + ", …" * (len(keys) > 12)
    raise InputError(f"{path} has no column {' or '.join(map(repr, names))}; its columns are {shown}.")


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def write_csv(frame: pd.DataFrame, path: Path, index: bool = True, float_format: str | None = None) -> None:
    """Write atomically. Text that a spreadsheet would run gets an apostrophe, which the readers remove."""
    frame = frame.rename(index=_inert, columns=_inert).rename_axis(index=_inert)
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            frame.isetitem(position, frame.iloc[:, position].map(_inert))
    with replacing(path) as scratch:
        if index and float_format and frame.size and frame.index.nlevels == 1 and _is_plain_matrix(frame):
            _write_matrix(frame, scratch, float_format)
        else:
            frame.to_csv(scratch, index=index, float_format=float_format, lineterminator="\n")


def _is_plain_matrix(frame: pd.DataFrame) -> bool:
    return {dtype.kind for dtype in frame.dtypes} in ({"f"}, {"i"}) and not frame.isna().to_numpy().any()


def _write_matrix(frame: pd.DataFrame, path: Path, float_format: str) -> None:
    """As `to_csv` does, but several times faster, since one call formats a whole row."""
    values = frame.to_numpy()
    template = f",{float_format if values.dtype.kind == 'f' else '%d'}" * values.shape[1] + "\n"
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(map(_quoted, [frame.index.name or "", *frame.columns])) + "\n")
        file.writelines(
            _quoted(label) + template % tuple(row.tolist())
            for label, row in zip(frame.index, values, strict=True)
        )


def _quoted(label: object) -> str:
    text = str(label)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) and is_text(value) else value


def _label(cell: str) -> str:
    cell = unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _read_array(path: Path) -> pd.DataFrame:
    try:
        array = np.load(path, mmap_mode="r")
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not a whole .npy array of numbers ({error}).") from None
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or not array.size:
        raise InputError(
            f"{path} holds {array.dtype} of shape {array.shape}; it must be a matrix of numbers."
        )
    check_cells(path, array.size)
    values = np.array(array, float).reshape(len(array), -1)
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(f"{path}: cell [{row}, {column}] is infinite; make it a number, or NaN if missing.")
    return pd.DataFrame(values, copy=False)


def _read_numbers(
    grid: Grid, header: bool, label_column: int | None, decimal: str | None, ignore: Collection[str]
) -> pd.DataFrame:
    top = grid.head[0]
    names = [_label(cell) if header else "" for cell in top.cells]
    keys, ignored = [column_key(name) for name in names] if ignore else [], set(map(column_key, ignore))
    if absent := [name for name in ignore if column_key(name) not in keys]:
        raise grid.sheet.error(f"there is no column {absent[0]!r} to ignore.")
    columns = [j for j in range(len(names)) if j != label_column and not (ignore and keys[j] in ignored)]
    decimal = decimal or layout.find_decimal(grid, header, columns)
    scattered, first = ignore or label_column, len(names) - len(columns)
    rows, lines, row_labels = [], [], []
    for row in grid.rows(header):
        values = numbers([row.cells[j] for j in columns] if scattered else row.cells[first:], decimal)
        if values is None:
            raise _text_error(grid, row, names, columns, decimal)
        rows.append(values)
        lines.append(row.line)
        row_labels.append(row.cells[label_column or 0])
    if not rows or not columns:
        raise grid.sheet.error("there are no numbers in it; it needs at least one row and column of them.")
    if len(names) == 1:
        layout.check_no_gaps(grid, lines)
    matrix = np.array(rows)
    if np.isinf(matrix).any():
        i, j = np.argwhere(np.isinf(matrix))[0]
        message = f"{_column(names, columns[j])} is infinite; make it a number, or NA if it is missing."
        raise grid.sheet.error(message, lines[i])
    frame = pd.DataFrame(matrix, copy=False)
    if header:
        frame = _with_names(grid, frame, names, columns)
    if label_column is not None:
        layout.check_not_total(grid, row)
        frame.attrs["label_heading"] = names[label_column]
        frame.index = label_index([_label(cell) for cell in row_labels], lines, grid.sheet.name)
    return frame


def _with_names(grid: Grid, frame: pd.DataFrame, names: list[str], columns: list[int]) -> pd.DataFrame:
    kept = [at for at, j in enumerate(columns) if names[j] or frame[at].notna().any()]
    seen: dict[str, int] = {}
    for j in (columns[at] for at in kept):
        if not names[j]:
            raise grid.sheet.error(f"column {j + 1} has no name; give it one.", grid.head[0].line)
        if seen.setdefault(names[j], j) != j:
            message = f"columns {seen[names[j]] + 1} and {j + 1} are both named {names[j]!r}; rename one."
            raise grid.sheet.error(message, grid.head[0].line)
    return (frame if len(kept) == len(columns) else frame.iloc[:, kept]).set_axis(list(seen), axis=1)


def label_index(labels: Sequence[str], lines: Sequence[int], path: str | Path) -> pd.Index:
    """An index of labels that are all there and all different."""
    seen: dict[str, int] = {}
    for label, line in zip(labels, lines, strict=True):
        if not label:
            raise InputError(f"{path}, line {line}: this row has no label; give it one.")
        if seen.setdefault(label, line) != line:
            raise InputError(
                f"{path}, lines {seen[label]} and {line}: both rows are labelled {label!r}; rename one."
            )
    return pd.Index(labels)


def _column(names: list[str], j: int) -> str:
    return f"column {names[j]!r}" if names[j] else f"column {j + 1}"


def _text_error(grid: Grid, row: Row, names: list[str], columns: list[int], decimal: str) -> InputError:
    j = next(j for j in columns if number(row.cells[j], decimal) is None)
    cell = row.cells[j]
    if not is_text(cell):
        fix = f"but the decimal mark elsewhere is {decimal!r}; use one mark throughout"
    elif j == 0:
        fix = "which is not a number; correct it, or say --labels if this column holds labels"
    else:
        fix = "which is not a number; correct it, write NA if it is missing, or leave the column out"
    return grid.sheet.error(f"{_column(names, j)} holds {cell[:40]!r}, {fix}.", row.line)
