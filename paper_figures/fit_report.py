"""The page of one fit. It shows a bounded number of samples, factors and draws, whatever the fit's size."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from pibp.experiments import factor_summaries
from pibp.experiments.fit_folder import POSTERIOR, PROVENANCE, TABLES
from pibp.paper_figures import page, style, tree_plot
from pibp.sampler.diagnostics import Diagnostics
from pibp.sampler.posterior import Posterior

MIN_HOLDERS = 5
_DRAWN_FACTORS, _LISTED_FACTORS, _SIMILARITY_ROWS, _TRACE_POINTS = 60, 20, 200, 1000
# Solving for margins and for the titles' places would cost more than drawing.
_FIXED_LAYOUT: Any = {"figure.constrained_layout.use": False, "axes.titley": 1.0}


def write_report(
    path: Path,
    title: str,
    posterior: Posterior,
    diagnostics: Diagnostics,
    notes: Sequence[str],
    tables: list[str],
) -> None:
    """`notes` says how the data were read and prepared, and `tables` names the files beside the page."""
    Z = posterior.best()
    order = tree_plot.leaf_order(posterior.tree, Z)
    files = {name: TABLES[name] for name in tables} | {
        POSTERIOR: "every draw, the data and the settings, for pibp.load, xarray or ArviZ",
        PROVENANCE: "versions and timings",
    }
    settings = [f"{name} = {value}" for name, value in posterior.settings.items() if value is not None]
    with warnings.catch_warnings(), rc_context(_FIXED_LAYOUT):
        # The tables give labels in any script, but the figures' font draws only some.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        sections = [
            page.Section("Summary", _summary(posterior, diagnostics, [*notes, *posterior.tree.notes])),
            page.Section("Factors", _factors(posterior, Z, order)),
            page.Section("Similarity", _similarity(posterior, order)),
            page.Section("Traces and diagnostics", _convergence(posterior, diagnostics)),
            page.Section(
                "Files and settings",
                [
                    page.bullets(f"{name}: {text}." for name, text in files.items()),
                    page.code("\n".join(settings)),
                ],
            ),
        ]
    chains, draws = posterior.n_factors.shape
    prior = "phylogenetic IBP" if _has_forks(posterior) else "IBP"
    page.write_page(
        path, title, sections, f"Binary factor model, {prior}; {chains} chains of {draws:,} draws."
    )


def _has_forks(posterior: Posterior) -> bool:
    return len(posterior.tree.parent) > posterior.tree.n_leaves + 1


def _set_margins(figure: Figure, left: float, right: float, bottom: float, top: float, **gaps: float) -> None:
    """The margins are in inches."""
    width, height = figure.get_size_inches()
    figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height, **gaps)


def _summary(posterior: Posterior, diagnostics: Diagnostics, notes: list[str]) -> list[str]:
    traces = {
        "factors": posterior.n_factors,
        f"factors held by at least {MIN_HOLDERS} samples": posterior.truncated_n_factors(MIN_HOLDERS),
        "α": posterior.alpha,
        "σ_A, the deviation of loadings": posterior.sigma_a,
        "σ_X, the deviation of noise": posterior.sigma_x,
    }
    rows = [(name, trace.mean(), *np.quantile(trace, [0.025, 0.975])) for name, trace in traces.items()]
    caption = (
        "The posterior overcounts factors with ones that few samples hold, so the paper's section 5 reports "
        "the truncated count of the second row."
    )
    table = page.table(pd.DataFrame(rows, columns=["quantity", "mean", "2.5%", "97.5%"]), caption)
    return [*map(page.notice, diagnostics.warnings), table, page.bullets(notes)]


def _factors(posterior: Posterior, Z: pd.DataFrame, order: NDArray[np.int64]) -> list[str]:
    n, K = Z.shape
    figure = style.new_figure(float(np.clip(0.09 * n + 1, 2.2, 5.5)))
    if _has_forks(posterior):
        left, axes = figure.subplots(1, 2, width_ratios=[1, 2.5])
        tree_plot.draw_tree(left, posterior.tree, order)
    else:
        axes = figure.subplots()
    tree_plot.draw_factors(axes, Z.to_numpy()[order, :_DRAWN_FACTORS], Z.index[order])
    renderer = FigureCanvasAgg(figure).get_renderer()
    names = max((label.get_window_extent(renderer).width for label in axes.texts), default=0)
    _set_margins(figure, left=0.05, right=0.15 + names / figure.dpi, bottom=0.42, top=0.05, wspace=0.02)
    shown = f"the {_DRAWN_FACTORS} largest of its {K}" if K > _DRAWN_FACTORS else f"its {K}"
    caption = f"The draw of Z with the highest posterior density: one row a sample, and {shown} factors."
    blocks: list[str] = [page.image(figure, caption)]
    if not K:
        return ["The best draw has no factors.", *blocks]
    caption = (
        "The largest factors. A chain counts if its own best draw has a factor with a Jaccard index of "
        f"at least {factor_summaries.SAME_FACTOR}. The prototype is the holder that shares the most factors "
        "with others."
    )
    blocks.append(page.table(factor_summaries.factor_table(posterior, _LISTED_FACTORS), caption))
    if len(clades := factor_summaries.clade_table(posterior.tree, Z, 10)):
        blocks.append(page.table(clades, "The prototypes of the tree's largest top-level clades."))
    return blocks


def _similarity(posterior: Posterior, order: NDArray[np.int64]) -> list[str]:
    rows = order[np.unique(np.linspace(0, len(order) - 1, _SIMILARITY_ROWS).round().astype(int))]
    figure, panels = style.subplots(1, 2, height=3.2)
    matrices = {"mean": posterior.similarity(rows), "standard deviation": posterior.similarity_sd(rows)}
    for axes, (name, matrix) in zip(panels, matrices.items(), strict=True):
        image = axes.imshow(matrix, vmin=0, vmax=max(matrix.to_numpy().max(), 0.1))
        figure.colorbar(image, ax=axes, shrink=0.85)
        axes.set_title(f"Posterior {name} of ZZᵀ")
        axes.set_axis_off()
    _set_margins(figure, left=0.05, right=0.25, bottom=0.05, top=0.25, wspace=0.1)
    which = "Samples are" if len(rows) == len(order) else f"{len(rows)} evenly spaced samples are shown,"
    caption = f"The number of factors that two samples share. {which} in the order of the figure above."
    return [page.image(figure, caption)]


def _convergence(posterior: Posterior, diagnostics: Diagnostics) -> list[str]:
    summary = diagnostics.summary.rename_axis("quantity").reset_index()
    caption = "R-hat and effective sample sizes of quantities that do not depend on the order of the factors."
    if np.isfinite(diagnostics.chain_distance):
        caption += f" Two chains' mean ZZᵀ differ by at most {diagnostics.chain_distance:.1%} of its size."
    accepted = pd.DataFrame(list(diagnostics.acceptance.items()), columns=["move", "accepted"])
    sweeps = ", ".join(map(str, posterior.warmup_sweeps))
    return [
        page.image(_traces(posterior), f"One colour a chain, after warm-ups of {sweeps} sweeps."),
        page.table(summary, caption),
        page.details("Acceptance by move", [page.table(accepted)]),
    ]


def _traces(posterior: Posterior) -> Figure:
    traces = {
        "log density": posterior.log_density,
        "factors": posterior.n_factors,
        f"factors of {MIN_HOLDERS} or more": posterior.truncated_n_factors(MIN_HOLDERS),
        "α": posterior.alpha,
        "σ of loadings": posterior.sigma_a,
        "σ of noise": posterior.sigma_x,
    }
    figure, panels = style.subplots(2, 3, height=3.6, sharex=True)
    draws = posterior.n_factors.shape[1]
    shown = np.arange(0, draws, -(-draws // _TRACE_POINTS))
    for axes, (name, trace) in zip(panels.flat, traces.items(), strict=True):
        axes.plot(shown + 1, trace[:, shown].T, linewidth=0.5, alpha=0.8)
        axes.set_title(name)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=trace.dtype.kind == "i", min_n_ticks=1))
        axes.ticklabel_format(axis="y", useOffset=False, scilimits=(-4, 12))
    figure.supxlabel("draw")
    digits = [max(len(label.get_text()) for label in axes.get_yticklabels()) for axes in panels.flat]
    left, *inner = 0.2 + 0.07 * np.reshape(digits, panels.shape).max(axis=0)
    wspace = 3 * max(inner) / (style.PAGE_WIDTH - left - 0.15 - 2 * max(inner))
    _set_margins(figure, left=left, right=0.15, bottom=0.45, top=0.25, wspace=wspace, hspace=0.25)
    return figure
