"""What a finished run keeps of its classifier, and labelling new images with it."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from mrd._core.errors import UserError
from mrd._core.options import expanded
from mrd.adaptation.linear import LinearModel, Model, Projection, Standardised
from mrd.readers import pictures, scales
from mrd.readers.pictures import Picture, Scale
from mrd.store import checkpoints, files, records
from mrd.store.records import Record
from mrd.tasks.adaptation.without_labels import Standardiser
from mrd.training import features
from mrd.training.backbones import WEIGHTS, Backbone
from mrd.training.compute import Compute, choose_device
from mrd.training.heads import Classifier

Place = str | os.PathLike[str]


class Prediction(NamedTuple):
    image: str
    prediction: str  # the name of one of the source's class folders
    confidence: float  # the softmax's largest value, which is not calibrated


class Network(NamedTuple):
    state: dict[str, Tensor]
    statistics: Standardiser | None  # the target's, if the features are frozen


class LinearHead(nn.Module):
    """A linear classifier as the last layer of a network."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, features: Tensor) -> Tensor:
        return torch.from_numpy(self.model.logits(features.cpu().numpy()))


def predict(
    run: Place,
    images: Place | Sequence[Place],
    device: str = "auto",
    scale: Sequence[float] | None = None,
) -> list[Prediction]:
    """Labels images with the classifier of a finished run of task=adaptation.

    They are treated as images of the run's target domain, and each one's label depends on it alone.

    Args:
        run: the run's folder.
        images: a folder, whose images at any depth are named relative to it; an image; or a list
            of images.
        device: "auto", "cpu", "cuda" or "cuda:1".
        scale: the values of black and white in images of more than eight bits. By default they are
            those that the run stored.
    """
    record = records.read_finished(expanded(run))
    listed, compute = _find(images), Compute(choose_device(device))
    with torch.random.fork_rng([]):  # building a network draws from the caller's generator
        network, stored = _load(record)
    (listed,) = scales.on_one_scale([listed], scale or stored.get("scale"), may_choose=False)
    compute.place(network)
    size = record.config["task"]["image_size"]
    logits = torch.cat([*features.outputs(network, listed, size, compute)])
    return labelled(listed, logits, stored["classes"])


def labelled(images: Sequence[Picture], logits: Tensor, classes: Sequence[str]) -> list[Prediction]:
    confidences, numbers = logits.softmax(1).max(1)
    return [
        Prediction(str(image.name), classes[number], round(confidence, 4))
        for image, number, confidence in zip(
            images, numbers.tolist(), confidences.tolist(), strict=True
        )
    ]


def save(
    folder: Path,
    classifier: Network | Model,
    classes: Sequence[str],
    extractor: features.Extractor,
    scale: Scale | None,
) -> None:
    """A frozen backbone is kept only if it came from a file, which may move."""
    stored: dict[str, Any] = {"classes": classes}
    if scale is not None:
        stored["scale"] = [*scale]
    if isinstance(classifier, Standardised):
        stored["linear"] = [*map(checkpoints.pack_array, classifier)]
    elif isinstance(classifier, LinearModel):
        arrays = *classifier.projection, classifier.weights, classifier.biases
        stored["linear"] = [*map(checkpoints.pack_array, arrays)]
    else:
        stored["network"] = classifier.state
        if classifier.statistics is not None:
            stored["statistics"] = classifier.statistics.state_dict()
    if extractor.backbone.path and stored.keys() & {"linear", "statistics"}:
        stored["frozen"] = extractor.encoder().state_dict()
    checkpoints.save(folder / checkpoints.MODEL, stored)


def _find(images: Place | Sequence[Place]) -> list[Picture]:
    if not isinstance(images, str | os.PathLike):
        listed = [Picture(PurePosixPath(path), expanded(path)) for path in images]
    elif (path := expanded(images)).is_dir():
        listed = pictures.in_folder(path)
    elif path.exists():
        listed = [Picture(PurePosixPath(path.name), path)]
    else:
        raise UserError(f"There is nothing at {path.absolute()}.")
    if not listed:
        raise UserError(f"There are no images in {images}.")
    return listed


def _load(record: Record) -> tuple[nn.Module, dict[str, Any]]:
    """The run's network, from RGB images in [0, 1] to logits, and all else that the run stored."""
    task, path = record.config["task"], record.folder / checkpoints.MODEL
    if record.task != "Adaptation":
        raise UserError(
            f"{record.folder} is a run of task={record.config['names']['task']}. Only those of "
            "task=adaptation label images."
        )
    if task.get("method") in ("subspace", "transport"):
        raise UserError(f"A run of task.method={task['method']} keeps no model.")
    if not path.exists():
        raise UserError(f"{path} is missing. Delete the run's folder and repeat its command.")
    stored, name = checkpoints.load(path), task["backbone"]["name"]
    if task["frozen"] and not stored.keys() & {"linear", "statistics"}:
        raise UserError(
            f"{record.folder} did not keep the target's statistics, which its classifier needs. "
            "Move that folder elsewhere, and repeat the run's command with "
            f"task.backbone.name={name}."
        )
    is_stored = "frozen" in stored or not task["frozen"]
    backbone = Backbone(name, pretrained=task["backbone"]["pretrained"] and not is_stored)
    if not {*map(files.checksum, backbone.sources())} <= {*record.provenance["data"].values()}:
        raise UserError(
            f"The {WEIGHTS} of {name} is not the one that this run was trained on. Move the run's "
            "folder elsewhere, and repeat its command."
        )
    encoder, width = features.pretrained(backbone, task["image_size"])
    if "frozen" in stored:
        encoder.load_state_dict(stored["frozen"])
    if "linear" in stored:
        arrays = [tensor.numpy() for tensor in stored["linear"]]
        is_plain = len(arrays) == len(Standardised._fields)
        head = (
            Standardised(*arrays) if is_plain else LinearModel(Projection(*arrays[:2]), *arrays[2:])
        )
        return nn.Sequential(encoder, LinearHead(head)).eval(), stored
    trained: nn.Module
    fixed, trained = (encoder, nn.Identity()) if task["frozen"] else (nn.Identity(), encoder)
    if task["frozen"] and task["last_stage"]["steps"]:
        trained = encoder.split_off_last_stage()
    classifier = Classifier(trained, width, task["bottleneck"], len(stored["classes"]))
    classifier.load_state_dict(stored["network"])
    standardise = Standardiser(**stored["statistics"]) if task["frozen"] else nn.Identity()
    layers = fixed, trained, standardise, classifier.bottleneck, classifier.head
    return nn.Sequential(*layers).eval(), stored
