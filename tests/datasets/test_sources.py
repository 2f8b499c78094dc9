import gzip
import hashlib
import json
import zipfile
from functools import partial

import numpy as np
import pytest
from archives import write_bbc, write_reuters
from gensim import downloader
from gensim.models import KeyedVectors

from mrd._core.errors import UserError
from mrd.datasets import bbc, reuters, vectors
from mrd.datasets.sources import SOURCES, Source
from mrd.readers import word_vectors
from mrd.store import files

GLOVE = "cat 1 2 3\ncafé -4 5e-1 6\n"


def test_bbc_articles_become_abstracts(tmp_path):
    write_bbc(
        tmp_path / SOURCES["bbc"].name,
        {
            "tech/002.txt": "Shop.com up\n\nIt made £1.5bn, said one. Then more.".encode(),
            "sport/001.txt": 'Won?\r\n\r\nHe said "a £5 bet." Later.\r\n'.encode("latin-1"),
            "tech/001.txt": b"No stop\n\nFirst paragraph\n\nSecond.",
        },
    )
    corpus = bbc.news(tmp_path)
    assert corpus.labels == ("sport", "tech", "tech")
    assert corpus.texts[:2] == ('Won?\nHe said "a £5 bet', "No stop\nFirst paragraph")
    assert corpus.texts[2].endswith("£1.5bn, said one")


@pytest.mark.parametrize(
    ("body", "sentence"),
    [
        ("Oil rose 1.5\npct, dealers said. It fell later.", "Oil rose 1.5\npct, dealers said"),
        (
            "U.S. Treasury Secretary Baker spoke.\n    He left.",
            "U.S. Treasury Secretary Baker spoke",
        ),
        ("Sen. Byrd met Acme Inc. in St. Louis. They ate.", "Sen. Byrd met Acme Inc. in St. Louis"),
        ("Grain went to the U.S.\n    More will follow.", "Grain went to the U.S."),
        ('He said "no." Then he left.', 'He said "no'),
    ],
)
def test_a_reuters_abstract_is_the_title_and_the_first_sentence(tmp_path, body, sentence):
    write_reuters(tmp_path / SOURCES["reuters"].name, [(["ship"], "A TITLE", body)])
    assert reuters.subset(tmp_path, ["ship"], abstracts=True).texts == (f"A TITLE\n{sentence}",)


def test_the_reuters_subset(tmp_path):
    stories = [
        (["ship"], "A &lt;B> SAILS", "Müller said so"),
        (["ship"], "A &lt;B> SAILS", "a repeat"),
        (["ship", "crude"], "TWO TOPICS", "left out"),
        (["crude"], "NO BODY", ""),
        (["earn"], "OTHER TOPIC", "left out"),
        (["crude"], "OIL", "rose\nagain"),
    ]
    write_reuters(tmp_path / SOURCES["reuters"].name, stories)
    corpus = reuters.subset(tmp_path, ["crude", "ship"])
    assert corpus[:2] == (("A <B> SAILS\nMüller said so", "OIL\nrose\nagain"), ("ship", "crude"))
    with pytest.raises(UserError, match="'shipp'"):
        reuters.subset(tmp_path, ["crude", "shipp"])


