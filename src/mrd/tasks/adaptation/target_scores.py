"""What a run reports of its predictions for the target."""

from pathlib import Path

import torch
from torch import Tensor
from torchmetrics.functional.classification import multiclass_accuracy

from mrd import plots
from mrd.readers.domains import UNLABELLED, Transfer
from mrd.store import files
from mrd.tasks.adaptation import model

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
        one._asdict() | {"label": "" if label == UNLABELLED else data.classes[label]}
        for one, label in zip(predictions, data.target.labels, strict=True)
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
