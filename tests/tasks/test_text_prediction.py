import csv
import shutil

import numpy as np
import pandas as pd
import pytest
from archives import write_data_folder
from sklearn.metrics import adjusted_rand_score

import mrd
from mrd.datasets import planted

TEXTS, TOPICS = planted.corpus()[:2]
TABLE = "task=text dataset=table dataset.path=old.csv dataset.text=body task.n_clusters=3"

pytestmark = pytest.mark.usefixtures("blank_pictures")


def write(path, rows, **options):
    with path.open("w", newline="", encoding=options.pop("encoding", "utf-8")) as file:
        csv.writer(file, **options).writerows(rows)


def clusters_of(record):
    with (record["folder"] / "clusters.csv").open(newline="", encoding="utf-8") as file:
        return [row["cluster"] for row in csv.DictReader(file)]


@pytest.fixture
def fit(mrd_command, tmp_path, request):
    """On two documents in three. new.csv has all of them, and a blank one."""
    write_data_folder(tmp_path / "data")
    write(tmp_path / "old.csv", [["body"], *([text] for k, text in enumerate(TEXTS) if k % 3)])
    write(tmp_path / "new.csv", [("id", "Body"), *enumerate([*TEXTS, ""])])

    def run(options=""):
        if "vectors=sentence" in options and "vectors.model" not in options:
            options += f" vectors.model={request.getfixturevalue('tiny_encoder')}"
        if "vectors=" not in options:
            options += " vectors=spacy"
        return mrd_command(*f"{TABLE} {options}".split())[-1]

    return run


@pytest.mark.parametrize(
    "options",
    [
        "",
        "task.weights=tfidf",
        "distance=none task.method=kmeans",
        "distance=none task.method=lot",
        "distance=none task.method=blend",
        "vectors=sentence",
        "vectors=sentence distance=mrd",
        "vectors=sentence task.method=kmeans",
        "vectors=sentence task.method=ddsc distance=mmd task.weights=tfidf",
        "vectors=tfidf",
        "vectors=tfidf task.method=kmeans vectors.dimensions=3",
    ],
)
def test_new_documents_join_the_old_clusters(fit, predict_command, options):
    record = fit(options)
    *rows, blank = predict_command(record, "new.csv")
    assert blank == {"id": "75", "Body": "", "cluster": ""}
    found = [row["cluster"] for row in rows]
    assert [one for k, one in enumerate(found) if k % 3] == clusters_of(record)
    assert adjusted_rand_score(TOPICS, found) > 0.9


def test_the_command_runs_the_librarys_clusterer(fit, tiny_encoder, caplog):
    record = fit("vectors=sentence seed=3")
    texts = [text for k, text in enumerate(TEXTS) if k % 3]
    model = mrd.TextClusterer(3, tiny_encoder, random_state=3).fit(texts)
    assert clusters_of(record) == [*map(str, model.labels_)]
    assert mrd.TextClusterer.load(record["folder"]).typical_words_ == model.typical_words_
    assert " ".join(model.typical_words_[0]) in caplog.text
    assert model.typical_documents_[2][0] in (record["folder"] / "typical.csv").read_text()


@pytest.mark.parametrize("method", ["blend", "kmeans"])
def test_an_encoder_that_moves_or_changes(fit, predict_command, tiny_encoder, tmp_path, method):
    shutil.copytree(tiny_encoder, tmp_path / "mine")
    options = f"vectors=sentence vectors.model=mine task.method={method}"
    first = fit(options)
    (tmp_path / "mine").rename(tmp_path / "moved")
    with pytest.raises(SystemExit, match="--vectors"):
        predict_command(first, "new.csv")
    assert predict_command(first, "new.csv", "--vectors", "moved")[0]["cluster"]
    (tmp_path / "moved").rename(tmp_path / "mine")
    (tmp_path / "mine/notes.txt").write_text("trained further")
    assert fit(options)["provenance"]["data"]["mine"] != first["provenance"]["data"]["mine"]


def test_other_forms_of_input(fit, predict_command, tmp_path):
    record = fit()
    expected = clusters_of(record)[-1]
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.txt").write_text(f"{TEXTS[-1]}, and\n{TEXTS[-2]}")
    write(tmp_path / "other.csv", [("é", "n"), (TEXTS[-1], 1)], delimiter="|", encoding="cp1252")
    options = "--text", "é", "--separator", "|", "--encoding", "cp1252"
    for arguments in [("notes",), ("notes/a.txt",), ("other.csv", *options)]:
        assert [row["cluster"] for row in predict_command(record, *arguments)] == [expected]
    for arguments, message in [
        (["other.csv"], "Set --encoding"),
        (["other.csv", *options[2:]], "no column 'body'.*Set --text"),
        (["absent.csv"], "nothing at"),
    ]:
        with pytest.raises(SystemExit, match=message):
            predict_command(record, *arguments)


def test_new_sets(mrd_command, predict_command, tmp_path):
    random = np.random.default_rng(0)
    sets = [random.normal(size=(12, 2)) * [[9, 0.1], [0.1, 9]][k % 2] for k in range(30)]
    rows = [(k, k % 2, *point) for k, one in enumerate(sets) for point in one]
    write(tmp_path / "old.csv", [("set", "kind", "x", "y"), *rows[:240]])
    write(tmp_path / "new.csv", [("y", "x", "set"), *((y, x, k) for k, _, x, y in rows[240:])])
    np.savez(tmp_path / "new.npz", *sets[20:])
    np.savez(tmp_path / "wide.npz", np.ones((4, 3)))
    options = "dataset=points dataset.path=old.csv dataset.label=kind task.tau=5"
    (record,) = mrd_command("task=text", *options.split())
    expected = clusters_of(record)[:120]
    assert [row["cluster"] for row in predict_command(record, "new.csv")] == expected
    assert [row["cluster"] for row in predict_command(record, "new.npz")] == expected[::12]
    with pytest.raises(SystemExit, match="3 coordinates, and the run's had 2"):
        predict_command(record, "wide.npz")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("vectors=tfidf task.method=ddsc distance=mrd", "no set"),
        ("vectors=tfidf task.method=blend", "word or sentence vectors"),
        ("vectors=sentence vectors.model=./absent", "not a folder"),
        ("vectors=sentence task.gamma=local", "blend has gamma=None"),
    ],
)
def test_settings_that_do_not_go_together(fit, options, message):
    with pytest.raises(SystemExit, match=message):
        fit(options)


@pytest.mark.parametrize(
    ("sheets", "options", "read"),
    [("April May", [], "May"), ("June", [], "June"), ("April May", ["--sheet", "April"], "April")],
)
def test_new_items_come_from_the_runs_sheet(mrd_command, predict_command, sheets, options, read):
    for name, titles in {"old.xlsx": "April May", "new.xlsx": sheets}.items():
        with pd.ExcelWriter(name) as book:
            for title in titles.split():
                pd.DataFrame({"text": TEXTS, "month": title}).to_excel(book, sheet_name=title)
    table = "dataset=table", "dataset.path=old.xlsx", "dataset.sheet=May"
    (record,) = mrd_command("task=text", *table, "vectors=tfidf", "task.n_clusters=3")
    assert {row["month"] for row in predict_command(record, "new.xlsx", *options)} == {read}