@pytest.mark.parametrize(
    ("source", "read"),
    [
        (SOURCES["bbcsport"], bbc.sport),
        (SOURCES["reuters"], partial(reuters.subset, topics=["ship"])),
    ],
)
def test_a_damaged_archive_is_named(tmp_path, source, read):
    (tmp_path / "text").mkdir()
    (tmp_path / source.name).write_text("<html>Not found</html>")
    with pytest.raises(UserError, match=f"{source.name} is not"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE.encode()),
        ("word2vec.vec", f"2 3\n{GLOVE}".encode()),
        ("windows.txt", GLOVE.replace("\n", "\r\n").encode("utf-8-sig")),
        ("marked.vec", f"2 3\n{GLOVE}".encode("utf-8-sig")),
        ("blank-lines.txt", f"\n{GLOVE}\n\n".encode()),
        ("tabs.txt", GLOVE.replace(" ", "\t").encode()),
        ("glove.txt.gz", gzip.compress(GLOVE.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_text_vectors_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    table = word_vectors.read(tmp_path / name)
    assert table.index_to_key == ["cat", "café"]
    assert table.vectors.tolist() == [[1, 2, 3], [-4, 0.5, 6]]


def test_binary_vectors_and_another_encoding(tmp_path):
    (tmp_path / "old.txt").write_bytes(GLOVE.encode("cp1252"))
    table = word_vectors.read(tmp_path / "old.txt", "cp1252")
    for name in ("new.BIN", "word2vec-google-news-300.gz"):
        table.save_word2vec_format(str(tmp_path / name), binary=True)
        assert word_vectors.read(tmp_path / name)["café"].tolist() == [-4, 0.5, 6]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"cat 1 2\ndog 1\n",
        b"cat,1,2\n",
        b"cat 1,5 2,5\n",
        b"3 2\ncat 1 2\n",
        b"cat 1 nan\n",
        GLOVE.encode("cp1252"),
    ],
)
def test_bad_vectors_are_refused(tmp_path, content):
    (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(UserError, match=r"bad\.txt"):
        word_vectors.read(tmp_path / "bad.txt")


def test_spacy_is_downloaded_and_converted_once(server, tmp_path, monkeypatch):
    from spacy.vocab import Vocab

    folder, address = server
    vocabulary = Vocab()
    for row, word in enumerate(["Apple", "PARIS", "apple", "Paris", "1.5"]):
        vocabulary.set_vector(word, np.full(2, row + 1, dtype=np.float32))
    vocabulary.to_disk(tmp_path / "vocab")
    with zipfile.ZipFile(folder / "model.whl", "w") as wheel:
        for path in (tmp_path / "vocab").iterdir():
            wheel.write(path, f"en_core_web_lg/en_core_web_lg-3.8.0/vocab/{path.name}")
    download = {"urls": [f"{address}/model.whl"], "checksum": files.checksum(folder / "model.whl")}
    places = {SOURCES["spacy"].name: None, "vectors/model.whl": download}
    monkeypatch.setitem(SOURCES, "spacy", Source(places))

    vectors.spacy(tmp_path / "data")
    stored = KeyedVectors.load_word2vec_format(
        tmp_path / "data" / SOURCES["spacy"].name, binary=True
    )
    assert {word: stored[word][0] for word in stored.index_to_key} == {"apple": 3, "paris": 2}
    (folder / "model.whl").unlink()
    (tmp_path / "data/vectors/model.whl").unlink()
    assert "apple" in vectors.spacy(tmp_path / "data").table


def test_glove_through_gensims_downloader(server, tmp_path, monkeypatch, group_umask):
    folder, address = server
    content = gzip.compress(f"2 3\n{GLOVE}".encode())
    (folder / "tiny").mkdir()
    (folder / "tiny/__init__.py").write_text("raise SystemExit('downloaded code must not run')")
    (folder / "tiny/tiny.gz").write_bytes(content[:-3])
    entry = {"file_name": "tiny.gz", "checksum": hashlib.md5(content).hexdigest(), "parts": 1}
    (folder / "list.json").write_text(json.dumps({"corpora": {}, "models": {"tiny": entry}}))
    monkeypatch.setattr(downloader, "DOWNLOAD_BASE_URL", address)
    monkeypatch.setattr(
        downloader, "_load_info", partial(downloader._load_info, f"{address}/list.json")
    )

    with pytest.raises(UserError, match="Checksum"):
        vectors.glove(tmp_path / "data", "tiny")
    (folder / "tiny/tiny.gz").write_bytes(content)
    assert vectors.glove(tmp_path / "data", "tiny").table["cat"].tolist() == [1, 2, 3]
    modes = {path.name: path.stat().st_mode & 0o777 for path in (tmp_path / "data").rglob("*")}
    assert modes == {"vectors": 0o750, "tiny": 0o750, "tiny.gz": 0o640}
