"""What any encoder makes of documents."""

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
