"""Loss against ε, and the oracle inequalities."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pibp.experiments.structured import oracle, rates
from pibp.paper_figures import page, style
from pibp.paper_figures.run import Run

RECONSTRUCTED = (
    "Every ε and bound here is reconstructed: our copy of the paper lacks its displayed equations."
)


def loss_against_complexity(run: Run) -> page.Section:
    strengths = (1, 1.5, 2, 3, 4, 6, 8, 12, 16, 32, 1000) if run.full else (2, 4, 8, 1000)
    rows = run.runner.run(rates.measure, rates.cases(strengths), 20 if run.full else 3)
    table = rates.exponents(rows)
    run.csv(rows, "structured-rates-replicates")
    blocks = [
        "The theory makes the worst loss proportional to ε. Over ranges of ε of "
        f"{table['range of ε'].min():.0f}"
        f"-fold or more, the fitted exponents run from {table['exponent'].min():.2f} to "
        f"{table['exponent'].max():.2f}, and the loss is at most {table['most loss/ε'].max():.1f} ε. "
        "A strong signal makes the structure certain, and its loss then follows the dimension ℓ alone.",
        RECONSTRUCTED,
        run.figure(
            _rate_panels(rows),
            "structured-rates",
            "The squared error of a posterior draw over σ², at λ = 0.1 and D = 0.5, with standard "
            f"errors. The worst case is over signal energies of {', '.join(map(str, strengths))} times ε.",
        ),
        run.table(
            table,
            "structured-rates",
            "Exponents of the worst loss in ε, with 95% bootstrap intervals, and of the loss at the "
            "strongest "
            "signal. The graphon, weak ℓq and wavelet examples have one signal each, on the edge of "
            "their class.",
        ),
    ]
    return page.Section("Structured models: loss against complexity", blocks)


def _rate_panels(rows: pd.DataFrame) -> Figure:
    figure, panels = style.subplots(3, 4, 5.6)
    for axes, (name, part) in zip(panels.flat, rows.groupby("example", sort=False), strict=False):
        curves = {"worst signal": rates.worst_case(part)}
        if rates.EXAMPLES[str(name)].exact:
            curves["strongest signal"] = part[part["strength"] == part["strength"].max()]
        for (label, curve), marker in zip(curves.items(), style.MARKERS, strict=False):
            points = curve.groupby("epsilon")["loss"].agg(["mean", "sem"])
            axes.errorbar(points.index, points["mean"], points["sem"], marker=marker, label=label)
        ends = np.array([part["epsilon"].min(), part["epsilon"].max()])
        axes.plot(ends, ends, "--", color=style.GREY, linewidth=0.8, label="loss = ε")
        axes.set(xscale="log", yscale="log", title=name)
        axes.tick_params(which="minor", labelleft=False, labelbottom=False)
    panels[-1, -1].legend(*panels[0, 0].get_legend_handles_labels(), loc="center")
    panels[-1, -1].axis("off")
    figure.supxlabel("complexity ε")
    figure.supylabel("loss")
    return figure


def oracle_inequalities(run: Run) -> page.Section:
    rows = run.runner.run(oracle.measure, oracle.cases(), 40 if run.full else 3, paired=["D"])
    table = oracle.summary(rows)
    run.csv(rows, "structured-oracle-replicates")
    needed = table.groupby("D")["least M, draws"].max()
    blocks = [
        "An oracle has squared bias B and complexity ε*. Theorem 4.1 bounds the posterior's ε by "
        "(1 + δ)ε* + δB in (8), and the loss by (1 + δ)B + Mε*, for a draw in (9) and for the mean in (10). "
        f"Its constants are not explicit, so we try δ = {oracle.DELTA:g} and M = {oracle.M:g}. The posterior "
        f"mass beyond the bound is at most {table['mass beyond (8)'].max():.2f} for (8) and "
        f"{table['mass beyond (9)'].max():.2f} for (9). With δ = 0 the least M that works is "
        + ", ".join(f"{M:.1f} at D = {D:g}" for D, M in needed.items())
        + ".",
        RECONSTRUCTED,
        run.figure(
            _oracle_panels(rows),
            "structured-oracle",
            "Each side over its bound, so the inequality holds below 1. Lines are solid for D = 0.5, dashed "
            "for 2 and dotted for 4.",
        ),
        run.table(table, "structured-oracle", "The worst over three sizes. The least M is for δ = 0."),
    ]
    return page.Section("Structured models: the oracle inequalities", blocks)


def _oracle_panels(rows: pd.DataFrame) -> Figure:
    figure, panels = style.subplots(1, 3, 3.3, sharey=True)
    titles = {"complexity": "(8) complexity", "draw": "(9) loss of a draw", "mean": "(10) loss of the mean"}
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        for i, (design, part) in enumerate(rows.groupby("design", sort=False)):
            for line, (_, curve) in zip(("-", "--", ":"), part.groupby("D"), strict=True):
                means = curve.groupby("n")[["B", "epsilon", column]].mean()
                look = {"color": style.PALETTE[i], "marker": style.MARKERS[i], "linestyle": line}
                axes.plot(
                    means["B"] + means["epsilon"],
                    means[column],
                    label=design if line == "-" else None,
                    **look,
                )
        axes.axhline(1, color=style.GREY, linewidth=0.8)
        axes.set(xscale="log", xlabel="B + ε*", title=title)
    panels[0].set(ylabel="side over bound", ylim=(0, None))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
