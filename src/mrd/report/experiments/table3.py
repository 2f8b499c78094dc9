"""Table 3 of the MRD paper: domain adaptation on Office-31."""

from collections.abc import Iterable
from functools import partial
from statistics import fmean

from matplotlib.figure import Figure

from mrd.report import cells, evidence, origins, pictures, seeds
from mrd.report.cells import Grid
from mrd.report.claims import Claim, Protocol
from mrd.report.evidence import Effect, Evidence, Missing
from mrd.report.render.table import Table
from mrd.store.records import Record

IMAGES = {"amazon": 2817, "dslr": 498, "webcam": 795}
TRANSFERS = {
    ("office31", "amazon", "webcam"): "A→W",
    ("office31", "webcam", "amazon"): "W→A",
    ("office31", "amazon", "dslr"): "A→D",
    ("office31", "dslr", "amazon"): "D→A",
    ("office31", "dslr", "webcam"): "D→W",
    ("office31", "webcam", "dslr"): "W→D",
}

# Qiao and Fan 2025, Table 3: each transfer, then the average.
PAPER = {
    "Source only": (0.7996, 0.6753, 0.8301, 0.6743, 0.9823, 0.9986, 0.8267),
    "Wasserstein": (0.9009, 0.7235, 0.8622, 0.7108, 0.9493, 0.9954, 0.8570),
    "Sinkhorn": (0.9152, 0.7184, 0.8618, 0.7029, 0.9541, 0.9960, 0.8581),
    "MMD": (0.8765, 0.7042, 0.8588, 0.6960, 0.9800, 0.9974, 0.8521),
    "MRD": (0.9187, 0.7395, 0.9102, 0.7498, 0.9870, 1.0000, 0.8842),
}
AVERAGES = {method: scores[-1] for method, scores in PAPER.items()}
RULES = {"classes": "started from the source's class means", "clusters": "by AMI"}
FINE_TUNED = ("Source only", "MMD", "MRD")
FROZEN = "frozen_accuracy"
BASELINE_GAP = 0.02  # the most by which our source only may miss the paper's

column = cells.data_column(TRANSFERS)


def build(grid: Grid) -> tuple[Table, Figure | None]:
    lines, data, names = [], [], [*TRANSFERS.values()]
    others = grid.columns(names)[len(names) :]
    is_fine_tuned = all(map(_tunes_last_stage, grid.runs))
    grid = cells.grid(map(_with_frozen_accuracy, grid.runs), column)
    further = {"Oracle": "oracle_accuracy"}
    further |= {"Frozen": FROZEN} if cells.values(grid.runs, FROZEN) else {}
    for method in grid.rows(FINE_TUNED if is_fine_tuned else PAPER):
        row, paper = grid.line(method, names), PAPER.get(method, ())
        ours = [cells.average(part, "accuracy") for part in (*([cell] for cell in row), row)]
        lines.append(
            [
                method,
                *cells.beside(ours, [*map(cells.quoted, paper)] or [""] * len(ours)),
                *(cells.average(row, metric) for metric in further.values()),
                *(cells.score(cell, "accuracy") for cell in grid.line(method, others)),
            ]
        )
        runs = (run for run in grid.runs if run.row == method)
        data += [cells.line(run, method=method, transfer=column(run)) for run in runs]
        data += [
            {"method": method, "transfer": name, "source": "paper", "accuracy": value}
            for name, value in zip(names, paper, strict=False)
        ]
    header = ["Method", *cells.with_papers([*names, "Average"]), *further, *others]
    title = origins.title("Table 3. Accuracy on Office-31", grid.runs)
    picture = pictures.of({"Average accuracy": pictures.panel(grid, names, "accuracy", AVERAGES)})
    return Table(title, header, lines, _notes(grid), data), picture


def _with_frozen_accuracy(run: Record) -> Record:
    """Adds the accuracy that the network had before its last stage was trained."""
    if not _tunes_last_stage(run) or "accuracy" not in run.metrics:
        return run
    before = run.metrics[f"accuracy@{run.metrics['weight']:g}"]
    return run._replace(metrics=run.metrics | {FROZEN: before})


def _notes(grid: Grid) -> list[str]:
    firsts = grid.firsts
    collapsed = sum(cells.values(grid.runs, "collapsed"))
    frozen = any(run.config["task"]["frozen"] for run in firsts)
    rules = origins.distinct(RULES[run.config["task"]["weight_rule"]] for run in firsts)
    tuned = origins.distinct(text for run in firsts for text in _tuned(run))
    return [
        f"Ours: the last step; mean ± standard deviation over seeds {seeds.of_table(grid.cells)}. "
        f"The weight is chosen by k-means ({rules}), with no target label.",
        "Oracle: the average at that weight's best evaluation by target accuracy, as in the "
        "paper's framework.",
        f"Materials: {origins.materials(firsts)}. "
        + ("The networks' features are standardised within each domain. " if frozen else "")
        + "The paper fine-tunes all of resnet50.tv_in1k.",
        *_last_stage_notes([run for run in grid.runs if _tunes_last_stage(run)]),
        *([f"Developed with the target's labels in view: {tuned}."] if tuned else []),
        *([f"Collapsed runs among these results: {collapsed}."] if collapsed else []),
    ]


def _last_stage_notes(runs: list[Record]) -> list[str]:
    if not runs:
        return []
    steps = origins.distinct(str(run.config["task"]["last_stage"]["steps"]) for run in runs)
    precisions = origins.distinct(run.provenance["hardware"]["precision"] for run in runs)
    moves = cells.values(runs, "last_stage_change")
    return [
        f"Frozen: the average of the same networks before their last stage was trained, for "
        f"{steps} steps in {precisions}. That moved the stage's weights by {min(moves):.2%} to "
        f"{max(moves):.2%} of their norm."
    ]


