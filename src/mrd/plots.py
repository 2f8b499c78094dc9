"""The pictures that tasks draw for one run and reports draw for many. None needs a display."""

import io
import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter
from PIL.Image import Image

from mrd.store import files

LEFT_EDGE = -2.1  # of the forest plot's text. Its marks lie between 0 and 1.
COMPARISON_WIDTH = 88  # the characters of small print that fit to the left of the marks
PAPER_STYLE: dict[str, Any] = {"marker": "D", "color": "black", "markersize": 6, "linestyle": ""}
BAR_STYLE: dict[str, Any] = PAPER_STYLE | {"markerfacecolor": "white"}
SOLVER_NAMES = {
    "cvxpy": "CVXPY with Clarabel",
    "search": "Algorithm 1",
    "exact": "Exact solver",
    "distance": "The chosen distance",
}
PAPER_SEARCH_ERROR = 0.005


def as_png(figure: Figure) -> bytes:
    figure.savefig(content := io.BytesIO(), format="png", dpi=110)
    return content.getvalue()


def as_pdf(figure: Figure) -> bytes:
    """Publishers refuse Type 3 fonts, and without a date the same figure gives the same file."""
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(content := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
    return content.getvalue()


def save(figure: Figure, path: Path) -> None:
    files.write_bytes(path, as_png(figure))


class Marks(NamedTuple):
    """Places along a row's axis, from 0 at its left end to 1 at its right."""

    zero: float
    low: float
    mean: float
    high: float
    paper: float | None
    bar: float | None  # ours, where the paper gives no number


class ForestRow(NamedTuple):
    group: str
    claim: str
    link: str  # the name of the section that has its table
    verdict: str
    colour: str
    budget: str
    basis: str  # the budget and any other condition, and then what keeps it from a verdict
    comparison: str
    numbers: str
    marks: Marks | None
    beneath: Sequence[str]


class Measured(NamedTuple):
    low: float
    mean: float
    high: float
    paper: float | None = None


Scores = Mapping[str, Measured]  # by method


def forest(rows: Sequence[ForestRow]) -> Figure:
    groups = [(name, [*members]) for name, members in groupby(rows, lambda row: row.group)]
    height = len(rows) + 0.8 * len(groups)
    figure = Figure(figsize=(11.5, 0.47 * height + 0.45))
    legend_share = 0.45 / figure.get_figheight()
    axes = figure.add_axes((0.005, legend_share, 0.99, 1 - legend_share))
    axes.set(xlim=(LEFT_EDGE, 2.5), ylim=(height, 0))
    axes.set_axis_off()
    top = 0.0
    for name, members in groups:
        axes.text(LEFT_EDGE, top + 0.5, name, weight="bold", fontsize=11, va="center")
        top += 0.8
        for row in members:
            _draw_row(axes, row, top)
            top += 1
    handles = [
        Line2D([], [], marker="o", color="0.3", linewidth=3, label="Ours, with its 95% interval"),
        Line2D([], [], **PAPER_STYLE, label="The paper's effect"),
        Line2D([], [], **BAR_STYLE, label="Our bar, where it has no number"),
        Line2D([], [], marker="|", color="0.3", markersize=14, linestyle="", label="Zero"),
        Line2D([], [], linestyle="", label="Each row has its own scale."),
    ]
    figure.legend(handles=handles, loc="lower center", ncols=5, frameon=False, fontsize=9)
    return figure


def _draw_row(axes: Axes, row: ForestRow, top: float) -> None:
    middle = top + 0.5
    axes.axhline(top, color="0.88", linewidth=0.8)
    axes.text(LEFT_EDGE, top + 0.3, row.claim, fontsize=10.5, va="center")
    comparison = textwrap.fill(row.comparison, COMPARISON_WIDTH)
    axes.text(
        LEFT_EDGE, top + 0.73, comparison, fontsize=7.5, color="0.35", va="center", linespacing=0.9
    )
    verdict = axes.text(1.05, top + 0.3, row.verdict, color=row.colour, weight="bold", va="center")
    axes.annotate(
        f"  {row.budget}", (1, 0), xycoords=verdict, fontsize=8.5, color="0.35", va="bottom"
    )
    axes.text(1.05, top + 0.73, row.numbers or row.basis, fontsize=8.5, va="center")
    if marks := row.marks:
        axes.plot([marks.zero] * 2, [top, top + 1], color="0.3", linewidth=1)
        axes.plot([marks.low, marks.high], [middle] * 2, color=row.colour, linewidth=3)
        axes.plot(marks.mean, middle, "o", color=row.colour, markersize=7)
        for place, style in ((marks.paper, PAPER_STYLE), (marks.bar, BAR_STYLE)):
            if place is not None:
                axes.plot(place, middle - 0.24, **style)


def shares(title: str, names: Sequence[str], bars: Mapping[str, Sequence[float]]) -> Figure:
    """For each name, a bar from each of the labelled series."""
    figure = Figure(figsize=(6, 1.2 + 0.4 * len(names)), layout="constrained")
    axes, height = figure.subplots(), 0.8 / len(bars)
    for number, (label, values) in enumerate(bars.items()):
        offset = (number - (len(bars) - 1) / 2) * height
        axes.barh([place + offset for place in range(len(names))], values, height, label=label)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set_xlabel(title)
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=len(bars), frameon=False)
    return figure


