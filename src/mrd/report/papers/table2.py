"""Table 2 and Figures 3 and 4 of the MRD paper: image generation."""

from matplotlib.figure import Figure
from PIL import Image

from mrd import plots
from mrd.report import cells
from mrd.report.render.table import Table
from mrd.store.records import GRID, Record

DATASETS = {
    "mnist": "MNIST",
    "fashion_mnist": "Fashion-MNIST",
    "cifar10": "CIFAR-10",
    "celeba": "CelebA",
}
# Each distance's method, and the critic's normalisation in the paper.
METHODS = {"none": ("WGAN-GP", "none"), "mmd": ("SMMDGAN", "spectral"), "mrd": ("SMRDGAN", "batch")}

# Qiao and Fan 2025, Table 2: (IS, FID) on each data set.
PAPER = {
    "WGAN-GP": ((2.1, 9.9), (4.0, 24.3), (5.3, 59.2), (2.5, 38.6)),
    "SMMDGAN": ((2.1, 7.7), (3.9, 22.7), (5.4, 57.6), (2.5, 37.6)),
    "SMRDGAN": ((2.0, 7.6), (4.0, 16.9), (6.2, 46.5), (2.5, 25.3)),
}
DIGITS = {"fid": 1, "fd": 2, "kid": 4, "kd": 4, "is": 2}

Cells = dict[tuple[str, str], list[Record]]


def group(records: list[Record]) -> Cells:
    return cells.group(records, lambda run: (run.config["names"]["dataset"], _method(run)))


def _method(record: Record) -> str:
    distance, chosen = record.config["names"]["distance"], record.config["task"]["normalisation"]
    name, published = METHODS.get(distance, (f"Scaled {cells.distance_name(record)}", None))
    return name if chosen == published else f"{name}, normalisation={chosen}"


def score_names(record: Record) -> list[str]:
    """The Fréchet distance, the kernel distance and IS, under their scorer's names."""
    return [name for name in record.metrics if name.split("_")[0] in DIGITS]


def build(records: list[Record]) -> tuple[Table, Figure]:
    grouped, lines, data, panels = group(records), [], [], []
    scores = list(dict.fromkeys(name for cell in grouped.values() for name in score_names(cell[0])))
    for dataset in dict.fromkeys([*DATASETS, *sorted(key[0] for key in grouped)]):
        label, grids = DATASETS.get(dataset, dataset), {}
        for method in dict.fromkeys(
            [*PAPER, *sorted(key[1] for key in grouped if key[0] == dataset)]
        ):
            cell = grouped.get((dataset, method), [])
            ours = [
                cells.score(
                    [run for run in cell if name in run.metrics], name, DIGITS[name.split("_")[0]]
                )
                for name in scores
            ]
            quoted = dict(zip(DATASETS, PAPER.get(method, ()), strict=False)).get(dataset, ("", ""))
            lines.append(
                [label, method, *ours, cells.score(cell, "step_seconds"), *map(str, quoted[::-1])]
            )
            data += [cells.line(run, dataset=label, method=method) for run in cell]
            if cell and (cell[0].folder / GRID).exists():
                with Image.open(cell[0].folder / GRID) as grid:
                    grids[f"{label}: {method}"] = grid.convert("RGB")
        panels += [grids] if grids else []
    header = ["Data", "Method", *map(heading, scores), "Step (s)", "Paper's FID", "Paper's IS"]
    title = cells.title("Table 2. Image generation", records)
    return Table(title, header, lines, _notes(grouped), data), plots.grids(panels)


def heading(metric: str) -> str:
    kind, _, network = metric.partition("_")
    return f"{kind.upper()} ({network})" if network else f"Our {kind.upper()}"


def _notes(grouped: Cells) -> list[str]:
    firsts = [cell[0] for cell in grouped.values()]
    keys = ["width", "steps", "critic_steps", "batch_size", "learning_rate", "generator_share"]
    keys += ["penalty", "averaging", "samples"]
    return [
        f"Ours: the last step, with seeds {cells.seed_lists(grouped.values())}, on the test set.",
        "FD and KD are FID's and KID's formulas on the named network's features; lower is better. "
        "Scores of different networks cannot be compared.",
        *["CelebA cannot be downloaded, and runs only where it has been put in the data folder."]
        * all(dataset != "celeba" for dataset, _ in grouped),
        f"Materials: {cells.materials(firsts)}.",
        f"Training: {cells.task_settings(firsts, keys)}. The paper has width=64, steps=10000, "
        "critic_steps=5, batch_size=128, learning_rate=0.0001, penalty=10 and no averaging.",
        "Step: wall time for one update of the generator with its critic's, whatever else was "
        f"running, on {cells.hardware(firsts)}.",
        *dict.fromkeys(
            f"{_method(run).split(',')[0]}: {cells.describe(run.config['distance'])}."
            for run in firsts
            if run.config["distance"]
        ),
    ]
