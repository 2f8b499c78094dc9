import numpy as np
import pytest
from pytest import approx
from scipy.sparse.csgraph import laplacian
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

import mrd
from mrd.clustering import spectral


def planted():
    random = np.random.default_rng(0)
    centres, labels = random.normal(size=(3, 12)), np.arange(45) % 3
    return [centres[k] + random.normal(size=(random.integers(6, 14), 12)) for k in labels], labels


def on_a_line(*positions):
    return cdist(np.array(positions)[:, None], np.array(positions)[:, None])


@pytest.mark.parametrize("distance", [None, mrd.MMD(), mrd.Wasserstein(), mrd.Sinkhorn()], ids=str)
def test_planted_clusters(distance):
    sets, labels = planted()
    assert adjusted_rand_score(labels, mrd.DDSC(3, distance, random_state=0).fit_predict(sets)) == 1


@pytest.mark.parametrize("gamma", [None, 0.8])
def test_algorithm_3_as_printed(gamma):
    sets, distance = planted()[0][:15], mrd.MRD(mrd.Gaussian(), solver="search")
    d = np.zeros((15, 15))
    for i, j in zip(*np.triu_indices(15, 1), strict=True):
        d[i, j] = distance(sets[i], sets[j])
    d = (d + d.T) / 2
    a = np.exp(-(gamma or 1 / (2 * d.mean() ** 2)) * d**2) - np.eye(15)
    s = np.diag(a.sum(0) ** -0.5)
    v = np.linalg.eigh(np.eye(15) - s @ a @ s)[1][:, :3]
    v /= np.linalg.norm(v, axis=1, keepdims=True)

    model = mrd.DDSC(3, distance, tau=None, gamma=gamma and gamma / 4).fit(sets)
    assert model.affinity_matrix_.toarray() == approx(a)
    assert model.embedding_ @ model.embedding_.T == approx(v @ v.T, abs=1e-5)


def test_tau_keeps_each_rows_nearest():
    model = mrd.DDSC(2, "precomputed", tau=1).fit(on_a_line(0, 1, 3, 10, 12))
    assert np.argwhere(np.triu(model.affinity_matrix_.toarray())).tolist() == [
        [0, 1],
        [1, 2],
        [3, 4],
    ]
    assert adjusted_rand_score(model.labels_, [0, 0, 0, 1, 1]) == 1


def test_an_outlier_and_a_graph_in_pieces():
    model = mrd.DDSC(2, "precomputed", gamma=1.0).fit(on_a_line(0, 0.1, 5, 5.1, 1e6))
    assert adjusted_rand_score(model.labels_[:4], [0, 0, 1, 1]) == 1
    with pytest.warns(UserWarning, match="3 pieces"):
        mrd.DDSC(2, "precomputed", tau=1).fit(on_a_line(0, 1, 10, 11, 20, 21))


def test_scikit_learn_conventions():
    sets, _ = planted()
    model = mrd.DDSC(3, mrd.MMD(), random_state=1)
    copy = clone(model).set_params(tau=5)
    assert copy.get_params() == model.get_params() | {"tau": 5}
    assert model.fit(sets) is model
    assert np.array_equal(clone(model).fit_predict(sets), model.labels_)


@pytest.mark.parametrize(
    ("settings", "x", "message"),
    [
        ({"n_clusters": 9}, on_a_line(0, 1), "X has 2 sets"),
        ({"tau": 0}, on_a_line(0, 1), "tau"),
        ({"distance": "mrd"}, on_a_line(0, 1), "distance must be"),
        ({}, np.ones((2, 3)), "square"),
        ({}, -np.ones((2, 2)), "negative"),
        ({}, np.full((2, 2), np.nan), "NaN"),
    ],
)
def test_bad_input(settings, x, message):
    with pytest.raises(ValueError, match=message):
        mrd.DDSC(2, "precomputed").set_params(**settings).fit(x)


def test_edges_and_local_scales():
    distances = on_a_line(0, 1, 3)
    model = mrd.DDSC(2, "precomputed", tau=1, gamma="local").fit(distances)
    assert model.affinity_matrix_.toarray()[1] == approx([np.exp(-1), 0, np.exp(-2) / 2])
    either = model.set_params(edges="either").fit(distances)
    assert either.affinity_matrix_.toarray()[1] == approx([np.exp(-1), 0, np.exp(-2)])


@pytest.mark.parametrize("gap", [2, 50])
def test_the_sparse_eigensolver_agrees_with_a_dense_one(gap):
    points = np.random.default_rng(0).normal(size=(450, 5)) + gap * (np.arange(450) % 3)[:, None]
    weights = mrd.DDSC(3, "precomputed").fit(cdist(points, points)).affinity_matrix_
    expected, basis = np.linalg.eigh(laplacian(weights.toarray(), normed=True))
    values, vectors = spectral.spectrum(weights, 7)
    assert values == approx(expected[:7], abs=1e-9)
    assert vectors @ vectors.T == approx(basis[:, :7] @ basis[:, :7].T, abs=1e-7)


@pytest.mark.parametrize("embedding", ["eigenvectors", "diffusion"])
@pytest.mark.parametrize("count", [6, 45])
def test_embeddings(embedding, count):
    sets, labels = (part[:count] for part in planted())
    model = mrd.DDSC(3 if count < 10 else None, embedding=embedding, random_state=0).fit(sets)
    assert (model.n_clusters_, adjusted_rand_score(labels, model.labels_)) == (3, 1)
