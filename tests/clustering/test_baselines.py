import numpy as np
import ot
import pytest
from pytest import approx
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score, euclidean_distances

import mrd
from mrd.clustering.d2 import Members, barycentre_step


def crosses():
    """Three clusters with one mean: points along the first, second or third axis."""
    random, labels = np.random.default_rng(0), np.arange(36) % 3
    sets = [np.outer([-3, 3] * random.integers(3, 6), np.eye(6)[k]) for k in labels]
    return [one + random.normal(0, 0.3, one.shape) for one in sets], labels


@pytest.mark.parametrize("projection", [None, 3])
@pytest.mark.parametrize("seed", range(4))
def test_d2_finds_clusters_that_means_cannot(projection, seed):
    sets, labels = crosses()
    model = mrd.D2(3, projection=projection, random_state=seed).fit(sets)
    assert adjusted_rand_score(labels, model.labels_) == 1
    assert mrd.Wasserstein()(model.cluster_centers_[model.labels_[0]], sets[0]) < 1.5


@pytest.mark.parametrize("frame", [None, np.array([[0.6], [0.8]])])
def test_the_barycentre_of_translates_is_the_mean_translate(frame):
    shape = np.array([[0.0, 0], [4, 0], [9, 0]])
    members = Members.pooled([shape - [-0.2, 0], shape - [0.6, 0]], [np.ones(3)] * 2)
    centre = barycentre_step(members, shape, 0.005, frame)
    assert centre.points == approx(shape - [0.2, 0], abs=1e-3)
    assert centre.weights == approx(np.ones(3) / 3, abs=1e-3)


def test_the_barycentres_weights_are_pots():
    support, shares = np.arange(4.0)[:, None], np.array([[4, 3, 2, 1], [1, 1, 3, 5]]) / 10
    costs = ot.dist(support, support)
    centre = barycentre_step(Members.pooled([support] * 2, [*shares]), support, 0.5, None)
    assert centre.weights == approx(ot.barycenter(shares.T, costs, 0.5 * costs.mean()), abs=5e-3)


def test_a_projection_changes_the_costs_but_not_the_regulariser():
    line, shares = np.arange(4.0)[:, None], np.array([[4, 1, 1, 4], [2, 3, 3, 2]]) / 10
    points, support = line * [1, 0] + [0, 3], line * [1, 0]  # symmetry holds the frame still
    centre = barycentre_step(Members.pooled([points] * 2, [*shares]), support, 0.2, np.eye(2, 1))
    expected = ot.barycenter(shares.T, ot.dist(line, line), 0.2 * ot.dist(points, support).mean())
    assert centre.weights == approx(expected, abs=1e-4)


def test_lot_is_exact_for_translates():
    random = np.random.default_rng(0)
    shape, shifts = random.normal(size=(7, 3)), random.normal(size=(5, 3))
    assert pdist(mrd.lot_embedding(shape + shifts[:, None], 4, 0)) == approx(pdist(shifts))


def test_lot_finds_planted_clusters():
    sets, labels = crosses()
    matrix = euclidean_distances(mrd.lot_embedding(sets, random_state=0))
    assert adjusted_rand_score(labels, mrd.DDSC(3, "precomputed").fit_predict(matrix)) == 1
