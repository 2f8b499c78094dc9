import csv
import gzip
import io
import json
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mrd._core.errors import UserError
from mrd.readers import document_files, point_sets
from mrd.tables import delimited, reading, user_files
from mrd.tables.table import TableOptions

CLEAN = 'id,body,topic\n1,"one, ""two""",a\n2,"three\nfour; café",b\n3,,a\n'
TEXTS, LABELS = ['one, "two"', "three\nfour; café", ""], ["a", "b", "a"]


FRAME = pd.DataFrame({"id": [1, 2, 3], "body": [*TEXTS[:2], None], "topic": LABELS})


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for row in rows:
            sheet.append([None if cell != cell else cell for cell in row])
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(*names):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return buffer.getvalue()


def short(value):
    return value[:30] if isinstance(value, str) else ""


def read_table(path, content, encoding="utf-8", separator=None, label="topic", **options):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return document_files.table(None, path, "body", label, encoding, separator, **options)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("a.csv", "\ufeff" + CLEAN.replace("a\n", "a\r\n").replace("b\n", "b\r\n")),
        ("a.csv", CLEAN.encode("utf-16")),
        ("a.csv", CLEAN.replace("1,", "No.,,\n1,", 1) + "\nSource: the help desk"),
        ("a.csv", "\n" + CLEAN.replace("a\n", "a\n\n,,\n")),
        ("a.CSV", CLEAN.replace("id,body,topic", "ID, Body ,TOPIC").replace(",a", ", a ")),
        ("a.csv", 'id;body;topic\n1;"one, ""two""";a\n2;"three\nfour; café";b\n3;;a'),
        ("a.tsv", 'id\tbody\ttopic\n1\tone, "two"\ta\n2\t"three\nfour; café"\tb\n3\t\ta\n'),
        ("a.csv", "Support tickets,,\nExported 2026-03-01,,\n\n" + CLEAN),
        ("a.csv", "Body\nMade by,Ann,on,Monday\n" + CLEAN),
        ("a.csv", 'sep=|\r\nbody|topic\n"one, ""two"""|a\n"three\nfour; café"|b\n|a'),
        ("a.csv", 'id, body, topic\n1, "one, ""two""", a\n2, "three\nfour; café", b\n3, , a\n'),
        ("a.csv", CLEAN.replace("3,,a", "id,body,topic\n3,,a,,,,,,")),
        ("a.CSV.GZ", gzip.compress(CLEAN.encode())),
        ("a.csv.zip", zipped("a.csv", "__MACOSX/._a.csv")),
        ("a.json", FRAME.to_json(orient="records", indent=1)),
        ("a.jsonl.gz", gzip.compress(FRAME.to_json(orient="records", lines=True).encode())),
        ("a.parquet", FRAME.set_axis([7, 3, 5]).to_parquet()),
        ("a.xlsx", workbook(Notes=[["Read me"]], Data=[["Title"], [], [*FRAME], *FRAME.values])),
        (
            "a.jsonl",
            "\ufeff"
            + "\r\n\r\n".join(
                json.dumps({"Body": text or None, "topic": label}, ensure_ascii=False)
                for text, label in zip(TEXTS, LABELS, strict=True)
            ),
        ),
    ],
    ids=short,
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
        ("a.csv", "kind,id\nbody,1\nhead,2\n", "no column 'body'. It has 'kind'"),
        ("a.csv", 'body,topic\n"a\nb",c\n"open,b\n"next",c\nlast,c', "line 4: a quotation mark"),
        ("a.csv", "body;topic\n" + "a;b\n" * 99 + '"open;b', "line 101: a quotation mark"),
        ("a.pkl", "", "Save it as"),
        ("a.xlsx", "PK", "cannot be read as a workbook"),
        ("a.parquet", "PAR1", "cannot be read as Parquet"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-9], "cannot be unpacked"),
        ("a.zip", zipped("a.csv", "b.csv"), "has 2 files"),
        ("a.jsonl", '{"body": "a"}\n{"body": ', "line 2"),
        ("a.json", '[{"body": "a"}, 5]', "item 2 is no object"),
        ("a.json", '[\n{"body": "a"},\n{"body": }]', "line 3 is not JSON"),
        ("a.jsonl", '{"body": "a"}\n{"body": "b\\ud83d"}', "line 2 has half a character"),
        ("a.jsonl", '{"body": ["a"], "topic": 1}', "must be text"),
    ],
    ids=short,
)
def test_an_unclear_table_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        read_table(tmp_path / name, content)


