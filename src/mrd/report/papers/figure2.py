"""Figure 2 of the MRD paper: distribution transformation, drawn and scored."""

import numpy as np
from matplotlib.figure import Figure

from mrd import plots
from mrd.report import cells
from mrd.report.render.table import Table
from mrd.store.records import SAMPLES, Record

DISTANCES = {"wasserstein": "Wasserstein", "sinkhorn": "Sinkhorn", "mmd": "MMD", "mrd": "MRD"}
METRICS = {"precision": "Precision", "recall": "Recall", "energy_distance": "Energy distance"}
YARDSTICKS = {"target_": "(the target itself)", "gaussian_": "(a fitted Gaussian)"}

Cells = dict[tuple[str, str], list[Record]]


def group(records: list[Record]) -> Cells:
    return cells.group(
        records, lambda run: (run.config["names"]["dataset"], run.config["names"]["distance"])
    )


def build(records: list[Record]) -> tuple[Table, Figure]:
    grouped = group(records)
    targets = sorted({target for target, _ in grouped})
    distances = list(dict.fromkeys([*DISTANCES, *sorted(distance for _, distance in grouped)]))
    panels = [_panels(grouped, target, distances) for target in targets]
    return _table(grouped, targets, distances), plots.samples(panels)


def _any_cell(grouped: Cells, target: str) -> list[Record]:
    return max((cell for key, cell in grouped.items() if key[0] == target), key=len)


def _panels(grouped: Cells, target: str, distances: list[str]) -> list[plots.Panel]:
    """The first seed, not the best one."""
    with np.load(_any_cell(grouped, target)[0].folder / SAMPLES) as stored:
        panels = [plots.Panel(f"Target: {target}", stored["real"])]
    for distance in distances:
        name = DISTANCES.get(distance, distance)
        if cell := grouped.get((target, distance)):
            scores = "precision {precision:.2f}, recall {recall:.2f}".format(**cell[0].metrics)
            with np.load(cell[0].folder / SAMPLES) as stored:
                panels.append(plots.Panel(f"{name}\n{scores}", stored["real"], stored["generated"]))
        else:
            panels.append(plots.Panel(f"{name}\nnot run", panels[0].real))
    return panels


def _table(grouped: Cells, targets: list[str], distances: list[str]) -> Table:
    rows, settings = [], []
    data: list[dict[str, object]] = []
    for target in targets:
        lines = [
            (DISTANCES.get(name, name), grouped.get((target, name), []), "") for name in distances
        ]
        lines += [
            (label, _any_cell(grouped, target), prefix) for prefix, label in YARDSTICKS.items()
        ]
        for label, cell, prefix in lines:
            rows.append([target, label, *(cells.score(cell, prefix + key) for key in METRICS)])
            data += [
                {"target": target, "loss": label, "seed": run.config["seed"]}
                | {key: run.metrics[prefix + key] for key in METRICS}
                for run in cell
            ]
            if cell and not prefix:
                config = cell[0].config
                settings.append(
                    f"{cells.describe(config['distance'])} with {cells.describe(config['task'])}."
                )
    seeds = cells.seed_lists(grouped.values())
    notes = [
        f"Seeds {seeds}: mean, with the standard deviation if several, on fresh samples. "
        "The picture shows the first seed.",
        "The paper gives pictures and no scores. Rows in brackets involve no training.",
        *dict.fromkeys(settings),
    ]
    title = cells.title("Figure 2. Distribution transformation", _any_cell(grouped, targets[0]))
    return Table(title, ["Target", "Loss", *METRICS.values()], rows, notes, data)
