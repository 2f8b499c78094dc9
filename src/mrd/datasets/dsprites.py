"""dSprites (Matthey et al. 2017), drawn in the three styles of Locatello et al. 2019."""

import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Literal, get_args

import numpy as np

from mrd._core.errors import UserError
from mrd._core.options import CountOrZero, TwoOrMore
from mrd.datasets import factors
from mrd.datasets.factors import SIDE, FactorDomain, FactorTransfer, Split
from mrd.datasets.sources import SOURCES
from mrd.readers import pictures

Style = Literal["color", "noisy", "scream"]
STYLES = get_args(Style)
FACTORS = ("scale", "x", "y")
GRID = (3, 6, 40, 32, 32)  # shape, scale, orientation, x, y
LAYOUT = SOURCES["dsprites"].layout


def dsprites(
    data: Path,
    cache: Path,
    source: Style,
    target: Style,
    train: TwoOrMore | None,
    test: TwoOrMore,
    seed: CountOrZero,
) -> FactorTransfer:
    names = ["dsprites", "scream"] if "scream" in (source, target) else ["dsprites"]
    path, *scream = used = tuple(SOURCES[name].fetch(data) for name in names)
    painting = _painting(*scream) if scream else None
    latents = _latents(path)
    # A symmetric shape looks the same at several orientations, so these stay on one side.
    groups = np.ravel_multi_index(tuple(latents.T[[0, 1, 3, 4]]), np.take(GRID, [0, 1, 3, 4]))
    rows, for_testing = factors.choose_rows(groups, train, test)
    masks = factors.stream_rows(path, "imgs", (len(latents), SIDE, SIDE), rows, cache, LAYOUT)
    domains = [
        _domain(masks, latents[rows], for_testing, style, painting, seed)
        for style in (source, target)
    ]
    material = (
        f"{(~for_testing).sum():,} training and {for_testing.sum():,} test sprites from "
        f"{path.name}, coloured here"
    )
    return FactorTransfer(FACTORS, domains[0], domains[1], used, (material,))


def squares(*unused: Path) -> FactorTransfer:
    """Generated squares in place of sprites, for the transfer from Color to Noisy."""
    latents = np.random.default_rng(0).integers(GRID, size=(600, len(GRID)))
    reach = 5 + latents[:, 1, None] * 1.5
    across, down = (abs(np.arange(SIDE) - 16 - latents[:, axis, None]) < reach for axis in (3, 4))
    masks = down[:, :, None] & across[:, None]
    source, target = (
        _domain(masks, latents, np.arange(600) < 72, style, None, 0) for style in STYLES[:2]
    )
    return FactorTransfer(FACTORS, source, target, materials=("generated squares",))


def _latents(path: Path) -> np.ndarray:
    try:
        with np.load(path) as stored:
            latents = stored["latents_classes"][:, -len(GRID) :]
        np.ravel_multi_index(tuple(latents.T), GRID)
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError) as error:
        cause = "it is no .npz file" if not zipfile.is_zipfile(path) else error
        raise UserError(f"{path} cannot be read ({cause}).\n{LAYOUT}") from error
    return latents


def _painting(path: Path) -> np.ndarray:
    image = pictures.decode(pictures.Picture(PurePosixPath(path.name), path))
    image.thumbnail((350, 274))
    if min(image.size) < SIDE:
        raise UserError(f"{path} is too small or too narrow to cut {SIDE}-pixel patches from.")
    return np.asarray(image, np.float32) / 255


def _domain(
    masks: np.ndarray,
    latents: np.ndarray,
    for_testing: np.ndarray,
    style: str,
    painting: np.ndarray | None,
    seed: int,
) -> FactorDomain:
    """A sprite's colours follow from the seed, the style and its factors, so they never change."""

    def render(rows: np.ndarray) -> np.ndarray:
        seeds = ([seed, STYLES.index(style), *own] for own in latents[rows].tolist())
        pairs = zip(masks[rows] > 0, map(np.random.default_rng, seeds), strict=True)
        return np.stack([draw(mask, style, painting, random) for mask, random in pairs])

    labels = (latents / (np.array(GRID) - 1))[:, [1, 3, 4]]
    return factors.split(Split(labels, render), for_testing)


def draw(
    mask: np.ndarray, style: str, painting: np.ndarray | None, random: np.random.Generator
) -> np.ndarray:
    """Colours a (64, 64) mask in one of the styles, and returns RGB bytes."""
    if style == "color":
        palette = np.stack([np.zeros(3, np.float32), 0.5 + random.random(3, np.float32) / 2])
        return _bytes(palette).take(mask, 0)
    if style == "noisy":
        image = _bytes(random.random((SIDE, SIDE, 3), np.float32))
        image[mask] = 255
        return image
    assert painting is not None
    top, left = random.integers(np.array(painting.shape[:2]) - SIDE + 1)
    tint = np.tile(random.random(3, np.float32), (SIDE, 1))
    image = (painting[top : top + SIDE, left : left + SIDE] + tint) / 2
    image[mask] = 1 - image[mask]
    return _bytes(image)


def _bytes(image: np.ndarray) -> np.ndarray:
    return (image * 255 + 0.5).astype(np.uint8)
