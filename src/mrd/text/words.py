"""The words of a text in any script, and their TF-IDF. Stored models rely on this rule."""

import sys
import unicodedata
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

from mrd.text.encoding import Bag

_SCRIPTS = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar")
UNSPACED = "[ー" + "".join(rf"\p{{{script}}}" for script in _SCRIPTS) + "]"
_LETTER = r"[\p{L}\p{M}]"
UNSPACED_RUN = regex.compile(rf"[{_LETTER}&&{UNSPACED}]+", regex.V1)
_SPACED_WORD = regex.compile(rf"[{_LETTER}--{UNSPACED}]{{2,}}", regex.V1)

Word = tuple[str, int, int]  # The word in lower case, and where it starts and ends in the text.
_vectoriser = partial(
    TfidfVectorizer,
    analyzer=lambda bag: Counter(bag).elements(),
    sublinear_tf=True,
    dtype=np.float32,
)


def find(text: str, cuts: Container[int] | None = None) -> list[Word]:
    """The text's words in order, without English stop words and single letters.

    In a script without spaces, `cuts` are the places where a tokeniser ends a piece. A piece of
    several characters is a word, and so is each pair of neighbouring single ones.
    """
    spans = [match.span() for match in _SPACED_WORD.finditer(text)]
    for match in UNSPACED_RUN.finditer(text):
        spans += _within(match.start(), match.end(), cuts)
    words = ((_plain(text[start:end]), start, end) for start, end in sorted(spans))
    return [word for word in words if word[0] not in ENGLISH_STOP_WORDS]


def bag_of(text: str) -> Bag:
    return dict(Counter(word for word, _, _ in find(text)).most_common())


def _within(first: int, last: int, cuts: Container[int] | None) -> Iterator[tuple[int, int]]:
    inner = [place for place in range(first + 1, last) if cuts is None or place in cuts]
    pieces = list(pairwise([first, *inner, last]))
    yield from ((start, end) for start, end in pieces if end - start > 1)
    yield from ((start, end) for (start, _), (_, end) in pairwise(pieces) if end - start == 2)


def _plain(word: str) -> str:
    return sys.intern(unicodedata.normalize("NFKC", word).lower())  # All documents share one copy.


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
