"""Table 2 and Figures 3 and 4 of the MRD paper: image generation."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

from matplotlib.figure import Figure
from PIL import Image

from mrd import plots
from mrd.report import cells, evidence, origins, seeds
from mrd.report.cells import Cell, Grid
from mrd.report.claims import Claim, Protocol
from mrd.report.evidence import Effect, Evidence, Missing
from mrd.report.render.table import Score, Table
from mrd.store.records import GRID, Record

DATASETS = {
    "mnist": "MNIST",
    "fashion_mnist": "Fashion-MNIST",
    "cifar10": "CIFAR-10",
    "celeba": "CelebA",
}
SAME_CRITIC = "SMMDGAN, normalisation=batch"  # MMD on SMRDGAN's critic
# Each method's critic in the paper.
NORMALISATIONS = {"WGAN-GP": "none", "SMMDGAN": "spectral", "SMRDGAN": "batch"}

# Qiao and Fan 2025, Table 2: (IS, FID) on each data set.
PAPER = {
    "WGAN-GP": ((2.1, 9.9), (4.0, 24.3), (5.3, 59.2), (2.5, 38.6)),
    "SMMDGAN": ((2.1, 7.7), (3.9, 22.7), (5.4, 57.6), (2.5, 37.6)),
    "SMRDGAN": ((2.0, 7.6), (4.0, 16.9), (6.2, 46.5), (2.5, 25.3)),
}
DIGITS = {"fid": 1, "fd": 2, "kid": 4, "kd": 4, "is": 2, "density": 2, "coverage": 2}
FLOOR = "(real images)"

column = cells.data_column(DATASETS)


def score_names(record: Record) -> list[str]:
    """The scorer's, from the Fréchet distance on, and then the monitor's."""
    return [name for name in record.metrics if name.split("_")[0] in DIGITS and "@" not in name]


def build(grid: Grid) -> tuple[Table, Figure]:
    lines, data, panels = [], [], []
    scores = [*dict.fromkeys(name for run in grid.firsts for name in score_names(run))]
    for dataset in grid.columns(DATASETS.values()):
        ran = {row: grid.cell(row, dataset) for row in grid.rows(PAPER)}
        for method, cell in ran.items():
            if method in PAPER or cell:
                quoted = dict(zip(DATASETS.values(), PAPER.get(method, ()), strict=False))
                ours = [*(_score(cell, name) for name in scores), _step_seconds(cell)]
                inception, fid = map(str, quoted.get(dataset, ("", "")))
                lines.append([dataset, method + _collapses(cell), fid, *ours, inception])
                data += [cells.line(run, dataset=dataset, method=method) for run in cell]
        if floor := _floor([cell[0] for cell in ran.values() if cell], scores):
            lines.append([dataset, FLOOR, "", *floor, "", ""])
        grids = {f"{dataset}: {row}": picture for row in ran if (picture := _grid(ran[row]))}
        panels += [grids] if grids else []
    header = ["Data", "Method", "Paper's FID", *map(heading, scores), "Step (s)", "Paper's IS"]
    title = origins.title("Table 2. Image generation", grid.runs)
    return Table(title, header, lines, _notes(grid), data), plots.grids(panels)


def _score(cell: Cell, name: str) -> str:
    digits = DIGITS[name.split("_")[0]]
    score = cells.score(cell, name, digits)
    if isinstance(score, Score) and (spreads := cells.values(cell, f"spread_{name}")):
        return Score(f"{score} [{fmean(spreads):.{digits}f}]", score.merit, score.contest)
    return score


def _step_seconds(cell: Cell) -> str:
    """A mean over a CPU's times and a GPU's would describe neither."""
    on_gpu = [run for run in cell if run.provenance["hardware"].get("device") == "cuda"]
    on_cpu = [run for run in cell if run not in on_gpu]
    times = partial(cells.score, metric="step_seconds")
    return f"CPU {times(on_cpu)}, GPU {times(on_gpu)}" if on_cpu and on_gpu else times(cell)


def _collapses(cell: Cell) -> str:
    count = sum(cells.values(cell, "collapsed"))
    return f" (collapsed: {count} of {len(cell)})" if count else ""


def _floor(runs: list[Record], scores: list[str]) -> list[str]:
    """The first run's, so that a user's run never changes a published floor."""
    found = runs[0].metrics if runs else {}
    line = [
        f"{found[key]:.{DIGITS[name.split('_')[0]]}f}" if (key := f"floor_{name}") in found else ""
        for name in scores
    ]
    return line if any(line) else []


def _grid(cell: Cell) -> Image.Image | None:
    if not cell or not (cell[0].folder / GRID).exists():
        return None
    with Image.open(cell[0].folder / GRID) as picture:
        return picture.convert("RGB")


def heading(metric: str) -> str:
    kind, _, network = metric.partition("_")
    kind = kind.upper() if len(kind) <= 3 else kind.capitalize()
    return f"{kind} ({network})" if network else f"Our {kind}"


def _late_rise(runs: list[Record]) -> list[str]:
    """How far the monitor's distance ended above its lowest."""
    rises = []
    for run in runs:
        if curve := [value for name, value in run.metrics.items() if "@" in name]:
            rises.append((curve[-1] / min(curve) - 1, f"{run.row} on {column(run)}"))
    if not rises:
        return []
    rise, name = max(rises)
    text = f"at most {rise:.0%} above its lowest ({name})" if rise else "at its lowest in every run"
    return [f"The monitor's FD, noted at every grid, ended {text}."]


