"""The number of topics and their clusters, on a user's own embeddings."""

import numpy as np
import pytest
import torch
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.preprocessing import normalize

import mrd
from mrd.text import partition, sentence_models


@pytest.fixture(autouse=True)
def no_encoder(monkeypatch):
    monkeypatch.setattr(sentence_models, "load", lambda *_: pytest.fail("an encoder was loaded"))


def corpus(sizes, noise=0.5, seed=0):
    random, topics = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    vectors = random.normal(size=(len(sizes), 48))[topics] + random.normal(
        0, noise, (len(topics), 48)
    )
    return [f"document {k}" for k in range(len(topics))], vectors, topics


@pytest.mark.parametrize(
    "sizes", [[40, 40], [12] * 9, [11] * 31, [150, 30, 15, 12, 12]], ids=["2", "9", "31", "uneven"]
)
def test_the_number_of_topics_is_found(sizes):
    texts, vectors, topics = corpus(sizes)
    labels = mrd.TextClusterer().fit_predict(texts, embeddings=vectors)
    assert adjusted_rand_score(topics, labels) == 1


def test_a_large_corpus_is_judged_by_a_sample(monkeypatch):
    monkeypatch.setattr(partition, "MOST_ROWS", 90)
    texts, vectors, topics = corpus([80] * 4)
    labels = mrd.TextClusterer(random_state=0).fit_predict(texts, embeddings=vectors)
    assert adjusted_rand_score(topics, labels) == 1


def test_small_topics_beside_a_large_one_do_better_than_with_k_means():
    texts, vectors, topics = corpus([200] + [6] * 8, noise=1.1)
    ours = mrd.TextClusterer(9).fit_predict(texts, embeddings=vectors)
    theirs = KMeans(9, n_init=10, random_state=0).fit_predict(normalize(vectors))
    assert adjusted_mutual_info_score(topics, ours) > adjusted_mutual_info_score(topics, theirs)


@pytest.mark.parametrize("count", [5, None])
def test_a_large_topic_with_kinds_of_its_own_stays_whole(count):
    texts, vectors, kinds = corpus([50] * 8 + [30] * 4, noise=2)
    topics = (kinds - 7).clip(min=0)
    vectors += 2 * np.random.default_rng(1).normal(size=(5, 48))[topics]
    labels = mrd.TextClusterer(count).fit_predict(texts, embeddings=vectors)
    assert adjusted_rand_score(topics, labels) > 0.95


def test_embeddings_are_fitted_saved_and_assigned(tmp_path):
    texts, vectors, topics = corpus([20] * 3)
    model = mrd.TextClusterer(3, random_state=0)
    model.fit(texts[::2], embeddings=torch.tensor(vectors[::2] * 1e200, requires_grad=True))
    model.save(tmp_path)
    loaded = mrd.TextClusterer.load(tmp_path)
    labels = loaded.predict([*texts, ""], embeddings=np.r_[vectors, vectors[:1]])
    assert adjusted_rand_score(topics, labels[:-1]) == 1 and labels[-1] == -1
    assert np.array_equal(labels[:-1:2], model.labels_)
    with pytest.raises(ValueError, match="both fit and predict"):
        loaded.predict(texts)
    with pytest.raises(ValueError, match=r"shape \(60, 48\)"):
        loaded.predict(texts, embeddings=vectors[:, :5])


def test_equal_texts_with_other_embeddings_are_no_copies():
    _, vectors, topics = corpus([15, 15])
    labels = mrd.TextClusterer(2).fit_predict(["untitled"] * 30, embeddings=vectors)
    assert adjusted_rand_score(topics, labels) == 1


def test_bad_embeddings_are_named():
    texts, vectors, _ = corpus([5, 5])
    for bad in (vectors[1:], vectors * np.nan):
        with pytest.raises(ValueError, match="embeddings"):
            mrd.TextClusterer(2).fit(texts, embeddings=bad)
    with pytest.raises(ValueError, match="takes no embeddings"):
        mrd.TextClusterer(2, distance=mrd.MMD()).fit(texts, embeddings=vectors)
