"""Table 3 of the MRD paper: domain adaptation on Office-31."""

from collections.abc import Iterable
from functools import partial
from statistics import fmean

from mrd.report import cells, claims, comparison, origins
from mrd.report.cells import Grid
from mrd.report.claims import Claim, Effect, Evidence, Experiment, Missing, Reading
from mrd.report.comparison import Column
from mrd.report.papers import layouts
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

LAYOUT = layouts.LAYOUTS["table3"]
AVERAGES = LAYOUT.means(-1)
RULES = {"classes": "started from the source's class means", "clusters": "by AMI"}
FINE_TUNED = ("Source only", "MMD", "MRD")
FROZEN, BY_LABELS, TUNED = "frozen_accuracy", "chosen_by_labels", "oracle_accuracy_at_any_weight"
BASELINE_GAP = 0.02  # the most by which our source only may miss the paper's

column = cells.data_column(TRANSFERS)


def tables(grid: Grid) -> dict[str, Table]:
    names, grid = [*TRANSFERS.values()], grid.with_metrics(_frozen_accuracy)
    grid = grid.with_metrics(lambda run: {TUNED: best} if (best := _best_accuracy(run)) else {})
    groups = comparison.each(names) | {"Average": names} | comparison.each(grid.columns())
    oracle = Column("Average, oracle", names, TUNED)
    further = [Column("Oracle step", names, "oracle_accuracy"), Column("Oracle", names, TUNED)]
    further += [Column("Frozen", names, FROZEN)] if cells.values(grid.runs, FROZEN) else []
    rows, data = [row for row in grid.rows(AVERAGES) if row in grid.rows()], []
    for method in grid.rows(FINE_TUNED if all(map(_tunes_last_stage, grid.runs)) else AVERAGES):
        runs = (run for run in grid.runs if run.row == method)
        data += [cells.line(run, method=method, transfer=column(run)) for run in runs]
        data += [
            {"method": method, "transfer": name, "source": "paper", "accuracy": value}
            for place, name in enumerate(names)
            if (value := LAYOUT.means(place).get(method))
        ]
    title, shown = "Every row on Office-31", comparison.columns(groups, {"": "accuracy"})
    details = comparison.of_scores(title, grid, rows, shown + further, *_notes(grid))
    figures = comparison.picture({"Average accuracy": shown[len(names)].panel(grid, AVERAGES)})
    in_layout = [column._replace(digits=4) for column in (*shown, oracle)]
    table = LAYOUT.table(grid, in_layout, ["steps"], [_oracle(grid)])
    by_labels = [column._replace(metric=TUNED) for column in shown]
    title = "Oracle: Office-31 by the paper's own rule"
    oracles = comparison.of_scores(title, grid, rows, by_labels, f"The {_oracle(grid)}.")
    return {
        "": table._replace(data=data),
        "-details": details._replace(data=data, figures=figures),
        "-oracle": oracles,
        "-weights": by_weight(grid),
    }


def _frozen_accuracy(run: Record) -> dict[str, float]:
    """The accuracy that the network had before its last stage was trained."""
    if not _tunes_last_stage(run) or "accuracy" not in run.metrics:
        return {}
    return {FROZEN: run.metrics[f"accuracy@{run.metrics['weight']:g}"]}


def _oracle(grid: Grid) -> str:
    rule = "oracle has the weight and the step that the target's labels choose, as in the paper"
    return rule + ", but a last stage was trained at one weight only" * any(
        map(_tunes_last_stage, grid.runs)
    )


def _notes(grid: Grid) -> list[str]:
    tasks = [run.config["task"] for run in grid.firsts]
    rules = origins.distinct(RULES[task["weight_rule"]] for task in tasks)
    return [
        f"The last step. The weight is chosen by k-means ({rules}), with no target label."
        + " Features are standardised within each domain." * any(task["frozen"] for task in tasks),
        f"Oracle step: the average at that weight's best evaluation. The {_oracle(grid)}.",
        *_last_stage_notes([run for run in grid.runs if _tunes_last_stage(run)]),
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


def _tuned(run: Record) -> list[str]:
    if column(run) not in TRANSFERS.values() or cells.is_generated(run):
        return []
    if run.config["task"].get("method", "network") != "network":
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
    for method in grid.rows(AVERAGES):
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
    note = (
        "Means, then counts, over the transfers and seeds of Table 3, before any last stage is "
        "trained. Spread is the total standard deviation of the target's aligned features, and "
        "rank their effective rank."
    )
    return Table("Each weight on the distance", header, lines, [note], data)


def _leads(rows: Iterable[str], evidence: Evidence) -> list[Effect]:
    scores = evidence.scores(rows, [*TRANSFERS.values()], "accuracy")
    return claims.leads("accuracy", ["MRD"], scores, AVERAGES)


def mrd_leads_when_fine_tuned(evidence: Evidence) -> list[Effect]:
    effects = _leads(FINE_TUNED, evidence)
    if any(run.config["task"]["frozen"] and not _tunes_last_stage(run) for run in evidence.used):
        raise Missing("these runs train no part of the backbone")
    baselines = (run for run in evidence.used if run.row == "Source only")
    ours, theirs = fmean(cells.values(baselines, "accuracy")), AVERAGES["Source only"]
    if abs(ours - theirs) > BASELINE_GAP:
        evidence.doubts.append(f"source only has {ours:.3f}, and {theirs:.3f} in the paper")
    return effects


def _best_accuracy(run: Record) -> float | None:
    """The best evaluation at any weight. The last stage is trained at only one of them."""
    name = "oracle_accuracy"
    names = [name] if _tunes_last_stage(run) else [key for key in run.metrics if name in key]
    return max((run.metrics[key] for key in names if key in run.metrics), default=None)


def _best_by_labels(run: Record) -> dict[str, float]:
    return {} if (best := _best_accuracy(run)) is None else {"accuracy": best, BY_LABELS: 1}


def _substitutes(run: Record) -> dict[str, str]:
    target, count = run.config["dataset"]["target"], run.metrics["target_images"]
    is_last_stage, has_labels = _tunes_last_stage(run), BY_LABELS in run.metrics
    has_own_weight = run.config["distance"] and (is_last_stage or not has_labels)
    changes = {
        "the last step's score, where the paper's framework takes the best epoch's": not has_labels,
        "a weight chosen without target labels, where the paper tunes it": has_own_weight,
        "features standardised within each domain": run.config["task"]["frozen"],
        "a last stage with fixed batch norm and no augmentation": is_last_stage,
    }
    of_data = {} if count == IMAGES[target] else {f"{count} images of {target}": "data"}
    return of_data | {text: "recipe" for text, applies in changes.items() if applies}


PROTOCOL = layouts.PROTOCOLS["table3"]._replace(substitutes=_substitutes, tuned=_tuned)
READINGS = {
    "no target labels": Reading(),
    "the best weight and step, by target labels": Reading(
        lambda grid: grid.with_metrics(_best_by_labels)
    ),
}
CLAIMS = tuple(
    Claim("MRD", text, measure, PROTOCOL, 3, READINGS)
    for text, measure in (
        ("MRD adapts best on Office-31", partial(_leads, AVERAGES)),
        ("When fine-tuned, MRD beats MMD and source only", mrd_leads_when_fine_tuned),
    )
)
_TITLE = "Adapting a classifier to a new domain"
EXPERIMENTS = (Experiment("table3", _TITLE, "Adaptation", column, tables, (), CLAIMS, True),)
