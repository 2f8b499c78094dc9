"""What any encoder makes of documents, and the keys by which copies are recognised."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mrd._core.inputs import WeightedSet

Bag = dict[str, int]  # how often a document has each word, the most frequent first


class Encoded(NamedTuple):
    """A row or an entry for each document."""

    vectors: np.ndarray  # all 0 for a document with nothing to read
    sets: list[WeightedSet]  # the vectors of its most frequent words; none unless asked for
    bags: list[Bag]

    def take(self, members: Sequence[int]) -> "Encoded":
        sets = [self.sets[k] for k in members] if self.sets else []
        bags = [self.bags[k] for k in members] if self.bags else []
        return Encoded(self.vectors[np.array(members, dtype=int)], sets, bags)

    def readable(self) -> list[int]:
        return np.flatnonzero(abs(self.vectors).sum(1)).tolist()


class Encoder(ABC):
    name: str

    @abstractmethod
    def encode(self, texts: Sequence[str], words: int, sets: bool) -> Encoded:
        """Encodes the texts. If `sets` are wanted, each holds a text's most frequent `words`."""


def set_key(member: WeightedSet) -> str:
    """A key that sets share if they have the same points and weights, in whatever order."""
    rows = np.column_stack([member.points, member.weights]) + 0.0  # the sum turns −0 into 0
    return _digest(repr(rows.shape).encode() + b"".join(sorted(map(bytes, rows))))


def text_key(text: str) -> str:
    """A key that texts share if they differ only in white space. Saved models hold these keys."""
    return _digest(" ".join(text.split()).encode(errors="surrogatepass"))


def embedded_key(text: str, vector: np.ndarray) -> str:
    """The same for a text with a unit vector, whose last digits may depend on the batch."""
    return _digest(text_key(text).encode() + np.rint(100 * vector).astype(np.int8).tobytes())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
