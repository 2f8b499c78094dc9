import numpy as np
import pytest
import torch
from pytest import approx
from scipy.sparse.csgraph import laplacian
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score, pairwise_distances
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import mrd
from mrd.clustering import spectral, voting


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
    model = mrd.DDSC(2, "precomputed", tau=1).fit(on_a_line(0, 1, 10, 11, 30, 31))
    assert adjusted_rand_score(model.labels_, [0, 0, 0, 0, 1, 1]) == 1
    found = mrd.nearest([[[x]] for x in (0.0, 1, 10, 11, 30, 31)], mrd.Wasserstein(), 1)
    with pytest.warns(UserWarning, match="3 pieces"):
        mrd.DDSC(2, "precomputed", tau=1).fit(found)


@pytest.mark.parametrize("pairs", ["all", "nearest"])
@pytest.mark.parametrize("distance", [None, mrd.Wasserstein()], ids=str)
@pytest.mark.parametrize("centres", [(0, 3, 50, 53), (50, 0, 53, 3), (3, 53, 50, 0)])
def test_the_nearest_pieces_of_a_graph_are_joined(centres, distance, pairs):
    places = np.repeat(centres, 6)
    sets = places[:, None, None] + np.random.default_rng(0).normal(0, 0.05, (24, 8, 2))
    labels = mrd.DDSC(2, distance, tau=4, pairs=pairs, random_state=0).fit_predict(sets)
    assert adjusted_rand_score(labels, places > 25) == 1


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


@parametrize_with_checks(
    [mrd.DDSC(3, "precomputed")],
    expected_failed_checks=lambda _: {"check_clustering": "it passes coordinates as distances"},
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("pairs", ["all", "nearest"])
def test_new_sets_join_their_clusters(pairs, monkeypatch):
    monkeypatch.setattr(voting, "PAIRS_AT_ONCE", 100)
    sets, labels = planted()
    model = mrd.DDSC(3, pairs=pairs, random_state=0).fit(sets[:30])
    assert adjusted_rand_score(labels, [*model.labels_, *model.predict(iter(sets[30:]))]) == 1
    with pytest.raises(ValueError, match="have 2 coordinates, and the fitted ones had 12"):
        model.predict([np.ones((3, 2))])


def test_the_vote_agrees_with_scikit_learns_classifier():
    old, new = np.random.default_rng(0).normal(size=(2, 200, 3))
    model = mrd.DDSC(6, "precomputed", random_state=0).fit(cdist(old, old))
    peer = KNeighborsClassifier(10, weights=lambda d: d**-2).fit(old, model.labels_)
    assert np.array_equal(model.predict(cdist(new, old)), peer.predict(new))
    assert np.array_equal(model.predict(cdist(old, old)), model.labels_)


def test_in_a_pipeline_and_a_grid_search():
    sets, labels = planted()
    steps = FunctionTransformer(lambda sets: [2 * one for one in sets]), mrd.DDSC(tau=5)
    matrix = pairwise_distances([one.mean(0) for one in sets])
    for model, x, key in [
        (make_pipeline(*steps), sets, "ddsc__n_clusters"),
        (mrd.DDSC(distance="precomputed", tau=5), matrix, "n_clusters"),
    ]:
        search = GridSearchCV(model, {key: [6, 3]}, scoring="adjusted_rand_score", cv=3)
        assert (search.fit(x, labels).best_params_, search.best_score_) == ({key: 3}, 1)


@pytest.mark.parametrize("device", ["cpu", *["cuda"] * torch.cuda.is_available()])
@pytest.mark.parametrize("form", [torch.clone, list, torch.Tensor.bfloat16])
def test_a_matrix_that_needs_a_gradient(device, form):
    matrix = form(torch.tensor(on_a_line(0, 1, 9, 10), device=device, requires_grad=True))
    model = mrd.DDSC(2, "precomputed", tau=1).fit(matrix)
    assert adjusted_rand_score(model.labels_, [0, 0, 1, 1]) == 1
    assert np.array_equal(model.predict(matrix), model.labels_)


@pytest.mark.parametrize("pairs", ["all", "nearest"])
def test_distances_that_are_all_zero(pairs):
    in_the_plane = np.random.default_rng(0).normal(size=(12, 9, 2))
    with pytest.raises(ValueError, match=r"every distance is 0.*fewer points than dimensions"):
        mrd.DDSC(2, mrd.RSD(), pairs=pairs).fit(in_the_plane)