def test_the_size_limit(tmp_path, monkeypatch):
    long = pd.DataFrame({"body": [f"{k}" + "x" * 9000 for k in range(9)], "topic": "a"})
    small_until_unpacked = {
        "a.csv.gz": gzip.compress(long.to_csv().encode()),
        "a.xlsx": workbook(Data=long.values),
        "a.parquet": long.to_parquet(compression="gzip"),
    }
    monkeypatch.setattr(user_files, "LARGEST_FILE", 50_000)
    assert max(map(len, small_until_unpacked.values())) < 50_000
    for name, content in (small_until_unpacked | {"a.csv": long.to_csv()}).items():
        with pytest.raises(UserError, match="the limit"):
            read_table(tmp_path / name, content)


@pytest.mark.parametrize("separator", ",;\t")
def test_any_cells_that_csv_writes_are_read_back(tmp_path, separator):
    random, pieces = np.random.default_rng(0), [*'ab é,;|\t"#', "\n", "\r\n", "NA", "007"]
    rows = [["x" + "".join(random.choice(pieces, 6)) + "x" for _ in "abc"] for _ in range(200)]
    with (path := tmp_path / "a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([[*"uvw"], *rows])
    table = reading.read(path, TableOptions())
    assert table.frame.to_numpy().tolist() == rows
    assert table.frame.index[-1] == 201 + sum(cell.count("\n") for row in rows[:-1] for cell in row)


def test_a_file_in_pieces_keeps_its_rows_and_lines(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(delimited, "PIECE", 50)
    rows = [f'"é, {k}",a' if k != 70 else "short" for k in range(99)]
    corpus = read_table(tmp_path / "a.csv", "\n".join(["Title", "body,topic", *rows]))
    assert corpus.texts == [row.strip('",a') for row in rows]
    assert "line 73 has fewer cells" in caplog.text


def test_cells_keep_their_spaces_and_digits(tmp_path):
    corpus = read_table(tmp_path / "a.csv", "id,body,topic\n007,  indented ,a\n")
    assert corpus.rows == [{"id": "007", "body": "  indented ", "topic": "a"}]
    frame = pd.DataFrame({"id": pd.array([2**60 + 1, None]), "body": [b"caf\xc3\xa9", b""]})
    corpus = read_table(tmp_path / "a.parquet", frame.to_parquet(), label=None)
    assert corpus.rows == [{"id": 2**60 + 1, "body": "café"}, {"id": None, "body": ""}]


def test_a_sheet_is_chosen_in_the_open(tmp_path):
    content = workbook(May=[["body"], ["one"]], June=[["body"], ["two"]])
    with pytest.raises(UserError, match=r"several tables. It has 'May', 'June'.*dataset.sheet"):
        read_table(tmp_path / "a.xlsx", content, label=None)
    hidden = workbook(Hidden=[["body"], ["one"]], June=[["body"], ["two"]])
    assert read_table(tmp_path / "a.xlsx", hidden, label=None).texts == ["two"]
    assert read_table(tmp_path / "a.xlsx", content, label=None, sheet="june").texts == ["two"]
    covered = workbook(Cover=[["Report"], ["May"]], Data=[["u", "v"], [1, 2]])
    (path := tmp_path / "b.xlsx").write_bytes(covered)
    assert reading.read(path, TableOptions()).names == ["u", "v"]
    with pytest.raises(UserError, match=r"no sheet 'July'. It has 'May', 'June'"):
        read_table(tmp_path / "a.xlsx", content, sheet="July")


def test_one_class_has_one_label(tmp_path, caplog):
    labels = [1, 1.0, "1.0", 1.5, float("nan"), "é", "E\u0301 ", "N/A"]
    lines = "\n".join(json.dumps({"body": "a", "topic": label}) for label in labels)
    assert read_table(tmp_path / "a.jsonl", lines).labels == [
        "1",
        "1",
        "1",
        "1.5",
        "",
        "é",
        "é",
        "",
    ]
    assert not caplog.text


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ("body,topic\na,Oil\nMade by Ann", "line 3 has fewer cells"),
        (
            "topic,n,body\na,1,x\nb,2,y\nTotal:,3,\nSource: Ann",
            "(?s)line 5 is a footer.*line 4 is a total",
        ),
    ],
)
def test_a_doubtful_row_is_named(tmp_path, caplog, rows, warning):
    read_table(tmp_path / "a.csv", rows)
    assert re.search(warning, caplog.text)


