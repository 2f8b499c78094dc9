import csv
import types

import numpy as np
import psutil
import pytest
from archives import write_data_folder
from stored_runs import as_format_1

import mrd
from mrd.datasets import planted
from mrd.pairs import blocks, distance_cache, tiles
from mrd.tasks.clustering import encoders

OWN = "task=text", "dataset=table", "dataset.path=my.csv", "dataset.text=body"
TABLE = *OWN, "vectors=spacy"


def rows_of(record, name="clusters.csv"):
    with (record["folder"] / name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def write_documents(tmp_path):
    """Writes the planted corpus as my.csv, after the given rows."""
    write_data_folder(tmp_path / "data")

    def write(*first):
        corpus = planted.corpus()
        with (tmp_path / "my.csv").open("w", newline="", encoding="utf-8") as file:
            rows = [("body", "topic"), *first, *zip(corpus.texts, corpus.labels, strict=True)]
            csv.writer(file).writerows(rows)

    return write


def test_every_input_row_keeps_its_place(mrd_command, write_documents, caplog):
    first = planted.corpus().texts[0]
    odd = [("", "topic 2"), ("=unknown()", "-1.5"), ("zqaa", ""), *[(first, "topic 0")] * 15]
    write_documents(*odd)
    (record,) = mrd_command(*TABLE, "dataset.label=topic")
    rows, metrics = rows_of(record), record["metrics"]
    assert (metrics["ari"], metrics["skipped_documents"], metrics["duplicates"]) == (1, 2, 15)
    assert "2 of 93 items have no word" in caplog.text
    assert [[*row.values()] for row in rows[:2]] == [
        ["", "topic 2", ""],
        ["'=unknown()", "-1.5", ""],
    ]
    assert [row["body"] for row in rows[18:]] == planted.corpus().texts
    assert len({row["cluster"] for row in rows[2:43]}) == 1
    words = {row["cluster"]: row["words"].split() for row in rows_of(record, "words.csv")}
    assert set(words[rows[-1]["cluster"]]) < set(planted.WORDS[2])
    assert (record["folder"] / "embedding.png").exists()


def test_without_labels_and_after_an_edit(mrd_command, write_documents):
    write_documents()
    (record,) = mrd_command(*TABLE)
    assert record["metrics"]["clusters"] == 3
    assert "ami" not in record["metrics"]
    write_documents(("zqaa zqab zqac", "topic 0"))
    assert [run["metrics"]["documents"] for run in mrd_command(*TABLE)] == [75, 76]


def test_a_run_of_the_first_release_is_made_again(mrd_command, write_documents, tmp_path):
    write_documents(("zqaa zqab zqac", "1"), ("zqaa zqab zqac", "1.0"))
    command = *TABLE, "dataset.label=topic", "task.method=kmeans", "distance=none"
    as_format_1(mrd_command(*command)[0], "0.1.0")
    mrd_command(*command)
    assert (tmp_path / "outputs/outdated").exists()


def test_what_cannot_fit_is_refused_and_the_remedy_works(mrd_command, write_documents, monkeypatch):
    write_documents()
    monkeypatch.setattr(psutil, "virtual_memory", lambda: types.SimpleNamespace(available=1000))
    with pytest.raises(SystemExit, match=r"task\.pairs=nearest"):
        mrd_command(*TABLE)
    assert (
        mrd_command(*TABLE, "dataset.label=topic", "task.pairs=nearest")[0]["metrics"]["ari"] == 1
    )


def test_all_pairs_resume(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    sets = [mrd.WeightedSet(random.normal(size=(n, 3)), np.ones(n)) for n in range(2, 22)]
    monkeypatch.setattr(blocks, "MOST_SETS", 5)
    evaluate, done, limit = tiles.evaluate, [], 6

    def counted(*arguments, **options):
        if len(done) >= limit:
            raise KeyboardInterrupt
        done.append(evaluate(*arguments, **options))
        return done[-1]

    expected = mrd.pairwise(sets, mrd.MMD()).numpy()
    monkeypatch.setattr(tiles, "evaluate", counted)
    monkeypatch.setattr("torch.get_num_threads", lambda: 1)
    with pytest.raises(KeyboardInterrupt):
        distance_cache.cached_pairwise(sets, mrd.MMD(), tmp_path, 0)
    next(tmp_path.glob("distances/*.pieces/*")).write_text("damaged")
    done, limit = [], 99
    assert np.array_equal(distance_cache.cached_pairwise(sets, mrd.MMD(), tmp_path, 0)[0], expected)
    assert len(done) == 1 + 10 - 4  # the warm-up, and the tiles that were not kept
    assert not list(tmp_path.glob("distances/*.pieces"))


def clouds():
    random = np.random.default_rng(0)
    return [random.normal(4 * (k % 2), 1, (random.integers(5, 9), 2)) for k in range(24)]


def test_points_from_an_npz_and_from_a_table(mrd_command, tmp_path):
    np.savez(tmp_path / "a.npz", *clouds(), np.empty((0, 2)), kind=np.arange(25) % 2)
    lines = [f"s{k};{x};{y};{k % 2};old" for k, one in enumerate(clouds()) for x, y in one]
    (tmp_path / "a.csv").write_text("\n".join(["Set;x;y;kind;cluster", *lines]).replace(".", ","))
    command = ("task=text", "dataset=points", "dataset.label=kind")
    mrd_command(*command, "dataset.path=a.npz")
    npz, table = mrd_command(*command, "dataset.path=a.csv", "dataset.columns=[x,y]")
    assert npz["metrics"]["ari"] == table["metrics"]["ari"] == 1
    assert rows_of(npz)[-1] == {"set": "arr_24", "label": "0", "cluster": ""}
    assert [row["input cluster"] for row in rows_of(table)] == ["old"] * len(lines)
    assert len(list(tmp_path.glob("outputs/cache/distances/[!.]*"))) == 1  # the same points


def test_copies_of_a_set_are_merged_in_any_order(mrd_command, tmp_path):
    random = np.random.default_rng(0)
    sets = [random.normal(size=(8, 2)) + 9 * (k % 2) for k in range(12)]
    other_columns = sets[0][:, ::-1]
    np.savez(tmp_path / "my.npz", *sets, *map(random.permutation, sets[:3]), other_columns)
    (record,) = mrd_command("task=text", "dataset=points", "dataset.path=my.npz")
    assert record["metrics"]["duplicates"] == 3


def test_frequent_words():
    text = "The Dog's owner saw a cat, a CAT and 2 unknown x-rays; the owner left. Cafe\u0301"
    known = {"the", "dog", "owner", "saw", "cat", "rays", "left", "x", "café"}
    assert [*encoders.frequent_words(text, known, 5)] == ["owner", "cat", "dog", "saw", "rays"]
    assert "café" in encoders.frequent_words(text, known, 9)


def test_chinese_is_split_into_the_known_words():
    found = encoders.frequent_words("足球比赛的足球NBA", {"足球", "足", "比赛", "nba"}, 9)
    assert found == {"足球": 2, "比赛": 1, "nba": 1}


def test_text_that_the_vectors_hardly_know(mrd_command, write_documents, caplog):
    write_documents()
    mrd_command(*TABLE)
    assert "vectors=sentence" not in caplog.text
    known = sum(len(text.split()) for text in planted.corpus().texts)
    write_documents(("unbekannt " * 3 * known, ""))
    mrd_command(*TABLE)
    assert "Only 25% of the words" in caplog.text and "vectors=sentence" in caplog.text


def test_word_weights():
    bags, table = [{"zqaa": 3, "zqab": 1}, {"zqab": 1}], planted.vectors().table
    rare = 3 * (1 + np.log(3 / 2))
    expected = {"none": 1, "equal": 0.5, "counts": 0.75, "tfidf": rare / (rare + 1)}
    for weights, first in expected.items():
        assert encoders.as_sets(bags, table, weights)[0].weights[0] == pytest.approx(first)


@pytest.mark.parametrize(("distance", "method"), [([], "blend"), (["distance=mmd"], "ddsc")])
def test_own_documents_get_the_encoder_unasked(
    mrd_command, write_documents, tiny_encoder, distance, method
):
    write_documents()
    (record,) = mrd_command(*OWN, f"vectors.model={tiny_encoder}", "dataset.label=topic", *distance)
    assert (record["config"]["task"]["method"], record["metrics"]["ari"]) == (method, 1)


def test_own_documents_with_another_task(mrd_command):
    with pytest.raises(SystemExit, match="goes with task=text"):
        mrd_command("dataset=table", "dataset.path=my.csv")


def test_the_command_clusters_sets_as_the_library_does(mrd_command, predict_command, tmp_path):
    random = np.random.default_rng(0)
    sets = [random.normal(size=(random.integers(5, 40), 2)) * [1e4, 1 + k % 3] for k in range(30)]
    rows = [(f"s{k}", *point) for k, points in enumerate(sets) for point in points]
    for name, kept in (("old", rows[: -sum(map(len, sets[24:]))]), ("all", rows)):
        with (tmp_path / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("set", "income", "age"), *kept])
    (record,) = mrd_command(
        "task=text", "dataset=points", "dataset.path=old.csv", "task.n_clusters=3"
    )
    model = mrd.DDSC(3, random_state=0).fit(sets[:24])
    assert rows_of(record, "sets.csv") == [
        {"set": f"s{k}", "points": str(len(sets[k])), "label": "", "cluster": str(label)}
        for k, label in enumerate(model.labels_)
    ]
    assert record["metrics"]["sets"] == 24 and "documents" not in record["metrics"]
    assigned = {row["set"]: int(row["cluster"]) for row in predict_command(record, "all.csv")}
    assert [*assigned.values()] == [*model.labels_, *model.predict(sets[24:])]


def test_distances_that_are_not_finite_are_refused(mrd_command, monkeypatch):
    matrix = np.random.default_rng(0).uniform(1, 2, (75, 75))
    matrix[0, 1] = np.nan
    monkeypatch.setattr(distance_cache, "cached_pairwise", lambda *_: (matrix, 0.0))
    with pytest.raises(SystemExit, match="some of the pairs, or NaN"):
        mrd_command("task=text", "budget=smoke")
