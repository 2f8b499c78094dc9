"""Labelled collections of point sets, of uneven sizes. docs/benchmarks.md describes each."""

import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.random import Generator

from mrd._core.options import CountOrZero
from mrd.datasets import mnist, photographs
from mrd.datasets.sources import SOURCES
from mrd.readers import pictures
from mrd.readers.corpus import PointSets
from mrd.readers.pictures import Picture

Name = Literal[
    "digits",
    "shapes",
    "objects",
    "adult",
    "fashion",
    "solids",
    "styles",
    "taxis",
    "musk1",
    "elephant",
]
# Each set's points and label, and the file that they came from.
Drawn = tuple[Iterable[tuple[np.ndarray, object]], Path | None]

SETS = 200
SIZES = (20, 30, 45, 65, 90, 120)


def collection(data: Path, name: Name, draw: CountOrZero) -> PointSets:
    labelled, source = _DRAWS[name](data, np.random.default_rng([draw, *name.encode()]))
    sets, labels = zip(*labelled, strict=True)
    rows = [{"set": index, "label": label} for index, label in enumerate(labels)]
    return PointSets(sets, [*map(str, labels)], source, rows, range(len(sets)))


def _clouds(
    images: np.ndarray, labels: np.ndarray, files: Sequence[Path], random: Generator
) -> Drawn:
    """Points fall on an image in proportion to its ink."""

    def cloud(ink: np.ndarray) -> np.ndarray:
        pixels = random.choice(len(ink), random.choice(SIZES), p=ink / ink.sum())
        return np.column_stack(np.divmod(pixels, 28)) + random.random((len(pixels), 2))

    chosen = random.choice(len(images), SETS, replace=False)
    return [(cloud(images[k]), labels[k]) for k in chosen], files[0]


def _figures(dimensions: int, random: Generator) -> Drawn:
    """Five figures of about one width, each a little moved, scaled and blurred."""

    def figure(kind: int, size: int) -> np.ndarray:
        normal = random.normal(size=(size, dimensions))
        sphere = normal / np.linalg.norm(normal, axis=1, keepdims=True)
        points = [
            sphere,
            1.3 * sphere * random.random((size, 1)) ** (1 / dimensions),
            0.85 * sphere / abs(sphere).max(1, keepdims=True),
            1.2 * np.sign(normal) * random.random((size, 1)),  # the diagonals
            0.7 * normal,
        ][kind]
        moved = points * random.lognormal(0, 0.075) + random.normal(0, 0.15, dimensions)
        return moved + random.normal(0, 0.1, points.shape)

    return [(figure(k % 5, random.choice(SIZES)), k % 5) for k in range(SETS)], None


def _colours(labelled: Sequence[tuple[Picture, str]], random: Generator) -> Iterable[Any]:
    """Each image is a set of some of its pixels' colours."""
    for index in random.permutation(len(labelled))[:SETS]:
        image, label = labelled[index]
        pixels = pictures.load([image], 64)[0].flatten(1).T.double().numpy()
        yield random.choice(pixels, random.choice(SIZES), replace=False), label


def _objects(data: Path, random: Generator) -> Drawn:
    path, (images,) = photographs.domains(data, "office31", "webcam")
    classes = sorted({image.name.parent.name for image in images})[:8]
    labelled = [(x, x.name.parent.name) for x in images if x.name.parent.name in classes]
    return _colours(labelled, random), path


def _styles(data: Path, random: Generator) -> Drawn:
    names = ("photo", "art_painting", "cartoon", "sketch")
    path, domains = photographs.domains(data, "pacs", *names)
    labelled = [(x, name) for name, images in zip(names, domains, strict=True) for x in images]
    return _colours(labelled, random), path


def _groups(
    numbers: pd.DataFrame, labels: pd.Series, sizes: Sequence[int], random: Generator
) -> Iterable[Any]:
    """Up to 20 groups of rows with each label that has enough. No row is in two groups."""
    for label, rows in numbers.groupby(labels):
        if len(rows) >= 10 * max(sizes):
            ends = random.choice(sizes, 20).cumsum()
            groups = np.split(random.permutation(rows.to_numpy(float)), ends[ends <= len(rows)])
            yield from ((group, label) for group in groups[:-1])


def _adult(data: Path, random: Generator) -> Drawn:
    content, path = SOURCES["adult"].content(data)
    table = pd.read_csv(io.BytesIO(content), header=None, skipinitialspace=True, na_values="?")
    return _groups(table.select_dtypes("number"), table[6], SIZES, random), path


def _taxis(data: Path, random: Generator) -> Drawn:
    content, path = SOURCES["taxis"].content(data)
    table = pd.read_csv(io.BytesIO(content)).dropna()
    labels = table["pickup_borough"] + ", " + table["payment"]
    return _groups(table.select_dtypes("number"), labels, (5, 8, 12), random), path


def _bags(data: Path, name: str) -> Drawn:
    """Each row has its label, its bag and its features. Every draw has all the bags."""
    content, path = SOURCES[name].content(data)
    bags = pd.read_csv(io.BytesIO(content), header=None).groupby(1)
    return [(rows.to_numpy(float)[:, 2:], rows[0].max()) for _, rows in bags], path


_DRAWS: dict[str, Callable[[Path, Generator], Drawn]] = {
    "digits": lambda data, random: _clouds(*mnist.labelled(data), random),
    "fashion": lambda data, random: _clouds(*mnist.labelled(data, "fashion"), random),
    "shapes": lambda data, random: _figures(2, random),
    "solids": lambda data, random: _figures(3, random),
    "objects": _objects,
    "styles": _styles,
    "adult": _adult,
    "taxis": _taxis,
    "musk1": lambda data, _: _bags(data, "musk1"),
    "elephant": lambda data, _: _bags(data, "elephant"),
}
