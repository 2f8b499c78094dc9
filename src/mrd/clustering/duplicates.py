"""Recognising the same set."""

import hashlib

import numpy as np

from mrd._core.inputs import WeightedSet


def key(one: WeightedSet) -> bytes:
    """Equal for sets with the same points and weights, in whatever order."""
    rows = np.column_stack([one.points, one.weights]) + 0.0  # the sum turns −0 into 0
    return hashlib.sha256(repr(rows.shape).encode() + b"".join(sorted(map(bytes, rows)))).digest()
