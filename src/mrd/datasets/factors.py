"""What dSprites and MPI3D share: images made from known factors, and a split by those factors."""

import logging
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib import format as npy
from tqdm.auto import trange

from mrd._core.errors import UserError
from mrd.store import files
from mrd.store.cache import array, place

log = logging.getLogger(__name__)

SIDE = 64
TEST_SHARE = 0.05
BLOCK_ROWS = 1024


class Split(NamedTuple):
    labels: np.ndarray  # (images, factors), each in [0, 1]
    render: Callable[[np.ndarray], np.ndarray]  # row numbers to uint8 (rows, 64, 64, 3)


class FactorDomain(NamedTuple):
    train: Split
    test: Split


class FactorTransfer(NamedTuple):
    factors: tuple[str, ...]
    source: FactorDomain
    target: FactorDomain
    files: tuple[Path, ...] = ()
    materials: tuple[str, ...] = ()


def choose_rows(groups: np.ndarray, train: int | None, test: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted rows to use, and which of them are for testing. No group is on both sides.

    The choice is the same for every domain and seed, so no test image is ever trained on.
    """
    random = np.random.default_rng(0)
    held_out = (random.random(groups.max() + 1) < TEST_SHARE)[groups]
    sides = [
        random.permutation(np.flatnonzero(held_out == side))[:limit]
        for side, limit in ((False, train), (True, test))
    ]
    if min(map(len, sides)) < 2:
        raise UserError(f"{len(groups)} images are too few to train on some and test on others.")
    rows = np.sort(np.concatenate(sides))
    return rows, held_out[rows]


def split(whole: Split, for_testing: np.ndarray) -> FactorDomain:
    def part(rows: np.ndarray) -> Split:
        return Split(whole.labels[rows].astype(np.float32), lambda some: whole.render(rows[some]))

    # Files are sorted by factor, and a test batch should be as mixed as a training batch.
    test = np.random.default_rng(0).permutation(np.flatnonzero(for_testing))
    return FactorDomain(part(np.flatnonzero(~for_testing)), part(test))


def stream_rows(
    path: Path, key: str, shape: tuple[int, ...], rows: np.ndarray, cache: Path, layout: str
) -> np.ndarray:
    """Sorted `rows` of a uint8 array in an .npz, copied to the cache in blocks and mapped."""
    row_bytes = int(np.prod(shape[1:]))

    def blocks() -> Iterator[np.ndarray]:
        log.info("Unpacking %.2f GB of %s, once", len(rows) * row_bytes / 1e9, path.name)
        try:
            with zipfile.ZipFile(path) as archive, archive.open(f"{key}.npy") as stored:
                npy.read_magic(stored)
                stored_shape, by_column, dtype = npy.read_array_header_1_0(stored)
                if (stored_shape, by_column, dtype) != (shape, False, np.uint8):
                    raise ValueError(f"{key} is {dtype} of shape {stored_shape}")
                for start in trange(0, rows[-1] + 1, BLOCK_ROWS, disable=None, leave=False):
                    block = np.frombuffer(stored.read(BLOCK_ROWS * row_bytes), np.uint8)
                    first, last = rows.searchsorted([start, start + BLOCK_ROWS])
                    yield block.reshape(-1, row_bytes)[rows[first:last] - start]
        except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError) as error:
            raise UserError(f"{path} cannot be read ({error}).\n{layout}") from error

    entry = place(cache, "images", (files.checksum(path), key, shape), rows)
    return array(entry, (len(rows), *shape[1:]), blocks())
