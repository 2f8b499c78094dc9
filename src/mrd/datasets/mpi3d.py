"""MPI3D (Gondal et al. 2019): a robot arm holding an object, rendered and photographed."""

from math import prod
from pathlib import Path
from typing import Literal

import numpy as np

from mrd._core.options import TwoOrMore
from mrd.datasets import factors
from mrd.datasets.factors import SIDE, FactorDomain, FactorTransfer, Split
from mrd.datasets.sources import SOURCES

Rendering = Literal["toy", "realistic", "real"]
FACTORS = ("horizontal", "vertical")


def mpi3d(
    data: Path,
    cache: Path,
    source: Rendering,
    target: Rendering,
    train: TwoOrMore | None,
    test: TwoOrMore,
    grid: list[int],
) -> FactorTransfer:
    """The files hold no labels: a row's factors follow from its place in `grid`, last fastest."""
    shape = (prod(grid), SIDE, SIDE, 3)
    layout = f"The expected layout is an .npz with the key images, uint8 of shape {shape}."
    paths = tuple(SOURCES[f"mpi3d_{name}"].fetch(data) for name in (source, target))
    rows, for_testing = factors.choose_rows(np.arange(shape[0]), train, test)
    labels = np.stack(np.unravel_index(rows, grid)[-2:], 1) / (np.array(grid[-2:]) - 1)

    def domain(path: Path) -> FactorDomain:
        images = factors.stream_rows(path, "images", shape, rows, cache, layout)
        return factors.split(Split(labels, lambda some: np.asarray(images[some])), for_testing)

    material = f"{(~for_testing).sum():,} training and {for_testing.sum():,} test images of MPI3D"
    return FactorTransfer(FACTORS, domain(paths[0]), domain(paths[1]), paths, (material,))
