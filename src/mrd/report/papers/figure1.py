"""Figure 1 of the MRD paper: solvers against CVXPY."""

from statistics import median

from matplotlib.figure import Figure

from mrd import plots
from mrd.report import cells
from mrd.report.render.table import Table
from mrd.store.records import Record

COLUMNS = {
    "cvxpy_seconds": "CVXPY (s)",
    "search_seconds": "Algorithm 1 (s)",
    "exact_seconds": "Exact (s)",
    "search_error": "Algorithm 1's error",
    "exact_error": "Exact solver's error",
}


def build(records: list[Record]) -> tuple[Table, Figure]:
    runs = cells.group(records, lambda _: "all")["all"]
    config = runs[0].config
    sizes = sorted(set(config["task"]["sizes"]))
    rows = []
    for size in sizes:
        cvxpy, search, exact, search_error, exact_error = (
            cells.values(runs, f"{key}_{size}") for key in COLUMNS
        )
        errors = f"{min(search_error):.1%}" + (
            f" to {max(search_error):.1%}" if len(runs) > 1 else ""
        )
        times = (f"{median(seconds):.2g}" for seconds in (cvxpy, search, exact))
        rows.append([str(size), *times, errors, f"{max(map(abs, exact_error)):.0e}"])
    data: list[dict[str, object]] = [
        {"points": size, "seed": run.config["seed"]}
        | {key: run.metrics[f"{key}_{size}"] for key in COLUMNS}
        for size in sizes
        for run in runs
    ]
    notes = [
        f"Seeds {cells.seed_lists([runs])}. Times are medians, on {cells.hardware(runs)}.",
        "Errors are relative to CVXPY: the range for Algorithm 1, the largest for ours. "
        f"The paper reports under {plots.PAPER_SEARCH_ERROR:.1%} for Algorithm 1.",
        f"Data: {cells.describe(config['dataset'])}; the paper gives neither dimension nor shift. "
        f"Kernel: {cells.describe(config['task']['kernel'])}.",
        "Substitute: CVXPY with Clarabel, for the paper's CVX in MATLAB.",
    ]
    title = cells.title("Figure 1. Solvers for MRD", runs)
    figure = plots.solvers(sizes, [run.metrics for run in runs])
    return Table(title, ["Points", *COLUMNS.values()], rows, notes, data), figure
