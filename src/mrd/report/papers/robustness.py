"""The MRD paper's noise bounds, against measured changes."""

import math

from mrd import plots
from mrd.report import cells, claims, intervals, origins
from mrd.report.cells import Grid
from mrd.report.claims import Claim, Effect, Evidence, Experiment, Protocol
from mrd.report.render.table import Table

BOUNDS = {"linear": "Theorem 4.1", "kernel_entry": "Lemma 4.2", "kernel": "Theorem 4.3"}


def tables(grid: Grid) -> dict[str, Table]:
    lines, notes, shares = [], [], {}
    for (row, _), runs in grid.cells.items():
        for key, name in BOUNDS.items():
            worst = (
                cells.values(runs, f"{key}_{measure}")
                for measure in ("share_of_bound", "violations")
            )
            lines.append([f"{name} {row}".strip(), *(f"{max(values):.1%}" for values in worst)])
            largest = max(cells.values(runs, f"{key}_share_of_bound"))
            shares[lines[-1][0]] = plots.Measured(largest, largest, largest, paper=1)
        notes.append(f"{origins.describe(runs[0].config['task'])} {row}".strip() + ".")
        if changes := cells.values(runs, "distance_largest_change"):
            distance = origins.describe(runs[0].config["distance"])
            notes.append(f"{distance} has no bound. Its largest change is {max(changes):.3g}.")
    header = ["Bound", "Largest change, as a share of it", "Trials above it"]
    figures = {"": plots.side_by_side({"The largest change, as a share of the bound": shares})}
    return {"": Table("Noise bounds", header, lines, notes, figures=figures)}


def bounds_hold(evidence: Evidence) -> list[Effect]:
    """No comparison of noisy means: each trial tests the bound, which may fail now and then."""
    runs = evidence.cell("", "")
    worst, broken = (
        max(run.metrics[f"{key}_{measure}"] for run in runs for key in BOUNDS)
        for measure in ("share_of_bound", "violations")
    )
    task = runs[0].config["task"]
    trials = len(runs) * task["trials"] * len(task["sigmas"])
    if broken:
        label, share, limit = "The share above a bound", broken, 1 - task["probability"]
        error = math.sqrt(share * (1 - share) / trials)
    else:
        label, share, limit, error = "The largest change, as a share of its bound", worst, 1, 0
    ours = intervals.Estimate(share, error, trials, trials, "trials")
    label += f", in {trials} trials"
    return [Effect(label, ours, limit, claims.SHARE, limit, is_limit=True)]


# The paper proves its bounds and runs no trial, so this floor is our own.
PROTOCOL = Protocol(budget={"task.trials": lambda run: max(100, run.config["task"]["trials"])})
CLAIMS = (Claim("MRD", "Noise changes MRD by no more than its bounds", bounds_hold, PROTOCOL, 1),)
_TITLE = "How far does noise move MRD?"
EXPERIMENTS = (
    Experiment("robustness", _TITLE, "Robustness", lambda _: "", tables, ("row",), CLAIMS),
)
