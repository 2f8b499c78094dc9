from dataclasses import dataclass

import numpy as np
import ot
import pytest
import torch
from helpers import DISTANCES, cloud, each, pair
from pytest import approx

import mrd
from mrd import WeightedSet

X_COUNTS, Y_COUNTS = torch.tensor([1, 3, 1, 2, 1]), torch.tensor([2, 1, 1, 4])
OPTIONS = DISTANCES | {
    "mean": mrd.MRD(mrd.Gaussian(), "search", weights=(0.3, 0.7), reduction="mean"),
    "linear-mean": mrd.TightenedMRD(reduction="mean"),
    "unbiased": mrd.MMD(unbiased=True, squared=True),
    "unbiased-linear": mrd.MMD(mrd.Linear(), unbiased=True, squared=True),
}


@each("distance", OPTIONS)
def test_a_whole_weight_repeats_the_point(distance):
    x, y = (cloud(2, n, 12, seed=n).requires_grad_() for n in (5, 4))
    a, b = torch.stack([X_COUNTS, X_COUNTS.flip(0) + 1]), Y_COUNTS.expand(2, -1)
    weighted = distance(WeightedSet(x, a), WeightedSet(y, b))
    repeated = torch.stack(
        [distance(x[k].repeat_interleave(a[k], 0), y[k].repeat_interleave(b[k], 0)) for k in (0, 1)]
    )
    assert weighted.tolist() == approx(repeated.tolist(), rel=3e-6)
    ours, expected = (torch.autograd.grad(value.sum(), (x, y)) for value in (weighted, repeated))
    torch.testing.assert_close(ours, expected, rtol=1e-3, atol=1e-4)


@each("distance", OPTIONS)
def test_pairwise_takes_weights(distance):
    random = np.random.default_rng(0)
    sets = [
        WeightedSet(cloud(n, 12, seed=n), random.uniform(0.6, 3, n)) for n in (2, 3, 5, 6, 4)
    ] + [cloud(5, 12)]
    expected = [[float(distance(x, y)) for y in sets] for x in sets]
    assert mrd.pairwise(sets, distance).numpy() == approx(np.array(expected), rel=1e-6, abs=1e-6)


def test_transport_against_pot():
    (x, y), a, b = pair(), np.linspace(0.01, 3, 7), np.linspace(2, 1, 5)
    problem = a / a.sum(), b / b.sum(), torch.cdist(x, y).numpy()
    sets = WeightedSet(x, a), WeightedSet(y, b)
    assert float(mrd.Wasserstein()(*sets)) == approx(ot.emd2(*problem))
    plan = ot.sinkhorn(*problem, 0.3, stopThr=1e-13)
    entropy = (plan * np.log(plan / np.outer(*problem[:2]))).sum()
    expected = (plan * problem[2]).sum() + 0.3 * entropy
    assert float(mrd.Sinkhorn(epsilon=0.3, relative=False)(*sets)) == approx(expected)


def test_large_weighted_sets_go_through_a_low_rank_factor():
    x, y = pair(300, 280, dim=1)
    counts, distance = torch.arange(300) % 3 + 1, mrd.MRD(mrd.Gaussian(), reduction="mean")
    solution = distance.solve(WeightedSet(x, counts), y)
    assert float(solution.value) == approx(float(distance(x.repeat_interleave(counts, 0), y)), 1e-5)
    assert 0 < solution.kernel_error < 1e-9


@pytest.mark.parametrize("weights", [[1, 2], [1, 0, 1], [1, -1, 1], [1, np.nan, 1], "abc"])
def test_bad_weights_are_named(weights):
    with pytest.raises((ValueError, TypeError), match="y's weights"):
        mrd.MRD()(cloud(3, 2), WeightedSet(cloud(3, 2), weights))


def test_rules_that_count_points_need_more_than_one():
    light = [WeightedSet(cloud(3, 4, seed=seed), [0.1] * 3) for seed in (0, 1)]
    for distance in (mrd.MMD(mrd.MultiGaussian()), mrd.MMD(unbiased=True)):
        with pytest.raises(ValueError, match="more than 1"):
            distance(*light)
        with pytest.raises(ValueError, match=r"more than 1|one point or less"):
            mrd.pairwise(light, distance)


def test_a_distance_without_weights_says_so():
    @dataclass(frozen=True)
    class Mine(mrd.Distance):
        def measure(self, x, y):
            return (x.mean(1) - y.mean(1)).norm(dim=1)

    with pytest.raises(TypeError, match="Mine defines no measure_weighted"):
        Mine()(WeightedSet(cloud(2, 2), [1, 2]), cloud(2, 2))
