"""Images for a generator to imitate: their one stored form, and a user's folder of them."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torchvision.transforms.v2.functional import rgb_to_grayscale
from tqdm.auto import trange

from mrd._core.errors import UserError
from mrd._core.options import expanded
from mrd.readers import pictures, scales
from mrd.readers.pictures import Picture
from mrd.store.cache import array, as_tensor, place

log = logging.getLogger(__name__)

BLOCK = 1024


class ImageSet(NamedTuple):
    """Both splits are uint8, (images, 1 or 3, size, size), and not sorted by class."""

    train: Tensor
    test: Tensor
    files: tuple[Path, ...] = ()
    materials: tuple[str, ...] = ()
    margin: int = 0  # The stored images are this many pixels larger than what a network sees.

    def for_scoring(self, count: int) -> "ImageSet":
        """The first `count` images of each split, cropped as in training, but alike in all runs."""
        size, random = self.train.shape[-1] - self.margin, np.random.default_rng(0)
        train, test = (random_crops(split[:count], size, random) for split in self[:2])
        return self._replace(train=train, test=test, margin=0)


def random_crops(images: Tensor, size: int, random: np.random.Generator) -> Tensor:
    """A random square of each image, mirrored half of the time. Without a margin, the images."""
    if (margin := images.shape[-1] - size) == 0:
        return images
    tops, lefts = random.integers(margin + 1, size=(2, len(images)))
    mirrored = random.random(len(images)) < 0.5
    crops = (
        image[:, top : top + size, left : left + size]
        for image, top, left in zip(images, tops, lefts, strict=True)
    )
    return torch.stack(
        [crop.flip(-1) if flip else crop for crop, flip in zip(crops, mirrored, strict=True)]
    )


def to_signed(images: Tensor) -> Tensor:
    """Maps bytes to the networks' range, [−1, 1]."""
    return images / 127.5 - 1


def to_bytes(signed: Tensor) -> Tensor:
    return ((signed + 1) * 127.5).round().clamp(0, 255).to(torch.uint8)


def to_rgb(images: Tensor) -> Tensor:
    return images.expand(-1, 3, -1, -1)


def resized(images: Tensor, size: int) -> Tensor:
    """Resizes images of bytes, and maps their values to [0, 1]."""
    return nn.functional.interpolate(images / 255, size, mode="bilinear", antialias=True)


def decoded(
    images: Sequence[Picture],
    size: int,
    cache: Path,
    key: str,
    *,
    crop: bool = True,
    greyscale: bool = False,
) -> Tensor:
    """The images, decoded once into a read-only mapped file. `key` stands for their content."""

    def blocks() -> Iterator[np.ndarray]:
        log.info("Decoding %d images, once", len(images))
        for start in trange(0, len(images), BLOCK, disable=None, leave=False):
            block = pictures.load(images[start : start + BLOCK], size, crop=crop)
            yield (rgb_to_grayscale(block) if greyscale else block).numpy()

    treatments = ([] if crop else ["squeezed"]) + (["grey"] if greyscale else [])
    entry = place(cache, "images", " ".join([key, str(size), *treatments]))
    return as_tensor(array(entry, (len(images), 1 if greyscale else 3, size, size), blocks()))


def images(
    data: Path,
    cache: Path,
    path: str,
    size: Literal[32, 64],
    greyscale: bool,
    scale: Sequence[float] | None = None,
) -> ImageSet:
    """The images under test/ are the test set. Without any, a tenth of all is held out."""
    root = expanded(str(path))
    listed = sorted(pictures.in_folder(root), key=Picture.checksum)
    held_out = [picture.name.parts[0].lower() == "test" for picture in listed]
    if not any(held_out):
        held_out = [index < max(2, len(listed) // 10) for index in range(len(listed))]
    splits = [
        [picture for picture, test in zip(listed, held_out, strict=True) if test == side]
        for side in (False, True)
    ]
    if min(map(len, splits)) < 2:
        raise UserError(
            f"{root} has {len(listed)} images, and training and testing need two each. Expected "
            "a folder of image files at any depth, with the test set, if any, in test/."
        )
    splits = scales.on_one_scale(splits, scale)
    train, test = (
        decoded(split, size, cache, " ".join(map(Picture.key, split)), greyscale=greyscale)
        for split in splits
    )
    return ImageSet(train, test, (root,), scales.materials(splits[0] + splits[1]))
