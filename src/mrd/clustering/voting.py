"""Placing new items by their nearest fitted ones."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.sparse import csr_array, vstack
from sklearn.utils import gen_batches

from mrd._core.inputs import PointSet
from mrd.distances.base import Distance
from mrd.pairs.matrix import pairwise

VOTERS = 10
PAIRS_AT_ONCE = 10**7


def shares(distances: np.ndarray) -> csr_array:
    """The votes of the fitted items (columns) for each new item (rows). Each row sums to 1.

    It goes by the inverse square of the distance, so a fitted item decides alone for its copy.
    """
    distances = distances.clip(min=0)  # an unbiased estimate can fall below zero
    last = min(VOTERS, distances.shape[1]) - 1
    rows, columns = np.nonzero(distances <= np.partition(distances, last)[:, [last]])
    lengths = distances[rows, columns]
    least = distances.min(1)[rows]
    say = np.divide(least, lengths, out=np.ones(len(rows)), where=lengths > 0) ** 2
    return csr_array((say / np.bincount(rows, say)[rows], (rows, columns)), shape=distances.shape)


@torch.no_grad()
def shares_of_sets(
    new: Sequence[PointSet], distance: Distance, fitted: Sequence[PointSet]
) -> csr_array:
    blocks = gen_batches(len(new), max(1, PAIRS_AT_ONCE // len(fitted)))
    return vstack(
        [shares(pairwise(new[rows], distance, fitted).double().cpu().numpy()) for rows in blocks]
    )


def winners(say: csr_array, labels: np.ndarray) -> np.ndarray:
    """For each new item, the label that has the largest share of its votes."""
    return (say @ np.eye(labels.max() + 1)[labels]).argmax(1).astype(labels.dtype)
