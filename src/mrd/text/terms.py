"""TF-IDF."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from mrd.text.encoding import Bag


class Terms(NamedTuple):
    """The words that two documents or more share, and their inverse document frequencies."""

    words: list[str]
    rarities: np.ndarray

    @classmethod
    def of(cls, bags: Sequence[Bag]) -> "Terms":
        holders = Counter(word for bag in bags for word in bag)
        words = sorted(word for word, count in holders.items() if count > 1)
        counts = np.array([holders[word] for word in words], dtype=np.float32)
        return cls(words, 1 + np.log((1 + len(bags)) / (1 + counts)))

    def weigh(self, bags: Sequence[Bag]) -> csr_array:
        """Rows of (1 + log count) × rarity, of length 1 or 0."""
        # TfidfVectorizer gives the same, but could be stored only by pickling it.
        columns = {word: column for column, word in enumerate(self.words)}
        kept = [[word for word in bag if word in columns] for bag in bags]
        rows = np.repeat(np.arange(len(bags), dtype=np.int32), [*map(len, kept)])
        places = np.fromiter((columns[word] for one in kept for word in one), np.int32)
        counts = (bag[word] for bag, one in zip(bags, kept, strict=True) for word in one)
        values = (1 + np.log(np.fromiter(counts, np.float32))) * self.rarities[places]
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        return csr_array((values, (rows, places)), shape=(len(bags), len(columns)))
