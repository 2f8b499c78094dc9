"""The MRD paper's noise bounds, against measured changes."""

from mrd.report import cells, origins
from mrd.report.cells import Grid
from mrd.report.claims import Claim, Protocol
from mrd.report.evidence import Evidence, Finding
from mrd.report.render.table import Table

BOUNDS = {"linear": "Theorem 4.1", "kernel_entry": "Lemma 4.2", "kernel": "Theorem 4.3"}


def build(grid: Grid) -> Table:
    lines, notes = [], []
    for (row, _), runs in grid.cells.items():
        for key, name in BOUNDS.items():
            worst = (cells.values(runs, f"{key}_{one}") for one in ("share_of_bound", "violations"))
            lines.append([f"{name} {row}".strip(), *(f"{max(one):.1%}" for one in worst)])
        settings = f"{origins.describe(runs[0].config['task'])} {row}".strip()
        notes.append(f"{settings}, with seeds {origins.seed_lists([runs])}.")
        if changes := cells.values(runs, "distance_largest_change"):
            distance = origins.describe(runs[0].config["distance"])
            notes.append(f"{distance} has no bound. Its largest change is {max(changes):.3g}.")
    header = ["Bound", "Largest change, as a share of it", "Trials above it"]
    data = [cells.line(run, row=run.row) for run in grid.runs]
    return Table(origins.title("Noise bounds", grid.runs), header, lines, notes, data)


def bounds_hold(found: Evidence) -> Finding:
    """No comparison of noisy means: each trial tests the bound, which may fail now and then."""
    runs = found.cell("", "")
    worst, broken = (
        max(run.metrics[f"{key}_{measure}"] for run in runs for key in BOUNDS)
        for measure in ("share_of_bound", "violations")
    )
    task = runs[0].config["task"]
    trials = len(runs) * task["trials"] * len(task["sigmas"])
    agrees = True if not broken else False if broken > 1 - task["probability"] else None
    return Finding(f"in {trials} trials, the largest change is {worst:.0%} of its bound", agrees)


# The paper proves its bounds and runs no trial, so this floor is our own.
PROTOCOL = Protocol(budget={"task.trials": lambda run: max(100, run.config["task"]["trials"])})
CLAIMS = (Claim("MRD: noise changes it by no more than the bounds", bounds_hold, PROTOCOL),)
