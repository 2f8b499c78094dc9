"""Images as a network's inputs: pixels, or a frozen backbone's features, cached on disk."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torchvision.transforms import v2
from tqdm.auto import tqdm

from mrd.datasets import pictures
from mrd.datasets.pictures import Picture
from mrd.networks.backbones import Backbone
from mrd.store import cache, files
from mrd.training.batches import Inputs
from mrd.training.compute import Compute

log = logging.getLogger(__name__)

BATCH_SIZE = 16


def pixels(images: Sequence[Picture], size: int) -> Inputs:
    """Training crops from 8/7 of the size, as 224 from 256, and flips at random."""
    augment = v2.Compose([v2.RandomCrop(size), v2.RandomHorizontalFlip()])

    def load(rows: np.ndarray, side: int = size) -> Tensor:
        return pictures.load((images[row] for row in rows), side) / 255

    def load_augmented(rows: np.ndarray) -> Tensor:
        return torch.stack([augment(image) for image in load(rows, size * 8 // 7)])

    return Inputs(len(images), load, load_augmented)


def rows_of(features: Tensor) -> Inputs:
    return Inputs(len(features), lambda rows: features[rows])


def frozen(
    images: Sequence[Picture], backbone: Backbone, size: int, compute: Compute, folder: Path
) -> Tensor:
    """(images, width). The cache is named by the images' content and by what processes them."""
    weights = [files.checksum(path) for path in backbone.sources()]
    recipe = backbone.name, weights, size, compute.precision, [*map(Picture.checksum, images)]

    def extract() -> dict[str, Tensor]:
        log.info("Extracting features from %d images, once", len(images))
        with torch.random.fork_rng([]), torch.no_grad():
            torch.default_generator.manual_seed(0)  # random weights must not depend on the run
            encoder, _ = backbone.build(size)
            compute.place(encoder)
            batches = pixels(images, size).in_order(BATCH_SIZE)
            total = -(-len(images) // BATCH_SIZE)
            parts = [
                compute.apply(encoder, batch).cpu()
                for batch in tqdm(batches, "features", total, disable=None, leave=False)
            ]
        return {"features": torch.cat(parts)}

    return cache.tensors(cache.place(folder, "features", recipe), extract)["features"]
