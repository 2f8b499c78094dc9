"""Sentences that many documents repeat word for word, as footers, greetings and disclaimers."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from mrd.text.words import bag_of

LEAST_SHARE, FEWEST_DOCUMENTS = 0.02, 5
MOST_COUNTED = 4000
SHORTEST = 12  # In characters. A shorter piece is an abbreviation, or a heading that names a topic.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\s*\n\s*")
# A footer may follow the text with no stop between them. It then starts at a capital.
_FRESH_START = re.compile(r"(?<= )(?=[A-ZÀ-ÞА-Я](?:\S* ){5})")


def find(texts: Sequence[str]) -> dict[str, int]:
    """Each such sentence, with the number of distinct documents that have it."""
    distinct = sorted({" ".join(text.split()): text for text in texts}.values())
    counted = distinct[:: 1 + len(distinct) // MOST_COUNTED]
    counts = Counter(
        ending
        for text in counted
        for ending in {x for one in _sentences(text) for x in _endings(one)}
    )
    least = max(FEWEST_DOCUMENTS, LEAST_SHARE * len(counted))
    return {one: count for one, count in counts.items() if count >= least and len(one) >= SHORTEST}


def without(stock: Mapping[str, int], text: str) -> str:
    """The text's own part. If that has under two words, its rarest stock sentence stays too."""
    own, repeated = [], list[str]()
    for sentence in _sentences(text) if stock else ():
        ending = next((ending for ending in _endings(sentence) if ending in stock), "")
        own.append(sentence.removesuffix(ending))
        repeated += filter(None, [ending])
    if not repeated:
        return text
    if len(bag_of(" ".join(own))) < 2:
        own.append(min(repeated, key=stock.__getitem__))
    return " ".join(" ".join(own).split())


def _sentences(text: str) -> list[str]:
    return [" ".join(sentence.split()) for sentence in _SENTENCE_END.split(text)]


def _endings(sentence: str) -> Iterator[str]:
    """The longest comes first. The search is cut short in a text with no stops."""
    yield sentence
    starts = _FRESH_START.finditer(sentence, max(0, len(sentence) - 400))
    yield from (sentence[start.start() :] for start in starts)
