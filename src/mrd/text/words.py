"""The words of a text in any script, and those that set a group of texts apart."""

import math
import sys
import unicodedata
from collections import Counter
from collections.abc import Collection, Container, Iterator, Sequence
from itertools import pairwise

import regex
import stop_words
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_SCRIPTS = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar")
_UNSPACED = "[ー" + "".join(rf"\p{{{script}}}" for script in _SCRIPTS) + "]"
_LETTER = r"[\p{L}\p{M}]"
UNSPACED_RUN = regex.compile(rf"[{_LETTER}&&{_UNSPACED}]+", regex.V1)
_SPACED_WORD = regex.compile(rf"[{_LETTER}--{_UNSPACED}]{{2,}}", regex.V1)

# A language's stop words have about 0.4 of a text in it, and 0.01 of one in English.
LEAST_STOP_WORD_SHARE = 0.1

Word = tuple[str, int, int]  # The word in lower case, and where it starts and ends in the text.


def find(text: str, cuts: Container[int] | None = None) -> list[Word]:
    """The text's words in order, without English stop words and single letters.

    In a script without spaces, `cuts` are the places where a tokeniser ends a piece. A piece of
    several characters is a word, and so is each pair of neighbouring single ones.
    """
    spans = [match.span() for match in _SPACED_WORD.finditer(text)]
    for match in UNSPACED_RUN.finditer(text):
        spans += _within(match.start(), match.end(), cuts)
    found = ((_plain(text[start:end]), start, end) for start, end in sorted(spans))
    return [word for word in found if word[0] not in ENGLISH_STOP_WORDS]


def _within(first: int, last: int, cuts: Container[int] | None) -> Iterator[tuple[int, int]]:
    inner = [place for place in range(first + 1, last) if cuts is None or place in cuts]
    pieces = list(pairwise([first, *inner, last]))
    yield from ((start, end) for start, end in pieces if end - start > 1)
    yield from ((start, end) for (start, _), (_, end) in pairwise(pieces) if end - start == 2)


def _plain(word: str) -> str:
    return sys.intern(unicodedata.normalize("NFKC", word).lower())  # All documents share one copy.


def typical_words(
    bags: Sequence[Collection[str]], everywhere: Counter[str], total: int
) -> list[str]:
    """Ten words that are common in these documents, and commoner than in all `total` of them.

    `everywhere` counts the documents that have each word.
    """
    dull = _function_words(everywhere)
    holders = Counter(word for bag in bags for word in bag if word not in dull)

    def score(word: str) -> float:
        return holders[word] * math.log(holders[word] / len(bags) * total / everywhere[word])

    return sorted(holders, key=lambda word: (-score(word), -holders[word], word))[:10]


def _function_words(everywhere: Counter[str]) -> set[str]:
    """The stop words of the corpus's languages other than English, which no bag holds."""
    languages = {*stop_words.AVAILABLE_LANGUAGES} - {"english"}
    lists = ({*stop_words.get_stop_words(language)} for language in languages)
    least = LEAST_STOP_WORD_SHARE * everywhere.total()
    return set().union(*(one for one in lists if sum(everywhere[word] for word in one) >= least))
