"""Tables that describe the samples: their groups, and their mutations."""

import logging
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pibp.experiments.layout import is_label_heading
from pibp.experiments.sheet import check_cells
from pibp.experiments.tables import column_key, find_column, label_index, read_table
from pibp.theory.errors import InputError

_log = logging.getLogger("pibp")

# What cBioPortal does not load: variants that leave the protein as it is, and calls that are not mutations.
_NOT_CODING = {"silent", "intron", "igr", "3'utr", "5'utr", "3'flank", "5'flank"}
_NOT_SOMATIC = {"none", "loh", "wildtype", "germline"}
_SYNONYMS = {"KMT2C": "MLL3"}


def read_groups(path: Path, column: str | None = None, sheet: str | None = None) -> pd.Series:
    """Each sample's group, from a table with a header."""
    table = read_table(path, sheet)
    if table.shape[1] < 2:
        raise InputError(f"{path} needs a column of sample labels and a column of groups.")
    if column is None and "group" in map(column_key, table.columns):
        column = "group"
    if column is None and table.shape[1] > 2:
        names = ", ".join(map(repr, table.columns[:12]))
        raise InputError(f"{path} has the columns {names}; say with --column which one holds the groups.")
    others = table if column is None else table.drop(columns=find_column(table, path, column).name)
    at = max(
        range(others.shape[1]),
        key=lambda j: (others.iloc[:, j].is_unique, is_label_heading(others.columns[j])),
    )
    samples = others.iloc[:, at]
    groups = table.iloc[:, 1 - at] if column is None else find_column(table, path, column)
    if groups.name in set(groups) or not (
        is_label_heading(str(samples.name)) or _is_word(groups.name, samples)
    ):
        raise InputError(f"{path} seems to have no header; start it with a line such as 'sample,group'.")
    spelling: dict[str, str] = {}
    for group in dict.fromkeys(groups):
        key = unicodedata.normalize("NFKC", group).casefold().rstrip(".")
        if len(key) > 1 and (first := spelling.setdefault(key, group)) != group:
            raise InputError(
                f"{path} has the groups {first!r} and {group!r}; spell them alike, or rename one."
            )
    if (unknown := groups.isin(["", "NA", "N/A", "NaN", "nan", "#N/A"])).any():
        line = groups.index[unknown][0]
        raise InputError(
            f"{path}, line {line}: {samples[line]!r} has no group; give it one, which may be its own."
        )
    return pd.Series(list(groups), label_index(list(samples), list(table.index), path), dtype=object)


def _is_word(heading: object, samples: pd.Series) -> bool:
    """Whether a first row reads as a header: no number above the groups, and no label like those below."""
    numbered = re.search(r"\d", str(samples.name)) and samples.str.contains(r"\d").all()
    return not (numbered or str(heading).isdecimal())


def read_samples(path: Path) -> list[str]:
    """Sample labels, one a line, or those of a cBioPortal case list."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as that.") from None
    listed = re.search(r"^case_list_ids:(.*)", text, re.MULTILINE)
    samples = listed[1].split() if listed else [line.strip() for line in text.splitlines() if line.strip()]
    if not samples:
        raise InputError(f"{path} lists no samples; give one label a line.")
    return list(dict.fromkeys(samples))


def read_mutations(
    path: Path,
    samples: Sequence[str] | None = None,
    genes: Sequence[str] | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """A samples × genes matrix of 0 and 1 from a table with a row for each mutation, such as a MAF file.

    A sample without mutations has no row in such a table, so it is kept only if `samples` names it.
    """
    wanted = {
        "sample": ("Tumor_Sample_Barcode", "sample", "sample_id"),
        "gene": ("Hugo_Symbol", "gene", "gene_symbol"),
    }
    filters = {"variant_classification": _NOT_CODING, "mutation_status": _NOT_SOMATIC}
    table = read_table(path, sheet, only=[*wanted["sample"], *wanted["gene"], *filters])
    sample, gene = (find_column(table, path, *names) for names in wanted.values())
    if (blank := (sample == "") | (gene == "")).any():
        if (sample == "").any():
            raise InputError(f"{path}, line {sample.index[sample == ''][0]}: this row names no sample.")
        _log.info("%s: left out %d rows that name no gene.", path, blank.sum())
    counted = ~blank
    for name in set(filters) & set(map(column_key, table.columns)):
        counted &= ~find_column(table, path, name).str.casefold().isin(filters[name])
    if samples is None:
        samples = sorted(set(sample))
    elif not sample.isin(samples).any():
        raise InputError(
            f"None of the samples of {path}, such as {sample.iloc[0]!r}, is like {samples[0]!r}."
        )
    counted &= sample.isin(samples)
    if genes is None:
        genes = sorted(set(gene[counted]))
    else:
        spelling = {_gene_key(name): name for name in genes}
        gene = gene.map(lambda name: spelling.get(_gene_key(name)))
        genes, counted = list(spelling.values()), counted & gene.notna()
        if absent := [name for name in genes if name not in set(gene[counted])]:
            _log.warning("%s has no mutation of %s in these samples.", path, ", ".join(absent))
    check_cells(f"The matrix of samples and genes of {path}", len(samples) * len(genes))
    matrix = pd.crosstab(sample[counted], gene[counted]).clip(upper=1)
    return matrix.reindex(index=samples, columns=genes, fill_value=0).rename_axis(index=None, columns=None)


def _gene_key(name: str) -> str:
    return _SYNONYMS.get(name.upper(), name.upper())
