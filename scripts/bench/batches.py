"""The CPU's work for one training batch at budget=paper, over that of doing it all there."""

import os
import tempfile
from pathlib import Path

import numpy as np
import torch
from timing import medians, verdict
from torchvision.transforms import v2

from mrd.datasets import dsprites, photographs
from mrd.readers import image_sets, pictures
from mrd.training.backbones import Backbone
from mrd.training.compute import Compute
from mrd.training.features import Extractor

DATA = Path(os.environ.get("MRD_DATA", "data"))
SIZE = 224


def office(cache):
    """The peer decodes its JPEG files for every batch. Ours includes what a GPU would do."""
    images = photographs.office31(DATA, "amazon", "webcam")
    extractor = Extractor(Backbone("resnet50.tv_in1k"), SIZE, Compute(torch.device("cpu")), cache)
    augment = v2.Compose([v2.RandomCrop(SIZE), v2.RandomHorizontalFlip()])
    for name, domain in (("Amazon", images.source), ("Webcam", images.target)):
        chosen, rows = domain.pictures[:32], np.arange(32)
        cached = extractor.pixels(chosen)
        yield (
            name,
            lambda cached=cached, rows=rows: cached.for_training(rows),
            lambda chosen=chosen: torch.stack([*map(augment, pictures.load(chosen, 256) / 255)]),
        )


def sprites(cache):
    """The peer enlarges its images on the CPU, and ours leaves that to the device."""
    data, rows = dsprites.dsprites(DATA, cache, "color", "noisy", 100, 10, 0), np.arange(36)
    for name, split in (("Color", data.source.train), ("Noisy", data.target.train)):

        def small(split=split):
            return torch.from_numpy(split.render(rows)).permute(0, 3, 1, 2)

        yield name, small, lambda small=small: image_sets.resized(small(), SIZE)


def run():
    with tempfile.TemporaryDirectory() as cache:
        for name, *both in (*office(Path(cache)), *sprites(Path(cache))):
            ours, peer = medians(both, 20)
            verdict(
                f"{name}, {1e3 * ours:.1f} ms over {1e3 * peer:.1f} ms", ours / peer, at_most=0.1
            )
