"""The observed split of the pooled rows into two samples, and random ones that are as likely."""

import math
from collections.abc import Hashable, Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from mrd._core import memory
from mrd.comparison.pooling import ROWS_FOR_BANDWIDTH

Groups = tuple[Iterable[Hashable], Iterable[Hashable]]

BLOCK_ROWS = 2000  # that share a kernel matrix
MOST_GROUPS = 200_000  # of one sample
# The larger sample is cut to this many times the smaller one. More of its rows would only leave
# each block with too few of the smaller sample's.
MOST_IMBALANCE = 3


class Splits(NamedTuple):
    """Split 0 is the observed one. Without groups, each row is a group."""

    rows: np.ndarray  # the pooled rows that take part, shuffled
    groups: np.ndarray  # of each of those
    started_in_x: np.ndarray  # whether each of those is one of x's
    moved: np.ndarray  # (splits, groups): whether the group's rows have changed sides
    possible: float  # how many different splits there are, but for exchanging the samples whole

    def in_x(self, part: slice) -> np.ndarray:
        """(splits, rows), for some of `rows`."""
        return self.moved[:, self.groups[part]] ^ self.started_in_x[part]


def draw(
    sizes: tuple[int, int], numbers: np.ndarray, permutations: int, random: np.random.Generator
) -> Splits:
    """Groups with rows in one sample are shuffled. One with rows in both exchanges them, or not.

    `numbers` has each row's group, or −1 for a row that takes no part.
    """
    has_x, has_y = (
        np.bincount(side[side >= 0], minlength=numbers.max() + 1) > 0
        for side in np.split(numbers, sizes[:1])
    )
    kinds = [np.flatnonzero(kind) for kind in (has_x & ~has_y, has_y & ~has_x, has_x & has_y)]
    fewer = min(map(len, kinds[:2])) + len(kinds[2])
    most = min(MOST_GROUPS, max(MOST_IMBALANCE * fewer, BLOCK_ROWS - fewer))
    # Every seed tests the same subsample.
    of_x, of_y, paired = (
        random.permutation(np.sort(np.random.default_rng(0).permutation(kind)[:most]))
        for kind in kinds
    )
    kept = np.concatenate([of_x, of_y, paired])
    places = np.full(len(has_x), -1)
    places[kept] = np.arange(len(kept))
    rows = random.permutation(np.flatnonzero((places[numbers] >= 0) & (numbers >= 0)))
    _require_room(len(kept), min(len(rows), BLOCK_ROWS), permutations)
    observed = np.arange(len(of_x) + len(of_y)) < len(of_x)
    moved = np.zeros((1 + permutations, len(kept)), dtype=bool)
    for split in moved[1:]:
        split[: len(observed)] = random.permutation(observed) ^ observed
        split[len(observed) :] = random.random(len(paired)) < 0.5
    possible = _count(len(of_x), len(of_y), len(paired))
    return Splits(rows, places[numbers[rows]], rows < sizes[0], moved, possible)


def settled(splits: Splits, points: np.ndarray) -> Splits:
    """With the rows of a large pool in an order that depends on their values, and on no seed.

    That order decides the blocks. It knows no labels, so the test stays exact.
    """
    if len(splits.rows) <= ROWS_FOR_BANDWIDTH:
        return splits
    fixed = np.random.default_rng(0)
    heights = (points @ fixed.normal(size=points.shape[1]))[splits.rows]
    order = fixed.permutation(np.argsort(heights, kind="stable"))
    rows, groups, in_x = splits.rows[order], splits.groups[order], splits.started_in_x[order]
    return splits._replace(rows=rows, groups=groups, started_in_x=in_x)


def numbered(groups: Any, sizes: tuple[int, int]) -> np.ndarray:
    try:
        sides = [side.tolist() if hasattr(side, "tolist") else [*side] for side in groups]
        lengths = tuple(map(len, sides))
        numbers = {name: number for number, name in enumerate(dict.fromkeys(chain(*sides)))}
    except TypeError:
        raise TypeError(
            "groups must be a pair: a label for each row of x, and one for each row of y"
        ) from None
    if lengths != sizes:
        raise ValueError(
            f"groups must be a pair of {sizes[0]} labels for x and {sizes[1]} for y, and its "
            f"lengths are {lengths[:3]}"
        )
    if any(name is None or repr(name) == "<NA>" or name != name for name in numbers):
        raise ValueError("groups has a missing label; give such a row a group of its own")
    return np.array([numbers[name] for side in sides for name in side])


def _require_room(groups: int, block: int, permutations: int) -> None:
    needed = permutations * (groups + 4 * 8 * block)
    if needed > memory.ALWAYS_FITS and needed > (free := memory.available()):
        raise ValueError(
            f"{permutations:,} permutations need {needed / 1e9:,.1f} GB of memory, and "
            f"{free / 1e9:,.1f} GB is available; ask for fewer"
        )


def _count(of_x: int, of_y: int, paired: int) -> float:
    if min(of_x, of_y) + paired > 40:
        return math.inf
    return max(1.0, float(math.comb(of_x + of_y, of_x)) * 2.0**paired / (1 + (of_x == of_y)))
