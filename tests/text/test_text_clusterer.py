import shutil
from dataclasses import dataclass

import numpy as np
import pytest
import tiny_encoders
from pytest import approx
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

import mrd
from mrd.clustering import voting
from mrd.datasets import planted
from mrd.store import checkpoints
from mrd.text import blend, boilerplate, partition
from mrd.text.sentences import SentenceEncoder

TEXTS, TOPICS = planted.corpus()[:2]
SEARCH = mrd.MRD(mrd.Gaussian(), solver="search")


@pytest.fixture
def model(tiny_encoder):
    return mrd.TextClusterer(3, tiny_encoder, random_state=0)


@pytest.mark.parametrize("distance", [None, SEARCH], ids=["plain", "mrd"])
def test_fit_predict_save_and_load(model, distance, tmp_path):
    model.set_params(distance=distance, tau=5).fit(TEXTS[::2])
    predicted = model.predict(TEXTS)
    assert adjusted_rand_score(TOPICS, predicted) == 1
    assert np.array_equal(predicted[::2], model.labels_)
    assert predicted[1] == model.predict(TEXTS[1:2])
    for words, documents, cluster in zip(
        model.typical_words_, model.typical_documents_, range(3), strict=True
    ):
        topic = np.flatnonzero(predicted == cluster)[0] // 25
        assert set(words[:5]) < set(planted.WORDS[topic])
        assert len(documents) == 5 and set(documents) < set(TEXTS[25 * topic :][:25])

    model.save(tmp_path / "new folder")
    loaded = mrd.TextClusterer.load(tmp_path / "new folder")
    assert loaded.get_params() == model.get_params() | {"encoder": str(model.encoder)}
    for name in [name for name in vars(model) if name.endswith("_")]:
        assert np.array_equal(getattr(loaded, name), getattr(model, name))
    mixed = [" ".join(pair) for pair in zip(TEXTS, TEXTS[::-1], strict=True)]
    assert np.array_equal(loaded.predict(mixed), model.predict(mixed))


def test_the_distance_has_a_say_in_the_graph(model):
    plain = clone(model).fit(TEXTS).embedding_
    added = model.set_params(distance=SEARCH).fit(TEXTS).embedding_
    assert abs(plain @ plain.T - added @ added.T).max() > 1e-4


def test_typical_documents_are_nearest_to_the_centre(model):
    model.fit(TEXTS)
    for cluster, indices in enumerate(model.typical_indices_):
        centre = model.embedding_[model.labels_ == cluster].mean(0, keepdims=True)
        assert indices == cdist(centre, model.embedding_)[0].argsort()[:5].tolist()


@pytest.mark.parametrize("topics", [2, 3])
def test_it_chooses_the_number(model, topics):
    model.set_params(n_clusters=None).fit(TEXTS[: 25 * topics])
    assert adjusted_rand_score(TOPICS[: 25 * topics], model.labels_) == 1


def test_blanks_and_copies(model):
    plain = clone(model).fit(TEXTS).labels_.tolist()
    model.fit(np.array(["", *TEXTS, *[f" {TEXTS[0]}\n"] * 40, " "]))
    assert model.labels_.tolist() == [-1, *plain, *plain[:1] * 40, -1]
    assert (model.predict([" ", TEXTS[0]]).tolist(), len(model.predict([]))) == ([-1, plain[0]], 0)


@pytest.mark.parametrize("texts", [["zqaa", "zqfa"], ["1", "2.", "the"]])
def test_the_smallest_corpora(model, texts):
    assert {*model.set_params(n_clusters=None).fit_predict(texts)} == {0, 1}
    assert model.predict(["zqab"])[0] in (0, 1)


@pytest.mark.parametrize(
    ("topics", "fillers", "separator"),
    [
        ([one.title().split() for one in tiny_encoders.GERMAN], ["und", "der"], " "),
        ([[one[:2], one[2:]] for one in tiny_encoders.CHINESE], ["的", "了"], ""),
    ],
    ids=["German", "Chinese"],
)
def test_other_languages(model, topics, fillers, separator):
    texts, labels = tiny_encoders.in_language(topics, fillers, separator)
    assert adjusted_rand_score(labels, model.fit_predict(texts)) == 1
    for words, cluster in zip(topics, model.labels_, strict=False):
        assert {*model.typical_words_[cluster][: len(words)]} == {*map(str.lower, words)}


