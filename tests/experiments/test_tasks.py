import csv

import numpy as np
import pytest
from archives import write_data_folder
from pytest import approx
from scipy.stats import energy_distance

from mrd.datasets import toy
from mrd.tasks.toy import scores as sample_scores

LOSSES = ["mrd", "tightened", "simplified", "mmd", "sinkhorn", "wasserstein"]


@pytest.mark.parametrize(
    "choice",
    [
        *(f"distance={name}" for name in LOSSES),
        # Subspaces are comparable only at one size, well below the dimension.
        *(f"distance={name} task.words=6" for name in ("rsd", "geodesic")),
        *(
            f"distance=none task.method={name}"
            for name in ("kmeans", "spectral", "d2", "pd2", "lot")
        ),
    ],
)
def test_text_finds_planted_topics(mrd_command, choice):
    (record,) = mrd_command("task=text", "budget=smoke", *choice.split())
    assert record["metrics"]["ari"] > 0.5


def test_a_document_without_known_words_keeps_its_place(mrd_command, tmp_path):
    write_data_folder(tmp_path / "data", {"topic 1/000.txt": "Nothing\n\nknown here."})
    (record,) = mrd_command("task=text")
    assert (record["metrics"]["ari"], record["metrics"]["skipped_documents"]) == (1, 1)
    rows = list(csv.DictReader((record["folder"] / "clusters.csv").read_text().splitlines()))
    assert len(rows) == 76
    assert rows[25] == {"document": "25", "label": "topic 1", "cluster": ""}


def test_the_paper_budget_is_algorithm_3_as_printed(mrd_command, tmp_path):
    write_data_folder(tmp_path / "data")
    config = mrd_command("task=text", "budget=paper")[0]["config"]
    assert (
        config["task"]["tau"],
        config["distance"]["reduction"],
        config["distance"]["solver"],
    ) == (None, "sum", "search")


@pytest.mark.parametrize("distance", LOSSES)
def test_toy_learns(mrd_command, distance):
    arguments = "task=toy", "budget=smoke", f"distance={distance}"
    untrained = mrd_command(*arguments, "task.steps=1")[-1]["metrics"]
    trained = mrd_command(*arguments)[-1]
    assert trained["metrics"]["energy_distance"] < untrained["energy_distance"] / 5
    assert trained["metrics"]["recall"] > untrained["recall"] + 0.3
    assert (trained["folder"] / "samples.png").stat().st_size > 5000


def test_toy_warns_of_a_distance_that_is_blind_in_the_plane(mrd_command, caplog):
    mrd_command("task=toy", "budget=smoke", "distance=rsd", "task.steps=2")
    assert "cannot see the target" in caplog.text


def test_the_targets_follow_appendix_a1(tmp_path):
    random = np.random.default_rng(0)
    points = toy.spiral(tmp_path).draw(40_000, random)
    # The angle is 4π√U, whose mean is 8π/3.
    assert np.linalg.norm(points, axis=1).mean() == approx(2 * 8 * np.pi / 3 + np.pi, rel=0.01)
    assert sample_scores.precision(-points, points, 0.5) > 0.99  # the arms mirror each other
    parts = toy.shapes(tmp_path, 0.75).draw(40_000, random).reshape(-1, 4, 2)
    assert parts.mean(0) == approx(
        np.array([[0, 0], [2, 2], [2.25, -0.25], [-0.25, 2.25]]), abs=0.02
    )
    assert np.linalg.norm(parts[:, 0], axis=1).std() == approx(0.1, rel=0.05)
    assert np.ptp(parts[:, 2], axis=0) == approx([1.5, 1.5], abs=0.01)


def test_scores():
    scores = sample_scores.score(
        np.array([[0.0], [0.5], [9.0], [9.0]]), np.array([[0.0], [3.0], [5.0]]), 1.0
    )
    assert (scores["precision"], scores["recall"]) == approx((1 / 2, 1 / 3))
    a, b = np.random.default_rng(0).normal(size=(2, 2000, 1))
    expected = energy_distance(a[:, 0], b[:, 0] + 2) ** 2
    assert sample_scores.energy_distance(a, b + 2) == approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    "choice", ["distance=none", "distance=mmd distance/kernel@task.kernel=gaussian"]
)
def test_solvers(mrd_command, choice):
    metrics = mrd_command("task=solvers", "budget=smoke", *choice.split())[0]["metrics"]
    assert abs(metrics["exact_error_6"]) < 2e-6 < 1e-3 < metrics["search_error_6"]
    assert ("distance_seconds_6" in metrics) == ("mmd" in choice)


@pytest.mark.parametrize("distance", ["none", "wasserstein", "rsd"])
def test_robustness(mrd_command, distance):
    (record,) = mrd_command("task=robustness", "budget=smoke", f"distance={distance}")
    for name in ("linear", "kernel_entry", "kernel"):
        assert 0 < record["metrics"][f"{name}_share_of_bound"] < 1
        assert record["metrics"][f"{name}_violations"] == 0
    assert (record["folder"] / "robustness.png").exists()
