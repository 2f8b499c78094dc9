"""The words that set each cluster of texts apart, as a reader would name them."""

import html
import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

import regex
import stop_words
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from mrd.text.encoding import Bag
from mrd.text.words import UNSPACED, UNSPACED_RUN

MOST_WORDS = 10
LONGEST_WORD = 40  # A longer one is a hash or encoded data.
# A language's stop words have about 0.4 of a text in it, and 0.01 of one in English.
LEAST_STOP_WORD_SHARE = 0.1
FEWEST_STOP_WORDS = 5  # Fewer may be a topic, such as the English "war".
# scikit-learn's list has these, which can well be a topic.
_TOPICS = (
    "amount back bill call cry detail empty fill fire front interest mill move name system top"
)
_STOP_WORDS = ENGLISH_STOP_WORDS - {*_TOPICS.split()} | {"does", "did", "just"}

_DEBRIS = regex.compile(
    r"""
    <(script|style)\b[^<>]*>[^<]*</\1> | <!--[^<>]*--> | </?[a-z][a-z0-9:]*(?:[\s/][^<>]*)?>  # HTML
    | \[/?(?:url|img|quote|code|[biu])(?:=[^\[\]]*)?\] | \]\([^\s()]*\)  # BBCode, Markdown's links
    | (?<![\w.+-])(?:[a-z][\w+]*+://|www\.|[\w.+-]++@(?=\w))[^\s<>"]*  # links and mail addresses
    | (?<![\w.-])[\w.-]{1,99}\.(?:com|org|gov|edu|co\.uk|ly)\b(?:/\S*)?  # and those with no scheme
    | \\(?:[nrt]|u[0-9a-f]{4}|x[0-9a-f]{2})  # escapes that were saved as text
    | \b\w+n['’]t\b | ['’](?:s|re|ve|ll|d|m)\b  # English contractions
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_CHARACTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]"
# Such as EC2, C++, C#, .NET and node.js.
_WORD = regex.compile(
    rf"(?:(?<!\S)\.(?=\p{{L}}))?{_CHARACTER}+(?:\.(?:js|net|NET|Net)\b|(?:\+\+|#)(?!\w))?", regex.V1
)


def words_by_cluster(
    texts: Sequence[str], bags: Sequence[Bag], clusters: Sequence[int]
) -> dict[int, list[str]]:
    """For each cluster, the words that are common in its texts, and commoner than in all of them.

    The texts' `bags` supply the words of scripts without spaces, which only an encoder can find.
    """
    holders: dict[int, Counter[str]] = defaultdict(Counter)
    for text, bag, cluster in zip(texts, bags, clusters, strict=True):
        holders[cluster].update(_spaced_words(text) | {*filter(UNSPACED_RUN.match, bag)})
    everywhere, sizes = sum(holders.values(), Counter[str]()), Counter(clusters)
    dull = _function_words(everywhere)

    def ranked(counts: Counter[str], share: float) -> list[str]:
        lifts = {word: counts[word] / everywhere[word] / share for word in counts.keys() - dull}
        scores = {word: counts[word] * math.log(lift) for word, lift in lifts.items()}
        apart = [word for word, score in scores.items() if score > 1e-9 or share == 1]
        return sorted(apart, key=lambda word: (-scores[word], -counts[word], word))[:MOST_WORDS]

    return {k: ranked(counts, sizes[k] / len(clusters)) for k, counts in holders.items()}


def _spaced_words(text: str) -> set[str]:
    """In lower case. A single letter counts if it is a capital, as for the languages C and R."""
    # Exports often escape a page that was escaped already.
    plain = unicodedata.normalize("NFKC", html.unescape(html.unescape(text)))
    candidates = {*_WORD.findall(_DEBRIS.sub(" ", plain))}
    words = (word for word in candidates if 1 < len(word) <= LONGEST_WORD or word.isupper())
    return {word.lower() for word in words if any(map(str.isalpha, word))} - _STOP_WORDS


def _function_words(everywhere: Counter[str]) -> set[str]:
    """The stop words of the corpus's languages other than English."""
    dull, least = set[str](), LEAST_STOP_WORD_SHARE * everywhere.total()
    for language in {*stop_words.AVAILABLE_LANGUAGES} - {"english"}:
        used = everywhere.keys() & stop_words.get_stop_words(language)
        if len(used) >= FEWEST_STOP_WORDS and sum(everywhere[word] for word in used) >= least:
            dull |= used
    return dull
