"""Figure 2 of the MRD paper: distribution transformation, drawn and scored."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from mrd import plots
from mrd.report import cells, claims, comparison, intervals
from mrd.report.cells import Cell, Grid
from mrd.report.claims import Claim, Effect, Evidence, Experiment, Protocol, Reading, with_rows
from mrd.report.render.table import Table
from mrd.store.records import SAMPLES, Record

ROWS = ("Wasserstein", "Sinkhorn", "MMD", "MRD")
METRICS = {"precision": "Precision", "recall": "Recall", "energy_distance": "Energy distance"}
YARDSTICKS = {"target_": "(the target itself)", "gaussian_": "(a fitted Gaussian)"}
LEARNT = 0.8  # our bar for the mean of precision and recall

column = cells.data_column({})


def tables(grid: Grid) -> dict[str, Table]:
    lines, data, panels = [], list[dict[str, object]](), []
    for target in sorted(grid.columns()):
        ran = {row: grid.cell(row, target) for row in grid.rows(ROWS)}
        fullest = max(ran.values(), key=len)
        panels.append([_panel(f"Target: {target}", fullest)._replace(generated=None)])
        for row, cell in ran.items():
            absent = panels[-1][0]._replace(title=f"{row}\n{cells.NOT_RUN}")
            panels[-1].append(_scored_panel(row, cell) if cell else absent)
        for prefix, row in YARDSTICKS.items():
            ran[row] = [cells.noted_under(prefix, run) for run in fullest]
        view = Grid({(row, target): cell for row, cell in ran.items()})
        for row, cell in ran.items():
            scores = (comparison.score(view, row, target, metric) for metric in METRICS)
            lines.append([target, row, *scores])
            for run in cell:
                labels = {"target": target, "loss": row, "seed": run.config["seed"]}
                data.append(labels | {metric: run.metrics[metric] for metric in METRICS})
    note = (
        "Scores are on fresh samples, and the picture shows the first seed. The paper gives no "
        "scores. Rows in brackets involve no training."
    )
    header = ["Target", "Loss", *METRICS.values()]
    table = Table("Distribution transformation", header, lines, [note], data, number="Figure 2")
    return {"": table._replace(figures={"": plots.samples(panels)})}


def search(grid: Grid) -> dict[str, Table]:
    metrics = {"Precision": "precision", "Recall": "recall", "Their mean": "learnt"}
    shown, grid = comparison.columns({"": grid.columns()}, metrics), grid.with_metrics(_learnt)
    return {
        "": comparison.of_scores("The spiral from the ordinary initialisation", grid, [], shown)
    }


def readings(grid: Grid) -> dict[str, Table]:
    panels = [_scored_panel(row, cell) for (row, _), cell in grid.cells.items()]
    lines = [panels[start : start + len(ROWS)] for start in range(0, len(panels), len(ROWS))]
    return {"": search(grid)[""]._replace(figures={"": plots.samples(lines)})}


def _learnt(run: Record) -> dict[str, float]:
    return {"learnt": (run.metrics["precision"] + run.metrics["recall"]) / 2}


def _scored_panel(row: str, cell: Cell) -> plots.Panel:
    scores = "precision {precision:.2f}, recall {recall:.2f}".format(**cell[0].metrics)
    return _panel(f"{row}\n{scores}", cell)


def _panel(title: str, cell: Cell) -> plots.Panel:
    """The first seed whose points were kept, not the best one."""
    for path in (run.folder / SAMPLES for run in cell):
        if path.exists():
            with np.load(path) as stored:
                return plots.Panel(title, stored["real"], stored["generated"])
    return plots.Panel(f"{title}\nits points were not kept", np.empty((0, 2)))


def _scores(evidence: Evidence, rows: Sequence[str], target: str) -> dict[str, intervals.Scores]:
    evidence.grid = evidence.grid.with_metrics(_learnt)
    return evidence.scores(rows, [target], "learnt")


def mrd_leads_on_shapes(evidence: Evidence) -> list[Effect]:
    return claims.leads("precision and recall", ["MRD"], _scores(evidence, ROWS, "shapes"))


def _on_the_spiral(rows: Sequence[str], evidence: Evidence, *, fails: bool) -> list[Effect]:
    return [
        Effect(f"{row}'s precision and recall", intervals.level(scores), bar=LEARNT, is_limit=fails)
        for row, scores in _scores(evidence, rows, "spiral").items()
    ]


PROTOCOL = Protocol(
    # The paper gives no length of training, so this floor is our own.
    budget={"task.width": 255, "task.steps": lambda run: max(6000, run.config["task"]["steps"])},
    data={"task.points": 1024},
    recipe={"task.input_gain": 1, "task.frequency": 0, "task.averaging": 0, "task.scaled": False}
    | {"distance.weights": [0.5, 0.5], "distance.reduction": "sum"},
    substitutes=lambda run: {"Adam with a cosine decay, for plain gradient steps": "recipe"},
    tuned=lambda run: [
        "all options, by these scores on the spiral at another seed, mostly with MRD"
    ],
)
READINGS = {"our initialisation": Reading()} | {
    name: with_rows({row: f"{row}, {name}" for row in ROWS}, seeds=5)
    for name in ("scaled data", "unscaled data", "textbook losses")
}
_claim = partial(Claim, "MRD", protocol=PROTOCOL, seeds=10, readings=READINGS)
CLAIMS = (
    Claim("MRD", "MRD learns the squares and circles best", mrd_leads_on_shapes, PROTOCOL, 10),
    _claim("MRD learns the spiral", partial(_on_the_spiral, ["MRD"], fails=False)),
    _claim(
        "The other distances fail on the spiral", partial(_on_the_spiral, ROWS[:-1], fails=True)
    ),
)
_of_toy = partial(Experiment, task="Transformation", column=column, labels=("loss", "target"))
EXPERIMENTS = (
    _of_toy("figure2", "Learning shapes", tables=tables, claims=CLAIMS, lists_settings=True),
    _of_toy("figure2-readings", "The spiral, read otherwise", tables=readings, lists_settings=True),
    _of_toy("figure2-search", "How those runs got their learning rates", tables=search),
)
