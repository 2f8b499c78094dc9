"""Recognising the same set or text."""

import hashlib

import numpy as np

from mrd._core.inputs import WeightedSet


def set_key(one: WeightedSet) -> str:
    """A key that sets share if they have the same points and weights, in whatever order."""
    rows = np.column_stack([one.points, one.weights]) + 0.0  # the sum turns −0 into 0
    return _digest(repr(rows.shape).encode() + b"".join(sorted(map(bytes, rows))))


def text_key(text: str) -> str:
    """A key that texts share if they differ only in white space. Saved models hold these keys."""
    return _digest(" ".join(text.split()).encode(errors="surrogatepass"))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
