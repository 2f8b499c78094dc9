"""Choosing among the networks that adaptation trained, one for each weight, and scoring them."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from torch import Tensor

from mrd import plots
from mrd.readers.domains import UNLABELLED, Transfer
from mrd.tasks.adaptation.target_scores import accuracy, counts

log = logging.getLogger(__name__)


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
    return bool(crowded) or trial.rank < min(trials, key=lambda one: one.weight).rank / 2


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


def metrics(chosen: Trial, trials: Sequence[Trial], data: Transfer) -> dict[str, float]:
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


def draw(folder: Path, trials: Sequence[Trial], data: Transfer) -> Path:
    """What each weight did. The agreement is what chooses among them."""
    shares = {"Agreement with k-means": [trial.agreement for trial in trials]}
    if (data.target.labels != UNLABELLED).any():
        shares["Accuracy"] = [accuracy(trial.predicted[-1], data) or 0.0 for trial in trials]
    ranks = {"Effective rank": [trial.rank for trial in trials]}
    weights = [f"{trial.weight:g}" for trial in trials]
    panels = {"On the target": shares, "The target's features": ranks}
    plots.save(plots.by_setting("Weight", weights, panels), path := folder / "weights.png")
    return path