def test_a_row_of_units_is_named(tmp_path, caplog):
    read_table(tmp_path / "a.csv", "body,topic,mass\n,,kg\na,Oil,3")
    assert "line 2 gives units, and is left out" in caplog.text


def test_a_folder_of_classes(tmp_path):
    names = ["all/b/1.TXT", "all/a/deep/2.txt", "all/a/.DS_Store", "all/a/x.pdf", "all/loose.txt"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"\ufeff{name}", encoding="utf-8")
    corpus = document_files.folder(None, tmp_path, [".txt"], "utf-8")
    assert (corpus.texts, corpus.labels) == ([names[1], names[0], names[4]], ["a", "b", ""])
    (tmp_path / names[0]).write_bytes(b"caf\xe9")
    with pytest.raises(UserError, match=r"1\.TXT is not utf-8"):
        document_files.folder(None, tmp_path, [".txt"], "utf-8")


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
        ("a.csv", b'set,x\na,1\na,"1,200"\n', "line 3.*thousands separator.*dataset.decimal"),
        ("a.csv", b"set,x,y\na,1,2\na,2,3\na,3,far\n", "line 4: 'y' holds 'far'"),
        ("a.csv", b"a,1,2\na,2,3\n", "no column 'set'.*dataset.header=false"),
        ("a.csv", b"set,x\na,1\na,\n", "line 3: 'x' holds ''"),
        (
            "a.csv",
            b"set,x,y\n" + b"".join(b"a,%d,t(0.%d)\n" % (k % 3, k) for k in range(30)),
            "'y'",
        ),
        ("a.csv", b"set,x\n,1\n", "the set, 'set', is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unclear_points_name_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        point_sets.points(None, tmp_path / name, "set", None, None, "utf-8", None)


def read_points(path, content, label=None, **options):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return point_sets.points(None, path, "set", label, None, "utf-8", None, **options)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('set,x\na,1.5\na,"1,200.5"', {}, [1.5, 1200.5]),
        ("set;x\na;1,5\na;1.200,5", {}, [1.5, 1200.5]),
        ("set;x\na;1,5\na;2.5", {}, [1.5, 2.5]),
        ("set;x\na;1.500\na;250", {}, [1500, 250]),
        ("set,x\na,1.5 mm\na,2 cm", {}, [1.5, 20]),
        ("set;x\na;1.500\na;2.250", {"decimal": "comma"}, [1500, 2250]),
        ('set,x\na,"1,200"\na,3-', {"decimal": "point"}, [1200, -3]),
        ("set,day,note,x,blank\na,2026-03-01,seen,1,\na,2026-03-02,p7,2,", {}, [1, 2]),
    ],
)
def test_coordinates_as_people_write_them(tmp_path, content, options, expected):
    assert read_points(tmp_path / "a.csv", content, **options).sets[0].ravel().tolist() == expected


def clouds(**extra):
    x, y = np.random.default_rng(0).normal(size=(2, 60))
    return pd.DataFrame({"set": np.arange(60) // 6, "x": x, "y": 5 * y} | extra).to_csv(index=False)


@pytest.mark.parametrize(
    "extra",
    [
        {"n": np.arange(60)},
        {"key": np.arange(60) * 37 % 61},
        {"time": 1.7e9 + 60 * np.arange(60)},
        {"seen": np.arange(60) % 3 == 0},
    ],
    ids=lambda extra: next(iter(extra)),
)
def test_a_column_that_is_no_coordinate_is_left_out(tmp_path, caplog, extra):
    assert read_points(tmp_path / "a.csv", clouds(**extra)).columns == ["x", "y"]
    assert f"left out: {next(iter(extra))!r}" in caplog.text


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.arange(60) // 12 * 7 % 5, "'v' is the same throughout each set"),
        (np.arange(60) % 6, "'v' counts each set's points"),
        (5000 + 500 * np.sin(np.arange(60)), "the spread of 'v' is"),
    ],
)
def test_a_column_that_may_decide_the_clusters_must_be_named(tmp_path, values, message):
    with pytest.raises(UserError, match=f"{message}.*dataset.columns"):
        read_points(path := tmp_path / "a.csv", clouds(v=values))
    named = point_sets.points(None, path, "set", None, ["x", "v"], "utf-8", None)
    assert np.concatenate(named.sets)[:, 1] == pytest.approx(values)


