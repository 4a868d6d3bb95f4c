"""Run the cells of a table, and set them beside the published ones."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pibp.experiments.designs.design import PRIORS
from pibp.experiments.designs.tables import SIZES
from pibp.experiments.runner import Runner, grid
from pibp.experiments.simulation_tables.replicate import table_replicate

STEPS = 1000
PUBLISHED_REPLICATES = 40
REDUCED_REPLICATES = 3
SOURCES = ("published", "miller", "default")
MEASURES = ("error", "error_of_best", "error_of_mean", "same_span", "factors", "all_factors")
_METHODS = {"miller": "miller", "default": "auto"}


def run_table(
    runner: Runner,
    table: int,
    noise_variance: float,
    full: bool,
    sources: Sequence[str] = ("miller", "default"),
    start: str = "cold",
    replicates: int | None = None,
) -> pd.DataFrame:
    """One row a chain. All priors and samplers see the same data. A reduced run keeps only the least n."""
    sizes = [(n, p) for n, p in SIZES[table] if full or n == min(SIZES[table])[0]]
    fixed = {"table": table, "noise_variance": noise_variance, "steps": STEPS, "start": start}
    cases = [
        fixed | {"n": n, "p": p} | chain
        for n, p in sizes
        for chain in grid(prior=PRIORS, method=[_METHODS[source] for source in sources])
    ]
    count = replicates or (PUBLISHED_REPLICATES if full else REDUCED_REPLICATES)
    chains = runner.run(table_replicate, cases, count, paired=["prior", "method", "start"])
    return chains.assign(source=chains["method"].map({method: name for name, method in _METHODS.items()}))


def published(table: int) -> pd.DataFrame:
    """The paper's cells, with its standard deviations turned into standard errors."""
    cells = pd.read_csv(Path(__file__).with_name("published.csv"), comment="#")
    cells = cells[cells.pop("table") == table].assign(source="published", replicates=PUBLISHED_REPLICATES)
    for name in ("error", "factors"):
        cells[f"{name}_se"] = cells.pop(f"{name}_sd") / PUBLISHED_REPLICATES**0.5
    return cells


def summarise(chains: pd.DataFrame, table: int) -> pd.DataFrame:
    """Means and standard errors by (n, p), prior and source, with the published cells of the same rows."""
    keys = ["n", "p", "prior", "source"]
    groups = chains.groupby(keys, sort=False)
    means, errors = groups[list(MEASURES)].mean(), groups[list(MEASURES)].sem().add_suffix("_se")
    ours = means.join(errors).assign(replicates=groups.size()).reset_index()
    cells = pd.concat([published(table).merge(ours[["n", "p"]].drop_duplicates()), ours])
    order = [*keys, "replicates", *(name + suffix for name in MEASURES for suffix in ("", "_se"))]
    return cells.sort_values(["p", "n"], kind="stable", ignore_index=True)[order]
