"""MNIST (LeCun et al. 1998) and Fashion-MNIST (Xiao et al. 2017), which share the IDX format."""

import struct
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torchvision.transforms.v2.functional import resize

from mrd.datasets.sources import SOURCES, unreadable
from mrd.readers.image_sets import ImageSet
from mrd.tables.user_files import read_bytes

BYTES = 0x800  # a file's kind is this plus its number of dimensions


def digits(data: Path, cache: Path) -> ImageSet:
    return _load(data, "mnist")


def fashion(data: Path, cache: Path) -> ImageSet:
    return _load(data, "fashion")


def labelled(data: Path, name: str = "mnist") -> tuple[np.ndarray, np.ndarray, tuple[Path, ...]]:
    """The training images as rows of 784 bytes, their classes, and the files that were read."""
    images, labels = (SOURCES[f"{name}_{part}"].fetch(data) for part in ("train", "labels"))
    pixels = _array(images, 3, "images")
    return pixels.reshape(len(pixels), -1), _array(labels, 1, "labels"), (images, labels)


def _load(data: Path, name: str) -> ImageSet:
    train, test = (SOURCES[f"{name}_{part}"].fetch(data) for part in ("train", "test"))
    return ImageSet(_read(train), _read(test), (train, test))


def _array(path: Path, dimensions: int, what: str) -> np.ndarray:
    try:
        content = read_bytes(path)
        kind, *shape = struct.unpack_from(f">{1 + dimensions}I", content)
        if kind != BYTES + dimensions or shape[0] < 2:
            raise ValueError("its header is wrong")
        return np.frombuffer(content, np.uint8, offset=4 + 4 * dimensions).reshape(shape)
    except (struct.error, ValueError) as error:
        raise unreadable(path, f"an IDX file of {what}", error) from error


def _read(path: Path) -> Tensor:
    images = _array(path, 3, "images")[:, None]
    return torch.cat([resize(block, [32, 32]) for block in torch.tensor(images).split(4096)])
