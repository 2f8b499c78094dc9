"""The page's picture: the columns that changed most, in their units, and both samples whole."""

import io
import warnings
from functools import partial

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.utils.extmath import randomized_svd

from mrd.commands.compare.pair import Pair
from mrd.comparison import pooling
from mrd.comparison.changes import ALONE
from mrd.comparison.result import Comparison, changes, printable
from mrd.tables.column import Column

COLOURS = {"A": "#1f6fb2", "B": "#d9730d"}
MOST_POINTS, MOST_BARS, MOST_TICKS, BINS = 800, 8, 20, 24
# The browser draws the text, in any script, and a dollar sign starts no formula.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "mrd", "text.parse_math": False, "font.size": 9}


def svg(pair: Pair, result: Comparison) -> str:
    columns, panels = pair.samples.columns, []
    highest = [(column, ALONE) for column in np.argsort(-result.column_scores)[:2]]
    for column, partner in changes(result) or highest:
        if partner == ALONE:
            panels.append(partial(_alone, pair=pair, column=columns[column]))
        else:
            panels.append(
                partial(_relation, pair=pair, columns=(columns[column], columns[partner]))
            )
    if not panels:
        scores = np.concatenate([result.x_scores, result.y_scores])
        title = "Score: how badly the other sample explains it"
        panels.append(partial(_alone, pair=pair, column=Column(title, "number", "", scores)))
    panels.append(partial(_from_above, pair=pair))
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(3.6 * len(panels), 3.2), layout="constrained")
        for axes, draw in zip(figure.subplots(1, len(panels)), panels, strict=True):
            draw(axes)
        figure.axes[-1].legend(frameon=False, markerscale=2)
        figure.savefig(text := io.StringIO(), format="svg", metadata={"Date": None})
    return text.getvalue()


def shares(column: Column, values: np.ndarray) -> np.ndarray:
    """The share that each of a category's values has among the given ones."""
    places = values[~np.isnan(values)].astype(int)
    return np.bincount(places, minlength=len(column.levels)) / len(values)


def written(value: float, column: Column) -> str:
    if column.kind == "time":
        span = np.nanmax(column.values) - np.nanmin(column.values)
        moment = np.datetime64(int(value), "s")
        return np.datetime_as_string(moment, "D" if span > 5 * 86_400 else "m").replace("T", " ")
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def _label(axis: Axis, column: Column, text: str) -> None:
    axis.set_label_text(printable(text, 40))
    if column.kind == "time":
        axis.set_major_locator(MaxNLocator(3))
        axis.set_major_formatter(lambda value, _: written(value, column))


def _some(count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(count)[:MOST_POINTS]


def _scatter(axes: Axes, sides: list[np.ndarray]) -> None:
    for (name, colour), side in zip(COLOURS.items(), sides, strict=True):
        x, y = side[_some(len(side))].T
        axes.scatter(x, y, s=12, c=colour, alpha=0.5, linewidths=0, label=name)


def _from_above(axes: Axes, pair: Pair) -> None:
    is_drawn = np.concatenate(
        [np.isin(np.arange(size), _some(size)) for size in pair.samples.sizes]
    )
    drawn = pair.samples.take(is_drawn)
    # Without the clipping, a single outlier would become a principal component.
    points = pooling.pooled(drawn, pair.standardise).points.clip(-6, 6)
    left, sizes, _ = randomized_svd(points - points.mean(0), 2, random_state=0)
    plane = np.pad(left * sizes, [(0, 0), (0, 2 - len(sizes))])
    _scatter(axes, drawn.split(plane))
    axes.set(title="The first two principal components", xticks=[], yticks=[])


def _relation(axes: Axes, pair: Pair, columns: tuple[Column, Column]) -> None:
    places, random = [], np.random.default_rng(0)
    for axis, column in zip((axes.xaxis, axes.yaxis), columns, strict=True):
        values = _within_sight(column.values)
        _label(axis, column, f"{column.name} ({column.unit})" if column.unit else column.name)
        if 0 < len(column.levels) <= MOST_TICKS:
            axis.set_ticks(
                range(len(column.levels)), [printable(level, 12) for level in column.levels]
            )
            values = column.values + random.uniform(-0.3, 0.3, len(values))
        places.append(values)
    axes.tick_params("x", labelrotation=90 * (len(columns[0].levels) > 4))
    _scatter(axes, pair.samples.split(np.column_stack(places)))


def _within_sight(values: np.ndarray) -> np.ndarray:
    """Far outliers are drawn at the edge."""
    low, high = np.nanquantile(values.clip(-1e300, 1e300), [0.01, 0.99], method="nearest")
    return values.clip(2 * low - high, 2 * high - low) if low < high else values.clip(-1e300, 1e300)


def _alone(axes: Axes, pair: Pair, column: Column) -> None:
    axes.set_title(printable(column.name, 48))
    if column.levels:
        return _bars(axes, pair, column)
    values = _within_sight(column.values)
    low, high = np.nanmin(values), np.nanmax(values)
    margin = max(high - low, 1e-6 * abs(high)) / BINS or 1
    edges = np.linspace(low - margin, high + margin, BINS)
    for colour, side in zip(COLOURS.values(), pair.samples.split(values), strict=True):
        heights = np.histogram(side, edges)[0] / len(side)
        axes.stairs(heights, edges, color=colour, fill=True, alpha=0.5)
    axes.set_ylabel("Share")
    _label(axes.xaxis, column, column.unit)


def _bars(axes: Axes, pair: Pair, column: Column) -> None:
    both = np.array([shares(column, side) for side in pair.samples.split(column.values)])
    order = np.argsort(-abs(both[0] - both[1]), kind="stable")[:MOST_BARS]
    for offset, colour, side in zip((-0.2, 0.2), COLOURS.values(), both, strict=True):
        axes.barh(np.arange(len(order)) + offset, side[order], 0.4, color=colour)
    axes.set_yticks(range(len(order)), [printable(column.levels[k], 16) for k in order])
    axes.invert_yaxis()
    axes.set_xlabel("Share")
