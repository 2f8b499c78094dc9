"""The page's picture: both samples from above, and the columns that changed most."""

import io
import warnings

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.utils.extmath import randomized_svd

from mrd.commands.compare.pair import Column, Pair
from mrd.comparison import pooling
from mrd.comparison.columns import ALONE
from mrd.comparison.result import Comparison, changes, printable

COLOURS = {"A": "#1f6fb2", "B": "#d9730d"}
MOST_POINTS, MOST_BARS, BINS = 800, 8, 24
# The browser draws the text, in any script, and a dollar sign starts no formula.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "mrd", "text.parse_math": False, "font.size": 9}


def svg(pair: Pair, result: Comparison) -> str:
    shown = changes(result)[:2] if pair.columns else []
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(4 * (1 + max(1, len(shown))), 3.4), layout="constrained")
        first, *others = figure.subplots(1, 1 + max(1, len(shown)))
        _from_above(first, pair)
        for axes, (column, partner) in zip(others, shown, strict=False):
            if partner != ALONE:
                _relation(axes, pair, pair.columns[column], pair.columns[partner])
            else:
                _alone(axes, pair, pair.columns[column])
        if not shown:
            scores = np.concatenate([result.x_scores, result.y_scores])
            _alone(others[0], pair, Column("Score: how badly the other sample explains it", scores))
        first.legend(frameon=False, markerscale=2)
        figure.savefig(text := io.StringIO(), format="svg", metadata={"Date": None})
    return text.getvalue()


def _some(count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(count)[:MOST_POINTS]


def _scatter(axes: Axes, sides: list[np.ndarray]) -> None:
    for (name, colour), side in zip(COLOURS.items(), sides, strict=True):
        x, y = side[_some(len(side))].T
        axes.scatter(x, y, s=12, c=colour, alpha=0.5, linewidths=0, label=name)


def _from_above(axes: Axes, pair: Pair) -> None:
    x, y = (side[_some(len(side))] for side in pair.split(pair.points))
    # Without the clipping, a single outlier would become a principal component.
    points = pooling.pooled(x, y, pair.standardise).clip(-6, 6)
    left, sizes, _ = randomized_svd(points - points.mean(0), 2, random_state=0)
    plane = np.pad(left * sizes, [(0, 0), (0, 2 - len(sizes))])
    _scatter(axes, np.split(plane, [len(x)]))
    axes.set(title="The first two principal components", xticks=[], yticks=[])


def _relation(axes: Axes, pair: Pair, *columns: Column) -> None:
    places, random = [], np.random.default_rng(0)
    for axis, column in zip((axes.xaxis, axes.yaxis), columns, strict=True):
        values = _within_sight(column.values)
        axis.set_label_text(printable(column.name, 40))
        if column.levels:
            axis.set_ticks(range(len(column.levels)), [printable(one, 12) for one in column.levels])
            values = column.values + random.uniform(-0.3, 0.3, len(values))
        places.append(values)
    axes.tick_params("x", labelrotation=90 * (len(columns[0].levels) > 4))
    _scatter(axes, pair.split(np.column_stack(places)))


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
    for colour, side in zip(COLOURS.values(), pair.split(values), strict=True):
        shares = np.histogram(side, edges)[0] / len(side)
        axes.stairs(shares, edges, color=colour, fill=True, alpha=0.5)
    axes.set_ylabel("Share")


def _bars(axes: Axes, pair: Pair, column: Column) -> None:
    shares = np.array([column.shares(side) for side in pair.split(column.values)])
    order = np.argsort(-abs(shares[0] - shares[1]), kind="stable")[:MOST_BARS]
    for offset, colour, side in zip((-0.2, 0.2), COLOURS.values(), shares, strict=True):
        axes.barh(np.arange(len(order)) + offset, side[order], 0.4, color=colour)
    axes.set_yticks(range(len(order)), [printable(column.levels[k], 16) for k in order])
    axes.invert_yaxis()
    axes.set_xlabel("Share")
