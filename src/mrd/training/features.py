"""Images as a network's inputs: pixels, or what a frozen backbone makes of them, cached on disk."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from tqdm.auto import trange

from mrd.readers import image_sets, pictures
from mrd.readers.pictures import Picture
from mrd.store import cache, files
from mrd.training.backbones import Backbone, Encoder
from mrd.training.compute import Compute
from mrd.training.loop import Inputs

log = logging.getLogger(__name__)

BATCH_SIZE = 16


class Extractor(NamedTuple):
    """Runs a backbone on images, and caches the result by their content and its weights."""

    backbone: Backbone
    size: int
    compute: Compute
    folder: Path

    def encoder(self) -> Encoder:
        encoder, _ = pretrained(self.backbone, self.size)
        self.compute.place(encoder)
        return encoder

    def pixels(self, images: Sequence[Picture]) -> Inputs:
        """Training crops from 8/7 of the size, as 224 from 256, and flips at random."""
        key = " ".join(map(Picture.key, images))
        whole, larger = (
            image_sets.decoded(images, side, self.folder, key, crop=False)
            for side in (self.size, self.size * 8 // 7)
        )
        take = self.compute.take
        return Inputs(
            len(images),
            lambda rows: take(whole, rows) / 255,
            lambda rows: augmented(take(larger, rows), self.size),
        )

    def features(self, images: Sequence[Picture]) -> Tensor:
        """The backbone's features, of shape (images, width)."""

        def extract() -> dict[str, Tensor]:
            log.info("Extracting features from %d images, once", len(images))
            return {
                "features": torch.cat([*outputs(self.encoder(), images, self.size, self.compute)])
            }

        return cache.tensors(self._entry("features", images), extract)["features"]

    def activations(self, images: Sequence[Picture]) -> Inputs:
        """What enters the last stage. It is stored in float16: 0.4 MB an image for ResNet-50."""
        (front := self.encoder()).split_off_last_stage()

        def blocks() -> Iterator[np.ndarray]:
            log.info("Storing the activations of %d images, once", len(images))
            for maps in outputs(front, images, self.size, self.compute):
                yield maps.permute(0, 2, 3, 1).half().numpy()

        channels, *sides = next(outputs(front, images[:1], self.size, self.compute)).shape[1:]
        entry, shape = self._entry("activations", images), (len(images), *sides, channels)
        stored = cache.as_tensor(cache.array(entry, shape, blocks(), "float16"))
        return Inputs(
            len(images), lambda rows: self.compute.take(stored, rows).permute(0, 3, 1, 2).float()
        )

    def _entry(self, kind: str, images: Sequence[Picture]) -> Path:
        weights = [files.checksum(path) for path in self.backbone.sources()]
        recipe = self.backbone.name, weights, self.size, self.compute.precision
        return cache.place(self.folder, kind, (*recipe, [*map(Picture.key, images)]))


def pretrained(backbone: Backbone, size: int) -> tuple[Encoder, int]:
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)  # random weights must not depend on the run
        return backbone.build(size)


@torch.no_grad()
def outputs(
    network: nn.Module, images: Sequence[Picture], size: int, compute: Compute
) -> Iterator[Tensor]:
    """Batch by batch, on the CPU."""
    for start in trange(0, len(images), BATCH_SIZE, desc="images", disable=None, leave=False):
        batch = pictures.load(images[start : start + BATCH_SIZE], size)
        yield compute.apply(network, compute.send(batch) / 255).cpu()


def augmented(images: Tensor, size: int) -> Tensor:
    """Crops and flips at random as torchvision does, in fewer copies, and maps bytes to [0, 1]."""
    batch = images.new_empty(*images.shape[:2], size, size, dtype=torch.float32)
    for image, place in zip(images, batch, strict=True):
        top, left = torch.randint(images.shape[2] - size + 1, (2,)).tolist()
        crop = image[:, top : top + size, left : left + size]
        place.copy_(crop.flip(2) if torch.rand(1) < 0.5 else crop).div_(255)
    return batch


def rows_of(features: Tensor) -> Inputs:
    return Inputs(len(features), lambda rows: features[rows])
