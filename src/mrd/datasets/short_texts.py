"""Corpora with many topics, or in another language."""

import csv
import io
from pathlib import Path

from mrd._core.errors import as_user_error
from mrd.datasets.sources import loose_or_packed, needs
from mrd.readers.corpus import Corpus

TITLES, TAGS, BANKING, GNAD = (
    [f"text/{name}", "text/short-texts.tar.xz"]
    for name in (
        "title_StackOverflow.txt",
        "label_StackOverflow.txt",
        "banking77-test.csv",
        "10kgnad-test.csv",
    )
)


@needs(TITLES, TAGS)
def stackoverflow(data: Path) -> Corpus:
    """20,000 titles with 20 tags (Xu et al. 2015)."""
    origin = "in rawText/ at https://github.com/jacoxu/StackOverflow"
    (titles, path), (tags, _) = (loose_or_packed(data, one, origin) for one in (TITLES, TAGS))
    with as_user_error(f"{path} does not hold a tag for each title"):
        lines = zip(titles.splitlines(), tags.splitlines(), strict=True)
        texts, labels = zip(*((title.decode(), tag.decode()) for title, tag in lines), strict=True)
    return Corpus(texts, labels, path)


@needs(BANKING)
def banking77(data: Path) -> Corpus:
    """3,080 questions with 77 intents: the test set of Casanueva et al. 2020."""
    origin = "banking_data/test.csv at https://github.com/PolyAI-LDN/task-specific-datasets"
    content, path = loose_or_packed(data, BANKING, origin)
    with as_user_error(f"{path} does not hold a table of texts and their categories"):
        texts, labels = zip(*csv.reader(io.StringIO(content.decode())), strict=True)
    return Corpus(texts[1:], labels[1:], path)


@needs(GNAD)
def gnad(data: Path) -> Corpus:
    """1,028 German articles on nine topics: the test set of 10kGNAD."""
    content, path = loose_or_packed(data, GNAD, "test.csv at https://github.com/tblock/10kGNAD")
    with as_user_error(f"{path} does not hold a table of topics and their articles"):
        rows = csv.reader(io.StringIO(content.decode()), delimiter=";", quotechar="'")
        labels, texts = zip(*rows, strict=True)
    return Corpus(texts, labels, path)
