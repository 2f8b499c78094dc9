import numpy as np
import pytest
from interruptions import killed_at
from pytest import approx
from scipy.stats import energy_distance

from mrd.datasets import toy
from mrd.tasks import toy as toy_task

LOSSES = ["mrd", "tightened", "simplified", "mmd", "sinkhorn", "wasserstein"]


@pytest.mark.parametrize("distance", LOSSES)
def test_it_learns_the_spiral(learn, distance):
    """An untrained network has an energy distance above 5, and a recall below 0.15."""
    trained = learn(f"task=toy budget=smoke distance={distance} task.steps=150")
    assert trained["metrics"]["energy_distance"] < 1
    assert trained["metrics"]["recall"] > 0.45


def test_a_run_draws_its_samples(mrd_command):
    (record,) = mrd_command("task=toy", "budget=smoke", "task.steps=2")
    assert (record["folder"] / "samples.png").stat().st_size > 5000


@pytest.mark.parametrize(("scaled", "least", "most"), [("true", 0.3, 10), ("false", 0, 0.3)])
def test_an_untrained_network_has_the_targets_units_only_if_scaled(
    mrd_command, scaled, least, most
):
    (record,) = mrd_command("task=toy", "budget=smoke", "task.steps=1", f"task.scaled={scaled}")
    assert least < np.load(record["folder"] / "samples.npz")["generated"].std(0).mean() < most


def test_toy_warns_of_a_distance_that_is_blind_in_the_plane(mrd_command, caplog):
    mrd_command("task=toy", "budget=smoke", "distance=rsd", "task.steps=2")
    assert "cannot see the target" in caplog.text


def test_the_targets_follow_appendix_a1(tmp_path):
    random = np.random.default_rng(0)
    points = toy.spiral(tmp_path).draw(40_000, random)
    # The angle is 4π√U, whose mean is 8π/3.
    assert np.linalg.norm(points, axis=1).mean() == approx(2 * 8 * np.pi / 3 + np.pi, rel=0.01)
    assert toy_task.precision(-points, points, 0.5) > 0.99  # the arms mirror each other
    parts = toy.shapes(tmp_path, 0.75).draw(40_000, random).reshape(-1, 4, 2)
    assert parts.mean(0) == approx(
        np.array([[0, 0], [2, 2], [2.25, -0.25], [-0.25, 2.25]]), abs=0.02
    )
    assert np.linalg.norm(parts[:, 0], axis=1).std() == approx(0.1, rel=0.05)
    assert np.ptp(parts[:, 2], axis=0) == approx([1.5, 1.5], abs=0.01)


def test_scores():
    scores = toy_task.score_points(
        np.array([[0.0], [0.5], [9.0], [9.0]]), np.array([[0.0], [3.0], [5.0]]), 1.0
    )
    assert (scores["precision"], scores["recall"]) == approx((1 / 2, 1 / 3))
    a, b = np.random.default_rng(0).normal(size=(2, 2000, 1))
    expected = energy_distance(a[:, 0], b[:, 0] + 2) ** 2
    assert toy_task.energy_distance(a, b + 2) == approx(expected, rel=1e-3)


def test_a_resumed_run_ends_with_the_same_points(mrd_command, caplog, blank_pictures):
    quick = "task=toy", "budget=smoke", "task.steps=6", "task.frequency=1", "task.averaging=0.5"
    (unbroken,) = mrd_command(*quick)
    unbroken["folder"].rename("unbroken")
    with killed_at(4):
        mrd_command(*quick, "checkpoint_seconds=0")
    (resumed,) = mrd_command(*quick)
    assert "Resuming toy after step 3 of 6" in caplog.text
    assert resumed["metrics"] == unbroken["metrics"]
    for option in ("task.frequency=0", "task.averaging=0"):
        assert mrd_command(*quick, option)[-1]["metrics"] != unbroken["metrics"]
