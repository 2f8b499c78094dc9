"""Corpora with many topics, or in another language."""

import csv
import io
from pathlib import Path

from mrd._core.errors import as_user_error
from mrd.datasets.sources import SOURCES
from mrd.readers.corpus import Corpus


def stackoverflow(data: Path) -> Corpus:
    """20,000 titles with 20 tags (Xu et al. 2015)."""
    titles, path = SOURCES["stackoverflow_titles"].content(data)
    tags, _ = SOURCES["stackoverflow_tags"].content(data)
    with as_user_error(f"{path} does not hold a tag for each title"):
        lines = zip(titles.splitlines(), tags.splitlines(), strict=True)
        texts, labels = zip(*((title.decode(), tag.decode()) for title, tag in lines), strict=True)
    return Corpus(texts, labels, path)


def banking77(data: Path) -> Corpus:
    """3,080 questions with 77 intents: the test set of Casanueva et al. 2020."""
    content, path = SOURCES["banking77"].content(data)
    with as_user_error(f"{path} does not hold a table of texts and their categories"):
        texts, labels = zip(*csv.reader(io.StringIO(content.decode())), strict=True)
        if (texts[0], labels[0]) != ("text", "category"):
            raise ValueError("its first line is not text,category")
    return Corpus(texts[1:], labels[1:], path)


def gnad(data: Path) -> Corpus:
    """1,028 German articles on nine topics: the test set of 10kGNAD."""
    content, path = SOURCES["gnad"].content(data)
    with as_user_error(f"{path} does not hold a table of topics and their articles"):
        rows = csv.reader(io.StringIO(content.decode()), delimiter=";", quotechar="'")
        labels, texts = zip(*rows, strict=True)
    return Corpus(texts, labels, path)
