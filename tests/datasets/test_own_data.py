import io
import json

import numpy as np
import pytest

from mrd._core.errors import UserError
from mrd.datasets import own_documents, own_points, tables

CLEAN = 'id,body,topic\n1,"one, ""two""",a\n2,"three\nfour; café",b\n3,,a\n'
TEXTS, LABELS = ['one, "two"', "three\nfour; café", ""], ["a", "b", "a"]


def read_table(path, content, encoding="utf-8", separator=None, label="topic"):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return own_documents.table(None, path, "body", label, encoding, separator)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("a.csv", "\ufeff" + CLEAN.replace("a\n", "a\r\n").replace("b\n", "b\r\n")),
        ("a.csv", "\n" + CLEAN.replace("a\n", "a\n\n,,\n")),
        ("a.CSV", CLEAN.replace("id,body,topic", "ID, Body ,TOPIC").replace(",a", ", a ")),
        ("a.csv", 'id;body;topic\n1;"one, ""two""";a\n2;"three\nfour; café";b\n3;;a'),
        ("a.tsv", 'id\tbody\ttopic\n1\tone, "two"\ta\n2\t"three\nfour; café"\tb\n3\t\ta\n'),
        (
            "a.jsonl",
            "\ufeff"
            + "\r\n\r\n".join(
                json.dumps({"Body": text or None, "topic": label}, ensure_ascii=False)
                for text, label in zip(TEXTS, LABELS, strict=True)
            ),
        ),
    ],
)
def test_tables_as_people_save_them(tmp_path, name, content):
    corpus = read_table(tmp_path / name, content)
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


def test_encoding_and_separator_are_options(tmp_path):
    content = "body|topic\ncafé, noir|a\n".encode("utf-16")
    assert read_table(tmp_path / "a.csv", content, "utf-16", "|").texts == ["café, noir"]


def test_one_column_keeps_its_empty_and_long_documents(tmp_path):
    corpus = read_table(tmp_path / "a.csv", f'body\n""\n\nNA\n{"x" * 200_000}\n', label=None)
    assert corpus.texts == ["", "NA", "x" * 200_000]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CLEAN.encode("cp1252"), "dataset.encoding"),
        ("a.csv", CLEAN.encode("utf-16-le"), "dataset.encoding"),
        ("a.csv", "text,topic\na,b\n", "no column 'body'. It has 'text', 'topic'"),
        ("a.csv", "body,topic,body\na,b,c\n", "several columns"),
        ("a.csv", "body,topic\na,b\none, two,c\n", "line 3: 3 cells"),
        ("a.csv", 'body,topic\n"open,b\nnext,c\n', "line 2: a quotation mark"),
        ("a.csv", "body,topic\n", "no rows"),
        ("a.csv", "", "no rows"),
        ("a.xlsx", "PK", "Save it as"),
        ("a.jsonl", '{"body": "a"}\n{"body": ', "line 2"),
        ("a.json", '[{"body": "a"}]', "one object on each line"),
        ("a.jsonl", '{"body": ["a"], "topic": 1}', "must be text"),
    ],
)
def test_an_unclear_table_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        read_table(tmp_path / name, content)


def test_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "LARGEST_FILE", 10)
    with pytest.raises(UserError, match="the limit is"):
        read_table(tmp_path / "a.csv", CLEAN)


def test_a_folder_of_classes(tmp_path):
    names = ["all/b/1.TXT", "all/a/deep/2.txt", "all/a/.DS_Store", "all/a/x.pdf", "all/loose.txt"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"\ufeff{name}", encoding="utf-8")
    corpus = own_documents.folder(None, tmp_path, [".txt"], "utf-8")
    assert (corpus.texts, corpus.labels) == ([names[1], names[0], names[4]], ["a", "b", ""])
    (tmp_path / names[0]).write_bytes(b"caf\xe9")
    with pytest.raises(UserError, match=r"1\.TXT is not utf-8"):
        own_documents.folder(None, tmp_path, [".txt"], "utf-8")


def npz(**arrays):
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.npz", npz(a=np.array([{}], dtype=object)), "Python objects"),
        ("a.npz", b"not a zip", "cannot be read"),
        ("a.npz", npz(a=np.ones(3)), "'a' has shape"),
        ("a.npz", npz(a=np.ones((3, 2)), b=np.ones((3, 4))), "same dimension"),
        ("a.npz", npz(a=np.full((3, 2), np.nan)), "'a' contains NaN"),
        ("a.csv", b"set,x\na,1\na,\n", "line 3: 'x' holds ''"),
        ("a.csv", b"set,x\n,1\n", "'set' is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unclear_points_name_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        own_points.points(None, tmp_path / name, "set", None, None, "utf-8", None)
