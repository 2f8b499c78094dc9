"""TF-IDF, by scikit-learn, in a form that can be stored without a pickle."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from mrd.text.encoding import Bag

_vectoriser = partial(
    TfidfVectorizer,
    analyzer=lambda bag: Counter(bag).elements(),
    sublinear_tf=True,
    dtype=np.float32,
)


class Terms(NamedTuple):
    """The words that two documents or more share, and their inverse document frequencies."""

    words: list[str]
    rarities: np.ndarray

    @classmethod
    def fitted_to(cls, bags: Sequence[Bag]) -> "Terms":
        try:
            fitted = _vectoriser(min_df=2).fit(bags)
        except ValueError:  # No two documents share a word.
            return cls([], np.empty(0, np.float32))
        return cls(fitted.get_feature_names_out().tolist(), fitted.idf_)

    def weigh(self, bags: Sequence[Bag]) -> csr_array:
        """For each bag a row of (1 + log count) × rarity, scaled to length 1 unless it is 0."""
        if not self.words or not bags:
            return csr_array((len(bags), len(self.words)), dtype=np.float32)
        vectoriser = _vectoriser(vocabulary=self.words)
        vectoriser.idf_ = self.rarities
        return csr_array(vectoriser.transform(bags))
