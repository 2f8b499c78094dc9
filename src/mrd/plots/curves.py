"""Measurements against a setting: time and error of solvers, feature norms, noise."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from mrd.plots.estimates import Scores

SOLVER_NAMES = {
    "cvxpy": "CVXPY with Clarabel",
    "search": "Algorithm 1",
    "exact": "Exact solver",
    "distance": "The chosen distance",
}
PAPER_SEARCH_ERROR = 0.005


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
