"""Scores and effects with their intervals: the forest plot, and methods side by side."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

LEFT_EDGE = -2.1  # of the forest plot's text. Its marks lie between 0 and 1.
COMPARISON_WIDTH = 88  # the characters of small print that fit to the left of the marks
PAPER_STYLE: dict[str, Any] = {"marker": "D", "color": "black", "markersize": 6, "linestyle": ""}
BAR_STYLE: dict[str, Any] = PAPER_STYLE | {"markerfacecolor": "white"}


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
        for method, one in panel.items():
            place = methods.index(method)
            if math.isfinite(one.high):
                axes.plot([one.low, one.high], [place] * 2, color="C0", linewidth=2)
            axes.plot(one.mean, place, "o", color="C0")
            if one.paper is not None:
                axes.plot(one.paper, place, **PAPER_STYLE)
        axes.set_xlabel(title, parse_math=False)
        axes.grid(color="0.92")
    row[0].set_yticks(range(len(methods)), methods, parse_math=False)
    row[0].set_ylim(len(methods) - 0.5, -0.5)
    scores = [one for panel in panels.values() for one in panel.values()]
    has_intervals = any(-math.inf < one.low < one.high for one in scores)
    label = "Ours, with its 95% interval" if has_intervals else "Ours"
    handles = [Line2D([], [], marker="o", color="C0", label=label)]
    if any(one.paper is not None for one in scores):
        handles.append(Line2D([], [], **PAPER_STYLE, label="The paper"))
    if has_intervals or len(handles) > 1:
        figure.legend(handles=handles, loc="outside upper right", ncols=2, frameon=False)
    return figure
