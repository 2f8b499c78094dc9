"""Figure 1 of the MRD paper: solvers against CVXPY."""

from statistics import median

from matplotlib.figure import Figure

from mrd import plots
from mrd.report import cells, evidence, intervals, origins, seeds
from mrd.report.cells import Grid
from mrd.report.claims import Claim, Protocol
from mrd.report.evidence import Effect, Evidence
from mrd.report.render.table import Table
from mrd.store.records import Record

COLUMNS = {
    "cvxpy_seconds": "CVXPY (s)",
    "search_seconds": "Algorithm 1 (s)",
    "exact_seconds": "Exact (s)",
    "search_error": "Algorithm 1's error",
    "exact_error": "Exact solver's error",
}


def _sizes(run: Record) -> list[int]:
    return sorted(set(run.config["task"]["sizes"]))


def build(grid: Grid) -> tuple[Table, Figure]:
    lines, data, firsts = [], list[dict[str, object]](), grid.firsts
    timed = any(run.config["distance"] for run in firsts)
    for (row, _), runs in grid.cells.items():
        for size in _sizes(runs[0]):
            *times, search, exact = (cells.values(runs, f"{key}_{size}") for key in COLUMNS)
            errors = " to ".join(dict.fromkeys(f"{one:.1%}" for one in (min(search), max(search))))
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
    kernels = origins.task_settings(firsts, ["kernel"])
    notes = [
        f"Seeds {seeds.of_table(grid.cells)}. Times are medians, on {origins.hardware(grid.runs)}.",
        "Errors are relative to CVXPY: the range for Algorithm 1, the largest for ours. "
        f"The paper reports under {plots.PAPER_SEARCH_ERROR:.1%} for Algorithm 1.",
        f"Data: {origins.distinct(origins.describe(run.config['dataset']) for run in firsts)}; the "
        f"paper gives neither dimension nor shift. Runs have {kernels}.",
        "Substitute: CVXPY with Clarabel, for the paper's CVX in MATLAB.",
        *origins.distances(firsts),
    ]
    header = ["Points", *COLUMNS.values(), *(["Your distance (s)"] if timed else [])]
    drawn = next(iter(grid.cells.values()))
    figure = plots.solvers(_sizes(drawn[0]), [run.metrics for run in drawn])
    title = origins.title("Figure 1. Solvers for MRD", firsts)
    return Table(title, header, lines, notes, data), figure


def search_is_accurate(found: Evidence) -> list[Effect]:
    runs, limit = found.cell("", ""), plots.PAPER_SEARCH_ERROR
    worst = [max(run.metrics[f"search_error_{size}"] for size in _sizes(run)) for run in runs]
    label = "A seed's largest error"
    return [Effect(label, intervals.mean(worst), limit, evidence.SHARE, limit, is_limit=True)]


def search_is_fast(found: Evidence) -> list[Effect]:
    def least_ratio(run: Record) -> float:
        return min(
            run.metrics[f"cvxpy_seconds_{size}"] / run.metrics[f"search_seconds_{size}"]
            for size in _sizes(run)
        )

    ratio = intervals.mean([evidence.log(least_ratio(run)) for run in found.cell("", "")])
    return [Effect("Times as fast as CVXPY, at its worst size", ratio, scale=evidence.TIMES)]


PROTOCOL = Protocol(
    budget={"task.sizes": [10, 20, 30, 40, 50]},
    recipe={"task.kernel": "Linear"},
    substitutes=lambda run: {"CVXPY with Clarabel for CVX": "recipe"},
)
SEEDS = 3
CLAIMS = (
    Claim("MRD", "Algorithm 1 is within 0.5% of the optimum", search_is_accurate, PROTOCOL, SEEDS),
    Claim("MRD", "Algorithm 1 is faster than a convex solver", search_is_fast, PROTOCOL, SEEDS),
)
