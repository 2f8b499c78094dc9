"""Sentences that many documents repeat beside what they have to say, such as footers."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from statistics import fmean, median

from mrd.text import words

LEAST_SHARE, FEWEST_DOCUMENTS = 0.02, 5
MOST_COUNTED = 4000
SHORTEST = 12  # In characters. A shorter piece is an abbreviation, or a heading that names a topic.
# A sentence is removed only if documents keep this many words without it. Names do not count, and
# nor do words that more than this share of the documents have.
FEWEST_WORDS, USUAL_SHARE = 2, 0.6
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n|</?(?:p|div|br|hr|li|td)\b[^<>]*>")
# A footer may follow the text with no stop between them. It then starts at a capital.
_FRESH_START = re.compile(r"(?<= )(?=[A-ZÀ-ÞА-Я](?:\S* ){5})")


def find(texts: Sequence[str]) -> dict[str, int]:
    """Each such sentence, with 0 for its numbers, and the count of distinct documents that have it.

    A repeated sentence is itself the topic where its documents say nothing else. So they are taken
    away in turn, from the documents' ends, and each only if enough would be left.
    """
    distinct = sorted({" ".join(text.split()): text for text in texts}.values())
    counted = distinct[:: 1 + len(distinct) // MOST_COUNTED]
    places: dict[str, dict[str, int]] = {}
    for text in counted:
        for place, sentence in enumerate(_sentences(text)):
            for key, _ in _endings(sentence):
                places.setdefault(key, {})[text] = place
    least, stock = max(FEWEST_DOCUMENTS, LEAST_SHARE * len(counted)), dict[str, int]()
    repeated = [key for key, seen in places.items() if len(seen) >= least and len(key) >= SHORTEST]
    holders = Counter(word for text in counted if repeated for word in _plain_words(text))
    usual = {word for word, count in holders.items() if count > USUAL_SHARE * len(counted)}
    for key in sorted(repeated, key=lambda key: (-fmean(places[key].values()), -len(key))):
        stock[key] = len(places[key])
        rests = (_rest(stock, text) for text in [*places[key]][:: 1 + stock[key] // 25])
        if median(len(_plain_words(rest) - usual) for rest in rests) < FEWEST_WORDS:
            del stock[key]
    return stock


def without(stock: Container[str], text: str) -> str:
    """The text's own part. One that has no other part, or no own part, stays as it is."""
    rest = _rest(stock, text) if stock else ""
    return rest if rest and rest != _rest((), text) else text


def _rest(stock: Container[str], text: str) -> str:
    parts = (
        sentence[: next((start for key, start in _endings(sentence) if key in stock), None)]
        for sentence in _sentences(text)
    )
    return " ".join(" ".join(parts).split())


def _sentences(text: str) -> list[str]:
    return [
        " ".join(sentence.split()) for sentence in _SENTENCE_END.split(text) if sentence.strip()
    ]


def _endings(sentence: str) -> Iterator[tuple[str, int]]:
    """Their keys and starts, from the longest. The search is cut short in a text with no stops."""
    starts = _FRESH_START.finditer(sentence, max(0, len(sentence) - 400))
    for start in (0, *(match.start() for match in starts)):
        yield re.sub(r"\d+", "0", sentence[start:]), start


def _plain_words(text: str) -> set[str]:
    return {word for word, start, _ in words.find(text) if not text[start].isupper()}
