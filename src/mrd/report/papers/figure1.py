"""Figure 1 of the MRD paper: solvers against CVXPY."""

import re
from itertools import product
from statistics import median

from mrd import plots
from mrd.report import cells, claims, comparison, intervals, origins
from mrd.report.cells import Grid
from mrd.report.claims import (
    Claim,
    Effect,
    Evidence,
    Experiment,
    Protocol,
    Reading,
    Scale,
    with_rows,
)
from mrd.report.render.table import Table
from mrd.store.records import Record

COLUMNS = {
    "cvxpy_seconds": "CVXPY (s)",
    "search_seconds": "Algorithm 1 (s)",
    "exact_seconds": "Exact (s)",
    "search_error": "Algorithm 1's error",
    "exact_error": "Exact solver's error",
}
DIMENSIONS, SHIFTS = (1, 2, 10, 100, 784), (0.2, 1, 2, 5, 10, 20)


def _sizes(run: Record) -> list[int]:
    return sorted(set(run.config["task"]["sizes"]))


def _largest_error(run: Record) -> float:
    return max(run.metrics[f"search_error_{size}"] for size in _sizes(run))


def tables(grid: Grid) -> dict[str, Table]:
    if not (
        grid := grid.where(lambda run: origins.options(run)["task.reference"] == "cvxpy")
    ).cells:
        return {}
    lines, data, firsts = [], list[dict[str, object]](), grid.firsts
    timed = any(run.config["distance"] for run in firsts)
    for (row, _), runs in grid.cells.items():
        for size in _sizes(runs[0]):
            *times, search, exact = (cells.values(runs, f"{key}_{size}") for key in COLUMNS)
            errors = " to ".join(
                dict.fromkeys(f"{error:.1%}" for error in (min(search), max(search)))
            )
            line = [f"{size} {row}".strip(), *(f"{median(seconds):.2g}" for seconds in times)]
            other = cells.values(runs, f"distance_seconds_{size}")
            line += [errors, f"{max(map(abs, exact)):.0e}"]
            lines.append(line + ([f"{median(other):.2g}" if other else ""] if timed else []))
            data += [
                {"points": size, "seed": run.config["seed"]}
                | {key: run.metrics[f"{key}_{size}"] for key in COLUMNS}
                | {"row": row}
                for run in runs
            ]
    notes = [
        f"Times are medians, on {origins.hardware(grid.runs)}.",
        "Errors are relative to CVXPY with Clarabel, which stands for the paper's CVX: the range "
        "for Algorithm 1, and the largest for ours. figure1-readings has other clouds.",
        f"Data: {origins.distinct(origins.describe(run.config['dataset']) for run in firsts)}, "
        f"with {origins.task_settings(firsts, ['kernel'])}.",
        *origins.distances(firsts),
    ]
    header = ["Points", *COLUMNS.values(), *(["Your distance (s)"] if timed else [])]
    drawn = next(iter(grid.cells.values()))
    figure = plots.solvers(_sizes(drawn[0]), [run.metrics for run in drawn])
    table = Table("Solvers for MRD", header, lines, notes, data, number="Figure 1")
    return {"": table._replace(figures={"": figure})}


def error_map(runs: Grid) -> dict[str, Table]:
    def by_dimension(run: Record) -> Record:
        row = re.sub(r", shift [\d.]+", "", run.row)
        return run._replace(row=row, metrics={"error": 100 * _largest_error(run)})

    rows = map(by_dimension, runs.runs)
    grid = cells.grid(rows, lambda run: f"Shift {run.config['dataset']['shift']}")
    shown = comparison.columns(comparison.each(grid.columns()), {"": "error"}, digits=2)
    note = (
        "A seed's largest error over the sizes, against our exact solver. Shifts are on every axis."
    )
    table = comparison.of_scores("Algorithm 1's error, in percent", grid, [], shown, note)
    errors = {column.heading: column.panel(grid) for column in shown}
    return {"": table._replace(header=["", *errors], figures={"": plots.error_map(errors)})}


def search_is_accurate(evidence: Evidence) -> list[Effect]:
    runs, limit = evidence.cell("", ""), plots.PAPER_SEARCH_ERROR
    worst = intervals.mean(map(_largest_error, runs))
    return [Effect("A seed's largest error", worst, limit, Scale("z.2%"), limit, is_limit=True)]


def search_is_fast(evidence: Evidence) -> list[Effect]:
    def least_ratio(run: Record) -> float:
        return min(
            run.metrics[f"cvxpy_seconds_{size}"] / run.metrics[f"search_seconds_{size}"]
            for size in _sizes(run)
        )

    ratio = intervals.mean([claims.log(least_ratio(run)) for run in evidence.cell("", "")])
    return [Effect("Times as fast as CVXPY, at its worst size", ratio, scale=claims.TIMES)]


PROTOCOL = Protocol(
    budget={"task.sizes": [10, 20, 30, 40, 50]},
    recipe={"task.kernel": "Linear"},
    substitutes=lambda run: {"another exact solver for CVX": "recipe"},
)
_NAMES = (f"dimension {dim}, shift {shift}" for dim, shift in product(DIMENSIONS, SHIFTS))
READINGS = {"against CVXPY, at dimension 2 and shift 1": Reading()}
READINGS |= {name: with_rows({"": name}, seeds=10) for name in _NAMES}
_ACCURATE = "Algorithm 1 is within 0.5% of the optimum"
CLAIMS = (
    Claim("MRD", _ACCURATE, search_is_accurate, PROTOCOL, 3, READINGS),
    Claim("MRD", "Algorithm 1 is faster than a convex solver", search_is_fast, PROTOCOL, 3),
)
_TITLE, _TASK = "How fast and how accurate is Algorithm 1?", "SolverComparison"
EXPERIMENTS = (
    Experiment("figure1", _TITLE, _TASK, lambda _: "", tables, ("row",), CLAIMS),
    Experiment("figure1-readings", "On other clouds", _TASK, lambda _: "", error_map, ("row",)),
)