def side_by_side(panels: Mapping[str, Scores]) -> Figure:
    """Each panel has a score for each method, and the paper's where it has one."""
    methods = [*dict.fromkeys(method for panel in panels.values() for method in panel)]
    size = 2.2 + 3.2 * len(panels), 1.2 + 0.3 * len(methods)
    figure = Figure(figsize=size, layout="constrained")
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (title, panel) in zip(row, panels.items(), strict=True):
        for method, score in panel.items():
            place = methods.index(method)
            if math.isfinite(score.high):
                axes.plot([score.low, score.high], [place] * 2, color="C0", linewidth=2)
            axes.plot(score.mean, place, "o", color="C0")
            if score.paper is not None:
                axes.plot(score.paper, place, **PAPER_STYLE)
        axes.set_xlabel(title, parse_math=False)
        axes.grid(color="0.92")
    row[0].set_yticks(range(len(methods)), methods, parse_math=False)
    row[0].set_ylim(len(methods) - 0.5, -0.5)
    scores = [score for panel in panels.values() for score in panel.values()]
    has_intervals = any(-math.inf < score.low < score.high for score in scores)
    label = "Ours, with its 95% interval" if has_intervals else "Ours"
    handles = [Line2D([], [], marker="o", color="C0", label=label)]
    if any(score.paper is not None for score in scores):
        handles.append(Line2D([], [], **PAPER_STYLE, label="The paper"))
    if has_intervals or len(handles) > 1:
        figure.legend(handles=handles, loc="outside upper right", ncols=2, frameon=False)
    return figure


def solvers(sizes: Sequence[int], runs: Sequence[Mapping[str, float]]) -> Figure:
    """Lines are medians over the runs, and bands their range."""
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    times, search, exact = figure.subplots(1, 3)
    for colour, (solver, label) in enumerate(SOLVER_NAMES.items()):
        panels = {"seconds": times, "error": search if solver == "search" else exact}
        for quantity, axes in panels.items():
            if f"{solver}_{quantity}_{sizes[0]}" in runs[0]:
                values = np.array(
                    [[run[f"{solver}_{quantity}_{size}"] for size in sizes] for run in runs]
                )
                axes.plot(sizes, np.median(values, 0), "o-", color=f"C{colour}", label=label)
                axes.fill_between(
                    sizes, values.min(0), values.max(0), color=f"C{colour}", alpha=0.2
                )
    search.axhline(
        PAPER_SEARCH_ERROR, color="0.3", linestyle="--", label="The paper's claim: under 0.5%"
    )
    search.yaxis.set_major_formatter(PercentFormatter(1))
    times.set(title="Time (s)", yscale="log")
    for axes in (times, search, exact):
        axes.set(
            xlabel="Points in each set", xticks=sizes, title=axes.get_title() or "Relative error"
        )
        if axes.lines:
            axes.legend()
        else:  # The exact solver was the reference, and so has no error.
            axes.remove()
    return figure


def error_map(errors: Mapping[str, Scores]) -> Figure:
    """Algorithm 1's errors in percent, by column and row. Blue is under the paper's limit."""
    rows = [*dict.fromkeys(row for column in errors.values() for row in column)]
    means = np.array(
        [[x[row].mean if row in x else np.nan for x in errors.values()] for row in rows]
    )
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes, limit = figure.subplots(), 100 * PAPER_SEARCH_ERROR
    colours = LogNorm(limit / 500, limit * 500)
    axes.imshow(means.clip(limit / 100), cmap="coolwarm", norm=colours, aspect="auto")
    for (row, column), error in np.ndenumerate(means):
        axes.text(
            column, row, "" if np.isnan(error) else f"{error:z.2f}%", ha="center", va="center"
        )
    axes.set_xticks(range(len(errors)), [*errors])
    axes.set_yticks(range(len(rows)), rows, parse_math=False)
    axes.set_title(f"Algorithm 1's largest error. Blue is under the paper's {limit}%.")
    return figure


