from dataclasses import dataclass

import numpy as np
import ot
import pytest
import torch
from helpers import OPTIONS, cloud, each, pair
from pytest import approx

import mrd
from mrd import WeightedSet


@each("distance", OPTIONS)
def test_pairwise_takes_weights(distance):
    random = np.random.default_rng(0)
    sets = [
        WeightedSet(cloud(n, 12, seed=n), random.uniform(0.6, 3, n)) for n in (2, 3, 5, 6, 4)
    ] + [cloud(5, 12), WeightedSet(cloud(3, 12) * torch.tensor([[1], [np.nan], [1]]), [1, 0, 2])]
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


@pytest.mark.parametrize("weights", [[1, 2], [0, 0, 0], [1, -1, 1], [1, np.nan, 1], "abc"])
def test_bad_weights_are_named(weights):
    with pytest.raises((ValueError, TypeError), match="y's weights"):
        mrd.MRD()(cloud(3, 2), WeightedSet(cloud(3, 2), weights))


@pytest.mark.parametrize("name", ["unbiased", "unbiased-energy", "mmd-multi", "median"])
@pytest.mark.parametrize(("count", "total"), [(12, 1), (13, 1), (13, 0.5), (13, 1.01)])
def test_even_weights_below_1_give_the_unweighted_estimate(name, count, total):
    distance, plain = OPTIONS[name], pair(count, count)
    sets = [WeightedSet(points, np.full(count, total / count)) for points in plain]
    assert float(distance(*sets)) == approx(float(distance(*plain)))
    assert float(mrd.pairwise(sets, distance)[0, 1]) == approx(float(distance(*plain)))


def test_the_pooled_bandwidth_has_numpys_weighted_variance():
    (x, y), weights = pair(), np.linspace(0.01, 0.9, 12)
    width = np.cov(torch.cat([x, y]).T, aweights=weights).trace() ** 0.5
    sets = WeightedSet(x, weights[:7]), WeightedSet(y, weights[7:])
    assert mrd.MMD(mrd.Gaussian("pooled"))(*sets) == approx(mrd.MMD(mrd.Gaussian(width))(*sets))


def test_an_unbiased_estimate_needs_two_points_of_weight():
    lonely = WeightedSet(cloud(3, 4), [0.7, 0, 0])
    for distance in (OPTIONS["unbiased"], OPTIONS["unbiased-energy"]):
        with pytest.raises(ValueError, match="y has one point"):
            distance(cloud(3, 4), lonely)
        with pytest.raises(ValueError, match=r"sets\[1\] has one point"):
            mrd.pairwise([cloud(3, 4), lonely], distance)


@pytest.mark.parametrize("place", [0, 7])
def test_a_far_point_of_next_to_no_weight_changes_nothing(place):
    (x, y), distance = pair(), OPTIONS["search-gaussian"]
    far = WeightedSet(np.insert(x.numpy(), place, 1e8, 0), np.insert(np.ones(7), place, 1e-16))
    values = distance(far, y), distance(y, far), mrd.pairwise([far, y], distance)[0, 1]
    assert [*map(float, values)] == approx([float(distance(x, y))] * 3)


def test_pairwise_passes_gradients_to_weights_and_bandwidths():
    x, y = pair(3, 2)

    def between(weights, width):
        return mrd.pairwise([WeightedSet(x, weights), y], mrd.MMD(mrd.Gaussian(width)))[0, 1]

    for inputs in (
        (x.new_ones(3).requires_grad_(), 2.0),
        ([1, 2, 3], x.new_ones(()).requires_grad_()),
    ):
        assert torch.autograd.gradcheck(between, inputs)


def test_a_distance_without_weights_says_so():
    @dataclass(frozen=True)
    class Mine(mrd.Distance):
        def measure(self, x, y):
            return (x.mean(1) - y.mean(1)).norm(dim=1)

    with pytest.raises(TypeError, match="Mine defines no measure_weighted"):
        Mine()(WeightedSet(cloud(2, 2), [1, 2]), cloud(2, 2))