def test_a_model_without_token_vectors(tmp_path):
    model = mrd.TextClusterer(3, tiny_encoders.without_token_vectors(), random_state=0)
    assert adjusted_rand_score(TOPICS, model.fit_predict(TEXTS)) == 1
    model.save(tmp_path)
    with pytest.raises(ValueError, match="had no name"):
        mrd.TextClusterer.load(tmp_path)
    assert mrd.TextClusterer.load(tmp_path, encoder=model.encoder).n_clusters_ == 3
    with pytest.raises(ValueError, match="no token vectors"):
        model.set_params(distance=SEARCH).fit(TEXTS)


def test_in_a_pipeline_and_a_grid_search(model):
    grid, folds = {"textclusterer__n_clusters": [6, 3]}, KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(make_pipeline(model), grid, scoring="adjusted_rand_score", cv=folds)
    assert (search.fit(TEXTS, TOPICS).best_index_, search.best_score_) == (1, 1)


@pytest.mark.parametrize(
    ("settings", "texts", "message"),
    [
        ({}, "one text", "list or a column"),
        ({}, np.array([TEXTS]).T, "list or a column"),
        ({}, ["a", float("nan")], r"X\[1\] is nan"),
        ({}, ["a", "a ", "", "b"], "2 of the 4 documents"),
        ({"tau": 0}, TEXTS, "tau"),
        ({"distance": "mrd"}, TEXTS, "distance must be"),
    ],
)
def test_bad_input(model, settings, texts, message):
    with pytest.raises((TypeError, ValueError), match=message):
        model.set_params(**settings).fit(texts)
    with pytest.raises(NotFittedError):
        model.predict(TEXTS)


def test_what_cannot_be_loaded_or_overwritten(model, tiny_encoder, tmp_path):
    with pytest.raises(ValueError, match="holds no saved"):
        mrd.TextClusterer.load(tmp_path)
    model.fit(TEXTS).save(tmp_path)
    model.save(tmp_path)
    moved = shutil.copytree(tiny_encoder, tmp_path / "moved")
    assert mrd.TextClusterer.load(tmp_path, encoder=moved).n_clusters_ == 3
    with pytest.raises(ValueError, match="is no TextClusterer, so it is kept"):
        model.save(moved)
    with pytest.raises(ValueError, match="not the one that this model was fitted with"):
        mrd.TextClusterer.load(tmp_path, encoder=tiny_encoders.write_transformer(tmp_path, seed=1))
    path = tmp_path / "model.safetensors"
    checkpoints.save(path, checkpoints.load(path) | {"version": 3})
    with pytest.raises(ValueError, match=r"version 3.*Upgrade"):
        mrd.TextClusterer.load(tmp_path)


@pytest.mark.parametrize(
    "distance",
    [
        mrd.MRD(mrd.MultiGaussian(), weights=(0.2, 0.8)),
        mrd.SimplifiedMRD(mrd.Gaussian("median"), precision="float32"),
        mrd.MMD(mrd.Polynomial()),
        *(kind() for kind in (mrd.Sinkhorn, mrd.RSD, mrd.SlicedWasserstein, mrd.TightenedMRD)),
    ],
    ids=lambda distance: type(distance).__name__,
)
def test_a_stored_distance_is_the_same(distance):
    assert checkpoints.unpack_distance(checkpoints.pack_distance(distance)) == distance


def test_a_file_builds_nothing_but_distances(tmp_path):
    @dataclass(frozen=True)
    class Local(mrd.Energy):
        pass

    for settings in {"_target_": "os.mkdir", "path": str(tmp_path / "x")}, Local():
        settings = settings if isinstance(settings, dict) else checkpoints.pack_distance(settings)
        with pytest.raises(ValueError, match="cannot be built again"):
            checkpoints.unpack_distance(settings)
    assert not (tmp_path / "x").exists()


