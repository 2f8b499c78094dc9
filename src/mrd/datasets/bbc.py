"""BBC News and BBCSport (Greene and Cunningham 2006), as abstracts: title and first sentence."""

import re
import zipfile
import zlib
from pathlib import Path

from mrd.datasets.sources import SOURCES, unreadable
from mrd.readers.corpus import Corpus
from mrd.store.cache import while_unchanged

_ARTICLE = re.compile(r"(?:.*/)?([^/.]+)/\d+\.txt")
# The space is what tells a sentence's end from the point in "1.5bn" or "Amazon.com".
_SENTENCE_END = re.compile(r"""[.!?]["')]*\s|\n\s*\n""")


def news(data: Path) -> Corpus:
    return _read(SOURCES["bbc"].fetch(data))


def sport(data: Path) -> Corpus:
    return _read(SOURCES["bbcsport"].fetch(data))


def abstract(article: str) -> str:
    title, _, body = article.strip().partition("\n")
    return f"{title.strip()}\n{_SENTENCE_END.split(body.strip(), maxsplit=1)[0]}"


@while_unchanged
def _read(path: Path) -> Corpus:
    expected = "a zip of articles named <topic>/<number>.txt"
    try:
        with zipfile.ZipFile(path) as archive:
            articles = [
                match for name in sorted(archive.namelist()) if (match := _ARTICLE.fullmatch(name))
            ]
            # The archives mix UTF-8 with Latin-1, but only in characters that are part of no token.
            texts = tuple(abstract(archive.read(match[0]).decode("latin-1")) for match in articles)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise unreadable(path, expected, error) from error
    if not articles:
        raise unreadable(path, expected, "it has none")
    return Corpus(texts, tuple(match[1] for match in articles), path)
