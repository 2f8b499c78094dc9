"""Two folders of images, as a pretrained network's features."""

from collections.abc import Sequence
from pathlib import Path

import torch

from mrd.commands.compare.pair import Options, Pair, Source
from mrd.comparison.samples import Samples
from mrd.readers import pictures, scales
from mrd.training import features
from mrd.training.backbones import Backbone
from mrd.training.compute import Compute, choose_device

DEFAULT, SIZE = "resnet18.tv_in1k", 224


def read(paths: Sequence[Path], options: Options) -> Pair:
    both = scales.on_one_scale([pictures.in_folder(path) for path in paths], options.scale)
    backbone = Backbone(options.encoder or DEFAULT, path=options.weights)
    compute = Compute(choose_device(options.device))
    network, _ = features.pretrained(backbone, SIZE)
    compute.place(network)
    points = torch.cat([*features.outputs(network, both[0] + both[1], SIZE, compute)])
    sources = [
        Source(path, [str(image.name) for image in images].__getitem__, images.__getitem__)
        for path, images in zip(paths, both, strict=True)
    ]
    notes = [f"The images were compared by the features of {backbone.describe()}."]
    if scale := scales.shared_by(both[0] + both[1]):
        notes.append(f"Those of more than eight bits were read from {scale}.")
    samples = Samples((len(both[0]), len(both[1])), points.double().numpy())
    return Pair(sources, samples, standardise=False, notes=notes)
