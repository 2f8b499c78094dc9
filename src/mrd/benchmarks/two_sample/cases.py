"""The pairs of distributions on which tests are scored. In a null case the two are the same."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator

from mrd._core.errors import as_user_error
from mrd._core.options import check_choice
from mrd.benchmarks.two_sample import generated
from mrd.datasets import mnist
from mrd.datasets.needs import CASES_BACKBONE
from mrd.datasets.photographs import OfficeDomain, office31
from mrd.training.backbones import Backbone
from mrd.training.compute import Compute
from mrd.training.features import Extractor

Samples = tuple[np.ndarray, np.ndarray]


class Case(NamedTuple):
    description: str
    draw: Callable[[Generator], Samples]
    standardise: bool = True
    rows_a_group: int = 1  # that follow one another and are not independent
    files: tuple[Path, ...] = ()


def _made(
    text: str, make: Callable[..., np.ndarray], n: int, m: int, change: float, **options: float
) -> Case:
    def draw(random: Generator) -> Samples:
        return make(random, n, 0, **options), make(random, m, change, **options)

    return Case(text.format(change=change, **options), draw)


_SHIFT = "{columns} of {dim} normal columns moved by {change}"
_SCALE = "{columns} of {dim} normal columns wider by {change:.0%}"
_CORRELATION = "{columns} of {dim} normal columns gain a correlation of {change}"
_MODE = "{change:.0%} of the rows in a mode of deviation {spread}, 5 away in {dim} normal columns"
_HEAVY = "{dim} columns of Student's t, with 3 degrees of freedom"
_SKEWED = "{dim} log-normal columns in units from 0.001 to 1,000"
_NOISE = "with noise of 0.05, against {change} more"
_GROUPED = "groups of 4 rows that share 80% of their variance; the peers get each group's mean"
_CORNERS = "four unit Gaussians at (±20, ±20); the deviation of one changes by {change:+}"
_PERTURBED = "the {dim}-dimensional unit cube, against bumps and dents of height {change}"
_CHECKERED = "a square, against 6 by 6 fields whose density is {change:.0%} higher or lower in turn"
_BLOBS = "nine blobs, within which two columns gain a correlation of {change}"
_HEAPED = "2 normal columns of deviation 2; in {change:.0%} of the rows one is rounded"
_HUMPS = "1 of {dim} normal columns splits into humps at ±{change}, with the same variance"
_SERIES = "{dim} autoregressive series with a coefficient of {memory}; no test is told so"

GENERATED = {
    "shift": _made(_SHIFT, generated.shift, 50, 50, 0.27, dim=10, columns=10),
    "column": _made(_SHIFT, generated.shift, 50, 50, 0.8, dim=20, columns=1),
    "scale": _made(_SCALE, generated.scale, 50, 50, 0.25, dim=10, columns=10),
    "correlation": _made(_CORRELATION, generated.correlation, 50, 50, 0.8, dim=5, columns=2),
    "mode": _made(_MODE, generated.mode, 100, 100, 0.08, dim=10, spread=1),
    "ring": _made(f"a ring of radius 1 {_NOISE}", generated.ring, 50, 50, 0.08),
    "heavy_shift": _made(
        _HEAVY + ", moved by {change}", generated.heavy_shift, 120, 40, 0.2, dim=30
    ),
    "skewed_shift": _made(
        _SKEWED + "; the logarithms of 3 moved by {change} deviations",
        *(generated.skewed_shift, 100, 100, 0.4),
        dim=40,
    ),
    "partial_scale": _made(_SCALE, generated.scale, 100, 100, 0.5, dim=12, columns=3),
    "factor": _made(_CORRELATION, generated.correlation, 100, 100, 0.6, dim=20, columns=5),
    "tight_mode": _made(_MODE, generated.mode, 150, 100, 0.06, dim=20, spread=0.3),
    "saddle": _made(f"the surface z = xy {_NOISE}", generated.saddle, 80, 80, 0.08),
    "wide_corner": _made(_CORNERS, generated.corners, 500, 500, 1),
    "tight_corner": _made(_CORNERS, generated.corners, 500, 500, -0.4),
    "perturbed_1d": _made(_PERTURBED, generated.perturbed, 500, 500, 0.4, dim=1),
    "perturbed_2d": _made(_PERTURBED, generated.perturbed, 500, 500, 0.8, dim=2),
    "checkerboard": _made(_CHECKERED, generated.checkerboard, 300, 300, 0.7),
    "blobs": _made(_BLOBS, generated.blobs, 200, 200, 0.7),
    "heaped": _made(_HEAPED, generated.heaped, 250, 250, 0.7),
    "two_humps": _made(_HUMPS, generated.two_humps, 200, 200, 0.92, dim=3),
    "plain_shift": _made(_SHIFT, generated.shift, 300, 200, 0.2, dim=3, columns=2),
    "plain_scale": _made(_SCALE, generated.scale, 250, 250, 0.2, dim=2, columns=2),
    "null_normal": _made("{dim} normal columns", generated.shift, 50, 50, 0, dim=10, columns=0),
    "null_tiny": _made("{dim} normal columns", generated.shift, 5, 6, 0, dim=3, columns=0),
    "null_unequal": _made(_HEAVY, generated.heavy_shift, 120, 8, 0, dim=5),
    "null_units": _made(_SKEWED, generated.skewed_shift, 50, 50, 0, dim=40),
    "null_ties": _made("two coins, a rare flag and a constant", generated.ties, 40, 60, 0),
    "null_groups": _made(_GROUPED, generated.grouped, 60, 60, 0)._replace(
        rows_a_group=generated.ROWS_A_GROUP
    ),
    "null_subjects": _made(
        "groups of 4 rows in turn that share 80% of their variance; no test is told so",
        *(generated.grouped, 100, 100, 0),
    ),
    "null_copies": _made("each row twice; no test is told so", generated.copied, 100, 100, 0),
    "null_series": _made(_SERIES, generated.series, 200, 200, 0, dim=3, memory=0.8),
}
# The rows a side, and the digits that the second sample lacks.
MNIST = {"mnist_01": (75, (0, 1)), "mnist_49": (100, (4, 9)), "null_mnist": (50, ())}
# The rows a side, the domain that is mixed into the second sample of Webcam, and its share.
OFFICE: dict[str, tuple[int, OfficeDomain, float]] = {
    "office_dslr": (20, "dslr", 1.0),
    "office_amazon": (50, "amazon", 0.2),
    "null_office": (50, "webcam", 0.0),
}


def cases(data: Path, cache: Path, case: str) -> Case:
    with as_user_error("Bad setting"):
        check_choice(case, "dataset.case", [*GENERATED, *MNIST, *OFFICE])
    if case in MNIST:
        return _digits(data, *MNIST[case])
    return _office(data, cache, *OFFICE[case]) if case in OFFICE else GENERATED[case]


def _digits(data: Path, count: int, dropped: tuple[int, ...]) -> Case:
    pixels, digits, files = mnist.labelled(data)

    def draw(random: Generator) -> Samples:
        first, rest = np.split(random.permutation(len(pixels)), [count])
        return pixels[first] / 255, pixels[rest[~np.isin(digits[rest], dropped)][:count]] / 255

    change = f", against those without {' and '.join(map(str, dropped))}" if dropped else ""
    return Case(f"the pixels of MNIST's digits{change}", draw, standardise=False, files=files)


def _office(data: Path, cache: Path, count: int, other: OfficeDomain, share: float) -> Case:
    transfer, backbone = office31(data, "webcam", other), Backbone(CASES_BACKBONE)
    extractor = Extractor(backbone, 224, Compute(torch.device("cpu")), cache)
    own, foreign = (
        extractor.features(domain.pictures) for domain in (transfer.source, transfer.target)
    )
    change = f", against {share:.0%} from {other}" if share else ""
    return Case(
        f"{CASES_BACKBONE}'s features of Office-31's webcam{change}",
        partial(_mixed, own.numpy(), foreign.numpy(), count, share),
        standardise=False,
        files=(*transfer.files, *backbone.sources()),
    )


def _mixed(
    own: np.ndarray, other: np.ndarray, count: int, share: float, random: Generator
) -> Samples:
    foreign = random.binomial(count, share)
    rows = np.concatenate(
        [
            random.choice(own, 2 * count - foreign, replace=False),
            random.choice(other, foreign, replace=False),
        ]
    )
    return rows[:count], random.permutation(rows[count:])
