"""MNIST (LeCun et al. 1998) and Fashion-MNIST (Xiao et al. 2017), which share the IDX format."""

import struct
from pathlib import Path

import numpy as np
import smart_open
import torch
from torch import Tensor
from torchvision.transforms.v2.functional import resize

from mrd.datasets.sources import Source, fetch, needs, unreadable
from mrd.readers.image_sets import ImageSet
from mrd.readers.user_files import BROKEN_STREAM

NAMES = ("train-images-idx3-ubyte", "t10k-images-idx3-ubyte")
BYTES = 0x800  # a file's kind is this plus its number of dimensions
MNIST_SITE = "https://ossci-datasets.s3.amazonaws.com/mnist"
FASHION_SITE = "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com"
LABELLED_FASHION = {
    NAMES[0]: "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
    "train-labels-idx1-ubyte": "25c81989df183df01b3e8a0aad5dffbe",
}
LABELLED = {
    NAMES[0]: "f68b3c2dcbeaaa9fbdd348bbdeb94873",
    "train-labels-idx1-ubyte": "d53e105ee54ea40749a09fcbcd1e9432",
}


def places(name: str, file: str) -> list[str]:
    """Where a file may be: in the data folder, or where Debian's package puts it."""
    folders = (f"images/{name}", f"/usr/share/datasets/{name}")
    return [f"{folder}/{file}{suffix}" for folder in folders for suffix in (".gz", "")]


@needs(*(places("mnist", file) for file in NAMES))
def digits(data: Path, cache: Path) -> ImageSet:
    checksums = (LABELLED[NAMES[0]], "9fb629c4189551a2d022fa330f9573f3")
    return _load(data, "mnist", MNIST_SITE, checksums)


@needs(*(places("fashion-mnist", file) for file in NAMES))
def fashion(data: Path, cache: Path) -> ImageSet:
    checksums = (LABELLED_FASHION[NAMES[0]], "bef4ecab320f06d8554ea6380940ec79")
    return _load(data, "fashion-mnist", FASHION_SITE, checksums)


@needs(*(places("mnist", file) for file in LABELLED))
def labelled_digits(data: Path) -> tuple[np.ndarray, np.ndarray, tuple[Path, ...]]:
    """The training images as rows of 784 bytes, their digits, and the files that were read."""
    return _labelled(data, "mnist", MNIST_SITE, LABELLED)


def labelled_fashion(data: Path) -> tuple[np.ndarray, np.ndarray, tuple[Path, ...]]:
    """The same for Fashion-MNIST."""
    return _labelled(data, "fashion-mnist", FASHION_SITE, LABELLED_FASHION)


def _labelled(
    data: Path, name: str, site: str, checksums: dict[str, str]
) -> tuple[np.ndarray, np.ndarray, tuple[Path, ...]]:
    images, labels = (_find(data, name, site, *one) for one in checksums.items())
    pixels = _array(images, 3, "images")
    return pixels.reshape(len(pixels), -1), _array(labels, 1, "labels"), (images, labels)


def _find(data: Path, name: str, site: str, file: str, checksum: str) -> Path:
    known = places(name, file)
    source = Source(known[0], f"{site}/{file}.gz", f"md5:{checksum}")
    present = (data / place for place in known if (data / place).is_file())
    return next(present, None) or fetch(source, data)


def _load(data: Path, name: str, site: str, checksums: tuple[str, str]) -> ImageSet:
    train, test = (_find(data, name, site, *one) for one in zip(NAMES, checksums, strict=True))
    return ImageSet(_read(train), _read(test), (train, test))


def _array(path: Path, dimensions: int, what: str) -> np.ndarray:
    try:
        with smart_open.open(path, "rb") as file:
            content = file.read()
        kind, *shape = struct.unpack_from(f">{1 + dimensions}I", content)
        if kind != BYTES + dimensions or shape[0] < 2:
            raise ValueError("its header is wrong")
        return np.frombuffer(content, np.uint8, offset=4 + 4 * dimensions).reshape(shape)
    except (*BROKEN_STREAM, struct.error, ValueError) as error:
        raise unreadable(path, f"an IDX file of {what}", error) from error


def _read(path: Path) -> Tensor:
    images = _array(path, 3, "images")[:, None]
    return torch.cat([resize(block, [32, 32]) for block in torch.tensor(images).split(4096)])
