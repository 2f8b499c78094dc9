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


def embedded_key(text: str, vector: np.ndarray) -> str:
    """The same for a text with a unit vector, whose last digits may depend on the batch."""
    return _digest(text_key(text).encode() + np.rint(100 * vector).astype(np.int8).tobytes())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