def test_the_graphs_distances_against_scikit_learn(tiny_encoder, monkeypatch):
    monkeypatch.setattr(voting, "PAIRS_AT_ONCE", 1000)
    documents = SentenceEncoder(tiny_encoder).encode(TEXTS, 24, sets=False)
    tfidf = TfidfVectorizer(min_df=2, sublinear_tf=True).fit_transform(TEXTS).toarray()
    joined = np.c_[normalize(documents.vectors - documents.vectors.mean(0)), 3**0.5 * tfidf]
    expected, found = cdist(joined, joined) / 2**0.5, blend.Space.fitted_to(documents).neighbours(7)
    assert found.distances == approx(np.sort(expected)[:, 1:8], abs=1e-5)
    assert found.distances == approx(np.take_along_axis(expected, found.indices, 1), abs=1e-5)
    assert found.mean_distance == approx(expected.mean(), abs=1e-4)


def test_modularity_of_two_joined_triangles():
    edges = np.zeros((6, 6))
    edges[[0, 0, 1, 2, 3, 3, 4], [1, 2, 2, 3, 4, 5, 5]] = 1
    found = partition.modularity(csr_array(edges + edges.T), np.arange(6) // 3)
    assert found == approx(6 / 7 - partition.RESOLUTION / 2)


def test_footers_decide_no_topic_in_fitting_or_afterwards(model, tmp_path):
    footers = [" ".join([*planted.WORDS[k][:10]] * 6).capitalize() + "." for k in range(3)]
    texts = [f"{text}\n\n{footers[k % 3]}" for k, text in enumerate(TEXTS)]
    model.set_params(tau=5).fit(texts[::2]).save(tmp_path)
    assert {*model.boilerplate_} == {*footers}
    assert {*model.typical_documents_[0]} < {*texts}
    assert adjusted_rand_score(TOPICS, mrd.TextClusterer.load(tmp_path).predict(texts)) == 1
    assert (
        adjusted_rand_score(TOPICS, model.set_params(keep_repeated=True).fit_predict(texts)) < 0.5
    )


SAID = [
    "Your printer keeps jamming on thick paper.",
    "My card was charged twice.",
    "We cannot reset passwords.",
]
NAMES = [f"{first} {last}" for first in ("Ann", "Bo", "Cy", "Di") for last in ("Lee", "Ng", "Orr")]


@pytest.mark.parametrize(
    ("form", "own"),
    [
        ("Dear support team,\n{own}\nSent from my phone", "{own}"),
        ("{own} This note is meant for you alone.", "{own}"),
        ("<p>{own}</p><p>Filed under reference {k} today.</p>", "{own}"),
        ("{said} Reported by {name}.", "{said} Reported by {name}."),
        ("Reporter: {name}\nIssue: {said}", "Reporter: {name}\nIssue: {said}"),
        ("{said} Ticket {k}.\nSent from my phone", "{said} Ticket {k}."),
    ],
)
def test_a_repeated_sentence_goes_unless_it_is_all_that_is_said(form, own):
    fields = [
        {"own": text, "said": SAID[k % 3], "name": NAMES[k // 3], "k": k}
        for k, text in enumerate(TEXTS[:72:2])
    ]
    texts = [form.format(**one) for one in fields]
    stock = boilerplate.find(texts)
    assert [boilerplate.without(stock, text) for text in texts] == [own.format(**x) for x in fields]


def test_a_prompt_reaches_the_encoder_and_is_stored(tiny_encoder, tmp_path):
    theirs = SentenceEncoder(tiny_encoder).model
    expected = theirs.encode(TEXTS, prompt="query: ", normalize_embeddings=True)
    for encoder in (theirs, tiny_encoder):
        model = mrd.TextClusterer(3, encoder, prompt="query: ").fit(TEXTS)
        assert model.embedding_[:, : expected.shape[1]] == approx(expected, abs=1e-5)
    assert theirs.default_prompt_name is None
    model.save(tmp_path)
    assert mrd.TextClusterer.load(tmp_path).prompt == "query: "
