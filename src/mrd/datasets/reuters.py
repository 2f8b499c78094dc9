"""A subset of Reuters-21578 (Lewis 1987).

The MRD paper does not define its five-class subset. Ours takes each story that has a body and a
single topic, if that topic is among those asked for, and drops later stories with the same topic
and title. An abstract is the title and the first sentence, as in the paper's appendix A.1.
"""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import NamedTuple

from mrd._core.errors import UserError
from mrd._core.options import Count, CountOrZero
from mrd.datasets.sources import SOURCES, archive_members, unreadable
from mrd.readers.corpus import Corpus
from mrd.store.cache import while_unchanged

# Every topic with 20 stories or more, but for those of dataset=reuters and reuters_dev.
UNSEEN_TOPICS = (
    "alum bop coffee copper cotton cpi gold grain ipi iron-steel money-supply nat-gas reserves "
    "rubber sugar tin veg-oil wpi"
)
DRAWN_TOPICS = 5
# The other topics with ten stories or more, on which the recipes were developed.
SEEN_TOPICS = (
    "acq carcass cocoa crude earn fuel gas gnp heat housing interest jobs lei livestock lumber "
    "money-fx orange pet-chem retail ship silver strategic-metal trade zinc"
)
VARIED_COUNTS = (3, 4, 5, 6, 8, 10, 12, 15, 18, 22, 26, 30)
MOST_STORIES = 200  # of a topic in such a draw
# Many stories open with "U.S." or "St. Louis", whose points end nothing. An indented line starts a
# new paragraph, and so ends a sentence whose last word is such an abbreviation.
_NO_ABBREVIATION = r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\b(?:Sen|Rep|Gov|Gen|Mrs))"
_SENTENCE_END = re.compile(_NO_ABBREVIATION + r"""[.!?]["')]*\s+(?=["A-Z])|\n\s\s""")


class Story(NamedTuple):
    topics: list[str]
    title: str
    body: str

    def text(self, abstract: bool) -> str:
        body = _SENTENCE_END.split(self.body.strip(), maxsplit=1)[0] if abstract else self.body
        return f"{self.title}\n{body}"


def subset(
    data: Path, topics: Sequence[str], per_topic: Count | None = None, abstracts: bool = False
) -> Corpus:
    path = SOURCES["reuters"].fetch(data)
    chosen: dict[tuple[str, str], str] = {}
    for story in stories(path):
        if story.body and len(story.topics) == 1 and story.topics[0] in topics:
            chosen.setdefault((story.topics[0], story.title), story.text(abstracts))
    if per_topic is not None:
        places = defaultdict[str, Iterator[int]](count)
        chosen = {key: text for key, text in chosen.items() if next(places[key[0]]) < per_topic}
    labels = tuple(topic for topic, _ in chosen)
    if missing := [topic for topic in topics if topic not in labels]:
        raise UserError(
            f"No story in {path} has only the topic {missing[0]!r}. Check dataset.topics."
        )
    return Corpus(tuple(chosen.values()), labels, path)


def drawn(data: Path, draw: CountOrZero, abstracts: bool = False) -> Corpus:
    return subset(data, _shuffled(UNSEEN_TOPICS, draw)[:DRAWN_TOPICS], abstracts=abstracts)


def varied(data: Path, draw: CountOrZero) -> Corpus:
    """From 3 to 30 topics, by the draw's number. Seen topics join once the unseen are used up."""
    order = _shuffled(UNSEEN_TOPICS, -1 - draw) + _shuffled(SEEN_TOPICS, -1 - draw)
    topics = order[: VARIED_COUNTS[draw % len(VARIED_COUNTS)]]
    return subset(data, topics, MOST_STORIES, abstracts=True)


def _shuffled(topics: str, draw: int) -> list[str]:
    # Unlike a generator's stream, a hash is the same in every version of every library.
    return sorted(topics.split(), key=lambda name: sha256(f"{draw} {name}".encode()).digest())


@while_unchanged
def stories(path: Path) -> tuple[Story, ...]:
    expected = "a tar archive of the Reuters-21578 .sgm files"
    pages = archive_members(path, lambda name: name.suffix == ".sgm", f"{expected}.")
    if not pages:
        raise unreadable(path, expected, "it has none")
    return tuple(
        Story(
            _fields(_field(sgml, "TOPICS"), "D"),
            html.unescape(_field(sgml, "TITLE")),
            html.unescape(_field(sgml, "BODY")),
        )
        for _, page in pages
        for sgml in page.decode("latin-1").split("</REUTERS>")[:-1]
    )


def _fields(sgml: str, tag: str) -> list[str]:
    return re.findall(f"<{tag}>(.*?)</{tag}>", sgml, flags=re.DOTALL)


def _field(sgml: str, tag: str) -> str:
    return "".join(_fields(sgml, tag))
