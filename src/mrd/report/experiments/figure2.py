"""Figure 2 of the MRD paper: distribution transformation, drawn and scored."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure

from mrd import plots
from mrd.report import cells, evidence, intervals, origins, seeds
from mrd.report.cells import Cell, Grid
from mrd.report.claims import Claim, Protocol
from mrd.report.evidence import Effect, Evidence
from mrd.report.render.table import Table
from mrd.store.records import SAMPLES

ROWS = ("Wasserstein", "Sinkhorn", "MMD", "MRD")
METRICS = {"precision": "Precision", "recall": "Recall", "energy_distance": "Energy distance"}
YARDSTICKS = {"target_": "(the target itself)", "gaussian_": "(a fitted Gaussian)"}
LEARNT = 0.8  # our bar for the mean of precision and recall

column = cells.data_column({})


def build(grid: Grid) -> tuple[Table, Figure]:
    lines, data, panels = [], list[dict[str, object]](), []
    for target in sorted(grid.columns()):
        ran = {row: grid.cell(row, target) for row in grid.rows(ROWS)}
        fullest = max(ran.values(), key=len)
        panels.append([_panel(f"Target: {target}", fullest)._replace(generated=None)])
        for row, cell in ran.items():
            scores = "precision {precision:.2f}, recall {recall:.2f}"
            text = f"{row}\n{scores.format(**cell[0].metrics) if cell else cells.NOT_RUN}"
            panels[-1].append(_panel(text, cell) if cell else panels[-1][0]._replace(title=text))
        shown = [(row, cell, "") for row, cell in ran.items()]
        shown += [(label, fullest, prefix) for prefix, label in YARDSTICKS.items()]
        for label, cell, prefix in shown:
            lines.append([target, label, *(cells.score(cell, prefix + key) for key in METRICS)])
            data += [
                {"target": target, "loss": label, "seed": run.config["seed"]}
                | {key: run.metrics[prefix + key] for key in METRICS}
                for run in cell
            ]
    notes = [
        f"Seeds {seeds.of_table(grid.cells)}: mean, with the standard deviation if "
        "several, on fresh samples. The picture shows the first seed.",
        "The paper gives pictures and no scores. Rows in brackets involve no training.",
    ]
    title = origins.title("Figure 2. Distribution transformation", grid.runs)
    header = ["Target", "Loss", *METRICS.values()]
    return Table(title, header, lines, notes, data), plots.samples(panels)


def _panel(title: str, cell: Cell) -> plots.Panel:
    """The first seed whose points were kept, not the best one."""
    for path in (run.folder / SAMPLES for run in cell):
        if path.exists():
            with np.load(path) as stored:
                return plots.Panel(title, stored["real"], stored["generated"])
    return plots.Panel(f"{title}\nits points were not kept", np.empty((0, 2)))


def _scores(found: Evidence, rows: Sequence[str], target: str) -> dict[str, intervals.Scores]:
    return {
        row: intervals.Scores(
            {
                run.config["seed"]: fmean([run.metrics["precision"], run.metrics["recall"]])
                for run in found.cell(row, target)
            }
        )
        for row in rows
    }


def mrd_leads_on_shapes(found: Evidence) -> list[Effect]:
    return evidence.leads("precision and recall", ["MRD"], _scores(found, ROWS, "shapes"))


def _on_the_spiral(rows: Sequence[str], found: Evidence, *, fails: bool) -> list[Effect]:
    return [
        Effect(f"{row}'s precision and recall", intervals.level(one), bar=LEARNT, is_limit=fails)
        for row, one in _scores(found, rows, "spiral").items()
    ]


PROTOCOL = Protocol(
    # The paper gives no length of training, so this floor is our own.
    budget={"task.width": 255, "task.steps": lambda run: max(6000, run.config["task"]["steps"])},
    data={"task.points": 1024},
    recipe={"task.input_gain": 1, "task.frequency": 0, "task.averaging": 0}
    | {"distance.weights": [0.5, 0.5], "distance.reduction": "sum"},
    substitutes=lambda run: {
        "Adam with a cosine decay, for Algorithm 2's plain gradient steps": "recipe",
        "the target scaled to unit variance": "recipe",
    },
    tuned=lambda run: [
        "all options, by these scores on the spiral at another seed, mostly with MRD"
    ],
)
CLAIMS = tuple(
    Claim("MRD", text, measure, PROTOCOL, seeds=10)
    for text, measure in (
        ("MRD learns the squares and circles best", mrd_leads_on_shapes),
        ("MRD learns the spiral", partial(_on_the_spiral, ["MRD"], fails=False)),
        ("The other distances fail on the spiral", partial(_on_the_spiral, ROWS[:-1], fails=True)),
    )
)
