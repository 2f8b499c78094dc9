"""A labelled run also clusters halves of its documents, for intervals over documents."""

import csv

import pytest

from mrd.datasets import planted
from mrd.tasks.clustering import scores

pytestmark = pytest.mark.usefixtures("blank_pictures")

TABLE = "task=text", "dataset=table", "dataset.label=topic", "task.n_clusters=6"


@pytest.fixture(autouse=True)
def planted_vectors(tmp_path):
    planted.vectors().table.save_word2vec_format(str(tmp_path / "vectors.txt"))


def write(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "topic"), *rows])
    return f"dataset.path={path.name}", "vectors=file", "vectors.path=vectors.txt"


def halves_of(count, seed):
    halves = []
    scores.on_halves(["a", "b"] * (count // 2), lambda half: halves.append(half) or {}, seed)
    return halves


@pytest.mark.parametrize(
    "method",
    [
        "distance=mmd",
        "distance=mmd task.pairs=nearest",
        "distance=none task.method=kmeans",
        "distance=none task.method=blend",
    ],
)
def test_a_halfs_score_is_that_of_a_run_on_that_half(mrd_command, tmp_path, method):
    """Six clusters for three topics, so that the score depends on which documents there are."""
    rows = [*zip(*planted.corpus()[:2], strict=True)][:74]
    whole = mrd_command(*TABLE, *write(tmp_path / "all.csv", rows), *method.split())[-1]["metrics"]
    half = write(tmp_path / "half.csv", [rows[index] for index in halves_of(74, 0)[2]])
    alone = mrd_command(*TABLE, *half, *method.split())[-1]["metrics"]
    assert (whole["ami@half3"], whole["ari@half3"]) == pytest.approx((alone["ami"], alone["ari"]))
    assert len({whole[f"ami@half{number}"] for number in range(1, 5)}) > 1


def test_each_split_shares_the_documents_out_and_follows_the_seed():
    first, second, third, fourth = halves_of(20, 0)
    assert sorted(first + second) == sorted(third + fourth) == [*range(20)]
    assert first != third and first == halves_of(20, 0)[0] != halves_of(20, 1)[0]


def test_a_corpus_too_small_to_halve_is_still_clustered(mrd_command, tmp_path):
    rows = [*zip(*planted.corpus()[:2], strict=True)][::9]
    (record,) = mrd_command(*TABLE, *write(tmp_path / "few.csv", rows), "distance=mmd")
    assert "ami" in record["metrics"] and "ami@half1" not in record["metrics"]


def test_a_large_corpus_is_not_clustered_again():
    assert halves_of(scores.MOST_ITEMS + 2, 0) == []
