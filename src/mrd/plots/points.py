"""Pictures of points and of images."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from PIL.Image import Image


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