def _tunes_last_stage(run: Record) -> bool:
    return "last_stage_change" in run.metrics


def _is_network(run: Record) -> bool:
    return run.config["task"].get("method", "network") == "network"


def _tuned(run: Record) -> list[str]:
    if column(run) not in TRANSFERS.values() or cells.is_generated(run):
        return []
    if not _is_network(run):
        return [f"{run.row}, on all six transfers"]
    shared = column(run) in ("A→W", "W→A") and run.config["task"]["frozen"]
    by_class = run.config["task"]["weight_rule"] == "classes"
    choices = {
        "the shared recipe, on A→W and W→A": shared,
        "the last stage's rate, on A→W": _tunes_last_stage(run) and column(run) == "A→W",
        "the rule for the weight, on all six transfers at another seed": by_class,
        "the DINOv2 rows' kernel widths and weights, likewise": ", DINOv2" in run.row,
    }
    return [text for text, applies in choices.items() if applies]


def by_weight(grid: Grid) -> Table:
    """What each weight of the search did, which shows how collapse sets in."""
    lines, data = [], list[dict[str, object]]()
    for method in grid.rows(PAPER):
        runs = [run for run in grid.runs if run.row == method and "accuracy" in run.metrics]
        names = {name for run in runs for name in run.metrics if name.startswith("rank@")}
        for weight in sorted((name.removeprefix("rank@") for name in names), key=float):
            trained = [run for run in runs if f"rank@{weight}" in run.metrics]
            means = {
                name: fmean(cells.values(trained, f"{name}@{weight}"))
                for name in ("accuracy", "spread", "rank", "collapsed")
            }
            chosen = sum(f"{run.metrics['weight']:g}" == weight for run in runs)
            counts = (chosen, round(means["collapsed"] * len(trained)), len(runs) - len(trained))
            figures = "{accuracy:.3f} {spread:.2g} {rank:.1f}".format(**means).split()
            lines.append([method, weight, *figures, *map(str, counts)])
            data.append({"method": method, "weight": float(weight), **means, "chosen": chosen})
    header = ["Method", "Weight", "Accuracy", "Spread", "Rank", "Chosen", "Collapsed", "Diverged"]
    notes = [
        "Means, then counts, over the transfers and seeds of Table 3. Spread is the total standard "
        "deviation of the target's aligned features, and rank their effective rank."
        + (
            " All are from before the last stage was trained."
            if any(map(_tunes_last_stage, grid.runs))
            else ""
        )
    ]
    return Table(origins.title("Table 3 by weight", grid.runs), header, lines, notes, data)


def _leads(rows: Iterable[str], found: Evidence) -> list[Effect]:
    scores = found.scores(rows, [*TRANSFERS.values()], "accuracy")
    return evidence.leads("accuracy", ["MRD"], scores, AVERAGES)


def mrd_leads_when_fine_tuned(found: Evidence) -> list[Effect]:
    effects = _leads(FINE_TUNED, found)
    if any(run.config["task"]["frozen"] and not _tunes_last_stage(run) for run in found.used):
        raise Missing("these runs train no part of the backbone")
    baselines = (run for run in found.used if run.row == "Source only")
    ours, theirs = fmean(cells.values(baselines, "accuracy")), AVERAGES["Source only"]
    if abs(ours - theirs) > BASELINE_GAP:
        found.doubts.append(f"source only has {ours:.3f}, and {theirs:.3f} in the paper")
    return effects


def _substitutes(run: Record) -> dict[str, str]:
    target, count = run.config["dataset"]["target"], run.metrics["target_images"]
    found = {} if count == IMAGES[target] else {f"{count} images of {target}": "data"}
    found["the last step's score, where the paper's framework takes the best epoch's"] = "recipe"
    if run.config["distance"]:
        found["a weight chosen without target labels, where the paper tunes it"] = "recipe"
    if run.config["task"]["frozen"]:
        found["features standardised within each domain"] = "recipe"
    if _tunes_last_stage(run):
        found["a last stage with fixed batch norm and no augmentation"] = "recipe"
    return found


PROTOCOL = Protocol(
    budget={"task.frozen": False, "task.steps": 10000, "task.image_size": 224}
    | {"task.last_stage.steps": 0},
    weights={"task.backbone.name": "resnet50.tv_in1k", "task.backbone.pretrained": True}
    | {"task.backbone.path": None},
    recipe={"task.batch_size": 32, "task.bottleneck": 256, "task.ramp": False}
    | {"task.conditional": False, "task.precision": "float32", "task.optimiser.momentum": 0.9}
    | {"task.optimiser.learning_rate": 0.003, "task.optimiser.decay": 0.0003}
    | {"task.optimiser.backbone_share": 0.1, "task.optimiser.weight_decay": 0.0005}
    | {"task.optimiser.warmup": 0, "task.optimiser.cooldown": 0}
    | {"task.optimiser.nesterov": False, "distance.kernel": "MultiGaussian"}
    | {"distance.solver": "search", "distance.reduction": "sum", "distance.weights": [0.5, 0.5]},
    substitutes=_substitutes,
    tuned=_tuned,
)
CLAIMS = tuple(
    Claim("MRD", text, measure, PROTOCOL, seeds=3)
    for text, measure in (
        ("MRD adapts best on Office-31", partial(_leads, PAPER)),
        ("MRD beats MMD and source only when fine-tuned", mrd_leads_when_fine_tuned),
    )
)
