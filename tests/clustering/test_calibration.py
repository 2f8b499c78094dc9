import numpy as np
import pytest
import torch
from pytest import approx
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import mrd
from mrd.clustering.set_distances import DEFAULT_DISTANCE, Calibration
from mrd.distances.size_corrected import SizeCorrectedMRD

KERNEL = mrd.MultiGaussian(0.7, variances=(1, 9))


def two_widths(dimensions, sizes, count=48, ratio=2):
    """Gaussian samples whose width is their class, and whose size says nothing of it."""
    random, labels = np.random.default_rng(0), np.arange(count) % 2
    shapes = [(sizes[k // 2 % 2], dimensions) for k in range(count)]
    return [
        random.normal(size=shapes[k]) * ratio**k_class for k, k_class in enumerate(labels)
    ], labels


def cost(z, y, ridge):
    """The ridge objective of reconstructing each row of z from y, by its definition."""
    gram = lambda a, b: sum(np.exp(-(cdist(a, b) ** 2) / (2 * c * 0.7**2)) for c in (1, 9))  # noqa: E731
    cross = gram(y, z)
    return 2 - (cross * np.linalg.solve(gram(y, y) + ridge * np.eye(len(y)), cross)).sum(0)


def test_the_correction_takes_away_what_leaving_a_point_out_costs():
    x, y = (
        np.random.default_rng(0).normal(size=(7, 2)),
        np.random.default_rng(1).normal(2, 1, (4, 2)),
    )

    def noise(points):
        ridge = 0.02 * len(points)
        left_out = [cost(z[None], np.delete(points, k, 0), ridge) for k, z in enumerate(points)]
        return (np.mean(left_out) - cost(points, points, ridge).mean()) / 2

    plain = float(mrd.DebiasedMRD(KERNEL, 0.02, unbiased=False)(x, y))
    found = SizeCorrectedMRD(KERNEL, 0.02, 0.4)(x, y)
    assert float(found) ** 2 == approx(plain - 0.4 * (noise(x) + noise(y)))
    energy = (2 * cdist(x, y).mean() - cdist(x, x).mean() - cdist(y, y).mean()) / (3 * 0.7)
    with_reach = SizeCorrectedMRD(KERNEL, 0.02, 0.4, 0.5)(x, y)
    assert float(with_reach**2 - found**2) == approx(0.5 * energy**1.5)


@pytest.mark.filterwarnings("ignore::mrd.SaturationWarning")
@pytest.mark.parametrize("offset", [0, 1e3, 1e7])
def test_all_pairs_agree_with_one_pair_at_a_time(offset):
    random, distance = np.random.default_rng(0), SizeCorrectedMRD(KERNEL, 0.02, 0.3, 0.6)
    sets = [random.normal(k % 3, 1, (size, 3)) for k, size in enumerate([1, 2, 9, 9, 40, 128, 150])]
    sets = [mrd.WeightedSet(x, random.uniform(0.1, 1, len(x))) for x in [*sets, sets[2] + offset]]
    expected = torch.tensor([[distance(x, y) ** 2 for y in sets] for x in sets])
    # The energy term has no bound, so large values are good to their sixth digit.
    assert mrd.pairwise(sets, distance) ** 2 == approx(expected, abs=1e-5, rel=2e-6)
    assert mrd.pairwise(sets[:3], distance, sets) ** 2 == approx(expected[:3], abs=1e-5, rel=2e-6)


@pytest.mark.parametrize(("dimensions", "sizes"), [(8, (10, 60)), (20, (8, 60)), (80, (6, 40))])
def test_sets_cluster_by_their_law_and_not_by_their_size(dimensions, sizes):
    sets, labels = two_widths(dimensions, sizes)
    assert adjusted_rand_score(labels, mrd.DDSC(2, random_state=0).fit_predict(sets)) == 1


def test_outlines_are_not_corrected_for_noise_that_they_lack():
    random, labels = np.random.default_rng(0), np.arange(36) % 3
    angles = [np.linspace(0, 2 * np.pi, n, endpoint=False) for n in random.integers(14, 40, 36)]
    rings = [
        np.c_[(1 + 0.1 * k) * np.cos(t), np.sin(t)] for k, t in zip(labels, angles, strict=True)
    ]
    rings = [ring + random.normal(0, 0.005, 2) for ring in rings]
    assert adjusted_rand_score(labels, mrd.DDSC(3, random_state=0).fit_predict(rings)) == 1


def test_units_order_and_a_constant_column_have_no_effect():
    sets, _ = two_widths(3, (7, 20), count=12)
    expected = mrd.DDSC(2).fit(sets).distances_
    changed = [np.c_[x[::-1] * [1e6, 1, 1e-4] + [0, 1e5, 0], np.full(len(x), 0.1)] for x in sets]
    assert mrd.DDSC(2).fit(changed[::-1]).distances_[::-1, ::-1] ** 2 == approx(
        expected**2, abs=1e-4
    )


def test_one_wild_value_does_not_decide_a_columns_unit():
    sets, _ = two_widths(2, (20, 30))
    before = Calibration.fitted_to(sets, DEFAULT_DISTANCE).units
    sets[0][0, 1] = 1e6
    assert Calibration.fitted_to(sets, DEFAULT_DISTANCE).units == approx(before, rel=0.03)


def test_large_sets_are_summarised_unless_that_would_shrink_them():
    for dimensions, size in ((2, 128), (70, 140)):
        sets, _ = two_widths(dimensions, (5, 140), count=4)
        assert [len(x.points) for x in mrd.DDSC(2).fit(sets).sets_] == [5, 5, size, size]


def test_a_named_distance_is_calibrated_only_on_request():
    sets, _ = two_widths(2, (5, 9), count=6)
    assert mrd.DDSC(2, mrd.MMD()).fit(sets).distance_ == mrd.MMD()
    model = mrd.DDSC(2, mrd.MMD(mrd.Gaussian(scale=2)), calibrate=True).fit(sets)
    assert model.distance_.distance.kernel == mrd.Gaussian(model.calibration_.narrow, 2)


def test_equal_sets_are_refused():
    with pytest.raises(ValueError, match="every distance is 0"):
        mrd.DDSC(2).fit([np.ones((3, 2))] * 4)
