"""Whether the chains behind the tables and the contraction study have forgotten where they started."""

import pandas as pd
from matplotlib.figure import Figure

from pibp.experiments.cold_starts import FALSE_ALARM, compare_starts, pair_starts
from pibp.experiments.contraction import study
from pibp.experiments.designs.tables import NOISE_VARIANCES
from pibp.experiments.simulation_tables.study import run_table
from pibp.paper_figures import page, style
from pibp.paper_figures.run import Run

_STARTS = ("cold", "truth")
_DESIGN = ["family", "n", "K0", "shared", "size"]


def produce(run: Run) -> page.Section:
    pairs = _pairs(run)
    designs, families = compare_starts(pairs, _DESIGN), compare_starts(pairs, ["family"])
    differing = designs[designs["verdict"] != "agree"]
    worse = (differing["verdict"] == "cold is worse").sum()
    run.csv(designs, "cold-starts-designs")
    blocks = [
        f"On {len(pairs):,} pairs of a data set and a prior, one chain starts cold and one at Z₀. Their "
        f"errors agree on {len(designs) - len(differing)} of {len(designs)} designs; the cold start is "
        f"worse on {worse} and better on {len(differing) - worse}. Pooling each family's designs, which "
        f"finds smaller differences, they agree in {(families['verdict'] == 'agree').sum()} of "
        f"{len(families)} families. The tests are signed-rank tests with Holm's correction, so the chance "
        f"of any false alarm in each list is {FALSE_ALARM:.0%}.",
        run.figure(_plot(designs), "cold-starts", "Each design's mean error. Rings mark those that differ."),
        run.table(
            families,
            "cold-starts",
            "Mean errors, squared in the contraction study and normalised in the tables. The density gap "
            "is the cold chains' mean log posterior density less the others': far below 0, cold chains are "
            "stuck.",
        ),
    ]
    if len(differing):
        blocks.append(
            page.table(differing.drop(columns="p_value"), "The designs on which the starts differ.")
        )
    return page.Section("Cold starts against starts at the truth", blocks)


def _pairs(run: Run) -> pd.DataFrame:
    size, replicates = (study.FULL, 4) if run.full else (study.REDUCED, 1)
    cold, truth = (study.run_curves(run.runner, size.designs(), replicates, start) for start in _STARTS)
    parts = [pair_starts(cold, truth, study.DESIGN).assign(size="all p")]
    for table in (1, 2):
        for noise in NOISE_VARIANCES if run.full else NOISE_VARIANCES[:1]:
            cold, truth = (
                run_table(run.runner, table, noise, run.full, ["default"], start, replicates)
                for start in _STARTS
            )
            rows = pair_starts(cold, truth, ["n", "true_factors"]).rename(columns={"true_factors": "K0"})
            parts.append(
                rows.assign(
                    family=f"table {table}, σ_X² = {noise}", shared=0, size="p = " + rows["p"].astype(str)
                )
            )
    return pd.concat(parts, ignore_index=True)


def _plot(designs: pd.DataFrame) -> Figure:
    figure, panels = style.subplots(1, 2, 3.5)
    in_tables = designs["family"].str.startswith("table")
    titles = ("Contraction study: squared error", "Tables: normalised error")
    for axes, part, title in zip(panels, (designs[~in_tables], designs[in_tables]), titles, strict=True):
        for marker, (family, rows) in zip(style.MARKERS, part.groupby("family", sort=False), strict=False):
            look = {
                "linestyle": "",
                "linewidth": 0.6,
                "capsize": 0,
                "label": family.replace("σ_X²", r"$\sigma_X^2$"),
            }
            axes.errorbar(rows["truth"], rows["cold"], rows["difference_se"], marker=marker, **look)
        differing = part[part["verdict"] != "agree"]
        axes.plot(differing["truth"], differing["cold"], "o", markersize=9, color=style.BLACK, mfc="none")
        top = 1.5 * max(part[["truth", "cold"]].max(axis=None), 1)
        axes.plot([0, top], [0, top], color=style.GREY, linewidth=0.7, zorder=0)
        axes.set(xscale="symlog", yscale="symlog", xlim=(-0.2, top), ylim=(-0.2, top), title=title)
        axes.set(xlabel="started at the truth", ylabel="cold start, with the gap's standard error")
        axes.legend(loc="lower right")
    return figure