@pytest.mark.parametrize(
    ("name", "content", "label", "texts"),
    [
        (
            "a.txt",
            'It broke, again\n\n"Why" it, failed\n',
            None,
            ["It broke, again", '"Why" it, failed'],
        ),
        ("a.txt", "text\tkind\none\ta\n", "kind", ["one"]),
        (
            "a.txt",
            'ham\tShe said "Hi"\nham\tSee you at six\n',
            1,
            ['She said "Hi"', "See you at six"],
        ),
        (
            "a.csv",
            'a;"He said; ""we won"" at last"\nb;Rates rose\n',
            1,
            ['He said; "we won" at last', "Rates rose"],
        ),
    ],
)
def test_documents_without_a_header(tmp_path, name, content, label, texts):
    (tmp_path / name).write_text(content)
    corpus = document_files.table(None, tmp_path / name, "text", label, "utf-8", None)
    assert corpus.texts == texts and all(corpus.labels) == bool(label)


@pytest.mark.parametrize(
    ("rows", "trouble"),
    [('"Hi" she said\ta', "does not pair up"), ('"A 27\ta\nB\tb\nC 27"\ta', "opens a cell")],
)
def test_quotes_that_may_be_text_are_a_question(tmp_path, rows, trouble):
    path, content = tmp_path / "a.tsv", f"body\ttopic\n{rows}\n"
    with pytest.raises(UserError, match=f"line 2: a quotation mark {trouble}.*quotes=false"):
        read_table(path, content)
    assert read_table(path, content, quotes=False).texts == re.findall("(.*)\t", rows)


def test_quotes_around_lines_and_apostrophes_are_read(tmp_path):
    texts = ["Hello,\nthanks", "'Yes' or 'no'", "'a', 'b'"]
    content = pd.DataFrame({"body": texts, "topic": "a"}).to_csv(index=False)
    assert read_table(tmp_path / "a.csv", content).texts == texts
    content = 'body\ttopic\n"a\tb\nc"\td\n'
    assert read_table(tmp_path / "a.tsv", content, quotes=True).texts == ["a\tb\nc"]


@pytest.mark.parametrize(
    "content",
    [
        "topic,body\n0,a b\n1,c d\n,e f\n,Total: none",
        "id,body,topic\n1,a b,x\n2,c d,y\n3,e f,x\n4,The service was average,",
        "body,topic\na b,0\nc d,1\n\ne f\nNote: it broke",
    ],
)
def test_the_last_documents_need_no_label(tmp_path, content):
    assert len(read_table(tmp_path / "a.csv", content).texts) == 4


@pytest.mark.parametrize(
    ("labels", "missing", "expected"),
    [
        ("a|NA|", None, "a||"),
        ("None|Mild", [], "None|Mild"),
        ("None|Mild", ["None"], "|Mild"),
        ("EU|NA", [], "EU|NA"),
        ("AA|aa|AA|aa", None, "AA|aa|AA|aa"),
    ],
)
def test_a_label_is_what_was_typed(tmp_path, labels, missing, expected):
    content = "body,topic\n" + "".join(f"x,{label}\n" for label in labels.split("|"))
    assert read_table(tmp_path / "a.csv", content, missing=missing).labels == expected.split("|")
    if missing is not None:
        with pytest.raises(UserError, match=r"may be a class.*dataset.missing"):
            read_table(tmp_path / "a.csv", content)


def test_the_names_of_sets_are_never_rounded_or_folded(tmp_path):
    names = ["1700000000.123456789", "1700000000.123456790", "00AbA", "00Aba", "7", "07", "NA"]
    content = "set,x\n" + "".join(f"{name},{x}\n" for name in names for x in (0.5, 3))
    assert read_points(tmp_path / "a.csv", content).names == names


def test_an_arrays_wide_column_is_refused_as_a_tables_is(tmp_path):
    content = npz(a=np.random.default_rng(0).normal(size=(4, 9, 3)) * [1, 1, 500])
    with pytest.raises(UserError, match=r"spread of 'column 2'.*any_units"):
        read_points(tmp_path / "a.npz", content)
    assert len(read_points(tmp_path / "a.npz", content, any_units=True).sets) == 4


def test_an_array_of_labels(tmp_path):
    def labels(array):
        return read_points(tmp_path / "a.npz", npz(a=np.ones((3, 2, 2)), kind=array), "kind").labels

    assert labels(np.array([1, np.nan, 2.5], np.float32)) == ["1", "", "2.5"]
    assert labels(np.char.encode(["café", "thé", ""], "utf-8")) == ["café", "thé", ""]
    with pytest.raises(UserError, match=r"not utf-8 text.*Set dataset.encoding"):
        labels(np.char.encode(["café"] * 3, "cp1252"))
