"""Table 2 and Figures 3 and 4 of the MRD paper: image generation."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import product
from statistics import fmean

from matplotlib.figure import Figure
from PIL import Image

from mrd import plots
from mrd.report import cells, claims, comparison, notes, origins
from mrd.report.cells import Cell, Grid
from mrd.report.claims import Claim, Effect, Evidence, Experiment, Missing, Reading
from mrd.report.papers import layouts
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

SEEDS = 5  # that a verdict needs
LAYOUT = layouts.LAYOUTS["table2"]
FIGURES = {"figure3": ("CIFAR-10", "CelebA"), "figure4": ("MNIST", "Fashion-MNIST")}
DIGITS = {"fid": 1, "fd": 2, "kid": 4, "kd": 4, "is": 2, "density": 2, "coverage": 2}
FLOOR = "(real images)"

column = cells.data_column(DATASETS)


def score_names(record: Record) -> list[str]:
    """The scorer's, from the Fréchet distance on, and then the monitor's."""
    return [name for name in record.metrics if name.split("_")[0] in DIGITS and "@" not in name]


def tables(grid: Grid) -> dict[str, Table]:
    def by_its_scorer(run: Record) -> dict[str, float]:
        distance, _, inception, *_ = score_names(run)
        return {"fid": run.metrics[distance], "is": run.metrics[inception]}

    details, kept = _details(grid), LAYOUT.kept(grid)
    groups = comparison.each(grid.columns(DATASETS.values()))
    shown = comparison.columns(groups, {"IS ↑": "is", "FID ↓": "fid"}, digits=1)
    is_substitute = any("fid" not in run.metrics for run in kept.firsts)
    table = LAYOUT.table(
        grid.with_metrics(by_its_scorer),
        shown,
        ["width", "steps", "batch_size", "samples"],
        ["scored on the named network, so not comparable with the paper's"] * is_substitute,
        lambda run: run.config["task"]["scorer"]["name"].partition(".")[0],
    )
    figures = {name: _samples(kept, datasets) for name, datasets in FIGURES.items()}
    figures[""] = _samples(kept, [name for name in kept.columns() if name not in DATASETS.values()])
    drawn = {name: figure for name, figure in figures.items() if figure}
    return {"": table._replace(figures=drawn, data=details.data), "-details": details}


def _details(grid: Grid) -> Table:
    lines, data = [], []
    scores = [*dict.fromkeys(name for run in grid.firsts for name in score_names(run))]
    for dataset in grid.columns(DATASETS.values()):
        ran = {row: cell for row in grid.rows(LAYOUT.printed) if (cell := grid.cell(row, dataset))}
        for method, cell in ran.items():
            ours = (_score(grid, method, dataset, name) for name in scores)
            lines.append([dataset, method, *ours, _step_seconds(grid, method, dataset)])
            data += [cells.line(run, dataset=dataset, method=method) for run in cell]
        # The first run's, so that a user's run never changes a published floor.
        for cell in [*ran.values()][:1]:
            floor = Grid({(FLOOR, dataset): [cells.noted_under("floor_", cell[0])]})
            real = (_score(floor, FLOOR, dataset, name) for name in scores)
            lines.append([dataset, FLOOR, *real, ""])
    header = ["Data", "Method", *map(heading, scores), "Step (s)"]
    return Table("Image generation, by every score", header, lines, _notes(grid), data)


def _samples(grid: Grid, datasets: Sequence[str]) -> Figure | None:
    rows = grid.rows(LAYOUT.printed)
    panels = [
        {f"{name}: {row}": picture for row in rows if (picture := _grid(grid.cell(row, name)))}
        for name in datasets
    ]
    return plots.grids([*filter(None, panels)]) if any(panels) else None


def _score(grid: Grid, row: str, dataset: str, name: str) -> str:
    digits = DIGITS[name.split("_")[0]]
    score = comparison.score(grid, row, dataset, name, digits)
    spreads = cells.values(grid.cell(row, dataset), f"spread_{name}")
    if isinstance(score, Score) and spreads:
        return Score(f"{score} [{fmean(spreads):.{digits}f}]", score.merit, score.contest)
    return score


def _step_seconds(grid: Grid, row: str, dataset: str) -> str:
    """A mean over a CPU's times and a GPU's would describe neither."""
    by_device: dict[tuple[str, str], Cell] = {}
    for run in grid.cell(row, dataset):
        device = "GPU" if run.provenance["hardware"].get("device") == "cuda" else "CPU"
        by_device.setdefault((device, dataset), []).append(run)
    times = {key[0]: comparison.score(Grid(by_device), *key, "step_seconds") for key in by_device}
    named = ", ".join(f"{device} {times[device]}" for device in sorted(times))
    return named if len(times) > 1 else times.popitem()[1]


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


def _notes(grid: Grid) -> list[str]:
    firsts = grid.firsts
    against = origins.distinct(
        "held-out training images" if run.config["task"]["held_out"] else "the test set"
        for run in firsts
    )
    return [
        f"The last step, on {against}. Steps are wall times on {origins.hardware(grid.runs)}.",
        "FD and KD are FID's and KID's formulas on the named network's features. Lower is better, "
        "and scores of different networks cannot be compared.",
        "Square brackets hold one model's deviation between subsets, where it was recorded: tenths "
        "of the images for FD and IS, and draws of 1,000 for KD.",
        f"The floor, {FLOOR}, has training images in the samples' place.",
        *_late_rise(grid.runs),
    ]


def _leads(rivals: Sequence[str], datasets: Sequence[str], evidence: Evidence) -> list[Effect]:
    """Our scorer is not the paper's, so the leads are relative."""
    rows = ["SMRDGAN", *rivals]
    if absent := [
        name for name in datasets if not all(evidence.grid.cell(row, name) for row in rows)
    ]:
        raise Missing(f"runs are missing on {', '.join(absent)}")
    effects = []
    for dataset in datasets:
        metric = score_names(evidence.cell("SMRDGAN", dataset)[0])[0]
        paper = LAYOUT.means(2 * [*DATASETS.values()].index(dataset) + 1)
        effects += claims.leads(
            f"Fréchet distance on {dataset}",
            ["SMRDGAN"],
            evidence.scores(rows, [dataset], metric),
            {row: paper[row.partition(",")[0]] for row in rows},
            scale=claims.LOWER_BY,
            digits=1,
        )
    return effects


