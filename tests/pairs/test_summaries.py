import itertools

import numpy as np
import pytest
import torch
from pytest import approx
from sklearn.metrics import adjusted_rand_score

import mrd
from mrd.pairs import forecast
from mrd.store import checkpoints

SEARCH = mrd.MRD(mrd.Gaussian(), solver="search", reduction="mean")


def clouds(count, size):
    """Rings and crosses, with the same mean and covariance."""
    random = np.random.default_rng(0)
    angles = random.uniform(0, 2 * np.pi, (count, size))
    angles[1::2] = np.pi / 2 * random.integers(4, size=angles[1::2].shape)
    return np.stack([np.cos(angles), np.sin(angles)], -1) + random.normal(0, 0.05, (count, size, 2))


@pytest.mark.parametrize("scales", [[1], [1, 3, 0], [1e4, 1, 0.1, 1]], ids=str)
def test_weight_mean_and_covariance_are_kept(scales):
    random = np.random.default_rng(0)
    x, weights = 1e3 + random.exponential(size=(300, len(scales))) * scales, random.random(300)
    x[0], weights[0] = np.nan, 0
    found = mrd.summarise(mrd.WeightedSet(torch.tensor(x, requires_grad=True), weights), 40)
    assert (len(found.points), found.weights.sum()) == (40, approx(weights.sum()))
    assert np.average(found.points, 0, found.weights) == approx(np.average(x[1:], 0, weights[1:]))
    expected = np.cov(x[1:].T, aweights=weights[1:], bias=True)
    assert np.cov(found.points.T, aweights=found.weights, bias=True) == approx(expected, abs=1e-5)


def test_more_dimensions_than_points_in_any_order():
    x = np.random.default_rng(0).normal(size=(50, 200))
    found = mrd.summarise(x, 8)
    assert np.average(found.points, 0, found.weights) == approx(x.mean(0))
    assert np.array_equal(found.points, mrd.summarise(x[::-1], 8).points)


def test_few_distinct_points_lose_nothing():
    x, y = np.random.default_rng(0).integers(3, size=(2, 100, 2))
    distance = mrd.MRD(mrd.Gaussian(), solver="search")
    assert float(distance(mrd.summarise(x), mrd.summarise(y))) == approx(float(distance(x, y)))


@pytest.mark.parametrize("distance", [SEARCH, mrd.MMD(), mrd.Wasserstein()], ids=str)
def test_distances_are_close(distance):
    x, y = clouds(2, 400)
    assert float(distance(mrd.summarise(x), mrd.summarise(y))) == approx(
        float(distance(x, y)), rel=0.02
    )


def test_ddsc_fits_and_predicts_on_summaries():
    sets = clouds(30, 200)
    model = mrd.DDSC(2, tau=5, summary=16, random_state=0).fit(sets[:20])
    assert {len(one.points) for one in model.sets_} == {16}
    assert adjusted_rand_score([0, 1] * 15, [*model.labels_, *model.predict(sets[20:])]) == 1


def test_the_command_fits_and_predicts_on_summaries(mrd_command, predict_command, tmp_path):
    sets = clouds(30, 200)
    np.savez(tmp_path / "old.npz", sets[:20])
    np.savez(tmp_path / "new.npz", sets)
    options = "task=text dataset=points dataset.path=old.npz task.n_clusters=2 task.tau=5"
    (record,) = mrd_command(*options.split(), "task.summary=16", "distance=mrd")
    found = [row["cluster"] for row in predict_command(record, "new.npz")]
    assert adjusted_rand_score([0, 1] * 15, found) == 1
    (path,) = tmp_path.glob("outputs/cache/distances/[!.]*")
    expected = mrd.pairwise([mrd.summarise(one, 16) for one in sets[:20]], SEARCH)
    torch.testing.assert_close(checkpoints.load(path)["matrix"], expected, atol=1e-5, rtol=0)


def test_bad_input():
    with pytest.raises(ValueError, match="size must be at least 2"):
        mrd.summarise(np.ones((5, 2)), 1)
    with pytest.raises(ValueError, match=r"shape \(points, dim\)"):
        mrd.summarise(np.ones((2, 5, 2)))


@pytest.mark.parametrize(("seconds", "said"), [(10, None), (12, "11 minutes"), (360, "5.5 hours")])
def test_a_long_job_says_so_once(monkeypatch, recwarn, seconds, said):
    """Each of the 55 pairs seems to take that long."""
    monkeypatch.setattr(forecast, "monotonic", itertools.count(step=seconds).__next__)
    mrd.pairwise(clouds(10, 130), mrd.MMD())
    expected = f"These 55 distances will take about {said}. {forecast.SUMMARIES}"
    assert [str(one.message) for one in recwarn] == [expected] * bool(said)


def test_a_long_search_for_neighbours_says_so(monkeypatch):
    monkeypatch.setattr(forecast, "monotonic", itertools.count(step=600).__next__)
    with pytest.warns(mrd.SlowSolveWarning, match="These 45 distances.*summary=64"):
        mrd.nearest(clouds(10, 130), mrd.MMD(), 3)