def _floor_notes(runs: list[Record]) -> list[str]:
    if not any("variety" in run.metrics for run in runs):
        return []
    return [
        f"Square brackets hold KD's deviation over subsets. The floor, {FLOOR}, has training "
        "images in the samples' place."
    ]


def _notes(grid: Grid) -> list[str]:
    firsts = grid.firsts
    against = origins.distinct(
        "held-out training images" if run.config["task"]["held_out"] else "the test set"
        for run in firsts
    )
    return [
        f"Ours: the last step, on {against}, with seeds {seeds.of_table(grid.cells)}. "
        f"± is the deviation over seeds. Steps are wall times on {origins.hardware(grid.runs)}.",
        "FD and KD are FID's and KID's formulas on the named network's features. Lower is better, "
        "and scores of different networks cannot be compared.",
        *_floor_notes(firsts),
        *_late_rise(grid.runs),
        f"Materials: {origins.materials(grid.runs)}."
        + (" CelebA cannot be downloaded." if "CelebA" not in grid.columns() else ""),
        f"Training: {origins.task_settings(firsts, ['width', 'steps', 'batch_size'])}. The paper "
        "has 64, 10,000 and 128.",
    ]


def _leads(rivals: Sequence[str], datasets: Sequence[str], found: Evidence) -> list[Effect]:
    """Our scorer is not the paper's, so the leads are relative."""
    rows = ["SMRDGAN", *rivals]
    if absent := [one for one in datasets if not all(found.grid.cell(row, one) for row in rows)]:
        raise Missing(f"runs are missing on {', '.join(absent)}")
    effects = []
    for dataset in datasets:
        metric = score_names(found.cell("SMRDGAN", dataset)[0])[0]
        place = [*DATASETS.values()].index(dataset)
        effects += evidence.leads(
            f"Fréchet distance on {dataset}",
            ["SMRDGAN"],
            found.scores(rows, [dataset], metric),
            {row: PAPER[row.partition(",")[0]][place][1] for row in rows},
            scale=evidence.LOWER_BY,
            digits=1,
        )
    return effects


def _substitutes(run: Record) -> dict[str, str]:
    found = {text: "data" for text in run.provenance["materials"] if "scored" not in text}
    if run.config["distance"]:
        found["no clipping of gradients, which SMMD's code has"] = "recipe"
    return found


def _tuned(run: Record) -> list[str]:
    """The rates were chosen on held-out training images, but the square goes back further."""
    is_squared = run.config["task"]["power"] == 2 and run.config["names"]["distance"] == "mrd"
    return ["MRD's power, by FD on MNIST's test set"] if is_squared else []


PROTOCOL = Protocol(
    budget={"task.width": 64, "task.steps": 10000, "task.critic_steps": 5}
    | {"task.batch_size": 128, "task.samples": 10000},
    data={"task.held_out": False},
    weights={"task.scorer.name": "inception", "task.scorer.path": None},
    recipe={"task.learning_rate": 0.0001, "task.generator_share": 1, "task.power": 1}
    | {"task.averaging": 0, "task.cooldown": 0, "task.penalty": 10, "task.critic_outputs": 1}
    | {
        "task.normalisation": lambda run: NORMALISATIONS[run.row.partition(",")[0]],
        "task.precision": "float32",
    }
    | {"distance.kernel": "Gaussian", "distance.kernel.bandwidth": 1, "distance.kernel.scale": 1}
    | {"distance.solver": "search", "distance.reduction": "sum", "distance.weights": [0.5, 0.5]},
    substitutes=_substitutes,
    tuned=_tuned,
)
*_PUBLIC, _FACES = DATASETS.values()
_RIVALS = "WGAN-GP", "SMMDGAN"
CLAIMS = tuple(
    Claim("MRD", text, partial(_leads, rivals, datasets), PROTOCOL, seeds=5)
    for text, rivals, datasets in (
        ("SMRDGAN has the best FID at 32 pixels", _RIVALS, _PUBLIC),
        ("SMRDGAN's lead on CIFAR-10 is due to MRD, not its critic", [SAME_CRITIC], ["CIFAR-10"]),
        ("SMRDGAN has the best FID on CelebA", _RIVALS, [_FACES]),
    )
)
