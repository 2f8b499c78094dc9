"""CIFAR-10 (Krizhevsky 2009): its binary and Python versions, packed or not, or a JPEG copy."""

import pickletools
from pathlib import Path, PurePosixPath

import numpy as np
import torch
from torch import Tensor

from mrd._core.errors import UserError
from mrd.datasets.sources import SOURCES, archive_members
from mrd.readers import pictures
from mrd.readers.image_sets import ImageSet, decoded
from mrd.readers.pictures import Picture
from mrd.store import files
from mrd.store.identity import revised

JPEG = "cifar10-jpeg.tar.xz"
PIXELS = 3 * 32 * 32
LAYOUT = SOURCES["cifar10"].layout


@revised(1)  # Scores on the JPEG copy cover every class.
def cifar10(data: Path, cache: Path) -> ImageSet:
    path = SOURCES["cifar10"].fetch(data)
    if path.name == JPEG:
        return _jpeg_copy(path, cache)
    if path.is_dir():
        names = filter(_is_batch, files.visible(path))
        members = [(name, (path / name).read_bytes()) for name in names]
    else:
        members = archive_members(path, _is_batch, f"a tar archive.\n{LAYOUT}")
    splits = []
    for prefix in ("data_batch", "test_batch"):
        batches = [(name, content) for name, content in members if name.name.startswith(prefix)]
        if not batches:
            raise UserError(f"{path} has no {prefix}.\n{LAYOUT}")
        splits.append(torch.cat([_batch(path / name, content) for name, content in batches]))
    return ImageSet(splits[0], splits[1], (path,))


def _is_batch(name: PurePosixPath) -> bool:
    return name.name.startswith(("data_batch", "test_batch"))


def _batch(name: Path, content: bytes) -> Tensor:
    try:
        if name.suffix == ".bin":
            rows = np.frombuffer(content, np.uint8).reshape(-1, 1 + PIXELS)[:, 1:]
        else:
            rows = np.frombuffer(_longest_string(content), np.uint8).reshape(-1, PIXELS)
    except ValueError as error:
        raise UserError(f"{name} is no CIFAR-10 batch ({error}).\n{LAYOUT}") from error
    return torch.tensor(rows).view(-1, 3, 32, 32)


def _longest_string(pickled: bytes) -> bytes | bytearray:
    """A Python batch's pixels. The pickle is only scanned, so nothing in it can run."""
    arguments = (argument for _, argument, _ in pickletools.genops(pickled))
    longest = max(
        (value for value in arguments if isinstance(value, str | bytes | bytearray)), key=len
    )
    return longest.encode("latin-1") if isinstance(longest, str) else longest


def _jpeg_copy(path: Path, cache: Path) -> ImageSet:
    layout = "a tar archive of {train,test}/<class>/<image>."
    images = [Picture(*member) for member in archive_members(path, pictures.is_picture, layout)]
    images.sort(key=Picture.checksum)  # the archive goes by class, and scores take the first images
    splits = []
    for split in ("train", "test"):
        if not (chosen := [picture for picture in images if split in picture.name.parts]):
            raise UserError(f"{path} has no {split} images. Replace it with {layout}")
        splits.append(decoded(chosen, 32, cache, f"{files.checksum(path)} {split} mixed"))
    return ImageSet(splits[0], splits[1], (path,), ("CIFAR-10 from a lossy JPEG copy",))
