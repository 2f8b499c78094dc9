import numpy as np
import pandas as pd
import pytest
import torch
from pytest import approx
from scipy.ndimage import gaussian_filter, rotate
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import mrd
from mrd.adaptation import classifier, linear, trust

IMAGES, DIGITS = load_digits(return_X_y=True)
SOURCE, LABELS, TARGET, TRUTH = IMAGES[:600], DIGITS[:600], IMAGES[600:1200], DIGITS[600:1200]
TURNED = rotate(TARGET.reshape(-1, 8, 8), 20, (1, 2), reshape=False).reshape(-1, 64)
FADED = 0.6 * gaussian_filter(TARGET.reshape(-1, 8, 8), (0, 0.8, 0.8)).reshape(-1, 64) + 3
UNADAPTED = mrd.AdaptedClassifier().fit(SOURCE, LABELS)


def fitted(target, source=SOURCE, labels=LABELS):
    masked = np.r_[labels, [-1] * len(target)]
    return mrd.AdaptedClassifier(random_state=0).fit(np.r_[source, target], masked)


def some(*counts):
    return np.concatenate([np.flatnonzero(k == TRUTH)[:count] for k, count in enumerate(counts)])


@pytest.mark.parametrize("target", [TURNED, FADED], ids=["turned", "faded"])
def test_it_adapts_to_a_moved_domain(target):
    model = fitted(target)
    assert model.adapted_
    assert model.score(target, TRUTH) > max(0.8, UNADAPTED.score(target, TRUTH) + 0.15)


@pytest.mark.parametrize(
    "counts", [(60, 3, 3, 3, 3), (0, 0, 60), (0, 0, 0, 0, 0, 50, 50, 50), (1,) * 10, (1,)], ids=str
)
def test_an_uneven_target_is_not_harmed(counts):
    target, truth = TARGET[some(*counts)], TRUTH[some(*counts)]
    assert fitted(target).score(target, truth) >= UNADAPTED.score(target, truth) - 0.01


def test_a_target_with_only_other_shares_is_left_alone():
    random, labels = np.random.default_rng(0), np.arange(400) % 2
    source = random.normal(size=(400, 2)) + 3 * labels[:, None]
    target = random.normal(size=(300, 2)) + 3 * (np.arange(300) < 40)[:, None]
    assert not fitted(target, source, labels).adapted_
    assert fitted(target + np.array([1, -1]), source, labels).adapted_


def test_without_groups_in_the_target_it_is_the_unadapted_classifier():
    model = fitted(target := TURNED[some(*[1] * 10)])
    assert not model.adapted_
    assert model.predict_proba(target) == approx(UNADAPTED.predict_proba(target))


@pytest.mark.parametrize(
    ("sizes", "differing", "learnt"),
    [([30] * 4, 4, 1), ([30] * 4, 7, 0), ([60, 30, 30, 0], 4, 0.6), ([60, 30, 30, 0], 7, 0)],
)
def test_guesses_are_learnt_if_they_agree_or_come_out_even(sizes, differing, learnt):
    moved = np.repeat(range(4), sizes)
    unmoved = np.where(np.arange(120) % 10 < differing, (moved + 1) % 4, moved)
    found = trust.labels(np.eye(4)[0 * moved], unmoved, moved)
    assert (np.mean(found == moved), np.mean(found == -1)) == approx((learnt, 1 - learnt))


@pytest.mark.parametrize("sizes", [(180, 10, 10), (40, 10, 10)], ids=["uneven", "small"])
def test_in_an_uneven_target_only_unsure_rows_join_only_a_larger_class(sizes):
    guesses = np.repeat(range(3), sizes)
    unadapted = np.eye(3)[guesses]
    unadapted[[0, 1, -1]] = [0.4, 0.6, 0], [0.2, 0.8, 0], [0.6, 0, 0.4]
    assert trust.labels(unadapted, guesses, guesses)[[0, 1, -1]].tolist() == [0, 1, 0]


@pytest.mark.parametrize("classes", [2, 10])
def test_its_probabilities_are_those_of_logistic_regression(classes):
    model = mrd.AdaptedClassifier().fit(SOURCE, LABELS % classes)
    known, new = (linear.directions(model.model_.projection(x)) for x in (SOURCE, TARGET))
    peer = LogisticRegression(C=10, max_iter=1000).fit(known, LABELS % classes)
    assert model.predict_proba(TARGET) == approx(peer.predict_proba(new))


def test_the_features_units_have_no_effect():
    units = 10.0 ** np.random.default_rng(0).integers(-6, 6, 64)
    model = fitted((TURNED + 100) * units, (SOURCE + 100) * units)
    assert np.mean(model.predict((TURNED + 100) * units) == fitted(TURNED).predict(TURNED)) > 0.99


def test_many_features_and_a_large_target(monkeypatch):
    monkeypatch.setattr(linear, "MOST_DIMENSIONS", 30)
    monkeypatch.setattr(classifier, "MOST_TARGET_ROWS", 300)
    model = fitted(FADED)
    assert model.model_.projection.matrix.shape == (64, 30)
    assert model.score(FADED, TRUTH) > 0.75


def test_every_way_to_name_the_target_gives_one_result():
    rows, domains = np.r_[SOURCE, TURNED[:200]], np.r_[[0, 2] * 300, [-1, -3] * 100]
    expected = fitted(TURNED[:200]).predict(TURNED)
    # The target's labels are not read, even where they are given.
    unmasked = mrd.AdaptedClassifier().fit(rows, np.r_[LABELS, TRUTH[:200][::-1]], domains)
    assert np.array_equal(unmasked.predict(TURNED, sample_domain=-np.ones(600)), expected)
    assert unmasked.score(TURNED, expected, sample_domain=-np.ones(600)) == 1
    named = mrd.AdaptedClassifier().fit(rows, pd.Series([f"d{k}" for k in LABELS] + [-1] * 200))
    assert named.predict(TURNED).tolist() == [f"d{k}" for k in expected]
    tensors = torch.tensor(rows, requires_grad=True), torch.tensor([*LABELS, *[-1] * 200])
    assert np.array_equal(mrd.AdaptedClassifier().fit(*tensors).predict(TURNED), expected)
    pipeline = make_pipeline(StandardScaler(), mrd.AdaptedClassifier())
    pipeline.fit(rows, np.r_[LABELS, [-1] * 200], adaptedclassifier__sample_domain=domains)
    assert np.mean(pipeline.predict(TURNED) == expected) > 0.99


def test_bad_input_is_named():
    model = mrd.AdaptedClassifier()
    for y, domains, message in (
        (LABELS, np.ones(5), "sample_domain must hold"),
        (LABELS, ["a"] * 600, "sample_domain must hold"),
        (LABELS[1:], None, "599 labels"),
        (LABELS, -np.ones(600), "0 class in the source"),
        (LABELS % 2 * 2 - 1, None, "whose label is not -1"),
    ):
        with pytest.raises(ValueError, match=message):
            model.fit(SOURCE, y, domains)


@parametrize_with_checks(
    [mrd.AdaptedClassifier()],
    expected_failed_checks=lambda _: {
        "check_classifiers_classes": "The label -1 marks the target."
    },
)
def test_scikit_learns_conventions(estimator, check):
    check(estimator)