def _beside_smaller_runs(grids: Mapping[str, Grid]) -> Table | None:
    """The leads at budget=paper. Its one seed has no interval, so it borrows the smaller runs'."""
    smaller, lines, data = grids.get("budget=extended", Grid({})), [], []
    remarks: list[str] = []
    at_full = [mark for mark in grids if mark.endswith("budget=paper")]
    for mark, dataset, rival in product(at_full, DATASETS.values(), _RIVALS):
        measure, grid = partial(_leads, [rival], [dataset]), grids[mark]
        over_seeds = claims.judge(Claim("MRD", "", measure, PROTOCOL, SEEDS), Reading(), smaller)
        if over_seeds.verdict in (claims.NOT_TESTED, claims.TOO_FEW):
            continue
        (small,) = over_seeds.effects
        borrowing = partial(_with_spread_of, small, measure)
        judged = claims.judge(Claim("MRD", "", borrowing, PROTOCOL, 1), Reading(), grid)
        for full in judged.effects:
            owner = mark.removesuffix("budget=paper").rstrip(", ")
            name, metric = (
                origins.marked(dataset, owner),
                score_names(grid.cell(rival, dataset)[0])[0],
            )
            scores = (_score(grid, row, dataset, metric) for row in ("SMRDGAN", rival))
            leads = full.paper_text(), small.ours_text(), full.ours_text()
            lines.append([name, rival, *leads, " against ".join(scores), judged.stated])
            data.append(
                {"dataset": name, "rival": rival, "reading": judged.verdict} | full.numbers()
            )
            runs = f"{name}, {full.ours.runs} seed{'s' * (full.ours.runs > 1)} at budget=paper"
            remarks.append(
                f"{runs}, with these changes from the paper. {judged.changes or 'None.'}"
            )
            remarks += (origins.marked(warning, owner) for warning in notes.warnings(grid))
    header = ["Data", "Rival", "Printed lead", "Lead, budget=extended", "Lead, budget=paper"]
    header += ["FD, budget=paper", "This comparison alone"]
    explained = [
        f"Round brackets hold a 95% interval. With under {SEEDS} seeds it rests on the leads' "
        "deviation at budget=extended, and so assumes that trainings vary alike at both budgets.",
        "Square brackets hold FD's deviation between tenths of one model's images. It says nothing "
        "about another training, and is several times the error of the FD beside it.",
        *dict.fromkeys(remarks),
    ]
    title = "SMRDGAN's relative lead in Fréchet distance, by budget"
    return Table(title, header, lines, explained, data) if lines else None


def _with_spread_of(
    other: Effect, measure: Callable[[Evidence], list[Effect]], evidence: Evidence
) -> list[Effect]:
    (effect,) = measure(evidence)
    if effect.ours.runs >= SEEDS:
        return [effect]
    error = other.ours.error * math.sqrt(other.ours.runs / effect.ours.runs)
    return [effect._replace(ours=effect.ours._replace(error=error, freedom=other.ours.freedom))]


def _substitutes(run: Record) -> dict[str, str]:
    materials = run.provenance["materials"]
    changes = {text: "data" for text in materials if not text.startswith(origins.SCORED_WITH)}
    if run.config["distance"]:
        changes["no clipping of gradients, which SMMD's code has"] = "recipe"
    if (chosen := run.config["task"]["normalisation"]) != NORMALISATIONS[run.row.partition(",")[0]]:
        changes[f"normalisation={chosen}"] = "recipe"
    return changes


def _tuned(run: Record) -> list[str]:
    """The rates were chosen on held-out training images, but the square goes back further."""
    is_squared = run.config["task"]["power"] == 2 and run.config["names"]["distance"] == "mrd"
    return ["MRD's power, by FD on MNIST's test set"] if is_squared else []


PROTOCOL = layouts.PROTOCOLS["table2"]._replace(substitutes=_substitutes, tuned=_tuned)
*_PUBLIC, _FACES = DATASETS.values()
_RIVALS = "WGAN-GP", "SMMDGAN"
CLAIMS = tuple(
    Claim("MRD", text, partial(_leads, rivals, datasets), PROTOCOL, SEEDS)
    for text, rivals, datasets in (
        ("SMRDGAN has the best FID at 32 pixels", _RIVALS, _PUBLIC),
        ("SMRDGAN's lead on CIFAR-10 is due to MRD, not its critic", [SAME_CRITIC], ["CIFAR-10"]),
        ("SMRDGAN has the best FID on CelebA", _RIVALS, [_FACES]),
    )
)
_TITLE, _TASK = "Generating images", "ImageGeneration"
EXPERIMENTS = (
    Experiment(
        "table2",
        _TITLE,
        _TASK,
        column,
        tables,
        ("method",),
        CLAIMS,
        lists_settings=True,
        across_budgets=_beside_smaller_runs,
    ),
)
