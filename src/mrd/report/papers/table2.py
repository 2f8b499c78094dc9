"""Table 2 and Figures 3 and 4 of the MRD paper: image generation."""

from matplotlib.figure import Figure
from PIL import Image

from mrd import plots
from mrd.report import cells, evidence, origins
from mrd.report.cells import Grid
from mrd.report.claims import Claim, Protocol
from mrd.report.evidence import Evidence, Finding, Missing
from mrd.report.render.table import Table
from mrd.store.records import GRID, Record

DATASETS = {
    "mnist": "MNIST",
    "fashion_mnist": "Fashion-MNIST",
    "cifar10": "CIFAR-10",
    "celeba": "CelebA",
}
NORMALISATIONS = {"WGAN-GP": "none", "SMMDGAN": "spectral", "SMRDGAN": "batch"}  # of the critic

# Qiao and Fan 2025, Table 2: (IS, FID) on each data set.
PAPER = {
    "WGAN-GP": ((2.1, 9.9), (4.0, 24.3), (5.3, 59.2), (2.5, 38.6)),
    "SMMDGAN": ((2.1, 7.7), (3.9, 22.7), (5.4, 57.6), (2.5, 37.6)),
    "SMRDGAN": ((2.0, 7.6), (4.0, 16.9), (6.2, 46.5), (2.5, 25.3)),
}
DIGITS = {"fid": 1, "fd": 2, "kid": 4, "kd": 4, "is": 2}

column = cells.data_column(DATASETS)


def score_names(record: Record) -> list[str]:
    """The Fréchet distance, the kernel distance and IS, under their scorer's names."""
    return [name for name in record.metrics if name.split("_")[0] in DIGITS]


def build(grid: Grid) -> tuple[Table, Figure]:
    lines, data, panels = [], [], []
    scores = [*dict.fromkeys(name for run in grid.firsts for name in score_names(run))]
    for dataset in grid.columns(DATASETS.values()):
        grids = {}
        for method in (row for row in grid.rows(PAPER) if row in PAPER or grid.cell(row, dataset)):
            cell = grid.cell(method, dataset)
            ours = [cells.score(cell, name, DIGITS[name.split("_")[0]]) for name in scores]
            ours.append(cells.score(cell, "step_seconds"))
            quoted = dict(zip(DATASETS.values(), PAPER.get(method, ()), strict=False))
            lines.append([dataset, method, *ours, *map(str, quoted.get(dataset, ("", ""))[::-1])])
            data += [cells.line(run, dataset=dataset, method=method) for run in cell]
            if cell and (cell[0].folder / GRID).exists():
                with Image.open(cell[0].folder / GRID) as picture:
                    grids[f"{dataset}: {method}"] = picture.convert("RGB")
        panels += [grids] if grids else []
    header = ["Data", "Method", *map(heading, scores), "Step (s)", "Paper's FID", "Paper's IS"]
    title = origins.title("Table 2. Image generation", grid.runs)
    return Table(title, header, lines, _notes(grid), data), plots.grids(panels)


def heading(metric: str) -> str:
    kind, _, network = metric.partition("_")
    return f"{kind.upper()} ({network})" if network else f"Our {kind.upper()}"


def _notes(grid: Grid) -> list[str]:
    firsts, seeds = grid.firsts, origins.seed_lists(grid.cells.values())
    keys = ["width", "steps", "critic_steps", "batch_size", "learning_rate", "generator_share"]
    keys += ["penalty", "averaging", "samples"]
    return [
        f"Ours: the last step, on the test set, with seeds {seeds}.",
        "FD and KD are FID's and KID's formulas on the named network's features; lower is better. "
        "Scores of different networks cannot be compared.",
        *["CelebA cannot be downloaded, and runs only where it has been put in the data folder."]
        * ("CelebA" not in grid.columns()),
        f"Materials: {origins.materials(firsts)}.",
        f"Training: {origins.task_settings(firsts, keys)}. The paper has width=64, steps=10000, "
        "critic_steps=5, batch_size=128, learning_rate=0.0001, penalty=10 and no averaging.",
        "Step: wall time for one update of the generator with its critic's, whatever else was "
        f"running, on {origins.hardware(firsts)}.",
        *origins.distances(firsts),
    ]


def smrdgan_leads(found: Evidence) -> Finding:
    findings = {}
    for dataset in DATASETS.values():
        if all(found.grid.cell(row, dataset) for row in PAPER):
            metric = score_names(found.cell("SMRDGAN", dataset)[0])[0]
            scores = found.scores(PAPER, [dataset], metric)
            findings[dataset] = evidence.leads(["SMRDGAN"], scores, lower=True, digits=1)
    if absent := [dataset for dataset in DATASETS.values() if dataset not in findings]:
        so_far = f". {evidence.together(findings).measurement}" if findings else ""
        raise Missing(f"runs are missing on {', '.join(absent)}{so_far}")
    return evidence.together(findings)


def _has_our_recipe(run: Record) -> bool:
    return (run.config["task"]["generator_share"], run.config["task"]["power"]) != (1, 1)


PROTOCOL = Protocol(
    budget={"task.width": 64, "task.steps": 10000, "task.critic_steps": 5}
    | {"task.batch_size": 128, "task.samples": 10000},
    weights={"task.scorer.name": "inception", "task.scorer.path": None},
    recipe={"task.learning_rate": 0.0001, "task.generator_share": 1, "task.power": 1}
    | {"task.averaging": 0, "task.penalty": 10, "task.critic_outputs": 1}
    | {"task.normalisation": lambda run: NORMALISATIONS[run.row], "task.precision": "float32"}
    | {"distance.kernel": "Gaussian", "distance.kernel.bandwidth": 1, "distance.kernel.scale": 1}
    | {"distance.solver": "search", "distance.reduction": "sum", "distance.weights": [0.5, 0.5]},
    substitutes=lambda run: {
        text: "data" for text in run.provenance["materials"] if "JPEG" in text
    },
    tuned=lambda run: ["the rates and the power, by FD on the test set"] * _has_our_recipe(run),
)
CLAIMS = (Claim("MRD: SMRDGAN has the best FID", smrdgan_leads, PROTOCOL),)
