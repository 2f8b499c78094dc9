"""Choosing among the networks of all weights, and what a run reports of their predictions."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torchmetrics.functional.classification import multiclass_accuracy

from mrd import plots
from mrd.readers.domains import UNLABELLED, Transfer
from mrd.store import files
from mrd.tasks.adaptation import model

log = logging.getLogger(__name__)
MOST_DRAWN_CLASSES = 12


def accuracy(predicted: Tensor, data: Transfer) -> float | None:
    """The accuracy on the target's labelled images, or None if it has none."""
    labels = torch.from_numpy(data.target.labels)
    if not (known := labels != UNLABELLED).any():
        return None
    return float(multiclass_accuracy(predicted[known], labels[known], len(data.classes), "micro"))


def counts(data: Transfer) -> dict[str, float]:
    labelled = int((data.target.labels != UNLABELLED).sum())
    return {"target_images": len(data.target.labels), "labelled_target_images": labelled}


def write_predictions(folder: Path, logits: Tensor, data: Transfer) -> None:
    predictions = model.labelled(data.target.pictures, logits, data.classes)
    rows = [
        prediction._asdict() | {"label": "" if label == UNLABELLED else data.classes[label]}
        for prediction, label in zip(predictions, data.target.labels, strict=True)
    ]
    files.write_rows(folder / "predictions.csv", sorted(rows, key=lambda row: row["image"]))


def draw_classes(folder: Path, predicted: Tensor, data: Transfer) -> Path:
    """The shares of the commonest predictions, beside those classes' shares of the source."""
    domains = {
        "Predicted in the target": predicted,
        "In the source": torch.from_numpy(data.source.labels),
    }
    shares = {
        name: labels.bincount(minlength=len(data.classes)) / len(labels)
        for name, labels in domains.items()
    }
    order = shares["Predicted in the target"].argsort(descending=True)[:MOST_DRAWN_CLASSES]
    lines = {name: values[order].tolist() for name, values in shares.items()}
    figure = plots.shares("Share of the images", [data.classes[k] for k in order], lines)
    plots.save(figure, path := folder / "classes.png")
    return path


class Trial(NamedTuple):
    """A trained network, and what it makes of the target."""

    weight: float
    state: dict[str, Tensor]
    spread: float  # the aligned features' total standard deviation
    rank: float  # their effective rank
    logits: Tensor
    predicted: tuple[Tensor, ...]  # at each evaluation
    agreement: float


def has_collapsed(trial: Trial, trials: Sequence[Trial]) -> bool:
    """Half the classes take nine predictions in ten, or the rank is half the least weight's."""
    sizes = trial.predicted[-1].bincount().sort(descending=True).values
    crowded = sizes[: min(trial.logits.shape) // 2].sum() >= 0.9 * len(trial.logits)
    return bool(crowded) or trial.rank < min(trials, key=lambda other: other.weight).rank / 2


def choose(trials: Sequence[Trial]) -> Trial:
    chosen = max(trials, key=lambda trial: trial.agreement)
    if collapsed := [f"{trial.weight:g}" for trial in trials if has_collapsed(trial, trials)]:
        log.warning(
            "Collapse at weight %s: the features or the predictions lost their variety. %s",
            ", ".join(collapsed),
            "Unless the target really lacks many classes, lower task.weights or raise task.steps."
            if has_collapsed(chosen, trials)
            else f"The chosen weight, {chosen.weight:g}, is not affected.",
        )
    return chosen


def of_trials(chosen: Trial, trials: Sequence[Trial], data: Transfer) -> dict[str, float]:
    """The chosen network's, then each weight's under names such as accuracy@0.25."""

    def measure(trial: Trial) -> dict[str, float]:
        scores = [accuracy(predicted, data) or 0.0 for predicted in trial.predicted]
        return ({"accuracy": scores[-1], "oracle_accuracy": max(scores)} if labelled else {}) | {
            "weight": trial.weight,
            "agreement": trial.agreement,
            "collapsed": int(has_collapsed(trial, trials)),
            "spread": trial.spread,
            "rank": trial.rank,
        }

    labelled = (data.target.labels != UNLABELLED).any()
    return (
        measure(chosen)
        | counts(data)
        | {
            f"{name}@{trial.weight:g}": value
            for trial in trials
            for name, value in measure(trial).items()
            if name != "weight"
        }
    )


def draw_weights(folder: Path, trials: Sequence[Trial], data: Transfer) -> Path:
    """What each weight did. The agreement is what chooses among them."""
    shares = {"Agreement with k-means": [trial.agreement for trial in trials]}
    if (data.target.labels != UNLABELLED).any():
        shares["Accuracy"] = [accuracy(trial.predicted[-1], data) or 0.0 for trial in trials]
    ranks = {"Effective rank": [trial.rank for trial in trials]}
    weights = [f"{trial.weight:g}" for trial in trials]
    panels = {"On the target": shares, "The target's features": ranks}
    plots.save(plots.by_setting("Weight", weights, panels), path := folder / "weights.png")
    return path
