import tracemalloc

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import adjusted_rand_score

import mrd
from mrd.pairs import tiles

SEARCH = mrd.MRD(mrd.Gaussian(), solver="search", reduction="mean")


def documents(count):
    random = np.random.default_rng(0)
    words = random.normal(size=(4, 1, 12)) + random.normal(size=(4, 50, 12))
    topics = np.arange(count) % 4
    return [random.choice(words[k], random.integers(2, 7), replace=False) for k in topics], topics


@pytest.mark.parametrize(
    "distance", [SEARCH, mrd.Wasserstein(), mrd.SimplifiedMRD(weights=(0.9, 0.1))], ids=str
)
def test_a_small_collection_gets_its_true_neighbours(distance):
    sets = [mrd.WeightedSet(one, 1 + np.arange(len(one))) for one in documents(30)[0]]
    sets[7] = np.random.default_rng(1).normal(size=(140, 12))  # too large for a block
    matrix = mrd.pairwise(sets, distance).numpy() + np.diag([np.inf] * 30)
    found = mrd.nearest(sets, distance, 5)
    assert found.distances == approx(np.sort(matrix)[:, :5], abs=1e-6)
    assert np.take_along_axis(matrix, found.indices, 1) == approx(found.distances, abs=1e-6)


def test_recall_from_a_fraction_of_the_pairs(monkeypatch):
    sets, _ = documents(800)
    matrix = mrd.pairwise(sets, SEARCH).numpy()
    evaluate, counts = tiles.evaluate, []

    def counted(distance, xs, ys, rows, columns, upper):
        counts.append(len(columns.members))
        return evaluate(distance, xs, ys, rows, columns, upper)

    monkeypatch.setattr(tiles, "evaluate", counted)
    found = mrd.nearest(sets, SEARCH, 10)
    assert (found.distances <= np.sort(matrix)[:, 10:11] + 1e-9).mean() > 0.95
    assert sum(counts) < 800 * 160
    assert found.mean_distance == approx(matrix.mean(), rel=0.05)


@pytest.mark.slow
def test_clustering_builds_no_square_array():
    sets, topics = documents(2000)
    model = mrd.DDSC(4, mrd.MMD(), pairs="nearest", random_state=0)
    model.fit(sets[:20])  # compiles
    tracemalloc.start()
    model.fit(sets)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000**2 * 8
    assert adjusted_rand_score(topics, model.labels_) > 0.9


def test_identical_sets_and_bad_counts():
    sets = [np.ones((2, 3))] * 4
    found = mrd.nearest(sets, SEARCH, 3)
    assert [sorted([k, *row]) for k, row in enumerate(found.indices)] == [[0, 1, 2, 3]] * 4
    with pytest.raises(ValueError, match="count must be below"):
        mrd.nearest(sets, SEARCH, 4)