def by_setting(
    name: str, settings: Sequence[float | str], panels: Mapping[str, Mapping[str, Sequence[float]]]
) -> Figure:
    """Each panel has curves by their labels, with a value for each setting or step."""
    figure = Figure(figsize=(4.6 * len(panels), 3.6), layout="constrained")
    row = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (title, curves) in zip(row, panels.items(), strict=True):
        for label, values in curves.items():
            axes.plot(np.array(settings), values, "o-", label=label)
        axes.set(title=title, xlabel=name)
        axes.legend()
    return figure


def feature_norms(panels: Mapping[str, Mapping[str, Sequence[tuple[float, float]]]]) -> Figure:
    """Each panel has each method's (norm, error) pairs; several are joined by a line."""
    figure = Figure(figsize=(5 * len(panels), 3.8), layout="constrained")
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (title, points) in zip(row, panels.items(), strict=True):
        for label, pairs in points.items():
            x, y = np.reshape(sorted(pairs), (-1, 2)).T
            axes.plot(x, y, "o-" if len(pairs) > 1 else "D", label=label)
        axes.set(title=title, xlabel="‖F‖ of a source batch")
    row[0].set(ylabel="Summed target MAE", ylim=(0, None))
    for label in row[-1].legend().get_texts():
        label.set_parse_math(False)
    return figure


def robustness(
    sigmas: Sequence[float], curves: Mapping[str, tuple[np.ndarray, np.ndarray | None]]
) -> Figure:
    """Each curve is the measured changes, (sigmas, trials), and the bound if there is one."""
    figure = Figure(figsize=(4 * len(curves), 3.6), layout="constrained")
    for axes, (title, (changes, limits)) in zip(
        figure.subplots(1, len(curves)), curves.items(), strict=True
    ):
        if limits is not None:
            axes.plot(sigmas, limits, "--", color="0.3", label="Bound")
        axes.plot(sigmas, changes.max(1), "o-", label=f"Largest of {changes.shape[1]} trials")
        axes.plot(sigmas, np.median(changes, 1), "o-", label="Median")
        axes.set(title=title, xlabel="Noise deviation σ", ylabel="Change", xscale="log")
        axes.set_yscale("log" if changes.any() else "linear")
        axes.legend()
    return figure


class Panel(NamedTuple):
    title: str
    real: np.ndarray
    generated: np.ndarray | None = None


def samples(rows: Sequence[Sequence[Panel]]) -> Figure:
    figure = Figure(figsize=(3.2 * len(rows[0]), 3.7 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), len(rows[0]), squeeze=False)
    for axes, panel in zip(grid.flat, (panel for row in rows for panel in row), strict=False):
        axes.scatter(
            *panel.real.T, s=4, linewidths=0, color="0.3" if panel.generated is None else "0.8"
        )
        axes.margins(0.08)
        axes.set(xticks=[], yticks=[], aspect="equal", xlim=axes.get_xlim(), ylim=axes.get_ylim())
        axes.set_title(panel.title, fontsize=10, parse_math=False)
        if panel.generated is not None:
            axes.scatter(*panel.generated.T, s=4, linewidths=0)
    return figure


def grids(rows: Sequence[Mapping[str, Image]]) -> Figure:
    """Each row maps titles to pictures."""
    columns = max(map(len, rows), default=1)
    figure = Figure(figsize=(3 * columns, 3.2 * max(1, len(rows))), layout="constrained")
    for row, pictures in enumerate(rows):
        for column, (title, picture) in enumerate(pictures.items()):
            axes = figure.add_subplot(len(rows), columns, row * columns + column + 1)
            axes.imshow(picture)
            axes.set_title(title, fontsize=9, parse_math=False)
            axes.set_axis_off()
    return figure


def predictions(factors: Sequence[str], true: np.ndarray, predicted: np.ndarray) -> Figure:
    """A panel for each factor, which is a column of both arrays."""
    figure = Figure(figsize=(3.4 * len(factors), 3.6), layout="constrained")
    row = figure.subplots(1, len(factors), sharey=True, squeeze=False)[0]
    for axes, factor, x, y in zip(row, factors, true.T, predicted.T, strict=True):
        axes.plot([0, 1], [0, 1], color="0.6", linewidth=1)
        axes.scatter(x, y, s=6, linewidths=0, alpha=0.5)
        axes.set(title=factor, xlabel="True")
    row[0].set(ylabel="Predicted, on the target")
    return figure


def embedding(plane: np.ndarray, clusters: np.ndarray, title: str) -> Figure:
    figure = Figure(figsize=(6, 5))
    axes = figure.subplots()
    colours = [f"C{cluster}" for cluster in clusters]
    axes.scatter(plane[:, 0], plane[:, 1], s=8, c=colours, linewidths=0, alpha=0.6)
    for cluster in np.unique(clusters):
        axes.annotate(str(cluster), tuple(np.median(plane[clusters == cluster], 0)), weight="bold")
    axes.set(title=title, xticks=[], yticks=[])
    return figure
